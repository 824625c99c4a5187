// The fixed-function pipeline that the three targets share, with Vulkan's rules. Enumerations have
// Vulkan's values.
#pragma once

#include "emu/launch/device.h"
#include "emu/launch/shader.h"
#include "isa/common/primitives.h"
#include "isa/common/surface.h"

namespace lockstep::emu::raster {

enum class Topology : uint8_t {
  kPointList,
  kLineList,
  kLineStrip,
  kTriangleList,
  kTriangleStrip,
  kTriangleFan,
  kLineListWithAdjacency,
  kLineStripWithAdjacency,
  kTriangleListWithAdjacency,
  kTriangleStripWithAdjacency,
  kPatchList,
  // The chips' own, with which drivers clear and copy. A rectangle is upright, and is neither
  // clipped nor culled.
  kRectangleList = 0x80,  // Any three of its corners.
  // Two opposite corners. The first word of each four varying words goes with x, the rest with y.
  kDiagonalList,
};

constexpr bool is_rectangles(Topology topology) { return topology >= Topology::kRectangleList; }

enum class PolygonMode : uint8_t { kFill, kLine, kPoint };

enum class StencilOp : uint8_t {
  kKeep,
  kZero,
  kReplace,
  kIncrementAndClamp,
  kDecrementAndClamp,
  kInvert,
  kIncrementAndWrap,
  kDecrementAndWrap,
};

enum class BlendFactor : uint8_t {
  kZero,
  kOne,
  kSrcColor,
  kOneMinusSrcColor,
  kDstColor,
  kOneMinusDstColor,
  kSrcAlpha,
  kOneMinusSrcAlpha,
  kDstAlpha,
  kOneMinusDstAlpha,
  kConstantColor,
  kOneMinusConstantColor,
  kConstantAlpha,
  kOneMinusConstantAlpha,
  kSrcAlphaSaturate,
  kSrc1Color,
  kOneMinusSrc1Color,
  kSrc1Alpha,
  kOneMinusSrc1Alpha,
};

enum class BlendOp : uint8_t { kAdd, kSubtract, kReverseSubtract, kMin, kMax };

// For chips that fetch attributes before the shader runs. Past `bytes`, an attribute reads as
// zeros.
struct VertexAttribute {
  uint32_t location = 0;
  isa::GpuAddress address{};  // Of element 0.
  uint64_t bytes = 0;
  uint32_t stride = 0;
  isa::Format format;
  bool per_instance = false;
  uint32_t divisor = 1;  // So many instances share an element. With 0, all do.
};

struct Indices {
  isa::GpuAddress address{};
  uint64_t bytes = 0;  // Past them, an index reads as 0.
  uint8_t index_bytes = 4;
  bool restart = false;
};

struct Geometry {
  Topology topology = Topology::kTriangleList;
  uint32_t first = 0;  // Vertex or index.
  uint32_t count = 0;
  uint32_t first_instance = 0;
  uint32_t instances = 1;
  int32_t vertex_offset = 0;
  std::optional<Indices> indices;
  bool last_vertex_provokes = false;
  std::vector<VertexAttribute> attributes;
  uint32_t patch_vertices = 0;
};

struct Viewport {
  float x = 0;
  float y = 0;
  float width = 0;
  float height = 0;
  float min_depth = 0;
  float max_depth = 1;
};

struct Rectangle {
  int32_t x = 0;
  int32_t y = 0;
  uint32_t width = 0;
  uint32_t height = 0;
};

struct DepthBias {
  float constant = 0;
  float clamp = 0;
  float slope = 0;
};

inline constexpr unsigned kSubpixelBits = 8;
inline constexpr unsigned kMaxFramebufferSize = 16384;
inline constexpr float kMaxPointSize = 256;

inline constexpr unsigned kMaxViewports = 16;

struct Window {
  Viewport viewport;
  Rectangle scissor;
};

// Lines are strict, and so rectangles, unless they are Bresenham's.
struct Rasterization {
  Viewport viewport;
  Rectangle scissor;  // Already cut to the render area.
  bool discard = false;
  bool window_space = false;  // Positions are pixels and a depth: no clipping, divide or viewport.
  bool depth_clamp = false;
  bool depth_clip = true;
  bool depth_from_minus_one = false;  // The near plane is at z = -w, as in OpenGL.
  PolygonMode polygon_mode = PolygonMode::kFill;
  bool cull_front = false;
  bool cull_back = false;
  bool front_is_clockwise = false;
  std::optional<DepthBias> depth_bias;
  float line_width = 1;
  bool bresenham_lines = false;
  uint8_t samples = 1;  // 1, 2, 4 or 8, at the standard locations.
  uint32_t sample_mask = ~0u;
  bool per_sample = false;  // Or if the shader's launch state says so.
  bool alpha_to_coverage = false;
  bool alpha_to_one = false;
  uint32_t layer = 0;                // Added to the vertex shader's; the view, under multiview.
  std::vector<Window> more_windows;  // Viewports and scissors from 1 on.

