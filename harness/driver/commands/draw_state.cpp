#include "harness/driver/commands/draw_state.h"

#include "harness/driver/resources/resources.h"

namespace lockstep::harness::driver {
namespace {

namespace raster = emu::raster;

std::vector<raster::VertexAttribute> attributes(const Execution& run) {
  std::vector<raster::VertexAttribute> attributes;
  for (auto [fetch, binding, offset, is_wide] : run.state.attributes) {
    const isa::BufferView& buffer = run.vertex_buffers[binding];
    fetch.address = buffer.address + offset;
    fetch.bytes = buffer.bytes - std::min<uint64_t>(offset, buffer.bytes);
    fetch.stride = run.state.strides[binding];
    attributes.push_back(fetch);
  }
  return attributes;
}

raster::Rectangle intersect(const VkRect2D& a, const VkRect2D& b) {
  const int32_t x = std::max(a.offset.x, b.offset.x);
  const int32_t y = std::max(a.offset.y, b.offset.y);
  const auto size = [](int64_t first, int64_t a_end, int64_t b_end) {
    return static_cast<uint32_t>(std::max<int64_t>(std::min(a_end, b_end) - first, 0));
  };
  return {x, y, size(x, int64_t{a.offset.x} + a.extent.width, int64_t{b.offset.x} + b.extent.width),
          size(y, int64_t{a.offset.y} + a.extent.height, int64_t{b.offset.y} + b.extent.height)};
}

raster::Rasterization rasterization(const Execution& run) {
  const GraphicsState& state = run.state;
  const auto window = [&](uint32_t index) {
    return raster::Window{std::bit_cast<raster::Viewport>(state.viewports[index]),
                          intersect(state.scissors[index], run.rendering.area)};
  };
  std::vector<raster::Window> more_windows;
  for (uint32_t i = 1; i < state.viewport_count; ++i) more_windows.push_back(window(i));
  return {.viewport = window(0).viewport,
          .scissor = window(0).scissor,
          .discard = state.discard != VK_FALSE,
          .depth_clamp = state.depth_clamp != VK_FALSE,
          .depth_clip = state.depth_clip.value_or(!state.depth_clamp) != VK_FALSE,
          .depth_from_minus_one = state.depth_from_minus_one != VK_FALSE,
          .polygon_mode = static_cast<raster::PolygonMode>(state.polygon_mode),
          .cull_front = (state.cull_mode & VK_CULL_MODE_FRONT_BIT) != 0,
          .cull_back = (state.cull_mode & VK_CULL_MODE_BACK_BIT) != 0,
          .front_is_clockwise = state.front_face == VK_FRONT_FACE_CLOCKWISE,
          .depth_bias = state.depth_bias_enabled ? std::optional(state.depth_bias) : std::nullopt,
          .line_width = state.line_width,
          .bresenham_lines = state.line_mode == VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT,
          .samples = static_cast<uint8_t>(state.samples),
          .sample_mask = state.sample_mask,
          .per_sample = state.per_sample(),
          .alpha_to_coverage = state.alpha_to_coverage != VK_FALSE,
          .alpha_to_one = state.alpha_to_one != VK_FALSE,
          .more_windows = std::move(more_windows)};
}

raster::StencilFace stencil_face(const GraphicsState& state, unsigned face) {
  const VkStencilOpState& ops = state.stencil_ops[face];
  return {static_cast<raster::StencilOp>(ops.failOp),
          static_cast<raster::StencilOp>(ops.passOp),
          static_cast<raster::StencilOp>(ops.depthFailOp),
          static_cast<isa::CompareOp>(ops.compareOp),
          static_cast<uint8_t>(state.compare_masks[face]),
          static_cast<uint8_t>(state.write_masks[face]),
          static_cast<uint8_t>(state.references[face])};
}

raster::DepthStencil depth_stencil(const Execution& run) {
  const GraphicsState& state = run.state;
  const Rendering& rendering = run.rendering;
  raster::DepthStencil result{.is_read_by_shader =
                                  rendering.reads_depth_stencil || state.samples_depth_stencil};
  if (rendering.depth.view != nullptr && (state.depth_test || state.bounds_test)) {
    result.depth = rendering.depth.view->view(VK_IMAGE_ASPECT_DEPTH_BIT);
    if (state.depth_test) result.compare = static_cast<isa::CompareOp>(state.depth_compare);
    result.write = state.depth_test && state.depth_write;
    if (state.bounds_test) result.bounds = state.depth_bounds;
  }
  if (rendering.stencil.view != nullptr && state.stencil_test) {
    result.stencil = rendering.stencil.view->view(VK_IMAGE_ASPECT_STENCIL_BIT);
    result.front = stencil_face(state, 0);
    result.back = stencil_face(state, 1);
  }
  return result;
}

raster::BlendEquation equation(VkBlendFactor source, VkBlendFactor destination, VkBlendOp op) {
  return {static_cast<raster::BlendFactor>(source), static_cast<raster::BlendFactor>(destination),
          static_cast<raster::BlendOp>(op)};
}

std::vector<raster::ColorTarget> colors(const Rendering& rendering, const GraphicsState& state) {
  std::vector<raster::ColorTarget> targets;
  for (unsigned i = 0; i < std::min(rendering.colors.size(), state.blends.size()); ++i) {
    const VkColorBlendEquationEXT& blend = state.equations[i];
    const auto mask = static_cast<uint8_t>(state.color_writes[i] ? state.color_masks[i] : 0);
    if (rendering.colors[i].view == nullptr || mask == 0) continue;
    targets.push_back(
        {i, rendering.colors[i].view->view(VK_IMAGE_ASPECT_COLOR_BIT), mask,
         state.blends[i] != VK_FALSE,
         equation(blend.srcColorBlendFactor, blend.dstColorBlendFactor, blend.colorBlendOp),
         equation(blend.srcAlphaBlendFactor, blend.dstAlphaBlendFactor, blend.alphaBlendOp)});
  }
  return targets;
}

}  // namespace

raster::Draw draw_state(const Execution& run, raster::Geometry geometry) {
  const GraphicsState& state = run.state;
  geometry.topology = static_cast<raster::Topology>(state.topology);
  geometry.last_vertex_provokes =
      state.provoking_vertex == VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT;
  geometry.attributes = attributes(run);
  geometry.patch_vertices = state.patch_vertices;
  raster::Draw draw{.geometry = std::move(geometry),
                    .rasterization = rasterization(run),
                    .depth_stencil = depth_stencil(run),
                    .colors = colors(run.rendering, state),
                    .blend_constants = state.blend_constants};
  if (state.logic_op_enabled) draw.logic_op = state.logic_op;
  return draw;
}

}  // namespace lockstep::harness::driver
