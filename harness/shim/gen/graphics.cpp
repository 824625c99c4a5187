#include "harness/shim/gen/graphics.h"

#include "harness/shim/fixed_function.h"
#include "harness/shim/gen/fragment_shader.h"
#include "harness/shim/gen/rasterization.h"
#include "harness/shim/gen/targets.h"
#include "harness/shim/gen/vertex_shaders.h"

namespace lockstep::harness::shim::gen {
namespace {

using namespace isa::gen::state;
using namespace emu::raster;

constexpr uint8_t kTopologies[] = {1, 2, 3, 4, 5, 6, 9, 10, 11, 12};
constexpr uint8_t kIndexFormats[] = {0, 1, 2};  // By the log2 of their bytes.

Topology topology(uint32_t type) {
  if (type >= vf::kPatchListOfOne) return Topology::kPatchList;
  if (type == vf::kRectList) return Topology::kRectangleList;
  return decode_listed<Topology>(type, kTopologies, "the topology");
}

isa::Tessellator tessellator(const State& state) {
  constexpr uint8_t kDomains[] = {2, 1, 0}, kSpacings[] = {0, 1, 2};
  return tessellator_of(
      decode_listed<isa::Domain>(state[hs::kDomain], kDomains, "the TE domain"),
      decode_listed<isa::Spacing>(state[hs::kPartitioning], kSpacings, "the partitioning"),
      state[hs::kOutputTopology]);
}

Indices indices(const State& state) {
  const uint8_t bytes =
      1 << decode_listed<unsigned>(state[vf::kIndexFormat], kIndexFormats, "the index format");
  const bool restart = state.has(vf::kCutEnable);
  if (restart) require_value(state[vf::kCutIndex], low_bits(8 * bytes), "the cut index");
  return {state.address(vf::kIndexAddress), state[vf::kIndexBytes], bytes, restart};
}

}  // namespace

void GraphicsPipeline::set_state(Packet command) {
  const uint32_t opcode = command.opcode >> 16;
  if (opcode >= kSoBufferIndex0 && opcode <= kSoBufferIndex3)
    return stream_output_.set_buffer(opcode - kSoBufferIndex0, command);
  switch (opcode) {
    case kVertexBuffers: return fetch_.set_buffers(command);
    case kVertexElements: return fetch_.set_elements(command);
    case kVfInstancing: return fetch_.set_instancing(command);
    case kSoBuffer: return stream_output_.set_buffer(command[so::kBufferIndex], command);
    default: return state_.keep(command);
  }
}

Geometry GraphicsPipeline::geometry(const Parameters& parameters, bool indexed) const {
  const uint32_t type = state_[vf::kTopology];
  Geometry geometry{.topology = topology(type),
                    .first = parameters.first,
                    .count = parameters.count,
                    .first_instance = parameters.first_instance,
                    .instances = parameters.instances,
                    .last_vertex_provokes = state_.has(clip::kTriangleProvoking),
                    .attributes = fetch_.attributes()};
  if (type >= vf::kPatchListOfOne) geometry.patch_vertices = type - vf::kPatchListOfOne + 1;
  if (indexed) {
    geometry.indices = indices(state_);
    geometry.vertex_offset = static_cast<int32_t>(parameters.vertex_offset);
  }
  return geometry;
}

void GraphicsPipeline::draw(const Parameters& parameters, bool indexed) {
  if (state_.has(ps::kFastClear)) return clear_fast(state_);
  Draw draw{.geometry = geometry(parameters, indexed), .rasterization = rasterization(state_)};
  const uint32_t first_vertex = indexed ? parameters.vertex_offset : parameters.first;
  state_.bases.parameters = {
      state_.has(vf::kFirstIsVertex) ? first_vertex : parameters.extended[0],
      state_.has(vf::kSecondIsInstance) ? parameters.first_instance : parameters.extended[1],
      parameters.extended[2]};
  require_value(state_[kReplicas], 0, "3DSTATE_PRIMITIVE_REPLICATION's count");
  set_vertex_launches(gpu_, state_, fetch_.elements(state_), draw);
  if (state_.has(hs::kEnable)) draw.tessellation.tessellator = tessellator(state_);
  draw.feedback = stream_output_.buffers(state_);
  if (!draw.rasterization.discard) {
    draw.depth_stencil = depth_stencil(state_);
    draw.fragment = fragment_launch(gpu_, state_);
    if (draw.fragment.shader) set_color_state(state_, draw);
  }
  const DrawResult result = gpu_.draw(draw);
  if (state_.has(wm::kStatistics)) samples_passed_ += result.samples_passed;
  advance_feedback(draw, result, stream_output_.offsets);
}

}  // namespace lockstep::harness::shim::gen
