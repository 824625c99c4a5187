#include "compiler/adreno/select/outputs.h"

#include <algorithm>
#include <utility>

#include "support/bits.h"

namespace lockstep::compiler::adreno {

using ir::Op;
using mir::Instruction;

constexpr size_t kMaxVertexOutputs = 32;

// The vertex stage can take each word from a register of its own, which saves gathering them, as
// long as the launch state has entries to spare.
void Outputs::end_program(std::span<const Operand> chained) {
  const std::vector<Port> whole = std::exchange(interface_.outputs, {});
  size_t spare_entries = kMaxVertexOutputs - whole.size();
  std::vector<Operand> outputs;
  for (size_t n = 0; n < whole.size(); ++n) {
    Port port = whole[n];
    const size_t extra_entries = std::popcount(port.components) - 1;
    if (port.kind == Port::kVarying) port.index *= 4;
    if (port.kind == Port::kVarying && extra_entries <= spare_entries) {
      spare_entries -= extra_entries;
      for_each_bit(port.components, [&](unsigned component) {
        interface_.outputs.push_back({port.kind, static_cast<uint8_t>(port.index + component), 1});
        outputs.push_back(e_.collect({&output_parts_[n][component], 1}));
      });
      continue;
    }
    const size_t count = port.kind == Port::kColor ? 4 : std::bit_width(port.components);
    interface_.outputs.push_back(port);
    outputs.push_back(e_.collect({output_parts_[n].data(), count}));
  }
  const auto* vertex = std::get_if<chip::VertexState>(&e_.context.program.state);
  for (size_t n = 0; vertex != nullptr && vertex->chains_to && n < chained.size(); ++n)
    outputs.push_back(chained[n].fixed(4 * n));
  b.emit(code(Opcode::kEnd), {}, outputs).set_fields(Fields()).flags = Instruction::kBarrier;
}

void Outputs::store_output(Value at) {
  const auto slot = shader[at].as<ir::Slot>();
  Port::Kind kind = Port::kColor;
  unsigned word = slot.index();
  if (slot.index() == kVertexFlags.index()) {
    kind = Port::kFlags;
    word = 0;
  } else if (auto* vertex = std::get_if<chip::VertexState>(&e_.context.program.state)) {
    kind = Port::kVarying;
    word = varyings_.word(slot);
    const uint8_t first = word - slot.component;
    if (slot.location == ir::kPosition) vertex->position = first;
    if (slot.location == ir::kPointSize) vertex->point_size = first;
    if (slot.location == ir::kLayerOutput) vertex->layer = first;
    if (slot.location == ir::kViewportIndex) vertex->viewport = first;
    if (slot.location == ir::kClipDistance0) vertex->distances[0] = first;
    if (slot.location == ir::kClipDistance1) vertex->distances[1] = first;
  } else if (slot.location == ir::kSecondColor) {
    word = 4 + slot.component;
  } else if (slot.location >= ir::kUserLocations) {
    kind = slot.location == ir::kSampleMask ? Port::kSampleMaskOut
           : slot.component == 0            ? Port::kDepthOut
                                            : Port::kStencilOut;
    word = 0;
  }
  const size_t port = find_port(interface_.outputs, kind, word / 4);
  if (port == output_parts_.size()) output_parts_.emplace_back().fill(Operand::undefined(4));
  interface_.outputs[port].components |= 1U << word % 4;
  const Value value = shader.operand(at, 0);
  if (shader.op(value) == Op::kUndef) return;
  // Computing a grey's other channels again is quicker than waiting to copy the first.
  const Operand data = e_.plain(value);
  const auto is_same = [&](const Operand& part) {
    return part.is_value() && part.bits == data.bits;
  };
  const bool repeats =
      kind == Port::kColor && data.is_value() && std::ranges::any_of(output_parts_[port], is_same);
  const Op op = shader.op(value);
  const bool is_cheap = op == Op::kFAdd || op == Op::kFMul || op == Op::kFFma;
  output_parts_[port][word % 4] = repeats && is_cheap ? alu_.select_alu(value) : data;
}

}  // namespace lockstep::compiler::adreno
