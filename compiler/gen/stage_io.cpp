#include "compiler/gen/stage_io.h"

#include <algorithm>

#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler::gen {
namespace {

namespace vue = isa::gen::vue;
using ir::Op;
using ir::System;
using ir::Value;
using isa::Stage;
using isa::gen::GeometryState;
using isa::gen::HullState;

constexpr unsigned kChannels = 8;
constexpr unsigned kMaxEntrySlots = 2048;
// Dwords of r0 in HS and DS.
constexpr unsigned kPatchHandle = 0, kPatchId = 1, kInstanceWord = 2;

unsigned slots_for(unsigned words) { return divide_up(words, 4U); }

// A patch's own words follow its header, and then come its vertices.
unsigned first_vertex_slot(const opt::Link& patch) {
  return isa::gen::kPatchHeaderSlots + slots_for(patch.patch_words());
}

unsigned control_bits(const ir::GeometryModes& modes) {
  return modes.streams > 1 ? 2 : modes.output_corners > 1 ? 1 : 0;
}

// The control data and each vertex take whole pairs of slots.
GeometryState geometry_state(const ir::GeometryModes& modes) {
  return {.input_vertices = modes.input_vertices,
          .invocations = modes.invocations,
          .includes_primitive_id = true,
          .output_corners = modes.output_corners,
          .control_slots = 2 * divide_up(modes.max_vertices * control_bits(modes), 256U),
          .controls_streams = modes.streams > 1,
          .vertex_slots = align_up(slots_for(modes.vertex_words), 2U),
          .uses_header = true};
}

class StageIoLowering final : public StageLowering {
 public:
  StageIoLowering(ir::Shader& shader, const StageContext& context)
      : StageLowering(shader, context) {
    if (stage() != Stage::kGeometry) return;
    uint32_t& words = next.info.geometry.vertex_words = 4 * vue::kDistanceSlot;
    for (const ir::Slot slot : stored_slots(shader))
      words = std::max(words, vue_word(slot, context) + 1);
    geometry_ = geometry_state(next.info.geometry);
  }

 private:
  // The message has no words before the first, so a read starts with those that it skips.
  Value read(Value handle, Value slot, const Words& words) {
    const unsigned skipped = words.first % 4;
    return ir::result(b.emit(Op::kTargetEffect, 32, {handle, plus(slot, words.first / 4)}, kUrbRead,
                             skipped + words.count),
                      skipped);
  }

  void write_masked(Value handle, Value slot, Value mask, ir::Values data) {
    std::vector operands{handle, slot, mask};
    operands.insert(operands.end(), data.begin(), data.end());
    b.emit(Op::kTargetEffect, 0, operands, kUrbWrite, 0);
  }

  void write(Value handle, Value slot, unsigned first, ir::Values data) {
    std::vector words(first % 4, b.undef(32));
    words.insert(words.end(), data.begin(), data.end());
    const uint32_t mask = first % 4 == 0 ? 0 : low_bits(data.size()) << first % 4;
    write_masked(handle, plus(slot, first / 4), b.u32(mask), words);
  }

  Value output_handle() {
    switch (stage()) {
      case Stage::kControl: return launch_scalar(kPatchHandle);
      case Stage::kEvaluation: return launch_vector(isa::gen::DomainState::kHandleRegister);
      case Stage::kGeometry: return field(launch_vector(1), 0, 16);
      default: return launch_vector(1);
    }
  }

  Value input_handle(Value vertex) {
    const bool is_hull = stage() == Stage::kControl;
    const auto handle = [&](unsigned n) {
      const unsigned first = is_hull ? 1 : geometry_.first_handle_register();
      const bool has_one_primitive = is_hull || geometry_.invocations > 1;
      return has_one_primitive ? launch_scalar(first * kChannels + n) : launch_vector(first + n);
    };
    const unsigned known = context.state.patch_vertices;
    const unsigned count = !is_hull     ? geometry_.input_vertices
                           : known != 0 ? known
                                        : isa::kMaxPatchVertices;
    Value chosen = handle(0);
    for (unsigned n = 1; n < count; ++n)
      chosen = b.select(b.alu_imm(Op::kIEq, vertex, n), handle(n), chosen);
    return chosen;
  }

