#include "harness/script/captures/state.h"

namespace lockstep::harness::script {
namespace {

void describe_stencil(Members& m, VkStencilOpState& face) {
  constexpr auto kLastOp = VK_STENCIL_OP_DECREMENT_AND_WRAP;
  m.number("failOp", face.failOp, kLastOp);
  m.number("passOp", face.passOp, kLastOp);
  m.number("depthFailOp", face.depthFailOp, kLastOp);
  m.number("compareOp", face.compareOp, VK_COMPARE_OP_ALWAYS);
  m.number("compareMask", face.compareMask);
  m.number("writeMask", face.writeMask);
  m.number("reference", face.reference);
}

void describe_viewport(Members& m, VkViewport& viewport) {
  m.real("x", viewport.x);
  m.real("y", viewport.y);
  m.real("width", viewport.width);
  m.real("height", viewport.height);
  m.real("minDepth", viewport.minDepth);
  m.real("maxDepth", viewport.maxDepth);
}

void describe_scissor(Members& m, VkRect2D& scissor) {
  m.number("x", scissor.offset.x, kMaxImageExtent);
  m.number("y", scissor.offset.y, kMaxImageExtent);
  m.number("width", scissor.extent.width, kMaxImageExtent);
  m.number("height", scissor.extent.height, kMaxImageExtent);
}

}  // namespace

void describe_blend(Members& m, VkPipelineColorBlendAttachmentState& blend) {
  constexpr auto kLastFactor = VK_BLEND_FACTOR_ONE_MINUS_SRC1_ALPHA;
  m.flag("blendEnable", blend.blendEnable);
  m.number("colorWriteMask", blend.colorWriteMask, 0xf);
  if (blend.blendEnable == VK_FALSE) return;
  m.number("srcColorBlendFactor", blend.srcColorBlendFactor, kLastFactor);
  m.number("dstColorBlendFactor", blend.dstColorBlendFactor, kLastFactor);
  m.number("colorBlendOp", blend.colorBlendOp, VK_BLEND_OP_MAX);
  m.number("srcAlphaBlendFactor", blend.srcAlphaBlendFactor, kLastFactor);
  m.number("dstAlphaBlendFactor", blend.dstAlphaBlendFactor, kLastFactor);
  m.number("alphaBlendOp", blend.alphaBlendOp, VK_BLEND_OP_MAX);
}

void describe_rasterization(Members& m, FixedState& state) {
  m.flag("depthClampEnable", state.depth_clamp);
  m.flag("rasterizerDiscardEnable", state.rasterizer_discard);
  m.number("polygonMode", state.polygon_mode, VK_POLYGON_MODE_POINT);
  m.number("cullMode", state.cull_mode, VK_CULL_MODE_FRONT_AND_BACK);
  m.number("frontFace", state.front_face, VK_FRONT_FACE_CLOCKWISE);
  m.flag("depthBiasEnable", state.depth_bias);
  m.real("depthBiasConstantFactor", state.depth_bias_constant);
  m.real("depthBiasClamp", state.depth_bias_clamp);
  m.real("depthBiasSlopeFactor", state.depth_bias_slope);
  m.real("lineWidth", state.line_width);
}

void describe_depth_stencil(Members& m, FixedState& state) {
  m.flag("depthTestEnable", state.depth_test);
  m.flag("depthWriteEnable", state.depth_write);
  m.number("depthCompareOp", state.depth_compare, VK_COMPARE_OP_ALWAYS);
  m.flag("depthBoundsTestEnable", state.depth_bounds_test);
  m.real("minDepthBounds", state.min_depth_bounds);
  m.real("maxDepthBounds", state.max_depth_bounds);
  m.flag("stencilTestEnable", state.stencil_test);
  if (state.stencil_test == VK_FALSE) return;
  m.object("front", [&](Members& m) { describe_stencil(m, state.front); });
  m.object("back", [&](Members& m) { describe_stencil(m, state.back); });
}

void describe_state(Members& m, FixedState& state) {
  m.number("topology", state.topology, VK_PRIMITIVE_TOPOLOGY_PATCH_LIST);
  m.flag("primitiveRestartEnable", state.primitive_restart);
  m.number("patchControlPoints", state.patch_control_points, 32);
  m.object("viewport", [&](Members& m) { describe_viewport(m, state.viewport); });
  m.object("scissor", [&](Members& m) { describe_scissor(m, state.scissor); });
  state.has_scissor = VK_TRUE;
  m.flag("negativeOneToOne", state.depth_from_minus_one);
  describe_rasterization(m, state);
  m.flag("invertsDepthClip", state.inverts_depth_clip);
  m.number("provokingVertexMode", state.provoking_vertex, VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT);
  m.number("lineRasterizationMode", state.line_mode, VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT);
  m.number("sampleMask", state.sample_mask);
  m.flag("sampleShadingEnable", state.sample_shading);
  m.flag("alphaToCoverageEnable", state.alpha_to_coverage);
  m.flag("alphaToOneEnable", state.alpha_to_one);
  describe_depth_stencil(m, state);
  m.flag("logicOpEnable", state.logic_op_enable);
  m.number("logicOp", state.logic_op, VK_LOGIC_OP_SET);
  m.object("blendConstants", [&](Members& m) {
    for (size_t i = 0; i < state.blend_constants.size(); ++i)
      m.real(std::array{"r", "g", "b", "a"}[i], state.blend_constants[i]);
  });
}

}  // namespace lockstep::harness::script
