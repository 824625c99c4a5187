#include <algorithm>
#include <map>

#include "compiler/ir/evaluate.h"
#include "compiler/ir/fields.h"
#include "compiler/ir/text.h"
#include "isa/common/scanner.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler::ir {
namespace {

using isa::Scanner;

unsigned parse_width(Scanner& scanner) {
  const auto bits = static_cast<unsigned>(scanner.expect_integer(1, 64));
  if (bits != 1 && (bits < 8 || !std::has_single_bit(bits))) invalid("no value has {} bits", bits);
  return bits;
}

Op parse_operation(Scanner& scanner) {
  const std::string_view name = scanner.word();
  const auto* row = std::ranges::find(kOpInfo, name, &OpInfo::name);
  if (row == std::end(kOpInfo)) invalid("unknown operation '{}'", name);
  const auto op = static_cast<Op>(row - kOpInfo);
  if (is_ubiquitous(op) || op == Op::kResult) invalid("'{}' is never a statement", name);
  return op;
}

// An operation that takes any number may have none.
bool has_operands(Scanner ahead, Op op) {
  if (info(op).operand_count != kAny) return info(op).operand_count != 0;
  return !ahead.at_end() && !ahead.accept("{") && !ahead.accept("@") &&
         std::ranges::count(kFlagNames, ahead.word()) == 0;
}

// Constants are gathered apart, since none may come between a marker and its phis.
class Parser {
 public:
  void statement(Scanner& scanner) {
    if (scanner.accept("stage ")) {
      parse_stage(scanner);
    } else if (scanner.accept("array ")) {
      shader_.info.arrays.push_back({static_cast<uint32_t>(scanner.expect_integer(0, INT32_MAX))});
    } else if (scanner.accept("variable ")) {
      shader_.info.variable_bits.push_back(parse_width(scanner));
    } else {
      parse_instruction(scanner);
    }
    scanner.expect_end();
  }

  Shader finish() {
    const auto constant_count = static_cast<uint32_t>(constants_.size());
    for (const auto& [place, name] : references_) {
      const auto found = definitions_.find(name);
      if (found == definitions_.end()) invalid("%{} is never defined", name);
      shader_.operand_pool[place] = Value(found->second + constant_count);
    }
    shader_.instructions.insert(shader_.instructions.begin(), constants_.begin(), constants_.end());
    return std::move(shader_);
  }

 private:
  void parse_stage(Scanner& scanner) {
    for (const isa::Stage stage : isa::kDrawStages) {
      if (!scanner.accept(isa::name(stage))) continue;
      shader_.info.stage = stage;
      return;
    }
    scanner.expect("compute");
    for (uint32_t& size : shader_.info.workgroup_size) size = scanner.expect_integer(1, 1 << 16);
  }

  uint8_t parse_results(Scanner& scanner) {
    unsigned count = 0;
    while (scanner.accept("%")) {
      if (count == UINT8_MAX) invalid("an instruction has at most {} results", UINT8_MAX);
      const std::string name(scanner.word());
      if (!definitions_.emplace(name, shader_.size() + count++).second) {
        invalid("%{} is defined twice", name);
      }
      if (!scanner.accept(",")) scanner.expect("=");
    }
    return count;
  }

  void parse_instruction(Scanner& scanner) {
    Instruction instruction{.first_operand = static_cast<uint32_t>(shader_.operand_pool.size())};
    instruction.results = parse_results(scanner);
    instruction.op = parse_operation(scanner);
    if (instruction.results != 0) {
      scanner.expect(".");
      instruction.bits = parse_width(scanner);
    }
    if (has_operands(scanner, instruction.op)) {
      do {
        parse_operand(scanner);
        ++instruction.operand_count;
      } while (scanner.accept(","));
    }
    instruction.immediate = parse_immediate(scanner, info(instruction.op).immediate);
    for (unsigned bit = 0; bit < std::size(kFlagNames); ++bit) {
      if (scanner.accept(kFlagNames[bit])) instruction.flags |= 1U << bit;
    }
    if (scanner.accept("@")) instruction.line = scanner.expect_integer(0, UINT32_MAX);
    shader_.instructions.push_back(instruction);
    for (unsigned n = 1; n < instruction.results; ++n) {
      shader_.instructions.push_back(
          {.op = Op::kResult, .bits = instruction.bits, .results = 1, .immediate = n});
    }
  }

  void parse_operand(Scanner& scanner) {
    if (scanner.accept("%")) {
      references_.emplace_back(shader_.operand_pool.size(), scanner.word());
      shader_.operand_pool.emplace_back();
      return;
    }
    shader_.operand_pool.emplace_back(constants_.size());
    constants_.push_back(parse_constant(scanner));
  }

  static Instruction parse_constant(Scanner& scanner) {
    const std::string_view text = scanner.word(".+-");
    Instruction constant{.op = Op::kConst, .bits = 1, .results = 1, .immediate = text == "true"};
    if (text == "true" || text == "false") return constant;
    constant.bits = scanner.accept(":") ? parse_width(scanner) : 32;
    if (text == "undef") {
      constant.op = Op::kUndef;
      return constant;
    }
    Scanner number(text);
    if (!text.starts_with("0x") && text.find_first_of(".e") != std::string_view::npos) {
      const auto real = number.real();
      if (!real) number.fail("an operand");
      if (constant.bits < 16) invalid("no float has {} bits", constant.bits);
      constant.immediate = from_real(*real, constant.bits);
    } else {
      constant.immediate = number.expect_integer(INT64_MIN, INT64_MAX) & low_bits(constant.bits);
    }
    number.expect_end();
    return constant;
  }

  static uint64_t parse_immediate(Scanner& scanner, ImmediateKind kind) {
    uint64_t immediate = default_immediate(kind);
    if (!scanner.accept("{")) return immediate;
    const std::span<const Field> fields = fields_of(kind);
    while (!scanner.accept("}")) {
      const std::string_view name = scanner.word();
      const auto field = std::ranges::find(fields, name, &Field::name);
      if (field == fields.end()) invalid("unknown field '{}'", name);
      scanner.expect("=");
      immediate =
          insert_bits(immediate, field->first_bit, field->bits, parse_field(scanner, *field));
    }
    return immediate;
  }

  static uint64_t parse_field(Scanner& scanner, const Field& field) {
    if (field.choices.empty()) return scanner.expect_integer(INT64_MIN, INT64_MAX);
    const std::string_view word = scanner.word();
    const auto choice = std::ranges::find(field.choices, word);
    if (choice == field.choices.end()) invalid("'{}' is no {}", word, field.name);
    return choice - field.choices.begin();
  }

  Shader shader_;
  std::vector<Instruction> constants_;
  std::map<std::string, uint32_t> definitions_;
  std::vector<std::pair<size_t, std::string>> references_;  // Places in the operand pool.
};

}  // namespace

Shader parse(std::string_view text, std::string_view file) {
  Parser parser;
  isa::scan_lines(text, file, [&](std::string_view line, uint32_t /*number*/) {
    Scanner scanner(line.substr(0, line.find(';')));
    if (!scanner.at_end()) parser.statement(scanner);
  });
  return parser.finish();
}

}  // namespace lockstep::compiler::ir
