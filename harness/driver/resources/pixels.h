// Copies, clears, resolves and blits, which run on the host.
#pragma once

#include "harness/driver/resources/resources.h"

namespace lockstep::harness::driver {

// Texels in host memory, from the corner of a block. Its depth counts slices or layers.
struct Box {
  uint8_t* first = nullptr;
  isa::Format format;
  uint32_t samples = 1;
  isa::Extent extent;
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;
  isa::GpuAddress address{};  // Of `first`.

  isa::Extent blocks() const { return extent.in_blocks(format); }
  uint64_t row_bytes() const { return uint64_t{blocks().width} * samples * format.bytes; }
  isa::LevelLayout layout() const { return {0, slice_pitch, static_cast<uint32_t>(row_pitch)}; }
  uint64_t bytes() const {
    return (extent.depth - 1) * slice_pitch + (blocks().height - 1) * row_pitch + row_bytes();
  }
  // `y` counts blocks.
  uint8_t* row(uint32_t y, uint32_t z) const { return first + z * slice_pitch + y * row_pitch; }
};

// Of one aspect. Throws if it reaches outside the image.
Box image_box(const Image& image, const VkImageSubresourceLayers& part, VkOffset3D offset,
              VkExtent3D extent);
Box level_box(const Image& image, const VkImageSubresourceLayers& part);

void fill_pattern(std::span<uint8_t> bytes, std::span<const uint8_t> pattern);
void fill(const Box& box, VkImageAspectFlags aspect, const VkClearValue& value);
void copy(const Box& source, const Box& target);
// Integers take sample zero in place of an average.
void resolve(const Box& source, const Box& target, VkResolveModeFlagBits mode);

using Corners = std::array<VkOffset3D, 2>;
// The boxes are whole levels, of one layer.
void blit(const Box& source, const Corners& from, const Box& target, const Corners& to,
          VkFilter filter);

}  // namespace lockstep::harness::driver
