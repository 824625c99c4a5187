#include "harness/script/test.h"

#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "support/bits.h"

namespace lockstep::harness::script {

VkExtent3D ImageShape::extent(uint32_t level) const {
  return {std::max(width >> level, 1U), std::max(height >> level, 1U),
          std::max(depth >> level, 1U)};
}

uint64_t ImageShape::texels(uint32_t level) const {
  const VkExtent3D size = extent(level);
  return uint64_t{size.width} * size.height * size.depth * layers;
}

std::vector<ImageRegion> Resource::regions() const {
  const TexelFormat* format = find_format(type.format);
  if (format == nullptr || shape.width == 0) return {};
  std::vector<ImageRegion> regions;
  uint64_t offset = 0;
  for (uint32_t level = 0; level < shape.levels; ++level) {
    for (const Plane& plane : format->planes) {
      // Vulkan copies from offsets that are multiples of both 4 and the texel's size.
      while (offset % 4 != 0 || offset % plane.texel_bytes != 0) ++offset;
      const VkExtent3D size = shape.extent(level);
      const uint64_t blocks = uint64_t{divide_up(size.width, plane.block.width)} *
                              divide_up(size.height, plane.block.height) * size.depth *
                              shape.layers;
      regions.push_back({&plane, level, offset, blocks});
      offset += blocks * plane.texel_bytes;
    }
  }
  return regions;
}

bool Binding::is_image() const {
  return type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE || type == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE ||
         type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER ||
         type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
}

bool Binding::is_writable() const {
  return type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER ||
         type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC ||
         type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
}

bool FixedState::operator==(const FixedState& other) const {
  using Words = std::array<uint32_t, sizeof(FixedState) / 4>;
  return std::bit_cast<Words>(*this) == std::bit_cast<Words>(other);
}

bool Tolerance::accepts(double actual, double expected) const {
  if (std::isnan(actual) || std::isnan(expected)) return std::isnan(actual) == std::isnan(expected);
  if (std::isinf(actual) || std::isinf(expected)) return actual == expected;
  return std::abs(actual - expected) <= (is_percent ? value / 100 * std::abs(expected) : value);
}

bool ComparisonRule::covers(const Resource& other) const {
  return resource == "*" || resource == other.name || other.name.starts_with(resource + "@");
}

std::string name_in_set(const std::string& name, uint32_t set) {
  return set == 0 ? name : name + "@" + std::to_string(set + 1);
}

uint64_t Test::bytes_in(const Descriptor& descriptor) const {
  return std::min(descriptor.range, (*this)[descriptor.resource].size - descriptor.offset -
                                        descriptor.dynamic_offset);
}

uint32_t Test::samples_of(const Framebuffer& framebuffer) const {
  const ResourceId first =
      framebuffer.colours.empty() ? framebuffer.depth_stencil : framebuffer.colours[0].resource;
  return first ? (*this)[first].shape.samples : framebuffer.samples;
}

std::vector<bool> Test::addressed_resources() const {
  std::vector<bool> addressed(resources.size());
  for (const Command& command : commands) {
    std::visit(
        [&](const auto& action) {
          if constexpr (requires { action.pointee; }) addressed[action.pointee.index] = true;
          if constexpr (requires { action.pushed_addresses; }) {
            for (const PushedAddress& pushed : action.pushed_addresses)
              addressed[pushed.pointee.index] = true;
          }
        },
        command.action);
  }
  return addressed;
}

ResourceId Test::add(Resource resource) {
  resources.push_back(std::move(resource));
  return ResourceId(resources.size() - 1);
}

PipelineId Test::add(const Pipeline& pipeline) {
  const size_t index = std::ranges::find(pipelines, pipeline) - pipelines.begin();
  if (index == pipelines.size()) pipelines.push_back(pipeline);
  return PipelineId(index);
}

void Test::mix_into_fingerprint(std::string_view data) {
  fingerprint = XXH64(data.data(), data.size(), fingerprint);
}

void store_values(const DataType& type, const std::vector<uint64_t>& values, uint8_t* start) {
  for (size_t i = 0; i < values.size(); start += type.stride) {
    for (size_t f = 0; f < type.fields.size() && i < values.size(); ++f) {
      type.fields[f].store(start, values[i++]);
    }
  }
}

uint64_t bytes_covered(const DataType& type, size_t value_count) {
  if (value_count == 0) return 0;
  const size_t whole_elements = (value_count - 1) / type.fields.size();
  uint32_t end = 0;
  for (size_t f = 0; f < value_count - whole_elements * type.fields.size(); ++f) {
    end = std::max(end, type.fields[f].bit_offset + type.fields[f].bits);
  }
  return whole_elements * type.stride + divide_up(end, 8);
}

}  // namespace lockstep::harness::script
