#include "harness/driver/pipelines/graphics_state.h"

#include "harness/driver/api/formats.h"
#include "harness/driver/commands/render_pass.h"

namespace lockstep::harness::driver {
namespace {

void read_vertex_input(const VkPipelineVertexInputStateCreateInfo& info, GraphicsState& state) {
  std::array<emu::raster::VertexAttribute, kMaxVertexBindings> rates{};
  for (const auto& binding :
       std::span(info.pVertexBindingDescriptions, info.vertexBindingDescriptionCount)) {
    if (binding.binding >= kMaxVertexBindings) unsupported("vertex binding {}", binding.binding);
    state.strides[binding.binding] = binding.stride;
    rates[binding.binding].per_instance = binding.inputRate == VK_VERTEX_INPUT_RATE_INSTANCE;
  }
  if (const auto* given = find_in_chain<VkPipelineVertexInputDivisorStateCreateInfoEXT>(
          info.pNext, VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_EXT)) {
    for (const auto [binding, divisor] :
         std::span(given->pVertexBindingDivisors, given->vertexBindingDivisorCount)) {
      if (rates.at(binding).per_instance) rates[binding].divisor = divisor;
    }
  }
  for (const auto& attribute :
       std::span(info.pVertexAttributeDescriptions, info.vertexAttributeDescriptionCount)) {
    emu::raster::VertexAttribute fetch = rates.at(attribute.binding);
    fetch.location = attribute.location;
    fetch.format = aspect_format(attribute.format);
    if (!fetch.format) unsupported("vertex format {}", static_cast<int>(attribute.format));
    if (attribute.location >= compiler::kMaxVertexAttributes) {
      unsupported("vertex attribute {}", attribute.location);
    }
    state.attributes.push_back({fetch, attribute.binding, attribute.offset});
  }
}

void read_rasterization(const VkPipelineRasterizationStateCreateInfo& info, GraphicsState& state) {
  state.depth_clamp = info.depthClampEnable;
  state.polygon_mode = info.polygonMode;
  state.discard = info.rasterizerDiscardEnable;
  state.cull_mode = info.cullMode;
  state.front_face = info.frontFace;
  state.depth_bias_enabled = info.depthBiasEnable;
  state.depth_bias = {info.depthBiasConstantFactor, info.depthBiasClamp, info.depthBiasSlopeFactor};
  state.line_width = info.lineWidth;
  if (const auto* clip = find_in_chain<VkPipelineRasterizationDepthClipStateCreateInfoEXT>(
          info.pNext, VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT)) {
    state.depth_clip = clip->depthClipEnable;
  }
  if (const auto* vertex = find_in_chain<VkPipelineRasterizationProvokingVertexStateCreateInfoEXT>(
          info.pNext,
          VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT)) {
    state.provoking_vertex = vertex->provokingVertexMode;
  }
  if (const auto* lines = find_in_chain<VkPipelineRasterizationLineStateCreateInfoEXT>(
          info.pNext, VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT)) {
    state.line_mode = lines->lineRasterizationMode;
  }
}

void read_viewport(const VkPipelineViewportStateCreateInfo& info, FixedFunctions& fixed) {
  if (!fixed.is_dynamic(VK_DYNAMIC_STATE_VIEWPORT)) fixed.state.viewport = *info.pViewports;
  if (!fixed.is_dynamic(VK_DYNAMIC_STATE_SCISSOR)) fixed.state.scissor = *info.pScissors;
  if (const auto* control = find_in_chain<VkPipelineViewportDepthClipControlCreateInfoEXT>(
          info.pNext, VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT)) {
    fixed.state.depth_from_minus_one = control->negativeOneToOne;
  }
}

void read_multisample(const VkPipelineMultisampleStateCreateInfo& info, FixedFunctions& fixed) {
  GraphicsState& state = fixed.state;
  const float samples = info.rasterizationSamples;
  state.samples = info.rasterizationSamples;
  state.per_sample = info.sampleShadingEnable && info.minSampleShading * samples > 1;
  if (!fixed.is_dynamic(VK_DYNAMIC_STATE_SAMPLE_MASK_EXT) && info.pSampleMask != nullptr)
    state.sample_mask = *info.pSampleMask;
  state.alpha_to_coverage = info.alphaToCoverageEnable;
  state.alpha_to_one = info.alphaToOneEnable;
}

void read_depth_stencil(const VkPipelineDepthStencilStateCreateInfo& info, GraphicsState& state) {
  state.depth_test = info.depthTestEnable;
  state.depth_write = info.depthWriteEnable;
  state.depth_compare = info.depthCompareOp;
  state.bounds_test = info.depthBoundsTestEnable;
  state.depth_bounds = {info.minDepthBounds, info.maxDepthBounds};
  state.stencil_test = info.stencilTestEnable;
  state.stencil_ops = {info.front, info.back};
  state.compare_masks = {info.front.compareMask, info.back.compareMask};
  state.write_masks = {info.front.writeMask, info.back.writeMask};
  state.references = {info.front.reference, info.back.reference};
}

void read_blend(const VkPipelineColorBlendStateCreateInfo& info, GraphicsState& state) {
  state.logic_op_enabled = info.logicOpEnable;
  state.logic_op = info.logicOp;
  state.blend_constants = std::to_array(info.blendConstants);
  const auto* writes = find_in_chain<VkPipelineColorWriteCreateInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_COLOR_WRITE_CREATE_INFO_EXT);
  for (size_t i = 0; i < std::min<size_t>(info.attachmentCount, state.blends.size()); ++i) {
    const VkPipelineColorBlendAttachmentState& blend = info.pAttachments[i];
    state.blends[i] = blend.blendEnable;
    state.equations[i] = {blend.srcColorBlendFactor, blend.dstColorBlendFactor, blend.colorBlendOp,
                          blend.srcAlphaBlendFactor, blend.dstAlphaBlendFactor, blend.alphaBlendOp};
    state.color_masks[i] = blend.colorWriteMask;
    state.color_writes[i] =
        writes == nullptr || i >= writes->attachmentCount || writes->pColorWriteEnables[i];
  }
}

// Only the first attachment can blend with a second source.
bool may_use_second_source(const FixedFunctions& fixed) {
  const VkColorBlendEquationEXT& blend = fixed.state.equations[0];
  return (fixed.state.blends[0] || fixed.is_dynamic(VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT)) &&
         std::max({blend.srcColorBlendFactor, blend.dstColorBlendFactor, blend.srcAlphaBlendFactor,
                   blend.dstAlphaBlendFactor}) >= VK_BLEND_FACTOR_SRC1_COLOR;
}

}  // namespace

