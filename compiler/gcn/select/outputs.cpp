#include "compiler/gcn/select/outputs.h"

#include <algorithm>

#include "support/bits.h"

namespace lockstep::compiler::gcn {
namespace {

using enum Opcode;

uint8_t present_components(std::span<const Operand, 4> data) {
  unsigned mask = 0;
  for (unsigned n = 0; n < 4; ++n) mask |= is_present(data[n]) << n;
  return static_cast<uint8_t>(mask);
}

}  // namespace

// The exports come last and together, so that nothing waits to overwrite what one is reading.
void Outputs::end_program() {
  std::vector<Export> exports;
  if (const auto* state = std::get_if<hw::VertexState>(&launch_.state);
      state != nullptr && !state->merged)
    exports = vertex_exports();
  if (shader.info.stage == isa::Stage::kGeometry) {
    hw::Wait stores;
    stores.vm = 0;
    emit(b, s_waitcnt, {}, {}).set_fields(Fields{.imm = stores.pack()}).flags =
        mir::Instruction::kBarrier;
    send_message(hw::gs_message::kGsDone);
  }
  if (shader.info.stage == isa::Stage::kFragment) exports = fragment_exports();
  for (const Export& each : exports) {
    const Fields fields{
        .imm = each.target, .flags = each.flags, .select = present_components(each.data)};
    b.emit(static_cast<uint16_t>(exp), {}, each.data).set_fields(fields).flags =
        mir::Instruction::kBarrier;
  }
  emit(b, s_endpgm, {}, {}).flags = mir::Instruction::kBarrier;
}

void Outputs::send_message(unsigned message) {
  emit(b, s_sendmsg, {}, {}).set_fields(Fields{.imm = static_cast<int32_t>(message)}).flags =
      mir::Instruction::kBarrier;
}

void Outputs::select_emission(Value at) {
  using namespace hw::gs_message;
  send_message(kGs | (shader.op(at) == ir::Op::kEmitVertex ? kEmit : kCut) |
               shader[at].immediate << kStreamShift);
}

Outputs::Vector Outputs::output(unsigned location, unsigned required) {
  Vector data;
  for (unsigned n = 0; n < 4; ++n) {
    const Value value = outputs_[location][n];
    if (value && shader.op(value) != ir::Op::kUndef) {
      data[n] = v_.in_vgpr(value);
    } else if ((required >> n & 1) != 0) {
      data[n] = e_.to_vgpr(Operand::constant(0));
    }
  }
  return data;
}

std::vector<Outputs::Export> Outputs::vertex_exports() {
  auto& state = std::get<hw::VertexState>(launch_.state);
  std::vector<Export> exports;
  const auto add_position = [&](const Vector& data) {
    exports.push_back({hw::kExportPos0 + static_cast<int>(exports.size()), data});
  };
  add_position(output(ir::kPosition, 0xf));

  Vector extras{output(ir::kPointSize)[0], Operand(), output(ir::kLayerOutput)[0]};
  const Operand viewport = output(ir::kViewportIndex)[0];
  state.use_point_size = is_present(extras[0]);
  state.use_render_target_index = is_present(extras[2]);
  state.use_viewport_index = is_present(viewport);
  if (state.use_viewport_index) {
    const Operand layer = state.use_render_target_index ? extras[2] : Operand::constant(0);
    extras[2] = e_.vector(v_lshl_or_b32, 4, {viewport, Operand::constant(16), layer});
  }
  if (present_components(extras) != 0) add_position(extras);

  const unsigned distances = low_bits(shader.info.clip_distances + shader.info.cull_distances);
  state.clip_dist_ena = low_bits(shader.info.clip_distances);
  state.cull_dist_ena = distances & ~state.clip_dist_ena;
  if (distances != 0) add_position(output(ir::kClipDistance0, distances));
  if (distances >> 4 != 0) add_position(output(ir::kClipDistance1, distances >> 4));
  exports.back().flags = hw::kDone;

  for (unsigned location = 0; location < ir::kLocationCount; ++location) {
    if (v_.context.varyings[location] == 0) continue;
    exports.push_back({hw::kExportParam0 + state.export_count++,
                       output(location, v_.context.varyings[location])});
  }
  return exports;
}

// Colours go out as 32-bit components, which every format accepts without a conversion.
std::vector<Outputs::Export> Outputs::fragment_exports() {
  auto& state = std::get<hw::FragmentState>(launch_.state);
  std::vector<Export> exports;
  Vector depth = output(ir::kFragDepth);
  depth[2] = output(ir::kSampleMask)[0];
  state.stencil_export_enable = is_present(depth[1]);
  state.z_export_enable = is_present(depth[0]);
  state.mask_export_enable = is_present(depth[2]);
  if (present_components(depth) != 0) exports.push_back({hw::kExportMrtZ, depth});

  int count = 0;
  for (unsigned target = 0; target < kMaxColorAttachments; ++target) {
    const bool is_second = v_.context.state.dual_source_blend && target == 1;
    const Vector color = output(is_second ? unsigned{ir::kSecondColor} : target);
    if (present_components(color) == 0) continue;
    state.cb_shader_mask |= 0xfU << 4 * target;
    state.col_format[count] = hw::ExportFormat::k32Abgr;
    exports.push_back({hw::kExportMrt0 + count++, color});
  }
  if (exports.empty()) {
    // The chip ignores a discard unless some export memory is allocated.
    state.col_format[0] = hw::ExportFormat::k32R;
    exports.push_back({hw::kExportNull});
  }
  exports.back().flags = hw::kDone | hw::kValidMask;
  return exports;
}

}  // namespace lockstep::compiler::gcn
