#include <algorithm>

#include "compiler/adreno/selector.h"

namespace lockstep::compiler::adreno {

using ir::Op;
using mir::Operand;

Selector::Selector(const ir::Shader& shader, mir::Program& program, Target& target,
                   const SelectionContext& context)
    : mir::Selector(shader, program, target),
      target_(target),
      context_(context),
      varyings_(context.stage),
      use_counts_(ir::count_uses(shader)),
      saturated_(shader.size()) {
  Value outermost;
  uint32_t construct_end = 0;
  for (Value at(0); at.index < shader.size(); ++at.index) {
    const Op op = shader.op(at);
    if (!outermost || at.index > construct_end) {
      outermost = at;
      construct_end = at.index;
      if (op == Op::kIf) construct_end = partner(partner(at)).index;
      if (op == Op::kLoop) construct_end = partner(at).index;
    }
    if (is_discard(op) && !first_kill_) first_kill_ = outermost;
    if (op == Op::kFSat) saturated_[shader.operand(at, 0).index] = at;
    if (op == Op::kEndLoop || minds_terminated(op)) last_trap_ = at.index;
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
  if (ir::has(op, ir::kQuad)) return select_derivative(at);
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
    case Op::kStoreOutput: return store_output(at);
    case Op::kDemote:
    case Op::kTerminate: return select_kill(at);
    case Op::kIsHelper: return bind(at, b.copy(kFull, is_helper_));
    default: return select_input(at);
  }
}

}  // namespace lockstep::compiler::adreno
