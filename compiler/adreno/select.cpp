#include <algorithm>

#include "compiler/adreno/selector.h"
#include "support/error.h"

namespace lockstep::compiler::adreno {
namespace {

using ir::Op;
using mir::Instruction;
using mir::Operand;

constexpr mir::ValueClass kPredicateClass = words(1, kPredicate);

Operand inverted(const Operand& predicate) {
  return predicate.modified(predicate.modifiers ^ kNegate);
}

}  // namespace

Selector::Selector(const ir::Shader& shader, mir::Program& program, Target& target,
                   const SelectionContext& context)
    : mir::Selector(shader, program, target),
      target_(target),
      context_(context),
      varyings_(context.stage),
      use_counts_(ir::count_uses(shader)),
      saturated_(shader.size()) {
  for (Value at(0); at.index < shader.size(); ++at.index) {
    const Op op = shader.op(at);
    if (op == Op::kFSat) saturated_[shader.operand(at, 0).index] = at;
    if (op == Op::kEndLoop || op == Op::kLoadGlobal ||
        (ir::has(op, ir::kCrossLane) && !ir::has(op, ir::kQuad))) {
      last_trap_ = at.index;
    }
  }
}

void Selector::run_preamble() {
  in_preamble_ = true;
  b.out = &program[program.add_block()].instructions;
  const std::vector<Value>& results = context_.preamble.results;
  size_t stored = 0;
  for (Value at(0); stored < results.size(); ++at.index) {
    const Op op = shader.op(at);
    if (context_.preamble.roles[at.index] == PreamblePlan::kBody) continue;
    b.line = shader[at].line;
    if (op != Op::kConst && op != Op::kResult) select(at);

    const size_t count = std::min<size_t>(4, results.size() - stored);
    if (at != results[stored + count - 1]) continue;
    std::array<Operand, 4> parts;
    for (size_t n = 0; n < count; ++n) parts[n] = plain(results[stored + n]);
    const Fields fields{.offset = static_cast<int16_t>(stored),
                        .count = static_cast<uint8_t>(count)};
    emit(Opcode::kStc, {}, {Operand(), collect({parts.data(), count})}, fields).writes =
        kConstantStores;
    stored += count;
  }
}

void Selector::select(Value at) {
  const Op op = shader.op(at);
  if (!in_preamble_ && context_.preamble.is_hoisted(at)) return;
  if (ir::has(op, ir::kArithmetic)) return bind(at, select_alu(at));
  if (ir::has(op, ir::kCrossLane)) return select_subgroup(at);
  if (ir::info(op).immediate == ir::ImmediateKind::kImage) return select_image(at);
  switch (op) {
    case Op::kDescriptor: return;
    case Op::kBufferSize: {
      // A storage buffer's elements are 16 bits wide.
      const Operand size = resource_size(descriptor(shader.operand(at, 0)), 1).slice(0, 4);
      return bind(at, alu(Opcode::kShlB, kFull, size, Operand::constant(1)));
    }
    case Op::kLoadPush: return load_push(at);
    case Op::kLoadUniform: return load_uniform(at);
    case Op::kLoadBuffer:
    case Op::kStoreBuffer: return access_buffer(at);
    case Op::kLoadGlobal:
    case Op::kLoadShared:
    case Op::kLoadPrivate:
    case Op::kStoreGlobal:
    case Op::kStoreShared:
    case Op::kStorePrivate: return access_by_address(at);
    case Op::kAtomicBuffer:
    case Op::kAtomicGlobal:
    case Op::kAtomicShared: return select_atomic(at);
    case Op::kBarrier: return select_barrier(at);
    default: return select_stage(at);
  }
}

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
  branch_if(flow.condition, false, shader[flow.marker].divergent());
  open_scope();
}

void Selector::begin_else(const mir::Flow& /*flow*/) {
  emit(Opcode::kJump, {}, {}).flags = Instruction::kTerminator;
  close_scope();
  open_scope();
}

void Selector::end_if(const mir::Flow& /*flow*/) { close_scope(); }

void Selector::begin_loop(const mir::Flow& /*flow*/) {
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
