// Every group is one wave. So the halves of a merged program need no s_barrier, and the wave never
// lacks HS lanes, which would make gfx900 load the LS inputs into the wrong VGPRs.
#include "compiler/gcn/stage_io.h"

#include <algorithm>

#include "compiler/gcn/lower.h"
#include "compiler/gcn/program.h"
#include "isa/gcn/operand.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler::gcn {
namespace {

namespace hw = isa::gcn;
using ir::Op;
using ir::System;
using ir::Value;
using isa::Stage;

// VGPRs.
constexpr unsigned kPatchId = 0, kRelativeIds = 1;         // Of HS.
constexpr unsigned kGsPrimitiveId = 2, kGsInvocation = 3;  // Of GS,
constexpr std::array<unsigned, 3> kVertexPairs{0, 1, 4};   // with these.
constexpr unsigned kTessU = 0, kRelativePatch = 2,
                   kTessPatchId = 3;  // From an evaluation shader's first.

// An odd stride spreads the lanes over the banks of LDS.
uint32_t lds_vertex_words(const opt::Link& link) { return link.vertex_words() | 1; }

uint32_t patch_bytes(const opt::Link& patch, const StageLinks& links) {
  return 4 * (patch.patch_words() + links.tessellation.vertices * patch.vertex_words());
}

// In the GSVS ring, from one word of a vertex to its next.
uint32_t gsvs_word_bytes(const ir::GeometryModes& modes) { return 4 * 16 * modes.max_vertices; }

class Lowering final : public StageLowering {
 public:
  Lowering(ir::Shader& shader, const StageContext& context)
      : StageLowering(shader, context), slots_(stored_slots(shader)) {}

 private:
  bool is_second_half() const { return stage() == Stage::kControl || stage() == Stage::kGeometry; }
  Value lane() { return b.system(System::kLane); }
  Value source_vgpr(unsigned n) { return launch_vector(first_source_vgpr(links.next) + n); }
  Value relative_patch() {
    return stage() == Stage::kControl ? field(launch_vector(kRelativeIds), 0, 8)
                                      : source_vgpr(kRelativePatch);
  }

  Value geometry_vertex(Value vertex) {
    Value pair = launch_vector(kVertexPairs[0]);
    for (unsigned n = 1; 2 * n < links.geometry.input_vertices; ++n)
      pair = b.select(b.alu_imm(Op::kUGe, vertex, 2 * n), launch_vector(kVertexPairs.at(n)), pair);
    return field(b.alu(Op::kUShr, pair, b.alu_imm(Op::kShl, field(vertex, 0, 1), 4)), 0, 16);
  }

  Value load_input(const Words& words) override {
    const Value first = b.u32(4 * words.first);
    if (stage() == Stage::kGeometry)
      return load_words({}, scaled(geometry_vertex(words.vertex), 4, first), words.count);
    const Value place =
        b.alu(Op::kIAdd, b.alu(Op::kIMul, relative_patch(), input_patch_vertices()), words.vertex);
    return load_words({}, scaled(place, 4 * lds_vertex_words(links.inputs), first), words.count);
  }

  void store_output(const Words& words, ir::Values data) override {
    store_words({}, scaled(lane(), 4 * lds_vertex_words(links.outputs), b.u32(4 * words.first)),
                data);
  }

  Value patch_offset(const Words& words) {
    const Value start =
        scaled(relative_patch(), patch_bytes(patch(), links), launch_scalar(kOffchipOffset));
    if (!words.vertex) return plus(start, 4 * words.first);
    return plus(scaled(words.vertex, 4 * patch().vertex_words(), start),
                4 * (patch().patch_words() + words.first));
  }

  // Another compute unit may have written it.
  Value load_patch(const Words& words) override {
    return load_words(kPatchRing, patch_offset(words), words.count, ir::kCoherent);
  }
  void store_patch(const Words& words, ir::Values data) override {
    store_words(kPatchRing, patch_offset(words), data, ir::kCoherent);
  }

  void store_level(unsigned level, Value value) override {
    const isa::Domain domain = links.domain();
    const unsigned word =
        domain == isa::Domain::kIsolines ? 1 - level : packed_level(domain, level);
    const Value start = scaled(relative_patch(), 4 * (outer_levels(domain) + inner_levels(domain)),
                               launch_scalar(kLevelOffset));
    store_words(kLevelRing, plus(start, 4 * word), {&value, 1}, ir::kCoherent);
  }

