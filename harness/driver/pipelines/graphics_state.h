// Fixed-function state, which a pipeline sets unless it leaves a part to commands.
#pragma once

#include "harness/driver/api/instance.h"

namespace lockstep::harness::driver {

// The parts of a pipeline, which libraries may make separately. Each structure of state below says
// which of them it belongs to.
using Parts = VkGraphicsPipelineLibraryFlagsEXT;
inline constexpr Parts kVertexInput = VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT;
inline constexpr Parts kPreRasterization =
    VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT;
inline constexpr Parts kFragmentShader = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
inline constexpr Parts kFragmentOutput =
    VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;
inline constexpr Parts kAllParts =
    kVertexInput | kPreRasterization | kFragmentShader | kFragmentOutput;

struct VertexInputState {
  static constexpr Parts kParts = kVertexInput;

  struct Attribute {
    emu::raster::VertexAttribute fetch;  // Without its memory.
    uint32_t binding = 0;
    uint32_t offset = 0;
    bool is_wide = false;  // The words are halves of 64-bit values.
  };

  void add_attribute(uint32_t location, VkFormat format, Attribute attribute);

  std::vector<Attribute> attributes;
  std::array<uint32_t, kMaxVertexBindings> strides{};
  VkPrimitiveTopology topology{};
  VkBool32 primitive_restart = false;
};

struct RasterizationState {
  static constexpr Parts kParts = kPreRasterization;

  uint32_t patch_vertices = 0;
  VkTessellationDomainOrigin domain_origin{};
  uint32_t viewport_count = 1;
  std::array<VkViewport, emu::raster::kMaxViewports> viewports{};
  std::array<VkRect2D, emu::raster::kMaxViewports> scissors{};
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
};

struct MultisampleState {
  static constexpr Parts kParts = kFragmentShader | kFragmentOutput;

  bool per_sample() const { return shaded_share * static_cast<float>(samples) > 1; }

  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
  float shaded_share = 0;  // The least share of a pixel's samples that are shaded separately.
  VkBool32 alpha_to_coverage = false;
  VkBool32 alpha_to_one = false;
  VkSampleMask sample_mask = ~0U;
};

struct DepthStencilState {
  static constexpr Parts kParts = kFragmentShader;
  template <class T>
  using Faces = std::array<T, 2>;  // Front, then back.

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
  bool samples_depth_stencil = false;  // The pipeline has a feedback loop through that attachment.
};

struct BlendState {
  static constexpr Parts kParts = kFragmentOutput;
  template <class T>
  using Colors = std::array<T, compiler::kMaxColorAttachments>;

  VkBool32 logic_op_enabled = false;
  VkLogicOp logic_op{};
  Colors<VkBool32> blends{};
  Colors<VkColorBlendEquationEXT> equations{};
  std::array<float, 4> blend_constants{};
  Colors<VkBool32> color_writes{1, 1, 1, 1, 1, 1, 1, 1};
  Colors<VkColorComponentFlags> color_masks{};
};

struct GraphicsState : VertexInputState,
                       RasterizationState,
                       MultisampleState,
                       DepthStencilState,
                       BlendState {};

// What a pipeline draws to.
struct AttachmentFormats {
  std::vector<VkFormat> colors;
  bool has_depth_or_stencil = false;
  uint32_t view_mask = 0;
};

// The part of a graphics pipeline that is no shader.
struct FixedFunctions {
  void link(const FixedFunctions& library);
  // Comes after the libraries, whose state decides what may be read.
  void read(const VkGraphicsPipelineCreateInfo& info, Parts wanted);
  // Only for a pipeline that tessellates.
  void read(const VkPipelineTessellationStateCreateInfo* info);

  bool is_dynamic(VkDynamicState name) const;
  bool always_discards() const {
    return state.discard && !is_dynamic(VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE);
  }
  // Sets all of `current` that is not dynamic.
  void bind(GraphicsState& current) const;
  // Whether commands may set state that a shader's code depends on.
  bool has_variants() const;
  // Replaces all of `result` that a graphics pipeline decides.
  void describe(const GraphicsState& current, compiler::PipelineState& result) const;

  Parts parts = 0;
  AttachmentFormats formats;
  std::vector<VkDynamicState> dynamic;
  GraphicsState state;
};

// None for state that the driver does not have.
Parts parts_with(VkDynamicState name);
void copy_state(VkDynamicState name, const GraphicsState& source, GraphicsState& target);

}  // namespace lockstep::harness::driver
