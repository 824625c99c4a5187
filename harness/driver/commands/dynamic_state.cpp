// The parts of the graphics state that commands may set.
#include "harness/driver/commands/commands.h"

namespace lockstep::harness::driver {
namespace {

template <auto kMember>
using TypeOf = std::remove_reference_t<decltype(GraphicsState().*kMember)>;

template <auto kMember, class Value>
void set(VkCommandBuffer buffer, Value value) {
  record(buffer, [value](Execution& run) { run.state.*kMember = value; });
}

template <auto kMember, class... Fields>
void set_fields(VkCommandBuffer buffer, Fields... fields) {
  set<kMember>(buffer, TypeOf<kMember>{fields...});
}

template <auto kMember>
void set_four(VkCommandBuffer buffer, const float* values) {
  set_fields<kMember>(buffer, values[0], values[1], values[2], values[3]);
}

// There is only one word of sample mask.
template <auto kMember, class Count, class Value>
void set_first(VkCommandBuffer buffer, Count /*count*/, const Value* values) {
  set<kMember>(buffer, *values);
}

template <auto kMember, class... Fields>
void set_faces(VkCommandBuffer buffer, VkStencilFaceFlags faces, Fields... fields) {
  record(buffer, [faces, value = typename TypeOf<kMember>::value_type{fields...}](Execution& run) {
    if (faces & VK_STENCIL_FACE_FRONT_BIT) (run.state.*kMember)[0] = value;
    if (faces & VK_STENCIL_FACE_BACK_BIT) (run.state.*kMember)[1] = value;
  });
}

template <auto kMember>
void set_range(VkCommandBuffer buffer, uint32_t first, uint32_t count,
               const typename TypeOf<kMember>::value_type* values) {
  constexpr size_t kSize = std::tuple_size_v<TypeOf<kMember>>;
  if (uint64_t{first} + count > kSize) invalid("a command sets more than {} elements", kSize);
  record(buffer, [first, given = std::vector(values, values + count)](Execution& run) {
    std::ranges::copy(given, (run.state.*kMember).begin() + first);
  });
}

template <auto kMember>
void set_all(VkCommandBuffer buffer, uint32_t count,
             const typename TypeOf<kMember>::value_type* values) {
  set_range<kMember>(buffer, 0, count, values);
}

template <auto kCount>
void set_viewports(VkCommandBuffer buffer, uint32_t count, const VkViewport* viewports) {
  set_all<&GraphicsState::viewports>(buffer, count, viewports);
  set<kCount>(buffer, count);
}

void CmdSetVertexInputEXT(VkCommandBuffer buffer, uint32_t binding_count,
                          const VkVertexInputBindingDescription2EXT* bindings, uint32_t count,
                          const VkVertexInputAttributeDescription2EXT* attributes) {
  VertexInputState input;
  std::array<emu::raster::VertexAttribute, kMaxVertexBindings> rates{};
  for (const auto& binding : std::span(bindings, binding_count)) {
    input.strides.at(binding.binding) = binding.stride;
    if (binding.inputRate == VK_VERTEX_INPUT_RATE_VERTEX) continue;
    rates[binding.binding].per_instance = true;
    rates[binding.binding].divisor = binding.divisor;
  }
  for (const auto& each : std::span(attributes, count))
    input.add_attribute(each.location, each.format,
                        {rates.at(each.binding), each.binding, each.offset});
  record(buffer, [input](Execution& run) {
    run.state.attributes = input.attributes;
    run.state.strides = input.strides;
  });
}

template <class Value, class Part>
constexpr Parts parts_of(Value Part::* /*member*/) {
  return Part::kParts;
}

template <auto kMember>
void copy_part(const GraphicsState& source, GraphicsState& target) {
  target.*kMember = source.*kMember;
}

struct Row {
  VkDynamicState name;
  Parts parts;
  void (*copy)(const GraphicsState&, GraphicsState&);
  EntryPoint command;
};

#define ROW(name, member, command, setter)                                                       \
  {VK_DYNAMIC_STATE_##name, parts_of(&GraphicsState::member), copy_part<&GraphicsState::member>, \
   LOCKSTEP_ENTRY_AS(command, setter<&GraphicsState::member>)}

const Row kRows[] = {
    ROW(VIEWPORT, viewports, CmdSetViewport, set_range),
    ROW(VIEWPORT_WITH_COUNT, viewport_count, CmdSetViewportWithCount, set_viewports),
    ROW(SCISSOR, scissors, CmdSetScissor, set_range),
    ROW(SCISSOR_WITH_COUNT, scissors, CmdSetScissorWithCount, set_all),
    ROW(PATCH_CONTROL_POINTS_EXT, patch_vertices, CmdSetPatchControlPointsEXT, set),
    ROW(TESSELLATION_DOMAIN_ORIGIN_EXT, domain_origin, CmdSetTessellationDomainOriginEXT, set),
    ROW(LINE_WIDTH, line_width, CmdSetLineWidth, set),
    ROW(DEPTH_BIAS, depth_bias, CmdSetDepthBias, set_fields),
    ROW(BLEND_CONSTANTS, blend_constants, CmdSetBlendConstants, set_four),
    ROW(DEPTH_BOUNDS, depth_bounds, CmdSetDepthBounds, set_fields),
    ROW(STENCIL_COMPARE_MASK, compare_masks, CmdSetStencilCompareMask, set_faces),
    ROW(STENCIL_WRITE_MASK, write_masks, CmdSetStencilWriteMask, set_faces),
    ROW(STENCIL_REFERENCE, references, CmdSetStencilReference, set_faces),
    ROW(CULL_MODE, cull_mode, CmdSetCullMode, set),
    ROW(FRONT_FACE, front_face, CmdSetFrontFace, set),
    ROW(PRIMITIVE_TOPOLOGY, topology, CmdSetPrimitiveTopology, set),
    ROW(DEPTH_TEST_ENABLE, depth_test, CmdSetDepthTestEnable, set),
    ROW(DEPTH_WRITE_ENABLE, depth_write, CmdSetDepthWriteEnable, set),
    ROW(DEPTH_COMPARE_OP, depth_compare, CmdSetDepthCompareOp, set),
    ROW(DEPTH_BOUNDS_TEST_ENABLE, bounds_test, CmdSetDepthBoundsTestEnable, set),
    ROW(STENCIL_TEST_ENABLE, stencil_test, CmdSetStencilTestEnable, set),
    ROW(STENCIL_OP, stencil_ops, CmdSetStencilOp, set_faces),
    ROW(RASTERIZER_DISCARD_ENABLE, discard, CmdSetRasterizerDiscardEnable, set),
    ROW(DEPTH_BIAS_ENABLE, depth_bias_enabled, CmdSetDepthBiasEnable, set),
    ROW(PRIMITIVE_RESTART_ENABLE, primitive_restart, CmdSetPrimitiveRestartEnable, set),
    ROW(LOGIC_OP_EXT, logic_op, CmdSetLogicOpEXT, set),
    ROW(LOGIC_OP_ENABLE_EXT, logic_op_enabled, CmdSetLogicOpEnableEXT, set),
    ROW(COLOR_WRITE_ENABLE_EXT, color_writes, CmdSetColorWriteEnableEXT, set_all),
    ROW(COLOR_BLEND_ENABLE_EXT, blends, CmdSetColorBlendEnableEXT, set_range),
    ROW(COLOR_WRITE_MASK_EXT, color_masks, CmdSetColorWriteMaskEXT, set_range),
    ROW(DEPTH_CLAMP_ENABLE_EXT, depth_clamp, CmdSetDepthClampEnableEXT, set),
    ROW(DEPTH_CLIP_ENABLE_EXT, depth_clip, CmdSetDepthClipEnableEXT, set),
    ROW(DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT, depth_from_minus_one,
        CmdSetDepthClipNegativeOneToOneEXT, set),
    ROW(POLYGON_MODE_EXT, polygon_mode, CmdSetPolygonModeEXT, set),
    ROW(SAMPLE_MASK_EXT, sample_mask, CmdSetSampleMaskEXT, set_first),
    ROW(ALPHA_TO_ONE_ENABLE_EXT, alpha_to_one, CmdSetAlphaToOneEnableEXT, set),
    ROW(PROVOKING_VERTEX_MODE_EXT, provoking_vertex, CmdSetProvokingVertexModeEXT, set),
    ROW(LINE_RASTERIZATION_MODE_EXT, line_mode, CmdSetLineRasterizationModeEXT, set),
    ROW(RASTERIZATION_SAMPLES_EXT, samples, CmdSetRasterizationSamplesEXT, set),
    ROW(ALPHA_TO_COVERAGE_ENABLE_EXT, alpha_to_coverage, CmdSetAlphaToCoverageEnableEXT, set),
    ROW(COLOR_BLEND_EQUATION_EXT, equations, CmdSetColorBlendEquationEXT, set_range),
    {VK_DYNAMIC_STATE_VERTEX_INPUT_EXT, kVertexInput, copy_part<&GraphicsState::attributes>,
     LOCKSTEP_ENTRY(CmdSetVertexInputEXT)},
    // The command that binds vertex buffers sets these.
    {VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE, kVertexInput,
     copy_part<&GraphicsState::strides>},
};

}  // namespace

Parts parts_with(VkDynamicState name) {
  const Row* row = std::ranges::find(kRows, name, &Row::name);
  return row != std::end(kRows) ? row->parts : 0;
}

void copy_state(VkDynamicState name, const GraphicsState& source, GraphicsState& target) {
  std::ranges::find(kRows, name, &Row::name)->copy(source, target);
}

EntryPoints dynamic_state_entry_points() {
  static const auto table = [] {
    // These come with extensions that are offered, but belong to features that are not.
    std::vector<EntryPoint> commands{
        LOCKSTEP_NO_EFFECT(CmdSetLineStippleEXT),
        LOCKSTEP_NO_EFFECT(CmdSetRasterizationStreamEXT),
        LOCKSTEP_NO_EFFECT(CmdSetConservativeRasterizationModeEXT),
        LOCKSTEP_NO_EFFECT(CmdSetExtraPrimitiveOverestimationSizeEXT),
        LOCKSTEP_NO_EFFECT(CmdSetSampleLocationsEnableEXT),
        LOCKSTEP_NO_EFFECT(CmdSetColorBlendAdvancedEXT),
        LOCKSTEP_NO_EFFECT(CmdSetLineStippleEnableEXT),
    };
    for (const Row& row : kRows) {
      if (row.command.function != nullptr) commands.push_back(row.command);
    }
    return commands;
  }();
  return table;
}

}  // namespace lockstep::harness::driver
