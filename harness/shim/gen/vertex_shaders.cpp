#include "harness/shim/gen/vertex_shaders.h"

#include "emu/gen/fixed_function.h"
#include "emu/gen/load.h"
#include "harness/shim/gen/stream_output.h"

namespace lockstep::harness::shim::gen {
namespace {

using namespace isa::gen::state;
using isa::gen::VertexState;

constexpr Required kVsRequired[] = {
    {vs::kSimd8, 1, "3DSTATE_VS's SIMD8 Dispatch Enable"},
    {vs::kReadOffset, 0, "3DSTATE_VS's URB read offset"},
};
constexpr Required kTessellationRequired[] = {
    {hs::kReadLength, 0, "3DSTATE_HS's URB read length"},
    {hs::kIncludesHandles, 1, "3DSTATE_HS's Include Vertex Handles"},
    {ds::kEnable, 1, "3DSTATE_DS's Enable"},
    {ds::kDispatchMode, ds::kSimd8, "3DSTATE_DS's dispatch mode"},
    {ds::kReadOffset, 0, "3DSTATE_DS's URB read offset"},
};
constexpr Required kGsRequired[] = {
    {gs::kDispatchMode, gs::kSimd8, "3DSTATE_GS's dispatch mode"},
    {gs::kReadOffset, 0, "3DSTATE_GS's URB read offset"},
    {gs::kIncludesHandles, 1, "3DSTATE_GS's Include Vertex Handles"},
};

constexpr unsigned kLongestUnitCommand = 11;

// One unit's part of the pipeline.
struct Stage {
  const Unit& unit;
  uint32_t first_register;
  uint32_t distances;
  VertexState state;
};

// The thread gets as many registers of elements as the unit reads.
void keep_read_elements(std::vector<isa::gen::VertexElement>& elements, unsigned registers) {
  for (isa::gen::VertexElement& element : elements) {
    for_each_bit(element.stored, [&](unsigned component) {
      if (registers == 0) element.stored &= ~(1u << component);
      registers -= std::min(registers, 1u);
    });
  }
}

uint32_t entry_slots(const State& state, Command urb) { return 4 * (state[entry_size(urb)] + 1); }

uint32_t first_hull_register(const State& state) {
  return state[hs::kFirstRegisterTop] << hs::kFirstRegister.count | state[hs::kFirstRegister];
}

isa::gen::HullState hull_state(const State& state) {
  constexpr uint8_t kModes[] = {0, 2};  // One patch, and eight.
  constexpr uint8_t kHeaders[] = {0, 2, 3};
  isa::gen::HullState hull{.instances = state[hs::kLastInstance] + 1,
                           .has_eight_patches = decode_listed<bool>(
                               state[hs::kDispatchMode], kModes, "3DSTATE_HS's dispatch mode"),
                           .includes_primitive_id = state.has(hs::kIncludesPrimitiveId),
                           .header = decode_listed<isa::gen::PatchHeader>(
                               state[hs::kPatchHeader], kHeaders, "the patch header's layout")};
  // A shader for patches of any size leaves room for more handles than it gets.
  if (hull.has_eight_patches)
    hull.handle_registers =
        std::min(first_hull_register(state) - hull.first_handle_register(), isa::kMaxPatchVertices);
  return hull;
}

isa::gen::GeometryState geometry_state(const State& state) {
  state.require(kGsRequired);
  constexpr uint8_t kTopologies[] = {1, 3, 5};  // Points, and strips of lines and of triangles.
  isa::gen::GeometryState geometry{
      .input_vertices = state[gs::kInputVertices],
      .invocations = state[gs::kLastInstance] + 1,
      .read_slots = 2 * state[gs::kReadLength],
      .includes_primitive_id = state.has(gs::kIncludesPrimitiveId),
      .output_corners =
          1 + decode_listed<uint32_t>(state[gs::kTopology], kTopologies, "3DSTATE_GS's topology"),
      .control_slots = 2 * state[gs::kControlSize],
      .controls_streams = state.has(gs::kControlsStreams),
      .vertex_slots = state[gs::kVertexSize] + 1};
  if (state.has(gs::kIsStatic)) geometry.static_vertices = state[gs::kStaticVertices];
  geometry.uses_header = !state.has(clip::kForcesLayerZero) || state.has(clip::kLastViewport) ||
                         !state.has(sf::kPointWidthFromState);
  return geometry;
}

std::vector<Stage> stages(const State& state, std::vector<isa::gen::VertexElement> elements) {
  state.require(kVsRequired);
  keep_read_elements(elements, state[vs::kReadLength] * kRegisterWords);
  std::vector<Stage> all{
      {vs::kUnit, state[vs::kFirstRegister], vs::kDistances, {.elements = std::move(elements)}}};
  if (state.has(hs::kEnable)) {
    state.require(kTessellationRequired);
    all.push_back({hs::kUnit,
                   first_hull_register(state),
                   0,
                   {.hull = hull_state(state), .entry_slots = entry_slots(state, kUrbHs)}});
    all.push_back({ds::kUnit,
                   state[ds::kFirstRegister],
                   ds::kDistances,
                   {.domain = {{state[ds::kReadLength], state.has(ds::kComputesW)}}}});
  }
  if (state.has(gs::kEnable)) {
    all.push_back({gs::kUnit,
                   state[gs::kFirstRegister],
                   gs::kDistances,
                   {.geometry = geometry_state(state), .entry_slots = entry_slots(state, kUrbGs)}});
  }
  VertexState& last = all.back().state;
  const uint32_t clip = kClipDistances.of(state[all.back().distances]);
  const uint32_t cull = kCullDistances.of(state[all.back().distances]);
  last.clip_distances = std::popcount(clip);
  last.cull_distances = std::popcount(cull);
  require_value(clip | cull, low_bits(last.clip_distances + last.cull_distances),
                "the set of distances");
  last.captures = StreamOutput::captures(state);
  return all;
}

// All that a stage's state comes from.
std::vector<uint32_t> key_of(const State& state, const Stage& stage) {
  const VertexState& own = stage.state;
  std::vector<uint32_t> key{own.constant_registers,
                            own.entry_slots,
                            own.clip_distances,
                            own.cull_distances,
                            own.geometry && own.geometry->uses_header,
                            state[hs::kPatchHeader]};
  for (unsigned dword = 0; dword < kLongestUnitCommand; ++dword)
    key.push_back(state[at(stage.unit.command, dword)]);
  for (const isa::gen::VertexElement& element : own.elements)
    key.insert(key.end(), {std::bit_cast<uint32_t>(element.components), element.stored});
  for (const isa::Capture& capture : own.captures)
    key.insert(key.end(), {capture.word, capture.buffer, capture.offset});
  return key;
}

}  // namespace

void set_vertex_launches(Gpu& gpu, const State& state,
                         std::vector<isa::gen::VertexElement> elements, emu::raster::Draw& draw) {
  const auto uniforms = [&](const Unit& unit, std::span<const uint32_t> pushed) {
    isa::gen::Bindings bindings = state.bindings(unit);
    bindings.first_vertex = draw.geometry.indices ? draw.geometry.vertex_offset
                                                  : static_cast<int32_t>(draw.geometry.first);
    return emu::gen::launch_uniforms(bindings, pushed);
  };
  if (!state.has(vs::kEnable)) {
    if (state.has(hs::kEnable) || state.has(gs::kEnable))
      unsupported("later shaders without a vertex shader are not emulated");
    draw.vertex = {
        emu::gen::load_fetched_vertices(std::move(elements), StreamOutput::captures(state)),
        uniforms(vs::kUnit, {})};
    return;
  }
  for (Stage& stage : stages(state, std::move(elements))) {
    stage.state.model = &state.model;
    require_value(state[stage.unit.alternate_floats()], 0, "a unit's floating-point mode");
    require_value(stage.first_register, stage.state.first_constant_register(),
                  "a unit's first register of constants");
    const std::vector<uint32_t> pushed = state.constants(stage.unit);
    stage.state.constant_registers = pushed.size() / kRegisterWords;
    stage.state.scratch_bytes = state.scratch_bytes(stage.unit);
    draw.launch(stage.state.stage()) = {
        gpu.shader(state.kernel(stage.unit.kernel()), key_of(state, stage),
                   [&](isa::CodeView code) { return emu::gen::load_vertex(code, stage.state); }),
        uniforms(stage.unit, pushed)};
  }
}

}  // namespace lockstep::harness::shim::gen