  unsigned windows() const { return 1 + more_windows.size(); }
  Window window(unsigned index) const {
    return index == 0 ? Window{viewport, scissor} : more_windows[index - 1];
  }
};

struct StencilFace {
  StencilOp fail = StencilOp::kKeep;
  StencilOp pass = StencilOp::kKeep;
  StencilOp depth_fail = StencilOp::kKeep;
  isa::CompareOp compare = isa::CompareOp::kAlways;
  uint8_t compare_mask = 0xff;
  uint8_t write_mask = 0xff;
  uint8_t reference = 0;
};

// A view is present only if its test is enabled. Attachments are drawn at the view's first level.
struct DepthStencil {
  std::optional<isa::ImageView> depth;
  isa::CompareOp compare = isa::CompareOp::kAlways;
  bool write = false;
  std::optional<std::array<float, 2>> bounds;
  std::optional<isa::ImageView> stencil;
  StencilFace front;
  StencilFace back;
  bool is_read_by_shader = false;  // Which must then see it as it was before the fragment's tests.
};

struct BlendEquation {
  BlendFactor source = BlendFactor::kOne;
  BlendFactor destination = BlendFactor::kZero;
  BlendOp op = BlendOp::kAdd;
};

struct ColorTarget {
  unsigned index = 0;  // The shader's output.
  isa::ImageView view;
  uint8_t write_mask = 15;
  bool blend = false;
  BlendEquation color;
  BlendEquation alpha;
};

struct Tessellation {
  Launch control;
  Launch evaluation;
  isa::Tessellator tessellator;
  isa::GpuAddress levels{};  // For chips whose tessellator reads them from memory.
};

// A buffer with no stride is not bound.
struct FeedbackBuffer {
  isa::GpuAddress address{};
  uint64_t bytes = 0;
  uint32_t offset = 0;  // Of the next vertex.
  uint32_t stride = 0;
  uint8_t stream = 0;
};
using FeedbackBuffers = std::array<FeedbackBuffer, isa::kFeedbackBuffers>;

// A stage that the pipeline lacks has no shader, and neither has one that the chip merges into the
// next.
struct Draw {
  Launch& launch(isa::Stage stage);
  const Launch& launch(isa::Stage stage) const { return const_cast<Draw*>(this)->launch(stage); }

  Launch vertex;
  Launch fragment;
  Geometry geometry;
  Rasterization rasterization;
  DepthStencil depth_stencil;
  std::vector<ColorTarget> colors;
  std::array<float, 4> blend_constants{};
  // For the referee: an error added to each blend, in steps of the attachment's format.
  float blend_error = 0;
  std::optional<uint8_t> logic_op;  // A VkLogicOp.

  Tessellation tessellation;
  Launch geometry_stage;
  Launch copy_stage;
  FeedbackBuffers feedback;
};

struct DrawResult {
  Outcome outcome = Outcome::kDone;
  uint64_t samples_passed = 0;
  // Vulkan's pipeline statistics.
  uint64_t vertices = 0;
  uint64_t primitives = 0;
  uint64_t vertex_invocations = 0;
  uint64_t primitives_after_clipping = 0;
  uint64_t fragment_invocations = 0;
  uint64_t patches = 0;
  uint64_t evaluation_invocations = 0;
  uint64_t geometry_invocations = 0;
  // By stream: the primitives that left the last stage, and those that transform feedback took.
  std::array<uint64_t, isa::kStreams> generated{};
  std::array<uint64_t, isa::kStreams> captured{};
  std::array<uint32_t, isa::kFeedbackBuffers> feedback_offsets{};  // After the draw.
};

// Whatever goes wrong is told to the observer.
DrawResult draw(const Device& device, const Draw& draw);

}  // namespace lockstep::emu::raster
