#include "harness/driver/pipelines/graphics_state.h"

#include "harness/driver/api/formats.h"
#include "harness/driver/commands/commands.h"

namespace lockstep::harness::driver {
namespace {

void read_vertex_input(const VkPipelineVertexInputStateCreateInfo& info, GraphicsState& state) {
  std::array<bool, kMaxVertexBindings> per_instance{};
  for (const auto& binding :
       std::span(info.pVertexBindingDescriptions, info.vertexBindingDescriptionCount)) {
    if (binding.binding >= kMaxVertexBindings) unsupported("vertex binding {}", binding.binding);
    state.values.strides[binding.binding] = binding.stride;
    per_instance[binding.binding] = binding.inputRate == VK_VERTEX_INPUT_RATE_INSTANCE;
  }
  for (const auto& attribute :
       std::span(info.pVertexAttributeDescriptions, info.vertexAttributeDescriptionCount)) {
    const isa::Format format = aspect_format(attribute.format);
    if (!format) unsupported("vertex format {}", static_cast<int>(attribute.format));
    if (attribute.location >= compiler::kMaxVertexAttributes) {
      unsupported("vertex attribute {}", attribute.location);
    }
    state.attributes.push_back({{.location = attribute.location,
                                 .format = format,
                                 .per_instance = per_instance.at(attribute.binding)},
                                attribute.binding,
                                attribute.offset});
  }
}

void read_rasterization(const VkPipelineRasterizationStateCreateInfo& info, GraphicsState& state) {
  state.rasterization.depth_clamp = info.depthClampEnable;
  state.rasterization.polygon_mode = static_cast<emu::raster::PolygonMode>(info.polygonMode);
  DynamicState& values = state.values;
  values.discard = info.rasterizerDiscardEnable;
  values.cull_mode = info.cullMode;
  values.front_face = info.frontFace;
  values.depth_bias_enabled = info.depthBiasEnable;
  values.depth_bias = {info.depthBiasConstantFactor, info.depthBiasClamp,
                       info.depthBiasSlopeFactor};
  values.line_width = info.lineWidth;
}

void read_viewport(const VkPipelineViewportStateCreateInfo& info, GraphicsState& state) {
  if (!state.is_dynamic(VK_DYNAMIC_STATE_VIEWPORT)) state.values.viewport = *info.pViewports;
  if (!state.is_dynamic(VK_DYNAMIC_STATE_SCISSOR)) state.values.scissor = *info.pScissors;
}

void read_multisample(const VkPipelineMultisampleStateCreateInfo& info,
                      emu::raster::Rasterization& state) {
  const float samples = info.rasterizationSamples;
  state.samples = info.rasterizationSamples;
  state.per_sample = info.sampleShadingEnable && info.minSampleShading * samples > 1;
  if (info.pSampleMask != nullptr) state.sample_mask = *info.pSampleMask;
  state.alpha_to_coverage = info.alphaToCoverageEnable;
  state.alpha_to_one = info.alphaToOneEnable;
}

void read_depth_stencil(const VkPipelineDepthStencilStateCreateInfo& info, DynamicState& values) {
  values.depth_test = info.depthTestEnable;
  values.depth_write = info.depthWriteEnable;
  values.depth_compare = info.depthCompareOp;
  values.bounds_test = info.depthBoundsTestEnable;
  values.depth_bounds = {info.minDepthBounds, info.maxDepthBounds};
  values.stencil_test = info.stencilTestEnable;
  values.stencil_ops = {info.front, info.back};
  values.compare_masks = {info.front.compareMask, info.back.compareMask};
  values.write_masks = {info.front.writeMask, info.back.writeMask};
  values.references = {info.front.reference, info.back.reference};
}

void read_blend(const VkPipelineColorBlendStateCreateInfo& info, GraphicsState& state) {
  if (info.logicOpEnable) state.logic_op = info.logicOp;
  state.blends.assign(info.pAttachments, info.pAttachments + info.attachmentCount);
  state.values.blend_constants = std::to_array(info.blendConstants);
}

bool uses_second_source(const VkPipelineColorBlendAttachmentState& blend) {
  return blend.blendEnable &&
         std::max({blend.srcColorBlendFactor, blend.dstColorBlendFactor, blend.srcAlphaBlendFactor,
                   blend.dstAlphaBlendFactor}) >= VK_BLEND_FACTOR_SRC1_COLOR;
}

template <auto kMember, class Value>
void set(VkCommandBuffer buffer, Value value) {
  record(buffer, [value](Execution& run) { run.dynamic.*kMember = value; });
}

// There is only one viewport.
template <auto kMember, class Value>
void set_first(VkCommandBuffer buffer, uint32_t /*count*/, const Value* values) {
  set<kMember>(buffer, *values);
}

template <auto kMember, class Value>
void set_first_of(VkCommandBuffer buffer, uint32_t /*first*/, uint32_t /*count*/,
                  const Value* values) {
  set<kMember>(buffer, *values);
}

template <auto kMember, class Value>
void set_faces(VkCommandBuffer buffer, VkStencilFaceFlags faces, Value value) {
  record(buffer, [faces, value](Execution& run) {
    if (faces & VK_STENCIL_FACE_FRONT_BIT) (run.dynamic.*kMember)[0] = value;
    if (faces & VK_STENCIL_FACE_BACK_BIT) (run.dynamic.*kMember)[1] = value;
  });
}

void CmdSetDepthBias(VkCommandBuffer buffer, float constant, float clamp, float slope) {
  set<&DynamicState::depth_bias>(buffer, emu::raster::DepthBias{constant, clamp, slope});
}

void CmdSetBlendConstants(VkCommandBuffer buffer, const float* rgba) {
  set<&DynamicState::blend_constants>(buffer, std::array{rgba[0], rgba[1], rgba[2], rgba[3]});
}

void CmdSetDepthBounds(VkCommandBuffer buffer, float min, float max) {
  set<&DynamicState::depth_bounds>(buffer, std::array{min, max});
}

void CmdSetStencilOp(VkCommandBuffer buffer, VkStencilFaceFlags faces, VkStencilOp fail,
                     VkStencilOp pass, VkStencilOp depth_fail, VkCompareOp compare) {
  set_faces<&DynamicState::stencil_ops>(buffer, faces,
                                        VkStencilOpState{fail, pass, depth_fail, compare});
}

}  // namespace

// Pointers to state that cannot matter may hold anything, and are not followed.
GraphicsState::GraphicsState(const VkGraphicsPipelineCreateInfo& info) {
  if (const auto* states = info.pDynamicState) {
    dynamic.assign(states->pDynamicStates, states->pDynamicStates + states->dynamicStateCount);
  }
  std::ranges::replace(dynamic, VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT, VK_DYNAMIC_STATE_VIEWPORT);
  std::ranges::replace(dynamic, VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT, VK_DYNAMIC_STATE_SCISSOR);
  read_vertex_input(*info.pVertexInputState, *this);
  values.topology = info.pInputAssemblyState->topology;
  values.primitive_restart = info.pInputAssemblyState->primitiveRestartEnable;
  read_rasterization(*info.pRasterizationState, *this);
  formats = attachment_formats(info, always_discards());
  if (always_discards()) return;
  if (info.pViewportState != nullptr) read_viewport(*info.pViewportState, *this);
  if (info.pMultisampleState != nullptr) read_multisample(*info.pMultisampleState, rasterization);
  if (formats.has_depth_or_stencil && info.pDepthStencilState != nullptr) {
    read_depth_stencil(*info.pDepthStencilState, values);
  }
  const bool has_color = std::ranges::any_of(formats.colors, [](VkFormat f) { return f != 0; });
  if (has_color && info.pColorBlendState != nullptr) read_blend(*info.pColorBlendState, *this);
}

bool GraphicsState::is_dynamic(VkDynamicState state) const {
  return std::ranges::find(dynamic, state) != dynamic.end();
}

void GraphicsState::bind(DynamicState& state) const {
  using S = DynamicState;
  const auto take = [&](VkDynamicState name, auto member) {
    if (!is_dynamic(name)) state.*member = values.*member;
  };
  take(VK_DYNAMIC_STATE_VIEWPORT, &S::viewport);
  take(VK_DYNAMIC_STATE_SCISSOR, &S::scissor);
  take(VK_DYNAMIC_STATE_LINE_WIDTH, &S::line_width);
  take(VK_DYNAMIC_STATE_DEPTH_BIAS, &S::depth_bias);
  take(VK_DYNAMIC_STATE_BLEND_CONSTANTS, &S::blend_constants);
  take(VK_DYNAMIC_STATE_DEPTH_BOUNDS, &S::depth_bounds);
  take(VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK, &S::compare_masks);
  take(VK_DYNAMIC_STATE_STENCIL_WRITE_MASK, &S::write_masks);
  take(VK_DYNAMIC_STATE_STENCIL_REFERENCE, &S::references);
  take(VK_DYNAMIC_STATE_CULL_MODE, &S::cull_mode);
  take(VK_DYNAMIC_STATE_FRONT_FACE, &S::front_face);
  take(VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY, &S::topology);
  take(VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE, &S::strides);
  take(VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE, &S::depth_test);
  take(VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE, &S::depth_write);
  take(VK_DYNAMIC_STATE_DEPTH_COMPARE_OP, &S::depth_compare);
  take(VK_DYNAMIC_STATE_DEPTH_BOUNDS_TEST_ENABLE, &S::bounds_test);
  take(VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE, &S::stencil_test);
  take(VK_DYNAMIC_STATE_STENCIL_OP, &S::stencil_ops);
  take(VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE, &S::discard);
  take(VK_DYNAMIC_STATE_DEPTH_BIAS_ENABLE, &S::depth_bias_enabled);
  take(VK_DYNAMIC_STATE_PRIMITIVE_RESTART_ENABLE, &S::primitive_restart);
}

compiler::PipelineState GraphicsState::for_compiler() const {
  compiler::PipelineState state;
  for (const auto& [fetch, binding, offset] : attributes) {
    state.attributes[fetch.location] = {fetch.format, fetch.per_instance};
  }
  if (formats.colors.size() > state.colors.size()) {
    unsupported("more than {} colour attachments", state.colors.size());
  }
  std::ranges::transform(formats.colors, state.colors.begin(),
                         [](VkFormat format) { return aspect_format(format); });
  state.samples = rasterization.samples;
  state.sample_shading = rasterization.per_sample;
  state.alpha_to_coverage = rasterization.alpha_to_coverage;
  state.dual_source_blend = std::ranges::any_of(blends, uses_second_source);
  // A dynamic topology stays within the class of the pipeline's.
  state.may_draw_points = values.topology == VK_PRIMITIVE_TOPOLOGY_POINT_LIST ||
                          rasterization.polygon_mode == emu::raster::PolygonMode::kPoint;
  state.multiview = formats.view_mask != 0;
  return state;
}

EntryPoints graphics_state_entry_points() {
  using S = DynamicState;
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY_AS(CmdSetViewport, set_first_of<&S::viewport>),
      LOCKSTEP_ENTRY_AS(CmdSetScissor, set_first_of<&S::scissor>),
      LOCKSTEP_ENTRY_AS(CmdSetViewportWithCount, set_first<&S::viewport>),
      LOCKSTEP_ENTRY_AS(CmdSetScissorWithCount, set_first<&S::scissor>),
      LOCKSTEP_ENTRY_AS(CmdSetLineWidth, set<&S::line_width>),
      LOCKSTEP_ENTRY(CmdSetDepthBias),
      LOCKSTEP_ENTRY(CmdSetBlendConstants),
      LOCKSTEP_ENTRY(CmdSetDepthBounds),
      LOCKSTEP_ENTRY_AS(CmdSetStencilCompareMask, set_faces<&S::compare_masks>),
      LOCKSTEP_ENTRY_AS(CmdSetStencilWriteMask, set_faces<&S::write_masks>),
      LOCKSTEP_ENTRY_AS(CmdSetStencilReference, set_faces<&S::references>),
      LOCKSTEP_ENTRY_AS(CmdSetCullMode, set<&S::cull_mode>),
      LOCKSTEP_ENTRY_AS(CmdSetFrontFace, set<&S::front_face>),
      LOCKSTEP_ENTRY_AS(CmdSetPrimitiveTopology, set<&S::topology>),
      LOCKSTEP_ENTRY_AS(CmdSetDepthTestEnable, set<&S::depth_test>),
      LOCKSTEP_ENTRY_AS(CmdSetDepthWriteEnable, set<&S::depth_write>),
      LOCKSTEP_ENTRY_AS(CmdSetDepthCompareOp, set<&S::depth_compare>),
      LOCKSTEP_ENTRY_AS(CmdSetDepthBoundsTestEnable, set<&S::bounds_test>),
      LOCKSTEP_ENTRY_AS(CmdSetStencilTestEnable, set<&S::stencil_test>),
      LOCKSTEP_ENTRY(CmdSetStencilOp),
      LOCKSTEP_ENTRY_AS(CmdSetRasterizerDiscardEnable, set<&S::discard>),
      LOCKSTEP_ENTRY_AS(CmdSetDepthBiasEnable, set<&S::depth_bias_enabled>),
      LOCKSTEP_ENTRY_AS(CmdSetPrimitiveRestartEnable, set<&S::primitive_restart>),
  };
  return table;
}

}  // namespace lockstep::harness::driver
