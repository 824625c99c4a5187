#include "compiler/opt/patterns.h"

#include <algorithm>

#include "compiler/ir/evaluate.h"
#include "isa/common/scanner.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler::opt {
namespace {

using Kind = Pattern::Kind;

uint8_t parse_width(isa::Scanner& scanner) {
  return scanner.accept(".") ? scanner.expect_integer(1, 64) : 0;
}

Pattern parse_pattern(isa::Scanner& scanner) {
  Pattern pattern;
  if (scanner.accept("(")) {
    const auto* row = std::ranges::find(ir::kOpInfo, scanner.word(), &ir::OpInfo::name);
    LOCKSTEP_ASSERT(row != std::end(ir::kOpInfo));
    pattern.op = static_cast<ir::Op>(row - ir::kOpInfo);
    pattern.bits = parse_width(scanner);
    pattern.used_once = scanner.accept("!");
    while (!scanner.accept(")")) pattern.operands.push_back(parse_pattern(scanner));
    LOCKSTEP_ASSERT(static_cast<int>(pattern.operands.size()) == row->operand_count);
  } else if (const char first = scanner.rest().front(); first == '#' || first >= 'a') {
    pattern.kind = scanner.accept("#") ? Kind::kConstantVariable : Kind::kVariable;
    pattern.variable = scanner.word().front() - 'a';
    pattern.bits = parse_width(scanner);
  } else {
    const std::string_view text = scanner.word(".-");
    pattern.kind = text.find('.') == std::string_view::npos ? Kind::kInteger : Kind::kReal;
    pattern.number = isa::Scanner(text).real().value_or(0);
  }
  return pattern;
}

Pattern parse_pattern(std::string_view text) {
  isa::Scanner scanner(text);
  Pattern pattern = parse_pattern(scanner);
  scanner.expect_end();
  return pattern;
}

std::array<std::vector<ParsedRule>, ir::kOpCount> parse_rules() {
  std::array<std::vector<ParsedRule>, ir::kOpCount> by_root;
  for (const Rule& rule : algebraic_rules()) {
    ParsedRule parsed{parse_pattern(rule.pattern), parse_pattern(rule.replacement), &rule};
    by_root[static_cast<unsigned>(parsed.pattern.op)].push_back(std::move(parsed));
  }
  return by_root;
}

}  // namespace

uint64_t Pattern::number_bits(unsigned width) const {
  if (kind == Kind::kReal) return ir::from_real(number, width);
  return static_cast<uint64_t>(static_cast<int64_t>(number)) & low_bits(width);
}

std::span<const ParsedRule> rules_for(ir::Op root) {
  static const auto kByRoot = parse_rules();
  return kByRoot[static_cast<unsigned>(root)];
}

}  // namespace lockstep::compiler::opt