  void emit_vertex(unsigned stream, Value number, std::span<const Output> outputs) override {
    const ir::GeometryModes& modes = next.info.geometry;
    if (modes.streams > 1) {
      number = b.load(in_stream_[stream]);
      b.store(in_stream_[stream], plus(number, 1));
    }
    const uint32_t lane_bytes = 4 * modes.vertex_words * modes.max_vertices;
    Value start = scaled(field(lane(), 0, 4), 4, launch_scalar(kGsvsOffset));
    start = scaled(number, 4 * 16, scaled(field(lane(), 4, 2), 16 * lane_bytes, start));
    for (const auto& [slot, value] : outputs) {
      const uint32_t word =
          std::ranges::find(slots_, slot.index(), &ir::Slot::index) - slots_.begin();
      store_words(kGeometryRing,
                  plus(start, stream * hw::kWaveSize * lane_bytes + word * gsvs_word_bytes(modes)),
                  {&value, 1}, ir::kCoherent);
    }
    b.emit(Op::kEmitVertex, 0, ir::Values(), stream, 0);
  }
  void end_primitive(unsigned stream) override {
    b.emit(Op::kEndPrimitive, 0, ir::Values(), stream, 0);
  }

  Value system_value(System value) override {
    const bool is_id = value == System::kPrimitiveId;
    if (stage() == Stage::kControl)
      return is_id ? launch_vector(kPatchId) : field(launch_vector(kRelativeIds), 8, 5);
    if (stage() == Stage::kGeometry) return launch_vector(is_id ? kGsPrimitiveId : kGsInvocation);
    return source_vgpr(is_id ? kTessPatchId : value == System::kTessCoordX ? kTessU : kTessU + 1);
  }

  void begin() override {
    if (stage() == Stage::kGeometry) {
      ir::GeometryModes& modes = next.info.geometry;
      modes.vertex_words = slots_.size();
      if (modes.vertex_words * modes.max_vertices > kMaxEmittedWords)
        unsupported("a geometry shader that emits over {} words", kMaxEmittedWords);
      for (ir::Variable& count : in_stream_) count = counter();
    }
    if (!is_second_half() && !links.next) return;
    b.begin_if(
        b.alu(Op::kULt, lane(), field(launch_scalar(kWaveInfo), is_second_half() ? 8 : 0, 8)));
    if (stage() == Stage::kVertex)
      b.emit(Op::kTargetEffect, 0, ir::Values(), ir::to_immediate(TargetOp::kFetchAttributes), 0);
  }

  void end(std::span<const Output> outputs) override {
    if (is_second_half() || links.next) return b.end_if();
    for (unsigned buffer = 0; buffer < isa::kFeedbackBuffers; ++buffer) {
      if (old.info.feedback.strides[buffer] != 0 && !old.info.feedback.captures.empty())
        stream_out(buffer, outputs);
    }
  }

  void stream_out(unsigned buffer, std::span<const Output> outputs) {
    const ir::Feedback& feedback = old.info.feedback;
    const Value config = launch_scalar(kStreamoutConfig);
    const Value fits =
        b.alu(Op::kULt, lane(), field(config, hw::VertexState::kStreamoutLanesShift, 7));
    const Value is_its_stream = b.alu_imm(Op::kIEq, field(config, hw::VertexState::kStreamShift, 2),
                                          feedback.streams[buffer]);
    b.begin_if(b.alu(Op::kAnd, fits, is_its_stream));
    const Value vertex = b.alu(Op::kIAdd, launch_scalar(kStreamoutIndex), lane());
    const Value start = scaled(vertex, feedback.strides[buffer],
                               b.alu_imm(Op::kShl, launch_scalar(kStreamoutOffset0 + buffer), 2));
    for (const isa::Capture& capture : feedback.captures) {
      for (const auto& [slot, value] : outputs) {
        if (capture.buffer == buffer && capture.word == slot.index())
          store_words(static_cast<OwnBuffer>(kFirstFeedbackBuffer + buffer),
                      plus(start, capture.offset), {&value, 1});
      }
    }
    b.end_if();
  }

  const std::vector<ir::Slot> slots_;                  // The words of an emitted vertex.
  std::array<ir::Variable, isa::kStreams> in_stream_;  // The vertices that each has had.
};

hw::MergedState merged_state(const ir::ShaderInfo& info, const StageContext& context) {
  const StageLinks& links = *context.links;
  hw::MergedState state{.stage = info.stage};
  uint32_t corners = links.geometry.input_vertices;
  uint32_t most = hw::kWaveSize;
  if (info.stage == Stage::kControl) {
    corners =
        context.state.patch_vertices != 0 ? context.state.patch_vertices : isa::kMaxPatchVertices;
    state.invocations = links.tessellation.vertices;
    most = hw::MergedState::kOffchipBlockBytes / std::max(patch_bytes(links.outputs, links), 1U);
  } else {
    state.invocations = links.geometry.invocations;
    state.es_item_words = lds_vertex_words(links.inputs);
    state.max_vertices = links.geometry.max_vertices;
    state.output_corners = links.geometry.output_corners;
    std::fill_n(state.vertex_words.begin(), links.geometry.streams, info.geometry.vertex_words);
  }
  state.primitives = std::min(hw::kWaveSize / std::max(corners, state.invocations), most);
  state.lds_bytes =
      align_up(4 * state.primitives * corners * lds_vertex_words(links.inputs), hw::kLdsGranule);
  return state;
}

}  // namespace

