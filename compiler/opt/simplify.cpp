// The builder folds constants and numbers values; this adds the rule table. Operands are simplified
// before their users, and replacements again as they are built, so one walk does nearly all.
#include <algorithm>
#include <utility>

#include "compiler/opt/passes.h"
#include "compiler/opt/patterns.h"
#include "compiler/opt/rewriter.h"

namespace lockstep::compiler::opt {
namespace {

using namespace ir;
using Kind = Pattern::Kind;

class Simplifier : public Rewriter {
 public:
  Simplifier(Shader& shader, const Capabilities* capabilities)
      : Rewriter(shader), capabilities_(capabilities), old_uses_(count_uses(shader)) {
    uses_.reserve(shader.size());
  }

 private:
  void visit(Value at, Values operands) override {
    const Instruction& instruction = old[at];
    if (instruction.op == Op::kLoadUniform && fold_table_lookup(at, operands)) return;
    if (!has(instruction.op, kArithmetic)) {
      copy(at, operands);
      return;
    }
    const Value value = emit(instruction.op, instruction.bits, operands);
    replace(at, value);
    if (uses_.size() < next.size()) uses_.resize(next.size());
    uses_[value.index] += old_uses_[at.index];
  }

  void visit_loop(Value at) override {
    const uint32_t outer_start = std::exchange(loop_start_, next.size());
    Rewriter::visit_loop(at);
    loop_start_ = outer_start;
  }

  bool fold_table_lookup(Value at, Values operands) {
    const std::vector<uint32_t>& table = next.info.constants;
    const unsigned words = old.bits(at) / 32;
    const auto offset = next.constant(operands[1]);
    if (!offset || next[operands[0]].as<Binding>().binding != constants_binding(next.info.stage) ||
        *offset / 4 + old[at].results * words > table.size()) {
      return false;
    }
    for (unsigned n = 0; n < old[at].results; ++n) {
      const uint32_t* word = &table[*offset / 4 + n * words];
      replace(result(at, n), b.constant(old.bits(at), word[0] | uint64_t{word[words - 1]} << 32));
    }
    return true;
  }

  Value negate(Value condition) override { return emit(Op::kNot, 1, {&condition, 1}); }

  Value emit(Op op, unsigned bits, Values operands) {
    const auto is_constant = [&](Value operand) { return next.is_constant(operand); };
    if (std::ranges::all_of(operands, is_constant)) return b.emit(op, bits, operands);
    for (const ParsedRule& parsed : rules_for(op)) {
      Match match{.shader = &next, .precise = b.precise};
      if (parsed.pattern.bits != 0 && parsed.pattern.bits != bits) continue;
      if (!match_operands(parsed.pattern, operands, match)) continue;
      if (!allowed(*parsed.rule, match, bits | next.bits(operands[0]))) continue;
      if (const Value value = build(parsed.replacement, bits, match)) return value;
    }
    return b.emit(op, bits, operands);
  }

  bool allowed(const Rule& rule, const Match& match, unsigned widths) const {
    const FloatControls& controls = next.info.float_controls;
    const unsigned strict = controls.preserve_specials | controls.flush_denormals;
    if (rule.exactness == Exactness::kInexact && (match.precise || (strict & widths) != 0)) {
      return false;
    }
    return rule.condition == nullptr || rule.condition(match);
  }

  bool match_operands(const Pattern& pattern, Values operands, Match& match) const {
    const unsigned orders = has(pattern.op, kCommutes) ? 2 : 1;
    for (unsigned swap = 0; swap < orders; ++swap) {
      Match trial = match;
      size_t n = 0;
      while (n < operands.size() &&
             match_value(pattern.operands[n], operands[n < 2 ? n ^ swap : n], trial)) {
        ++n;
      }
      if (n < operands.size()) continue;
      match = trial;
      return true;
    }
    return false;
  }

  // Whether replacing its user saves the value's own cost. From outside a loop, it would bring that
  // cost inside.
  bool goes_away(Value value) const {
    return value.index >= loop_start_ && (value.index >= uses_.size() || uses_[value.index] <= 1);
  }

  bool match_value(const Pattern& pattern, Value value, Match& match) const {
    const Instruction& instruction = next[value];
    if (pattern.bits != 0 && pattern.bits != instruction.bits) return false;
    if (pattern.kind == Kind::kOperation) {
      if (instruction.op != pattern.op) return false;
      if (pattern.used_once && !goes_away(value)) return false;
      match.precise |= instruction.precise();
      return match_operands(pattern, next.operands(instruction), match);
    }
    if (pattern.kind != Kind::kVariable && instruction.op != Op::kConst) return false;
    if (pattern.is_number()) return instruction.immediate == pattern.number_bits(instruction.bits);
    Value& bound = match.variables[pattern.variable];
    if (!bound) bound = value;
    return bound == value;
  }

  static unsigned width_of(const Pattern& pattern, const Match& match) {
    if (pattern.kind == Kind::kOperation) return width_of(pattern.operands[0], match);
    return match.shader->bits(match.variables[pattern.variable]);
  }

  // Gives no value if the target lacks an operation.
  Value build(const Pattern& pattern, unsigned bits, const Match& match) {
    if (pattern.is_number()) return b.constant(bits, pattern.number_bits(bits));
    if (pattern.kind != Kind::kOperation) return match.variables[pattern.variable];
    const Op op = pattern.op;
    std::array<Value, 4> operands;
    // The first operand of a compare is never a number, so it tells the width of the second.
    if (has(op, kCompares)) bits = width_of(pattern.operands[0], match);
    for (size_t n = 0; n < pattern.operands.size(); ++n) {
      const bool is_count = is_shift(op) && n == 1;
      const bool is_condition = op == Op::kSelect && n == 0;
      operands[n] = build(pattern.operands[n], is_count ? 32 : is_condition ? 1 : bits, match);
      if (!operands[n]) return {};
    }
    if (has(op, kCompares)) bits = 1;
    if (capabilities_ != nullptr && !capabilities_->is_native(op, bits, next.bits(operands[0]))) {
      return {};
    }
    return emit(op, bits, {operands.data(), pattern.operands.size()});
  }

  const Capabilities* capabilities_;
  uint32_t loop_start_ = 0;
  const std::vector<uint32_t> old_uses_;
  std::vector<uint32_t> uses_;  // Of new values, as far as the old ones tell.
};

}  // namespace

void simplify(Shader& shader, const Capabilities* capabilities) {
  Simplifier(shader, capabilities).run();
}

}  // namespace lockstep::compiler::opt
