#include "harness/shim/gen/graphics.h"

#include "harness/shim/fixed_function.h"
#include "harness/shim/gen/rasterization.h"
#include "harness/shim/gen/shaders.h"
#include "harness/shim/gen/targets.h"

namespace lockstep::harness::shim::gen {
namespace {

using namespace isa::gen::state;
using namespace emu::raster;

constexpr uint8_t kTopologies[] = {1, 2, 3, 4, 5, 6, 9, 10, 11, 12};
constexpr uint8_t kIndexFormats[] = {0, 1, 2};  // By the log2 of their bytes.

constexpr Required kRequired[] = {
    {kHsEnable, 0, "3DSTATE_HS's Enable"},
    {kGsEnable, 0, "3DSTATE_GS's Enable"},
    {kSoEnable, 0, "3DSTATE_STREAMOUT's SO Function Enable"},
    {kReplicas, 0, "3DSTATE_PRIMITIVE_REPLICATION's count"},
};

Indices indices(const State& state) {
  const uint8_t bytes =
      1 << decode_listed<unsigned>(state[vf::kIndexFormat], kIndexFormats, "the index format");
  const bool restart = state.has(vf::kCutEnable);
  if (restart) require_value(state[vf::kCutIndex], low_bits(8 * bytes), "the cut index");
  return {state.address(vf::kIndexAddress), state[vf::kIndexBytes], bytes, restart};
}

}  // namespace

void GraphicsPipeline::set_state(Packet command) {
  switch (command.opcode >> 16) {
    case kVertexBuffers: return fetch_.set_buffers(command);
    case kVertexElements: return fetch_.set_elements(command);
    case kVfInstancing: return fetch_.set_instancing(command);
    default: return state_.keep(command);
  }
}

Geometry GraphicsPipeline::geometry(const Parameters& parameters, bool indexed) const {
  const uint32_t type = state_[vf::kTopology];
  Geometry geometry{.topology = type == vf::kRectList
                                    ? Topology::kRectangleList
                                    : decode_listed<Topology>(type, kTopologies, "the topology"),
                    .first = parameters.first,
                    .count = parameters.count,
                    .first_instance = parameters.first_instance,
                    .instances = parameters.instances,
                    .last_vertex_provokes = state_.has(clip::kTriangleProvoking),
                    .attributes = fetch_.attributes()};
  if (indexed) {
    geometry.indices = indices(state_);
    geometry.vertex_offset = static_cast<int32_t>(parameters.vertex_offset);
  }
  return geometry;
}

void GraphicsPipeline::draw(const Parameters& parameters, bool indexed) {
  state_.require(kRequired);
  if (state_.has(ps::kFastClear)) return clear_fast(state_);
  Draw draw{.geometry = geometry(parameters, indexed), .rasterization = rasterization(state_)};
  const uint32_t first_vertex = indexed ? parameters.vertex_offset : parameters.first;
  state_.bases.parameters = {
      state_.has(vf::kFirstIsVertex) ? first_vertex : parameters.extended[0],
      state_.has(vf::kSecondIsInstance) ? parameters.first_instance : parameters.extended[1],
      parameters.extended[2]};
  draw.vertex =
      vertex_launch(gpu_, state_, fetch_.elements(state_), static_cast<int32_t>(first_vertex));
  if (!draw.rasterization.discard) {
    draw.depth_stencil = depth_stencil(state_);
    draw.fragment = fragment_launch(gpu_, state_);
    if (draw.fragment.shader) set_color_state(state_, draw);
  }
  const uint64_t passed = gpu_.draw(draw).samples_passed;
  if (state_.has(wm::kStatistics)) samples_passed_ += passed;
}

}  // namespace lockstep::harness::shim::gen
