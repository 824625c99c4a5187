#include "harness/script/captures/validate.h"

#include <algorithm>
#include <set>

namespace lockstep::harness::script {
namespace {

bool is_possible(const ImageShape& shape) {
  const VkImageViewType type = shape.view_type;
  const bool is_1d = type == VK_IMAGE_VIEW_TYPE_1D || type == VK_IMAGE_VIEW_TYPE_1D_ARRAY;
  const bool is_2d = type == VK_IMAGE_VIEW_TYPE_2D || type == VK_IMAGE_VIEW_TYPE_2D_ARRAY;
  const bool is_cube = type == VK_IMAGE_VIEW_TYPE_CUBE || type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
  const uint32_t faces = is_cube ? kCubeFaces : 1;
  const uint32_t most_levels = std::bit_width(std::max({shape.width, shape.height, shape.depth}));
  return std::min({shape.height, shape.depth, shape.layers, shape.levels}) != 0 &&
         shape.levels <= most_levels && (!is_1d || shape.height == 1) &&
         (type == VK_IMAGE_VIEW_TYPE_3D || shape.depth == 1) &&
         (!is_cube || shape.width == shape.height) && shape.layers % faces == 0 &&
         (type >= VK_IMAGE_VIEW_TYPE_1D_ARRAY || shape.layers == faces) &&
         std::has_single_bit(shape.samples) && (shape.samples == 1 || (is_2d && shape.levels == 1));
}

// Shaders can write these, and fetch them from buffers.
bool has_plain_colour(VkFormat number) {
  const TexelFormat* format = find_format(number);
  return format != nullptr && format->aspects() == VK_IMAGE_ASPECT_COLOR_BIT &&
         !format->planes[0].channels.empty();
}

void validate_memory(const Capture::Memory& memory) {
  const Resource& resource = memory.resource;
  if (resource.size == 0) invalid("'{}' has no size", resource.name);
  if (resource.type.format != VK_FORMAT_UNDEFINED && find_format(resource.type.format) == nullptr)
    invalid("'{}' has a format that Lockstep does not know", resource.name);
  if (resource.shape.width != 0 || resource.shape.height == 0) {
    if (resource.shape.width == 0 || !is_possible(resource.shape) || resource.regions().empty())
      invalid("no image can have the shape or the format of '{}'", resource.name);
    if (resource.size != resource.regions().back().end())
      invalid("the size of '{}' is not that of its texels", resource.name);
  }
  uint64_t end = 0;
  for (const auto& [file, runs] : memory.pieces) {
    if (file.empty() || runs.empty() || runs.size() % 2 != 0)
      invalid("a piece of '{}' lacks its file or its runs", resource.name);
    for (size_t i = 0; i < runs.size(); i += 2) {
      if (runs[i] < end || runs[i] + runs[i + 1] > resource.size)
        invalid("the runs of '{}' overlap, or pass its end", resource.name);
      end = runs[i] + runs[i + 1];
    }
  }
}

void validate_binding(const Capture& capture, const Binding& binding) {
  const VkDescriptorType type = binding.type;
  const bool has_sampler = type <= VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  const bool needs_plain_colour =
      type >= VK_DESCRIPTOR_TYPE_STORAGE_IMAGE && type <= VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
  const auto fits = [&](const Descriptor& descriptor) {
    if (static_cast<bool>(descriptor.sampler) != has_sampler) return false;
    if (!descriptor.resource) return type == VK_DESCRIPTOR_TYPE_SAMPLER;
    const Resource& resource = capture.memories[descriptor.resource.index].resource;
    return type != VK_DESCRIPTOR_TYPE_SAMPLER && descriptor.range != 0 &&
           binding.is_image() == (resource.shape.width != 0) &&
           (!needs_plain_colour || has_plain_colour(resource.type.format));
  };
  if (binding.descriptors.empty() || !std::ranges::all_of(binding.descriptors, fits))
    invalid("the descriptors of set {}, binding {} do not fit its type", binding.set,
            binding.binding);
}

void validate_draw(const Capture& capture, const Draw& draw) {
  const auto resource = [&](ResourceId id) -> const Resource& {
    return capture.memories[id.index].resource;
  };
  const Framebuffer& framebuffer = capture.pipeline.framebuffer;
  if (std::min({framebuffer.width, framebuffer.height, framebuffer.layers}) == 0 ||
      !std::has_single_bit(framebuffer.samples))
    invalid("the framebuffer lacks a size or a count of samples");
  for (const Attachment& colour : framebuffer.colours) {
    if (!has_plain_colour(resource(colour.resource).type.format))
      invalid("'{}' has no format that can be drawn to", resource(colour.resource).name);
  }
  for (const Attachment& input : framebuffer.inputs) {
    const Resource& image = resource(input.resource);
    if (image.shape.width < framebuffer.width || image.shape.height < framebuffer.height)
      invalid("the input '{}' does not cover the framebuffer", image.name);
  }
  for (const VertexAttribute& attribute : capture.pipeline.attributes) {
    if (!has_plain_colour(attribute.format))
      invalid("the attribute at location {} has no format for vertices", attribute.location);
  }
  if (!draw.indices) return;
  const VkFormat format = resource(draw.indices).type.format;
  if (format != VK_FORMAT_R8_UINT && format != VK_FORMAT_R16_UINT && format != VK_FORMAT_R32_UINT)
    invalid("the indices have no format of one unsigned integer");
}

}  // namespace

void validate(const Capture& capture) {
  std::set<isa::Stage> stages;
  for (const Capture::Stage& stage : capture.stages) {
    if (stage.module.empty() == stage.assembly.empty())
      invalid("each stage needs either a module or assembly");
    if (!stages.insert(stage.stage.stage).second) invalid("it has a stage twice");
  }
  const Draw* const draw = std::get_if<Draw>(&capture.launch);
  if (draw != nullptr
          ? !stages.contains(isa::Stage::kVertex) || stages.contains(isa::Stage::kCompute)
          : stages != std::set{isa::Stage::kCompute})
    invalid("its stages are not those of a {}", draw != nullptr ? "draw" : "dispatch");
  uint64_t bytes = 0;
  for (const Capture::Memory& memory : capture.memories) {
    validate_memory(memory);
    bytes += memory.resource.size;
  }
  if (bytes > kMaxCapturedBytes)
    invalid("its resources are larger than the limit of {} GiB", kMaxCapturedBytes >> 30);
  std::set<std::pair<uint32_t, uint32_t>> slots;
  for (const Binding& binding : capture.pipeline.bindings) {
    validate_binding(capture, binding);
    if (!slots.emplace(binding.set, binding.binding).second)
      invalid("it has set {}, binding {} twice", binding.set, binding.binding);
  }
  if (draw != nullptr) validate_draw(capture, *draw);
}

}  // namespace lockstep::harness::script
