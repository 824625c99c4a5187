// Fixed-function state, which a pipeline sets unless it leaves a part to commands.
#pragma once

#include "harness/driver/api/instance.h"

namespace lockstep::harness::driver {

struct GraphicsState {
  template <class T>
  using Faces = std::array<T, 2>;  // Front, then back.
  template <class T>
  using Colors = std::array<T, compiler::kMaxColorAttachments>;

  struct Attribute {
    emu::raster::VertexAttribute fetch;  // Without its memory.
    uint32_t binding = 0;
    uint32_t offset = 0;
  };

  std::vector<Attribute> attributes;
  std::array<uint32_t, kMaxVertexBindings> strides{};
  VkPrimitiveTopology topology{};
  VkBool32 primitive_restart = false;

  VkViewport viewport{};
  VkRect2D scissor{};
  VkBool32 depth_from_minus_one = false;
  VkBool32 depth_clamp = false;
  std::optional<VkBool32> depth_clip;  // Unless stated, depth is clipped if it is not clamped.
  VkBool32 discard = false;
  VkPolygonMode polygon_mode{};
  VkCullModeFlags cull_mode = 0;
  VkFrontFace front_face{};
  VkProvokingVertexModeEXT provoking_vertex{};
  VkBool32 depth_bias_enabled = false;
  emu::raster::DepthBias depth_bias;
  float line_width = 1;
  VkLineRasterizationModeEXT line_mode{};

  uint8_t samples = 1;
  bool per_sample = false;
  bool alpha_to_coverage = false;
  VkBool32 alpha_to_one = false;
  VkSampleMask sample_mask = ~0U;

  VkBool32 depth_test = false;
  VkBool32 depth_write = false;
  VkCompareOp depth_compare{};
  VkBool32 bounds_test = false;
  std::array<float, 2> depth_bounds{};
  VkBool32 stencil_test = false;
  Faces<VkStencilOpState> stencil_ops{};  // Without their masks and reference.
  Faces<uint32_t> compare_masks{};
  Faces<uint32_t> write_masks{};
  Faces<uint32_t> references{};

  VkBool32 logic_op_enabled = false;
  VkLogicOp logic_op{};
  Colors<VkBool32> blends{};
  Colors<VkColorBlendEquationEXT> equations{};
  std::array<float, 4> blend_constants{};
  Colors<VkBool32> color_writes{};
  Colors<VkColorComponentFlags> color_masks{};
};

// What a pipeline draws to.
struct AttachmentFormats {
  std::vector<VkFormat> colors;
  bool has_depth_or_stencil = false;
  uint32_t view_mask = 0;
};

// The part of a graphics pipeline that is no shader.
struct FixedFunctions {
  FixedFunctions() = default;
  explicit FixedFunctions(const VkGraphicsPipelineCreateInfo& info);

  bool is_dynamic(VkDynamicState name) const;
  bool always_discards() const {
    return state.discard && !is_dynamic(VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE);
  }
  // Sets all of `current` that is not dynamic.
  void bind(GraphicsState& current) const;
  compiler::PipelineState for_compiler() const;

  AttachmentFormats formats;
  std::vector<VkDynamicState> dynamic;
  GraphicsState state;
};

}  // namespace lockstep::harness::driver