void lower_stage_io(ir::Shader& shader, const StageContext& context) {
  if (hw::model(context.target).has_ngg)
    unsupported("tessellation, geometry shaders and transform feedback on {}",
                isa::name(context.target));
  Lowering(shader, context).lower();
}

void merge_stages(const ir::Shader& first, ir::Shader& second) {
  const auto mode = [](const ir::FloatControls& controls) {
    return std::tuple(controls.preserve_denormals & 32, controls.flush_denormals & ~32,
                      controls.round_toward_zero);
  };
  if (mode(first.info.float_controls) != mode(second.info.float_controls)) {
    unsupported("{} and {} shaders whose float controls differ, since this chip merges them",
                isa::name(first.info.stage), isa::name(second.info.stage));
  }
  ir::Shader merged = first;
  merged.instructions.push_back({.op = Op::kBarrier,
                                 .immediate = ir::to_immediate(ir::Barrier{
                                     ir::Scope::kWorkgroup, ir::Scope::kWorkgroup, true})});
  const uint32_t first_value = merged.size();
  for (ir::Instruction instruction : second.instructions) {
    instruction.first_operand += first.operand_pool.size();
    if (instruction.op == Op::kLoadPrivate || instruction.op == Op::kStorePrivate) {
      auto memory = instruction.as<ir::Memory>();
      memory.array += first.info.arrays.size();
      instruction.immediate = ir::to_immediate(memory);
    }
    merged.instructions.push_back(instruction);
  }
  for (const Value operand : second.operand_pool)
    merged.operand_pool.push_back(ir::result(operand, first_value));
  merged.info = second.info;
  merged.info.arrays.insert(merged.info.arrays.begin(), first.info.arrays.begin(),
                            first.info.arrays.end());
  second = std::move(merged);
}

// Every stream has the same words, so one path serves them all. Only stream 0's exports are used.
ir::Shader make_copy_shader(const ir::Shader& geometry) {
  const ir::ShaderInfo& info = geometry.info;
  ir::Shader copy{{.stage = Stage::kCopy,
                   .clip_distances = info.clip_distances,
                   .cull_distances = info.cull_distances,
                   .feedback = info.feedback}};
  ir::Builder b(copy);
  const Value ring = b.descriptor({own_binding(kGeometryRing)}, b.u32(0));
  const Value start = b.alu_imm(Op::kShl, b.emit(Op::kLaunchVector, 32, {}, 0), 2);
  for (uint32_t word = 0; const ir::Slot slot : stored_slots(geometry)) {
    const Value offset = b.alu_imm(Op::kIAdd, start, word++ * gsvs_word_bytes(info.geometry));
    const Value value = b.emit(Op::kLoadBuffer, 32, {ring, offset},
                               ir::to_immediate(ir::Memory{.access = ir::kCoherent}));
    b.emit(Op::kStoreOutput, 0, {value}, ir::to_immediate(slot), 0);
  }
  return copy;
}

hw::VertexState start_vertex_state(const ir::ShaderInfo& info, const StageContext& context) {
  hw::VertexState state{.source = info.stage};
  if (info.stage == Stage::kControl || info.stage == Stage::kGeometry) {
    state.source = context.links->previous.value_or(Stage::kVertex);
    state.merged = merged_state(info, context);
    return state;
  }
  for (unsigned buffer = 0; buffer < isa::kFeedbackBuffers && !info.feedback.captures.empty();
       ++buffer) {
    if (info.feedback.strides[buffer] != 0) state.streamout_buffers |= 1U << buffer;
  }
  return state;
}

unsigned first_source_vgpr(std::optional<Stage> consumer) {
  return consumer == Stage::kControl ? 2 : consumer == Stage::kGeometry ? 5 : 0;
}

unsigned system_sgpr_count(const hw::VertexState& state) {
  const bool is_evaluation = state.source == Stage::kEvaluation;
  if (state.streamout_buffers == 0) return is_evaluation ? 2 : 0;
  return 2 + std::popcount(state.streamout_buffers) + (is_evaluation ? 1 : 0);
}

unsigned sgpr_of(LaunchScalar word, const hw::VertexState& state) {
  const bool is_hull = state.merged && state.merged->stage == Stage::kControl;
  switch (word) {
    case kWaveInfo: return 3;
    case kOffchipOffset: return !state.merged ? system_sgpr_count(state) - 1 : is_hull ? 2 : 4;
    case kLevelOffset: return 4;
    case kGsvsOffset: return 2;
    case kStreamoutConfig: return 0;
    case kStreamoutIndex: return 1;
    default: return 2 + std::popcount(state.streamout_buffers & low_bits(word - kStreamoutOffset0));
  }
}

}  // namespace lockstep::compiler::gcn
