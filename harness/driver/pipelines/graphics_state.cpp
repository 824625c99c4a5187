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
    state.add_attribute(attribute.location, attribute.format,
                        {rates.at(attribute.binding), attribute.binding, attribute.offset});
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
  GraphicsState& state = fixed.state;
  if (std::max(info.viewportCount, info.scissorCount) > state.viewports.size())
    invalid("there are at most {} viewports", state.viewports.size());
  state.viewport_count = info.viewportCount;
  if (!fixed.is_dynamic(VK_DYNAMIC_STATE_VIEWPORT))
    std::copy_n(info.pViewports, info.viewportCount, state.viewports.begin());
  if (!fixed.is_dynamic(VK_DYNAMIC_STATE_SCISSOR))
    std::copy_n(info.pScissors, info.scissorCount, state.scissors.begin());
  if (const auto* control = find_in_chain<VkPipelineViewportDepthClipControlCreateInfoEXT>(
          info.pNext, VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT)) {
    fixed.state.depth_from_minus_one = control->negativeOneToOne;
  }
}

void read_multisample(const VkPipelineMultisampleStateCreateInfo& info, FixedFunctions& fixed) {
  GraphicsState& state = fixed.state;
  if (!fixed.is_dynamic(VK_DYNAMIC_STATE_RASTERIZATION_SAMPLES_EXT))
    state.samples = info.rasterizationSamples;
  if (info.sampleShadingEnable) state.shaded_share = info.minSampleShading;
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

void read_blend(const VkPipelineColorBlendStateCreateInfo& info, FixedFunctions& fixed) {
  GraphicsState& state = fixed.state;
  state.logic_op_enabled = info.logicOpEnable;
  state.logic_op = info.logicOp;
  state.blend_constants = std::to_array(info.blendConstants);
  const auto* writes = find_in_chain<VkPipelineColorWriteCreateInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_COLOR_WRITE_CREATE_INFO_EXT);
  if (writes != nullptr && !fixed.is_dynamic(VK_DYNAMIC_STATE_COLOR_WRITE_ENABLE_EXT)) {
    std::copy_n(writes->pColorWriteEnables,
                std::min<size_t>(writes->attachmentCount, state.color_writes.size()),
                state.color_writes.begin());
  }
  if (fixed.is_dynamic(VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT) &&
      fixed.is_dynamic(VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT) &&
      fixed.is_dynamic(VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT))
    return;
  for (size_t i = 0; i < std::min<size_t>(info.attachmentCount, state.blends.size()); ++i) {
    const VkPipelineColorBlendAttachmentState& blend = info.pAttachments[i];
    state.blends[i] = blend.blendEnable;
    state.equations[i] = {blend.srcColorBlendFactor, blend.dstColorBlendFactor, blend.colorBlendOp,
                          blend.srcAlphaBlendFactor, blend.dstAlphaBlendFactor, blend.alphaBlendOp};
    state.color_masks[i] = blend.colorWriteMask;
  }
}

// Only the first attachment can blend with a second source.
bool may_use_second_source(const FixedFunctions& fixed, const VkColorBlendEquationEXT& blend) {
  return (fixed.state.blends[0] || fixed.is_dynamic(VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT)) &&
         std::max({blend.srcColorBlendFactor, blend.dstColorBlendFactor, blend.srcAlphaBlendFactor,
                   blend.dstAlphaBlendFactor}) >= VK_BLEND_FACTOR_SRC1_COLOR;
}

void read_dynamic(const VkPipelineDynamicStateCreateInfo& info, Parts wanted,
                  std::vector<VkDynamicState>& dynamic) {
  for (const VkDynamicState name : std::span(info.pDynamicStates, info.dynamicStateCount)) {
    if ((parts_with(name) & wanted) == 0) continue;
    dynamic.push_back(name);
    if (name == VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT) dynamic.push_back(VK_DYNAMIC_STATE_VIEWPORT);
    if (name == VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT) dynamic.push_back(VK_DYNAMIC_STATE_SCISSOR);
    if (name == VK_DYNAMIC_STATE_VERTEX_INPUT_EXT)
      dynamic.push_back(VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE);
  }
}

template <class Part>
void take(const FixedFunctions& library, Parts from, GraphicsState& state) {
  if ((library.parts & from) != 0) static_cast<Part&>(state) = library.state;
}

}  // namespace

void VertexInputState::add_attribute(uint32_t location, VkFormat format, Attribute attribute) {
  // The chips fetch 64-bit channels as pairs of words, and the last two go to the next location.
  if (const unsigned channels = wide_channels(format); channels != 0) {
    attribute.is_wide = true;
    for (unsigned first = 0; first < channels; first += 2, attribute.offset += 16) {
      add_attribute(location++,
                    first + 1 < channels ? VK_FORMAT_R32G32B32A32_UINT : VK_FORMAT_R32G32_UINT,
                    attribute);
    }
    return;
  }
  attribute.fetch.location = location;
  attribute.fetch.format = aspect_format(format);
  if (!attribute.fetch.format) unsupported("vertex format {}", static_cast<int>(format));
  if (location >= compiler::kMaxVertexAttributes) unsupported("vertex attribute {}", location);
  attributes.push_back(attribute);
}

