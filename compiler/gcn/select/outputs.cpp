#include "compiler/gcn/select/outputs.h"

#include <algorithm>

#include "compiler/gcn/select/memory.h"
#include "isa/gcn/descriptors.h"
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
void Outputs::end_program(const Operand& ring_offset) {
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
  const auto parameters = std::ranges::find(exports, hw::kExportParam0, &Export::target);
  if (e_.model.has_ngg && parameters != exports.end()) {
    store_parameters({parameters, exports.end()}, ring_offset);
    exports.erase(parameters, exports.end());
  }
  const auto* fragment = std::get_if<hw::FragmentState>(&launch_.state);
  const bool swizzles = e_.model.swizzles_dual_source && v_.context.state.dual_source_blend &&
                        fragment != nullptr && fragment->cb_shader_mask == 0xff;
  for (const Export& each : std::span(exports).first(exports.size() - (swizzles ? 2 : 0))) {
    const Fields fields{
        .imm = each.target, .flags = each.flags, .select = present_components(each.data)};
    b.emit(static_cast<uint16_t>(exp), {}, each.data).set_fields(fields).flags =
        mir::Instruction::kBarrier;
  }
  if (swizzles) export_dual_source(exports.end()[-2], exports.back());
  emit(b, s_endpgm, {}, {}).flags = mir::Instruction::kBarrier;
}

// Fragment shaders may start once the last position is exported, so the stores are awaited.
void Outputs::store_parameters(std::span<const Export> parameters, const Operand& ring_offset) {
  const hw::BufferDescriptor words =
      hw::encode_attribute_ring(kAttributeRing, parameters.size() * hw::ngg::kParameterBytes);
  std::array<Operand, 4> constants;
  std::ranges::transform(words, constants.begin(),
                         [](uint32_t word) { return Operand::constant(word); });
  const Operand ring = b.collect(sgprs(kBufferDescriptorBytes), constants);
  const Operand place =
      e_.scalar(s_and_b32, ring_offset, Operand::constant(low_bits(hw::ngg::kRingOffsetBits)));
  const Operand offset = e_.scalar(s_lshl_b32, place, Operand::constant(hw::ngg::kRingOffsetShift));
  const Operand vertex = e_.lane_index();
  for (const Export& each : parameters) {
    const int count = std::bit_width(present_components(each.data));
    Vector data = each.data;
    std::ranges::replace_if(
        data, [](const Operand& word) { return !is_present(word); }, each.data[count - 1]);
    const Operand stored =
        count == 1 ? data[0] : b.collect(vgprs(4 * count), std::span(data).first(count));
    emit(b, buffer_store_dword + (count - 1), {}, {vertex, stored, ring, offset})
        .set_fields(
            Fields{.imm = (each.target - hw::kExportParam0) * int32_t{hw::ngg::kParameterBytes},
                   .flags = hw::kIdxen | hw::kGlc})
        .writes = kPrivateMemory;
  }
  emit_fence(b, {.vs = 0}, e_.model, kPrivateMemory);
}

void Outputs::export_dual_source(const Export& first, const Export& second) {
  const auto color = [&](Vector data) {
    std::ranges::replace_if(
        data, [](const Operand& word) { return !is_present(word); }, Operand::constant(0));
    return b.collect(vgprs(16), data);
  };
  const std::array colors{color(first.data), color(second.data)};
  const auto room = [&](mir::ValueClass type) { return b.temp(type).early_clobber(); };
  const std::array defs{room(vgprs(16)), room(vgprs(16)), room(sgprs(8)), room(sgprs(8))};
  b.emit(kExportDualSource, defs, colors).set_fields(Fields{.flags = second.flags}).flags =
      mir::Instruction::kBarrier;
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
    exports.push_back({null_export(e_.model)});
  }
  exports.back().flags = last_pixel_flags(e_.model);
  return exports;
}

}  // namespace lockstep::compiler::gcn
