#include "compiler/adreno/select/selector.h"

#include <algorithm>

#include "compiler/adreno/select/subjects.h"

namespace lockstep::compiler::adreno {

using ir::Op;
using mir::Instruction;

void Selector::branch_if(Value condition, bool wanted, bool divergent) {
  for (; e_.is(condition, Op::kNot); wanted = !wanted) condition = shader.operand(condition, 0);
  const auto sense = [&](Value value) {
    return wanted ? alu_.predicate(value) : inverted(alu_.predicate(value));
  };
  const Fields fields{.divergent = divergent};
  const bool is_and = e_.is(condition, Op::kAnd);
  if (const std::optional<uint64_t> known = shader.constant(condition)) {
    if ((*known != 0) != wanted) return;
    e_.emit(Opcode::kJump, {}, {}, fields);
  } else if ((is_and || e_.is(condition, Op::kOr)) && use_counts[condition.index] == 1) {
    const Operand first = sense(shader.operand(condition, 0));
    const Operand second = sense(shader.operand(condition, 1));
    e_.emit(is_and == wanted ? Opcode::kBraa : Opcode::kBrao, {}, {first, second}, fields);
  } else {
    e_.emit(Opcode::kBr, {}, {sense(condition)}, fields);
  }
  b.out->back().flags = Instruction::kTerminator;
}

void Selector::begin_if(const mir::Flow& flow) {
  inputs_.read_varyings_before(flow.marker);
  branch_if(flow.condition, false, shader[flow.marker].divergent());
  e_.open_scope();
}

void Selector::begin_else(const mir::Flow& /*flow*/) {
  e_.emit(Opcode::kJump, {}, {}).flags = Instruction::kTerminator;
  e_.close_scope();
  e_.open_scope();
}

void Selector::end_if(const mir::Flow& /*flow*/) { e_.close_scope(); }

void Selector::begin_loop(const mir::Flow& flow) {
  inputs_.read_varyings_before(flow.marker);
  e_.open_scope();
  e_.loops.push_back({current_block()});
  target_.expect_loops();
}

// Lanes that leave together may still find others waiting at the exit, so its loop decides.
void Selector::emit_break(const mir::Flow& flow) {
  const Value loop = partner(partner(flow.marker));
  branch_if(flow.condition, true, shader[loop].divergent());
}

void Selector::end_loop(const mir::Flow& /*flow*/) {
  e_.emit(Opcode::kJump, {}, {}).flags = Instruction::kTerminator;
}

void Selector::after_loop(const mir::Flow& /*flow*/) {
  e_.close_scope();
  e_.loops.pop_back();
}

// A killed lane runs on as a helper. If it is to be terminated, it must not be seen again by the
// subgroup, follow a pointer, or go round a loop that its own end would have ended.
void Selector::select_kill(Value at) {
  inputs_.read_varyings_before(at);
  const Value condition = shader.operand(at, 0);
  if (inputs_.is_helper.is_value()) {
    e_.emit(Opcode::kOrB, {inputs_.is_helper.update()}, {inputs_.is_helper, e_.reg(condition)});
  }
  const bool leaves = shader.op(at) == Op::kTerminate && at.index < last_trap_;
  const Operand killed = alu_.predicate(condition);
  Instruction& kill = b.emit(leaves ? uint16_t{kTerminate} : code(Opcode::kKill), {}, {killed});
  kill.set_fields(Fields()).writes = kCoverage;
  if (leaves) kill.flags = Instruction::kBarrier;
}

Selector::Selector(const ir::Shader& shader, mir::Program& program, Target& target,
                   const SelectionContext& context)
    : mir::Selector(shader, program, target),
      e_(*this, context),
      alu_(e_),
      memory_(e_, target),
      inputs_(e_, memory_, interface),
      outputs_(e_, alu_, interface),
      target_(target) {
  for (Value at(0); at.index < shader.size(); ++at.index) {
    const Op op = shader.op(at);
    if (op == Op::kEndLoop || is_unsafe_after_terminate(op)) last_trap_ = at.index;
  }
}

void Selector::run_preamble() {
  e_.in_preamble = true;
  b.out = &program[program.add_block()].instructions;
  const std::vector<Value>& results = e_.context.preamble.results;
  size_t stored = 0;
  for (Value at(0); stored < results.size(); ++at.index) {
    const Op op = shader.op(at);
    if (e_.context.preamble.roles[at.index] == PreamblePlan::kBody) continue;
    b.line = shader[at].line;
    if (op != Op::kConst && op != Op::kResult) select(at);

    const size_t count = std::min<size_t>(4, results.size() - stored);
    if (at != results[stored + count - 1]) continue;
    std::array<Operand, 4> parts;
    for (size_t n = 0; n < count; ++n) parts[n] = e_.plain(results[stored + n]);
    const Fields fields{.offset = static_cast<int16_t>(stored),
                        .count = static_cast<uint8_t>(count)};
    e_.emit(Opcode::kStc, {}, {Operand(), e_.collect({parts.data(), count})}, fields).writes =
        kConstantStores;
    stored += count;
  }
}

void Selector::select(Value at) {
  const Op op = shader.op(at);
  if (!e_.in_preamble && e_.context.preamble.is_hoisted(at)) return;
  if (ir::has(op, ir::kArithmetic)) return bind(at, alu_.select_alu(at));
  if (ir::has(op, ir::kCrossLane)) return select_subgroup(e_, alu_, inputs_, at);
  if (ir::has(op, ir::kQuad)) return select_derivative(e_, alu_, inputs_, at);
  if (op == Op::kSample && inputs_.is_prefetched(at)) return;
  if (ir::info(op).immediate == ir::ImmediateKind::kImage) return select_image(e_, memory_, at);
  switch (op) {
    case Op::kDescriptor: return;
    case Op::kBufferSize: {
      // A storage buffer's elements are 16 bits wide.
      const Operand size =
          memory_.resource_size(memory_.descriptor(shader.operand(at, 0)), 1).slice(0, 4);
      return bind(at, e_.alu(Opcode::kShlB, kFull, size, Operand::constant(1)));
    }
    case Op::kLoadPush: return load_push(e_, memory_, at);
    case Op::kLoadUniform: return load_uniform(e_, memory_, at);
    case Op::kLoadBuffer:
    case Op::kStoreBuffer: return memory_.access_buffer(at);
    case Op::kLoadGlobal:
    case Op::kLoadShared:
    case Op::kLoadPrivate:
    case Op::kStoreGlobal:
    case Op::kStoreShared:
    case Op::kStorePrivate: return memory_.access_by_address(at);
    case Op::kAtomicBuffer:
    case Op::kAtomicGlobal:
    case Op::kAtomicShared: return memory_.select_atomic(at);
    case Op::kBarrier: return memory_.select_barrier(at);
    case Op::kStoreOutput: return outputs_.store_output(at);
    case Op::kDemote:
    case Op::kTerminate: return select_kill(at);
    case Op::kClock: unsupported("a shader clock");
    case Op::kIsHelper: return bind(at, b.copy(kFull, inputs_.is_helper));
    default: return inputs_.select_input(at);
  }
}

void Selector::begin_program() {
  inputs_.begin_program();
  memory_.place_arrays();
}

}  // namespace lockstep::compiler::adreno