void FixedFunctions::link(const FixedFunctions& library) {
  // A fragment shader's library has multisample state only for its rate of shading.
  const float shaded_share = std::max(state.shaded_share, library.state.shaded_share);
  take<VertexInputState>(library, kVertexInput, state);
  take<RasterizationState>(library, kPreRasterization, state);
  take<DepthStencilState>(library, kFragmentShader, state);
  take<MultisampleState>(library, kFragmentOutput, state);
  take<BlendState>(library, kFragmentOutput, state);
  state.shaded_share = shaded_share;
  if ((library.parts & kFragmentOutput) != 0) formats.colors = library.formats.colors;
  formats.view_mask |= library.formats.view_mask;
  dynamic.insert(dynamic.end(), library.dynamic.begin(), library.dynamic.end());
  parts |= library.parts;
}

// Pointers to state that cannot matter may hold anything, and are not followed.
void FixedFunctions::read(const VkGraphicsPipelineCreateInfo& info, Parts wanted) {
  parts |= wanted;
  state.samples_depth_stencil |=
      (info.flags & VK_PIPELINE_CREATE_DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT) != 0;
  if (wanted != 0 && info.pDynamicState != nullptr)
    read_dynamic(*info.pDynamicState, wanted, dynamic);
  if ((wanted & kVertexInput) != 0) {
    if (!is_dynamic(VK_DYNAMIC_STATE_VERTEX_INPUT_EXT))
      read_vertex_input(*info.pVertexInputState, state);
    if (const auto* assembly = info.pInputAssemblyState) {
      state.topology = assembly->topology;
      state.primitive_restart = assembly->primitiveRestartEnable;
    }
  }
  if ((wanted & ~kVertexInput) == 0) return;
  if ((wanted & kPreRasterization) != 0 && info.pRasterizationState != nullptr)
    read_rasterization(*info.pRasterizationState, state);
  const bool has_output = (wanted & kFragmentOutput) != 0 && !always_discards();
  const AttachmentFormats given = attachment_formats(info, !has_output);
  formats.view_mask |= given.view_mask;
  if (always_discards()) return;
  if ((wanted & kPreRasterization) != 0 && info.pViewportState != nullptr)
    read_viewport(*info.pViewportState, *this);
  if ((wanted & MultisampleState::kParts) != 0 && info.pMultisampleState != nullptr)
    read_multisample(*info.pMultisampleState, *this);
  const bool may_have_depth = given.has_depth_or_stencil || (!has_output && !info.renderPass);
  if ((wanted & kFragmentShader) != 0 && may_have_depth && info.pDepthStencilState != nullptr)
    read_depth_stencil(*info.pDepthStencilState, state);
  if (!has_output) return;
  formats.colors = given.colors;
  const bool has_color = std::ranges::any_of(formats.colors, [](VkFormat f) { return f != 0; });
  if (has_color && info.pColorBlendState != nullptr) read_blend(*info.pColorBlendState, *this);
}

void FixedFunctions::read(const VkPipelineTessellationStateCreateInfo* info) {
  if (info == nullptr) return;
  if (!is_dynamic(VK_DYNAMIC_STATE_PATCH_CONTROL_POINTS_EXT))
    state.patch_vertices = info->patchControlPoints;
  if (state.patch_vertices > isa::kMaxPatchVertices)
    unsupported("a patch of more than {} vertices", isa::kMaxPatchVertices);
  if (const auto* origin = find_in_chain<VkPipelineTessellationDomainOriginStateCreateInfo>(
          info->pNext, VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_DOMAIN_ORIGIN_STATE_CREATE_INFO)) {
    state.domain_origin = origin->domainOrigin;
  }
}

bool FixedFunctions::is_dynamic(VkDynamicState name) const {
  return std::ranges::find(dynamic, name) != dynamic.end();
}

void FixedFunctions::bind(GraphicsState& current) const {
  GraphicsState next = state;
  for (const VkDynamicState name : dynamic) copy_state(name, current, next);
  current = std::move(next);
}

bool FixedFunctions::has_variants() const {
  return is_dynamic(VK_DYNAMIC_STATE_VERTEX_INPUT_EXT) ||
         is_dynamic(VK_DYNAMIC_STATE_PATCH_CONTROL_POINTS_EXT) ||
         is_dynamic(VK_DYNAMIC_STATE_RASTERIZATION_SAMPLES_EXT) ||
         is_dynamic(VK_DYNAMIC_STATE_ALPHA_TO_COVERAGE_ENABLE_EXT) ||
         is_dynamic(VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT);
}

void FixedFunctions::describe(const GraphicsState& current, compiler::PipelineState& result) const {
  result.attributes = {};
  for (const auto& [fetch, binding, offset, is_wide] : current.attributes) {
    result.attributes[fetch.location] = {fetch.format, fetch.per_instance, fetch.divisor};
  }
  if (formats.colors.size() > result.colors.size()) {
    unsupported("more than {} colour attachments", result.colors.size());
  }
  std::ranges::transform(formats.colors, result.colors.begin(),
                         [](VkFormat format) { return aspect_format(format); });
  result.samples = current.samples;
  result.sample_shading = current.per_sample();
  result.alpha_to_coverage = current.alpha_to_coverage;
  result.dual_source_blend = may_use_second_source(*this, current.equations[0]);
  // A dynamic topology stays within the class of the pipeline's.
  result.may_draw_points = state.topology == VK_PRIMITIVE_TOPOLOGY_POINT_LIST ||
                           state.polygon_mode == VK_POLYGON_MODE_POINT ||
                           is_dynamic(VK_DYNAMIC_STATE_POLYGON_MODE_EXT);
  const bool has_patches = state.topology == VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
  result.patch_vertices = has_patches ? current.patch_vertices : 0;
  result.multiview = formats.view_mask != 0;
}

}  // namespace lockstep::harness::driver