  Value load_input(const Words& words) override {
    return read(input_handle(words.vertex), b.u32(vue::kDistanceSlot), words);
  }
  void store_output(const Words& words, ir::Values data) override {
    write(output_handle(), b.u32(vue::kDistanceSlot), words.first, data);
  }

  Value patch_slot(const Words& words) {
    if (!words.vertex) return b.u32(isa::gen::kPatchHeaderSlots);
    return scaled(words.vertex, slots_for(patch().vertex_words()),
                  b.u32(first_vertex_slot(patch())));
  }
  Value load_patch(const Words& words) override {
    return read(launch_scalar(kPatchHandle), patch_slot(words), words);
  }
  void store_patch(const Words& words, ir::Values data) override {
    write(output_handle(), patch_slot(words), words.first, data);
  }
  void store_level(unsigned level, Value value) override {
    write(output_handle(), b.u32(0), isa::gen::level_word(links.domain(), level), {&value, 1});
  }

  bool has_one_control_word() const {
    return old.info.geometry.max_vertices * control_bits(old.info.geometry) <= 32;
  }

  // `control_` is the dword that the vertex with this number has its bits in.
  void write_control_word(Value number) {
    const Value bits = b.load(control_);
    const Value first_slot = b.u32(geometry_.first_control_slot());
    if (has_one_control_word()) return write(output_handle(), first_slot, 0, {&bits, 1});
    const Value word = b.alu_imm(Op::kUShr, number, geometry_.controls_streams ? 4 : 5);
    write_masked(output_handle(), b.alu(Op::kIAdd, field(word, 2, 8), first_slot),
                 b.alu(Op::kShl, b.u32(1), field(word, 0, 2)), std::array{bits, bits, bits, bits});
  }

  void note_stream(unsigned stream, Value number) {
    const Value shift = field(b.alu_imm(Op::kIMul, number, control_bits(old.info.geometry)), 0, 5);
    const Value earlier = b.select(b.alu_imm(Op::kIEq, shift, 0), b.u32(0), b.load(control_));
    b.store(control_, b.alu(Op::kOr, earlier, b.alu(Op::kShl, b.u32(stream), shift)));
    if (!has_one_control_word()) write_control_word(number);
  }

  void emit_vertex(unsigned stream, Value number, std::span<const Output> outputs) override {
    std::vector words(next.info.geometry.vertex_words, b.u32(0));
    for (const auto& [slot, value] : outputs) words[vue_word(slot, context)] = value;
    const Value start = scaled(number, geometry_.vertex_slots,
                               b.u32(geometry_.first_control_slot() + geometry_.control_slots));
    for (unsigned first = 0; first < words.size(); first += kChannels)
      write(output_handle(), start, first,
            std::span(words).subspan(first, std::min<size_t>(kChannels, words.size() - first)));
    if (geometry_.control_slots != 0) note_stream(stream, number);
  }

  void end_primitive(unsigned /*stream*/) override {
    const Value last = b.alu(Op::kISub, emitted_vertices(), b.u32(1));
    b.begin_if(b.alu_imm(Op::kINe, emitted_vertices(), 0));
    b.store(control_, b.alu(Op::kOr, b.load(control_), b.alu(Op::kShl, b.u32(1), last)));
    if (!has_one_control_word()) write_control_word(last);
    b.end_if();
  }

