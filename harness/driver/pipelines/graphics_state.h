// Fixed-function state: what only a pipeline sets, and what commands may set as well.
#pragma once

#include "harness/driver/api/instance.h"

namespace lockstep::harness::driver {

struct DynamicState {
  template <class T>
  using Faces = std::array<T, 2>;  // Front, then back.

  VkViewport viewport{};
  VkRect2D scissor{};
  float line_width = 1;
  emu::raster::DepthBias depth_bias;
  std::array<float, 4> blend_constants{};
  std::array<float, 2> depth_bounds{};
  Faces<uint32_t> compare_masks{};
  Faces<uint32_t> write_masks{};
  Faces<uint32_t> references{};
  VkCullModeFlags cull_mode = 0;
  VkFrontFace front_face{};
  VkPrimitiveTopology topology{};
  std::array<uint32_t, kMaxVertexBindings> strides{};
  VkBool32 depth_test = false;
  VkBool32 depth_write = false;
  VkCompareOp depth_compare{};
  VkBool32 bounds_test = false;
  VkBool32 stencil_test = false;
  Faces<VkStencilOpState> stencil_ops{};  // Without their masks and reference.
  VkBool32 discard = false;
  VkBool32 depth_bias_enabled = false;
  VkBool32 primitive_restart = false;
};

// What a pipeline draws to.
struct AttachmentFormats {
  std::vector<VkFormat> colors;
  bool has_depth_or_stencil = false;
  uint32_t view_mask = 0;
};

struct GraphicsState {
  struct Attribute {
    emu::raster::VertexAttribute fetch;  // Without its memory.
    uint32_t binding = 0;
    uint32_t offset = 0;
  };

  GraphicsState() = default;
  explicit GraphicsState(const VkGraphicsPipelineCreateInfo& info);

  bool is_dynamic(VkDynamicState state) const;
  bool always_discards() const {
    return values.discard && !is_dynamic(VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE);
  }
  // Sets all of `state` that is not dynamic.
  void bind(DynamicState& state) const;
  compiler::PipelineState for_compiler() const;

  AttachmentFormats formats;
  std::vector<VkDynamicState> dynamic;
  DynamicState values;
  std::vector<Attribute> attributes;
  emu::raster::Rasterization rasterization;  // Only what cannot be dynamic.
  std::vector<VkPipelineColorBlendAttachmentState> blends;
  std::optional<uint8_t> logic_op;
};

}  // namespace lockstep::harness::driver
