#include "harness/driver/watch/draw.h"

#include <cstring>

#include "harness/driver/resources/resources.h"

namespace lockstep::harness::driver::watch {
namespace {

namespace raster = emu::raster;

const ImageView* depth_stencil_of(const Rendering& rendering) {
  return rendering.depth.view != nullptr ? rendering.depth.view : rendering.stencil.view;
}

std::vector<isa::ImageView> planes_of(const ImageView& view) {
  std::vector<isa::ImageView> planes;
  for_each_bit(view.image->aspects, [&](unsigned bit) {
    isa::ImageView& plane = planes.emplace_back(view.view(1U << bit));
    plane.levels = 1;
    plane.dimension = isa::Dimension::k2D;
    plane.arrayed = plane.layers > 1;
  });
  return planes;
}

VkStencilOpState stencil_face(const GraphicsState& state, unsigned face) {
  VkStencilOpState result = state.stencil_ops[face];
  result.compareMask = state.compare_masks[face];
  result.writeMask = state.write_masks[face];
  result.reference = state.references[face];
  return result;
}

VkPipelineColorBlendAttachmentState blend_of(const GraphicsState& state, size_t index) {
  const VkColorBlendEquationEXT& equation = state.equations[index];
  return {state.blends[index],          equation.srcColorBlendFactor,
          equation.dstColorBlendFactor, equation.colorBlendOp,
          equation.srcAlphaBlendFactor, equation.dstAlphaBlendFactor,
          equation.alphaBlendOp,        state.color_writes[index] ? state.color_masks[index] : 0};
}

// State that has no effect is left as it starts, so that it asks no feature of other devices.
script::FixedState fixed_state(const Execution& run, const raster::Rectangle& scissor) {
  const GraphicsState& state = run.state;
  const bool has_depth = run.rendering.depth.view != nullptr;
  script::FixedState fixed{
      .topology = state.topology,
      .primitive_restart = state.primitive_restart,
      .viewport = state.viewports[0],
      .depth_clamp = state.depth_clamp,
      .rasterizer_discard = state.discard,
      .polygon_mode = state.polygon_mode,
      .cull_mode = state.cull_mode,
      .front_face = state.front_face,
      .depth_bias = state.depth_bias_enabled,
      .depth_test = has_depth && state.depth_test,
      .depth_write = has_depth && state.depth_write,
      .depth_compare = state.depth_compare,
      .depth_bounds_test = has_depth && state.bounds_test,
      .min_depth_bounds = state.depth_bounds[0],
      .max_depth_bounds = state.depth_bounds[1],
      .stencil_test = run.rendering.stencil.view != nullptr && state.stencil_test,
      .front = stencil_face(state, 0),
      .back = stencil_face(state, 1),
      .logic_op_enable = state.logic_op_enabled,
      .logic_op = state.logic_op_enabled ? state.logic_op : VK_LOGIC_OP_CLEAR,
      .blend_constants = state.blend_constants,
      .scissor = {{scissor.x, scissor.y}, {scissor.width, scissor.height}},
      .depth_from_minus_one = state.depth_from_minus_one,
      .inverts_depth_clip = state.depth_clip == state.depth_clamp,
      .provoking_vertex = state.provoking_vertex,
      .sample_mask = state.sample_mask,
      .sample_shading = state.per_sample(),
      .alpha_to_coverage = state.alpha_to_coverage,
      .alpha_to_one = state.alpha_to_one};
  if (state.patch_vertices != 0) fixed.patch_control_points = state.patch_vertices;
  if (state.depth_bias_enabled) {
    const auto [constant, clamp, slope] = state.depth_bias;
    fixed.depth_bias_constant = constant;
    fixed.depth_bias_clamp = clamp;
    fixed.depth_bias_slope = slope;
  }
  const bool fills = state.polygon_mode == VK_POLYGON_MODE_FILL &&
                     state.topology >= VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST &&
                     state.topology <= VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN;
  if (!fills) {
    fixed.line_width = std::max(state.line_width, 1.F);
    fixed.line_mode = state.line_mode;
  }
  for (size_t i = 0; i < fixed.blends.size(); ++i) fixed.blends[i] = blend_of(state, i);
  return fixed;
}

// No command can fill a multisampled image, so it starts as the first of its samples.
VkClearDepthStencilValue first_sample(const ImageView& view, const LaunchMemory& memory) {
  VkClearDepthStencilValue value{};
  const std::vector<script::Plane>& planes = script::find_format(view.format)->planes;
  for (const script::Plane& plane : planes) {
    const isa::ImageView texels = view.view(plane.aspect);
    std::array<uint8_t, sizeof(uint64_t)> bytes{};
    memory.read_before(raw(texels.address) + texels.layout.levels[0].offset_of(
                                                 texels.format, 1, 0, 0, texels.base_layer),
                       bytes);
    const script::Field& field = plane.channels[0];
    const double number = field.scaled(field.load(bytes.data()));
    if (plane.aspect == VK_IMAGE_ASPECT_DEPTH_BIT) value.depth = number;
    if (plane.aspect == VK_IMAGE_ASPECT_STENCIL_BIT) value.stencil = number;
  }
  return value;
}

void add_attachments(const Execution& run, const LaunchMemory& memory, script::Capture& capture,
                     Resources& resources) {
  const Rendering& rendering = run.rendering;
  script::Framebuffer& framebuffer = capture.pipeline.framebuffer;
  framebuffer.width = rendering.area.offset.x + rendering.area.extent.width;
  framebuffer.height = rendering.area.offset.y + rendering.area.extent.height;
  framebuffer.view_mask = rendering.view_mask;
  framebuffer.layers = rendering.view_mask != 0 ? 1 : rendering.layers;
  framebuffer.samples = run.state.samples;
  const auto add = [&](const std::string& name, const ImageView& view) {
    return resources.add_image(name, view.format, planes_of(view), view.image->shape.samples == 1);
  };
  for (uint32_t i = 0; i < rendering.colors.size(); ++i) {
    if (const ImageView* view = rendering.colors[i].view)
      framebuffer.colours.push_back({add(fmt::format("colour{}", i), *view), i});
  }
  const ImageView* const depth = depth_stencil_of(rendering);
  if (depth == nullptr) return;
  framebuffer.depth_stencil = add("depth-stencil", *depth);
  if (depth->image->shape.samples > 1) capture.multisampled_start = first_sample(*depth, memory);
}

// Gives the largest vertex that they name.
uint64_t add_indices(const raster::Geometry& geometry, const LaunchMemory& memory,
                     script::Draw& draw, Resources& resources) {
  const raster::Indices& indices = *geometry.indices;
  const uint64_t first = uint64_t{geometry.first} * indices.index_bytes;
  const uint64_t size = uint64_t{geometry.count} * indices.index_bytes;
  if (first + size > indices.bytes) unsupported("it reads past the end of its indices");
  const Range range{raw(indices.address) + first, raw(indices.address) + first + size};
  const isa::Format format = isa::array_format(isa::Numeric::kUint, 8 * indices.index_bytes, 1);
  resources.add_buffer({.name = "indices",
                        .range = range,
                        .format = vulkan_format(format),
                        .is_read_unreported = true,
                        .place = [&draw](script::ResourceId id, uint64_t offset) {
                          if (offset != 0) unsupported("a shader writes its indices");
                          draw.indices = id;
                        }});
  script::Bytes bytes(size);
  memory.read_before(range.first, bytes);
  uint32_t largest = 0;
  for (size_t at = 0; at < size; at += indices.index_bytes) {
    uint32_t index = 0;
    std::memcpy(&index, &bytes[at], indices.index_bytes);
    if (!indices.restart || index != low_bits(8 * indices.index_bytes))
      largest = std::max<uint32_t>(largest, index + geometry.vertex_offset);
  }
  return largest;
}

void add_attributes(const Execution& run, const raster::Geometry& geometry, uint64_t last_vertex,
                    script::Capture& capture, Resources& resources) {
  auto& draw = std::get<script::Draw>(capture.launch);
  draw.vertex_buffers.resize(run.state.attributes.size());
  auto out = draw.vertex_buffers.begin();
  for (const auto& [fetch, binding, offset, is_wide] : run.state.attributes) {
    if (is_wide) unsupported("it has a vertex attribute of 64-bit values");
    const isa::BufferView& view = run.vertex_buffers[binding];
    const uint32_t stride = view.bytes != 0 ? run.state.strides[binding] : 0;
    capture.pipeline.attributes.push_back(
        {fetch.location, vulkan_format(fetch.format), 0, stride,
         fetch.per_instance ? VK_VERTEX_INPUT_RATE_INSTANCE : VK_VERTEX_INPUT_RATE_VERTEX,
         fetch.divisor});
    script::VertexBuffer& buffer = *out++;
    if (view.bytes == 0) {
      buffer.resource = resources.add("null", {.size = fetch.format.bytes});
      continue;
    }
    const uint64_t last_instance =
        geometry.first_instance +
        (fetch.divisor != 0 ? (geometry.instances - 1) / fetch.divisor : 0);
    const uint64_t end =
        (fetch.per_instance ? last_instance : last_vertex) * stride + offset + fetch.format.bytes;
    resources.add_buffer(
        {.name = "vertices",
         .range = range_of(isa::BufferView{view.address, std::min(view.bytes, align_up(end, 4))}),
         .place = [&buffer, offset](script::ResourceId id, uint64_t start) {
           buffer = {id, start + offset};
         }});
  }
}

}  // namespace

void save_attachments(const Execution& run, LaunchMemory& memory) {
  std::vector views{depth_stencil_of(run.rendering)};
  for (const Attachment& colour : run.rendering.colors) views.push_back(colour.view);
  for (const ImageView* view : views) {
    if (view == nullptr) continue;
    for (const isa::ImageView& plane : planes_of(*view)) memory.save(range_of(plane));
  }
}

void add_draw(const Execution& run, const DrawCall& call, const LaunchMemory& memory,
              script::Capture& capture, Resources& resources) {
  const raster::Geometry& geometry = *call.geometry;
  auto& draw = capture.launch.emplace<script::Draw>(
      script::Draw{.first_vertex = geometry.indices ? geometry.vertex_offset : geometry.first,
                   .count = geometry.count,
                   .first_instance = geometry.first_instance,
                   .instance_count = geometry.instances,
                   .draw_index = call.index});
  capture.pipeline.state = fixed_state(run, call.scissor);
  if (!geometry.indices) capture.pipeline.state.primitive_restart = VK_FALSE;
  add_attachments(run, memory, capture, resources);
  const uint64_t last_vertex = geometry.indices ? add_indices(geometry, memory, draw, resources)
                                                : uint64_t{geometry.first} + geometry.count - 1;
  add_attributes(run, geometry, last_vertex, capture, resources);
}

}  // namespace lockstep::harness::driver::watch