  Value system_value(System value) override {
    const bool is_id = value == System::kPrimitiveId;
    if (stage() == Stage::kGeometry)
      return is_id ? launch_vector(2)
                   : b.alu_imm(Op::kUShr, launch_vector(1), GeometryState::kInvocationShift);
    if (is_id) return launch_scalar(kPatchId);
    if (stage() == Stage::kEvaluation) return launch_vector(value == System::kTessCoordX ? 1 : 2);
    const Value lane = b.system(System::kLane);
    if (links.tessellation.vertices <= kChannels) return lane;
    return scaled(
        field(launch_scalar(kInstanceWord), isa::gen::model(context.target).hull_instance_shift,
              HullState::kInstanceBits),
        kChannels, lane);
  }

  // HS starts all eight channels of each thread.
  bool has_spare_channels() const {
    return stage() == Stage::kControl && links.tessellation.vertices % kChannels != 0;
  }

  void begin() override {
    if (stage() == Stage::kGeometry) control_ = counter();
    if (has_spare_channels())
      b.begin_if(
          b.alu_imm(Op::kULt, system_value(System::kInvocationId), links.tessellation.vertices));
  }

  void end(std::span<const Output> /*outputs*/) override {
    if (has_spare_channels()) b.end_if();
    if (!writes_own_outputs(old.info, context)) return;
    if (geometry_.control_slots != 0 && has_one_control_word()) write_control_word({});
    keep_output(kLastWord, stage() == Stage::kGeometry ? emitted_vertices() : b.u32(0));
    keep_output(kLastHandle, output_handle());
  }

  GeometryState geometry_;
  ir::Variable control_;
};

}  // namespace

void lower_stage_io(ir::Shader& shader, const StageContext& context) {
  StageIoLowering(shader, context).lower();
}

bool writes_own_outputs(const ir::ShaderInfo& info, const StageContext& context) {
  return context.links != nullptr && (context.links->next || info.stage == Stage::kGeometry);
}

unsigned urb_slot(unsigned location, const StageContext& context) {
  if (location >= ir::kClipDistance0) return vue::kDistanceSlot + location - ir::kClipDistance0;
  const bool reads_distances =
      (context.varyings[ir::kClipDistance0] | context.varyings[ir::kClipDistance1]) != 0;
  return vue::kDistanceSlot + (context.has_distances || reads_distances ? 2 : 0) + location;
}

unsigned vue_word(ir::Slot slot, const StageContext& context) {
  switch (slot.location) {
    case ir::kLayerOutput: return vue::kLayerWord;
    case ir::kViewportIndex: return vue::kViewportWord;
    case ir::kPointSize: return vue::kPointSizeWord;
    case ir::kPosition: return 4 * vue::kPositionSlot + slot.component;
    default: return 4 * urb_slot(slot.location, context) + slot.component;
  }
}

isa::gen::VertexState start_vertex_state(const ir::ShaderInfo& info, const StageContext& context) {
  isa::gen::VertexState state{.clip_distances = info.clip_distances,
                              .cull_distances = info.cull_distances,
                              .captures = info.feedback.captures};
  for (isa::Capture& capture : state.captures)
    capture.word = vue_word(ir::Slot::at(capture.word), context);
  if (info.stage == Stage::kControl) {
    const opt::Link& patch = context.links->outputs;
    state.hull = {divide_up(info.tessellation.vertices, kChannels)};
    state.entry_slots =
        first_vertex_slot(patch) + info.tessellation.vertices * slots_for(patch.vertex_words());
  } else if (info.stage == Stage::kEvaluation) {
    state.domain.emplace();
  } else if (info.stage == Stage::kGeometry) {
    const GeometryState& geometry = state.geometry.emplace(geometry_state(info.geometry));
    state.entry_slots = geometry.first_control_slot() + geometry.control_slots +
                        info.geometry.max_vertices * geometry.vertex_slots;
  }
  if (state.entry_slots > kMaxEntrySlots)
    unsupported("outputs of over {} bytes in one URB entry", 16 * kMaxEntrySlots);
  return state;
}

}  // namespace lockstep::compiler::gen
