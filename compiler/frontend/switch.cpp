// Which lanes go to each case of an OpSwitch, and in what order the cases are translated.
#include "compiler/frontend/blocks.h"
#include "compiler/frontend/constructs.h"
#include "support/bits.h"

namespace lockstep::compiler::frontend {
namespace {

// Up to here each case has its own condition, and all of them are live at the start.
constexpr size_t kMaxConditions = 64;

// Calls `visit` with each literal and its label.
template <class Visit>
void for_each_target(Context& c, Instruction in, Visit visit) {
  const unsigned bits = c.b.bits(c.scalar(in[1]));
  const uint32_t stride = bits == 64 ? 3 : 2;
  for (uint32_t word = 3; word < in.size(); word += stride) {
    const uint64_t literal = in[word] | (bits == 64 ? uint64_t{in[word + 1]} << 32 : 0);
    visit(literal & low_bits(bits), in[word + stride - 1]);
  }
}

void build_conditions(Context& c, Instruction in, Switch& construct) {
  ir::Builder& b = c.b;
  for (Case& target : construct.cases) target.matches = b.boolean(false);
  Value not_default = b.boolean(false);
  for_each_target(c, in, [&](uint64_t literal, SpirvId label) {
    if (label == in[2]) return;
    Case& target = *construct.find(label);
    const Value is_equal = b.alu_imm(IrOp::kIEq, c.scalar(in[1]), literal);
    target.matches = b.alu(IrOp::kOr, target.matches, is_equal);
    not_default = b.alu(IrOp::kOr, not_default, is_equal);
  });
  construct.find(in[2])->matches = b.alu(IrOp::kNot, not_default);
}

Value choose_label(Context& c, Instruction in) {
  Value chosen = c.b.u32(in[2]);
  for_each_target(c, in, [&](uint64_t literal, SpirvId label) {
    const Value is_equal = c.b.alu_imm(IrOp::kIEq, c.scalar(in[1]), literal);
    chosen = c.b.select(is_equal, c.b.u32(label), chosen);
  });
  return chosen;
}

const Case* fall_through_target(Context& c, SpirvId label, const Scope& scope) {
  if (label == scope.switch_->merge || scope.leaves_loop_body(label)) return nullptr;
  for (std::vector<SpirvId> pending{label}; !pending.empty();) {
    const Ending ending = ending_of(c, pending.back());
    pending.pop_back();
    std::span<const SpirvId> targets;
    if (ending.merge) {
      targets = ending.merge->words(1, 1);
    } else if (ending.terminator.op() == Op::OpBranch) {
      targets = ending.terminator.words(1, 1);
    } else if (ending.terminator.op() == Op::OpBranchConditional) {
      targets = ending.terminator.words(2, 2);
    }
    for (const SpirvId target : targets) {
      if (target == scope.switch_->merge || scope.leaves_loop_body(target)) continue;
      if (const Case* found = scope.switch_->find(target)) return found;
      if (pending.empty() || pending.back() != target) pending.push_back(target);
    }
  }
  return nullptr;
}

}  // namespace

void read_cases(Context& c, Instruction in, Switch& construct) {
  c.charge(in.size());
  construct.cases.push_back({in[2]});
  for_each_target(c, in, [&](uint64_t, SpirvId label) { construct.cases.push_back({label}); });
  std::ranges::sort(construct.cases, {}, &Case::label);
  const auto repeats = std::ranges::unique(construct.cases, {}, &Case::label);
  construct.cases.erase(repeats.begin(), repeats.end());
  if (construct.cases.size() <= kMaxConditions) {
    build_conditions(c, in, construct);
  } else {
    construct.chosen = choose_label(c, in);
  }
}

Value matches(ir::Builder& b, const Switch& construct, const Case& target) {
  return construct.chosen ? b.alu_imm(IrOp::kIEq, construct.chosen, target.label) : target.matches;
}

// SPIR-V lists the cases in such an order, but for the default.
std::vector<SpirvId> order_cases(Context& c, Instruction in, const Scope& scope) {
  const Case* after_default = fall_through_target(c, in[2], scope);
  std::vector<SpirvId> order;
  for_each_target(c, in, [&](uint64_t, SpirvId label) {
    if (after_default != nullptr && label == after_default->label) order.push_back(in[2]);
    order.push_back(label);
  });
  order.push_back(in[2]);
  return order;
}

}  // namespace lockstep::compiler::frontend