// Pointers to state that cannot matter may hold anything, and are not followed.
FixedFunctions::FixedFunctions(const VkGraphicsPipelineCreateInfo& info) {
  if (const auto* states = info.pDynamicState) {
    dynamic.assign(states->pDynamicStates, states->pDynamicStates + states->dynamicStateCount);
  }
  std::ranges::replace(dynamic, VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT, VK_DYNAMIC_STATE_VIEWPORT);
  std::ranges::replace(dynamic, VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT, VK_DYNAMIC_STATE_SCISSOR);
  read_vertex_input(*info.pVertexInputState, state);
  state.topology = info.pInputAssemblyState->topology;
  state.primitive_restart = info.pInputAssemblyState->primitiveRestartEnable;
  read_rasterization(*info.pRasterizationState, state);
  formats = attachment_formats(info, always_discards());
  if (always_discards()) return;
  if (info.pViewportState != nullptr) read_viewport(*info.pViewportState, *this);
  if (info.pMultisampleState != nullptr) read_multisample(*info.pMultisampleState, *this);
  if (formats.has_depth_or_stencil && info.pDepthStencilState != nullptr) {
    read_depth_stencil(*info.pDepthStencilState, state);
  }
  const bool has_color = std::ranges::any_of(formats.colors, [](VkFormat f) { return f != 0; });
  if (has_color && info.pColorBlendState != nullptr) read_blend(*info.pColorBlendState, state);
}

bool FixedFunctions::is_dynamic(VkDynamicState name) const {
  return std::ranges::find(dynamic, name) != dynamic.end();
}

compiler::PipelineState FixedFunctions::for_compiler() const {
  compiler::PipelineState result;
  for (const auto& [fetch, binding, offset] : state.attributes) {
    result.attributes[fetch.location] = {fetch.format, fetch.per_instance, fetch.divisor};
  }
  if (formats.colors.size() > result.colors.size()) {
    unsupported("more than {} colour attachments", result.colors.size());
  }
  std::ranges::transform(formats.colors, result.colors.begin(),
                         [](VkFormat format) { return aspect_format(format); });
  result.samples = state.samples;
  result.sample_shading = state.per_sample;
  result.alpha_to_coverage = state.alpha_to_coverage;
  result.dual_source_blend = may_use_second_source(*this);
  // A dynamic topology stays within the class of the pipeline's.
  result.may_draw_points = state.topology == VK_PRIMITIVE_TOPOLOGY_POINT_LIST ||
                           state.polygon_mode == VK_POLYGON_MODE_POINT ||
                           is_dynamic(VK_DYNAMIC_STATE_POLYGON_MODE_EXT);
  result.multiview = formats.view_mask != 0;
  return result;
}

}  // namespace lockstep::harness::driver
