// Predicates, branches and loops.
#include "compiler/adreno/selector.h"

namespace lockstep::compiler::adreno {

using ir::Op;
using mir::Instruction;
using mir::Operand;

constexpr mir::ValueClass kPredicateClass = words(1, kPredicate);

Operand Selector::predicate(Value condition) {
  if (is(condition, Op::kNot)) return inverted(predicate(shader.operand(condition, 0)));
  const Op op = shader.op(condition);
  if (ir::has(op, ir::kCompares) && is(condition, op)) return compare(condition, kPredicateClass);
  if (is(condition, Op::kAnd) || is(condition, Op::kOr)) {
    return alu(op == Op::kAnd ? Opcode::kAndB : Opcode::kOrB, kPredicateClass,
               plain(shader.operand(condition, 0)), plain(shader.operand(condition, 1)));
  }
  return alu(Opcode::kCmpsS, kPredicateClass, plain(condition), Operand::constant(0),
             {.condition = chip::Condition::kNe});
}

void Selector::branch_if(Value condition, bool wanted, bool divergent) {
  for (; is(condition, Op::kNot); wanted = !wanted) condition = shader.operand(condition, 0);
  const auto sense = [&](Value value) {
    return wanted ? predicate(value) : inverted(predicate(value));
  };
  const Fields fields{.divergent = divergent};
  const bool is_and = is(condition, Op::kAnd);
  if (const std::optional<uint64_t> known = shader.constant(condition)) {
    if ((*known != 0) != wanted) return;
    emit(Opcode::kJump, {}, {}, fields);
  } else if ((is_and || is(condition, Op::kOr)) && use_counts_[condition.index] == 1) {
    const Operand first = sense(shader.operand(condition, 0));
    const Operand second = sense(shader.operand(condition, 1));
    emit(is_and == wanted ? Opcode::kBraa : Opcode::kBrao, {}, {first, second}, fields);
  } else {
    emit(Opcode::kBr, {}, {sense(condition)}, fields);
  }
  b.out->back().flags = Instruction::kTerminator;
}

void Selector::open_scope() { scopes_.push_back(memos_.size()); }

void Selector::close_scope() {
  memos_.resize(scopes_.back());
  scopes_.pop_back();
}

void Selector::begin_if(const mir::Flow& flow) {
  read_varyings_before(flow.marker);
  branch_if(flow.condition, false, shader[flow.marker].divergent());
  open_scope();
}

void Selector::begin_else(const mir::Flow& /*flow*/) {
  emit(Opcode::kJump, {}, {}).flags = Instruction::kTerminator;
  close_scope();
  open_scope();
}

void Selector::end_if(const mir::Flow& /*flow*/) { close_scope(); }

void Selector::begin_loop(const mir::Flow& flow) {
  read_varyings_before(flow.marker);
  open_scope();
  loops_.push_back({current_block()});
  target_.expect_loops();
}

// Lanes that leave together may still find others waiting at the exit, so its loop decides.
void Selector::emit_break(const mir::Flow& flow) {
  const Value loop = partner(partner(flow.marker));
  branch_if(flow.condition, true, shader[loop].divergent());
}

void Selector::end_loop(const mir::Flow& /*flow*/) {
  emit(Opcode::kJump, {}, {}).flags = Instruction::kTerminator;
}

void Selector::after_loop(const mir::Flow& /*flow*/) {
  close_scope();
  loops_.pop_back();
}

}  // namespace lockstep::compiler::adreno
