// Adreno's chain. A stage that feeds HS or GS leaves each primitive's vertices in local memory. HS
// leaves its outputs and its levels in two buffers. GS runs once for each vertex that it might
// emit.
#include "compiler/adreno/interface.h"
#include "compiler/adreno/lower.h"
#include "compiler/common/stage_io.h"

namespace lockstep::compiler::adreno {
namespace {

using ir::Op;
using ir::Value;
using namespace chip::chain_header;

class StageIoLowering final : public StageLowering {
 public:
  StageIoLowering(ir::Shader& shader, const StageContext& context)
      : StageLowering(shader, context), slots_(stored_slots(shader)) {}

 private:
  Value header(unsigned first, unsigned bits) {
    return field(launch_vector(Port::kHeader), first, bits);
  }

  Value local_offset(isa::Stage consumer, const opt::Link& link, Value vertex, unsigned word) {
    const Value corners = consumer == isa::Stage::kControl ? input_patch_vertices()
                                                           : b.u32(links.geometry.input_vertices);
    const Value primitive =
        header(stage() == isa::Stage::kControl ? kThreadShift : kPrimitiveShift, kPrimitiveBits);
    const Value place = b.alu(Op::kIAdd, b.alu(Op::kIMul, primitive, corners), vertex);
    return scaled(place, 4 * link.vertex_words(), b.u32(4 * word));
  }

  Value load_input(const Words& words) override {
    return load_words({}, local_offset(stage(), links.inputs, words.vertex, words.first),
                      words.count);
  }

  void store_output(const Words& words, ir::Values data) override {
    store_words({},
                local_offset(links.next.value_or(stage()), links.outputs,
                             header(kCornerShift, kCornerBits), words.first),
                data);
  }

  Value patch_offset(const Words& words) {
    const uint32_t own_bytes = 4 * patch().patch_words();
    const uint32_t vertex_bytes = 4 * patch().vertex_words();
    const Value start = b.alu_imm(Op::kIMul, launch_vector(Port::kRelativePatch),
                                  own_bytes + links.tessellation.vertices * vertex_bytes);
    if (!words.vertex) return plus(start, 4 * words.first);
    return plus(scaled(words.vertex, vertex_bytes, start), own_bytes + 4 * words.first);
  }

  Value load_patch(const Words& words) override {
    return load_words(kPatchRing, patch_offset(words), words.count);
  }
  void store_patch(const Words& words, ir::Values data) override {
    store_words(kPatchRing, patch_offset(words), data);
  }

  void store_factor(unsigned word, Value value) {
    const uint32_t stride = 4 * chip::factor_words(links.domain());
    store_words(kLevelRing, scaled(launch_vector(Port::kRelativePatch), stride, b.u32(4 * word)),
                {&value, 1});
  }
  void store_level(unsigned level, Value value) override {
    store_factor(1 + packed_level(links.domain(), level), value);
  }

  void emit_vertex(unsigned stream, Value number, std::span<const Output> outputs) override {
    b.begin_if(b.alu(Op::kIEq, number, header(kThreadShift, kThreadBits)));
    for (const auto& [slot, value] : outputs) b.store(kept_[slot.index()], value);
    b.store(kept_flags_, b.alu_imm(Op::kOr, b.load(flags_), stream));
    b.end_if();
    b.store(flags_, b.u32(0));
  }
  void end_primitive(unsigned /*stream*/) override { b.store(flags_, b.u32(chip::kStartsStrip)); }

  Value system_value(ir::System value) override {
    if (value == ir::System::kInvocationId) return header(kInvocationShift, kInvocationBits);
    if (value == ir::System::kPrimitiveId) return launch_vector(Port::kPrimitiveId);
    return launch_vector(Port::kTessCoord |
                         (value == ir::System::kTessCoordY ? kSecondComponent : 0));
  }

  void begin() override {
    // DS takes the primitive's id from where the levels are.
    if (stage() == isa::Stage::kControl) store_factor(0, launch_vector(Port::kPrimitiveId));
    if (stage() != isa::Stage::kGeometry) return;
    flags_ = counter(chip::kStartsStrip);
    kept_flags_ = counter(chip::kStartsStrip);
    for (const ir::Slot slot : slots_) kept_[slot.index()] = b.variable(32);
  }

  void end(std::span<const Output> /*outputs*/) override {
    if (stage() != isa::Stage::kGeometry) return;
    b.emit(Op::kDemote, 0, {b.alu(Op::kUGe, header(kThreadShift, kThreadBits), emitted_vertices())},
           0, 0);
    for (const ir::Slot slot : slots_) keep_output(slot, b.load(kept_[slot.index()]));
    keep_output(kVertexFlags, b.load(kept_flags_));
  }

  const std::vector<ir::Slot> slots_;
  // In GS: the flags of the next vertex, and the one vertex that this lane keeps.
  ir::Variable flags_;
  ir::Variable kept_flags_;
  std::array<ir::Variable, opt::kSlotCount> kept_;
};

}  // namespace

void lower_stage_io(ir::Shader& shader, const StageContext& context) {
  StageIoLowering(shader, context).lower();
}

}  // namespace lockstep::compiler::adreno
