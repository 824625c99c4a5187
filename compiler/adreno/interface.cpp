#include "compiler/adreno/interface.h"

#include <algorithm>

#include "compiler/common/queries.h"
#include "compiler/common/stage_io.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler::adreno {
namespace {

using chip::ComputeState;
using chip::FragmentState;
using chip::RegisterId;
using chip::VertexState;

// After the user's words: the position, eight distances, and a vec4 of odd ones.
constexpr unsigned kFixedWords = 16;

void place(ComputeState& state, const Port& port, RegisterId id) {
  (port.kind == Port::kWorkgroupId ? state.workgroup_id : state.local_id) = id;
}

void place(VertexState& state, const Port& port, RegisterId id) {
  if (port.kind == Port::kVertexId) state.vertex_id = id;
  if (port.kind == Port::kInstanceId) state.instance_id = id;
  if (port.kind == Port::kHeader) state.header = id;
  if (port.kind == Port::kRelativePatch) state.relative_patch = id;
  if (port.kind == Port::kPrimitiveId) state.primitive_id = id;
  if (port.kind == Port::kTessCoord) state.tess_coord = id;
  if (port.kind == Port::kFlags) state.vertex_flags = id;
  if (port.kind == Port::kVarying) {
    state.outputs.push_back({id, port.components, port.index});
  }
  if (port.kind == Port::kAttribute) {
    if (state.attributes.size() <= port.index) state.attributes.resize(port.index + 1);
    state.attributes[port.index] = {id, port.components};
  }
}

void place(FragmentState& state, const Port& port, RegisterId id) {
  const std::array barycentrics{&state.perspective_pixel,  &state.perspective_centroid,
                                &state.perspective_sample, &state.linear_pixel,
                                &state.linear_centroid,    &state.linear_sample};
  switch (port.kind) {
    case Port::kBarycentric: *barycentrics[port.index] = id; break;
    case Port::kFace: state.face = id; break;
    case Port::kSampleId: state.sample_id = id; break;
    case Port::kSampleMask: state.sample_mask = id; break;
    case Port::kFragXy: state.xy = id; break;
    case Port::kFragZw: state.zw = id; break;
    case Port::kPrefetch: state.prefetches[port.index].first = id; break;
    case Port::kColor: state.colors[port.index].first = id; break;
    case Port::kDepthOut: state.depth_out = id; break;
    case Port::kStencilOut: state.stencil_out = id; break;
    default: state.sample_mask_out = id;
  }
}

VertexState start_vertex_state(const ir::ShaderInfo& info, const StageContext& context) {
  VertexState state{
      .clip_mask = static_cast<uint8_t>(low_bits(info.clip_distances)),
      .cull_mask = static_cast<uint8_t>(low_bits(info.cull_distances) << info.clip_distances),
      .stage = info.stage};
  if (context.links == nullptr) return state;
  const StageLinks& links = *context.links;
  if (links.feeds_primitives()) state.chains_to = links.next;
  state.input_bytes = 4 * links.inputs.vertex_words();
  if (info.stage == isa::Stage::kControl) state.output_vertices = links.tessellation.vertices;
  if (info.stage == isa::Stage::kGeometry) {
    state.output_vertices = std::max(links.geometry.max_vertices, 1U);
    state.invocations = links.geometry.invocations;
    state.output_corners = links.geometry.output_corners;
  }
  state.captures = info.feedback.captures;
  for (isa::Capture& capture : state.captures)
    capture.word = VaryingWords(context).word(ir::Slot::at(capture.word));
  return state;
}

}  // namespace

std::span<const Port::Kind> chained_ports(const Program& program) {
  static constexpr Port::Kind kToControl[] = {Port::kHeader, Port::kRelativePatch,
                                              Port::kPrimitiveId};
  static constexpr Port::Kind kToGeometry[] = {Port::kHeader, Port::kPrimitiveId};
  const auto* state = std::get_if<VertexState>(&program.state);
  if (state == nullptr) return {};
  const isa::Stage consumer = state->chains_to.value_or(state->stage);
  if (consumer == isa::Stage::kControl) return kToControl;
  return consumer == isa::Stage::kGeometry ? kToGeometry : std::span<const Port::Kind>();
}

size_t find_port(std::vector<Port>& ports, Port::Kind kind, unsigned index) {
  const auto found = std::ranges::find_if(
      ports, [&](const Port& port) { return port.kind == kind && port.index == index; });
  if (found != ports.end()) return found - ports.begin();
  ports.push_back({kind, static_cast<uint8_t>(index)});
  return ports.size() - 1;
}

VaryingWords::VaryingWords(const StageContext& context) {
  for (unsigned location = 0; location < ir::kUserLocations; ++location) {
    if (context.varyings[location] != 0) user_words_ = 4 * (location + 1);
  }
  if (user_words_ + kFixedWords > chip::kMaxVaryings) {
    unsupported("more than {} varying components", chip::kMaxVaryings - kFixedWords);
  }
}

unsigned VaryingWords::word(ir::Slot slot) const {
  switch (slot.location) {
    case ir::kPosition: return user_words_ + slot.component;
    case ir::kClipDistance0: return user_words_ + 4 + slot.component;
    case ir::kClipDistance1: return user_words_ + 8 + slot.component;
    case ir::kPointSize: return user_words_ + 12;
    case ir::kLayerOutput: return user_words_ + 13;
    case ir::kViewportIndex: return user_words_ + 14;
    default: return slot.index();
  }
}

Program start_program(const ir::ShaderInfo& info, const StageContext& context) {
  if (info.stage == isa::Stage::kCompute) {
    if (info.shared_bytes > chip::kLocalMemoryBytes) {
      unsupported("more than {} bytes of shared memory", chip::kLocalMemoryBytes);
    }
    return {ComputeState{.local_size = info.workgroup_size,
                         .shared_size = chip::shared_size_field(info.shared_bytes)}};
  }
  if (info.stage != isa::Stage::kFragment) return {start_vertex_state(info, context)};
  return {FragmentState{.per_sample = runs_per_sample(info, context.state),
                        .early_tests = info.early_fragment_tests}};
}

void place_ports(const Interface& interface, const mir::Program& allocated, Program& program) {
  const auto place_all = [&](const std::vector<Port>& ports, mir::Operands operands) {
    for (size_t n = 0; n < ports.size(); ++n) {
      std::visit([&](auto& state) { place(state, ports[n], register_number(operands[n])); },
                 program.state);
    }
  };
  place_all(interface.inputs, allocated.blocks.front().instructions.front().defs());
  place_all(interface.outputs, allocated.blocks.back().instructions.back().uses());
}

chip::ShaderControl& control_of(Program& program) {
  return std::visit([](auto& state) -> chip::ShaderControl& { return state.control; },
                    program.state);
}

}  // namespace lockstep::compiler::adreno
