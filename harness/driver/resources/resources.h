// Memory, and the buffers, images and samplers that descriptors name.
#pragma once

#include "harness/driver/api/api.h"
#include "harness/driver/resources/address_space.h"
#include "isa/common/surface.h"

namespace lockstep::harness::driver {

struct DeviceMemory : Object {
  OwnedBlock block;
};

struct Buffer : Object {
  uint64_t size = 0;
  isa::GpuAddress address{};
  uint8_t* data = nullptr;
  std::shared_ptr<const void> addressed;  // From the device's AddressedBuffers.

  // Both take VK_WHOLE_SIZE. A view is cut to the buffer; `bytes` throws if it does not fit.
  isa::BufferView view(uint64_t offset, uint64_t range = VK_WHOLE_SIZE) const;
  std::span<uint8_t> bytes(uint64_t offset, uint64_t range) const;
};

struct BufferView : Object {
  isa::BufferView view;
};

// Stencil has a plane of its own, after depth's.
struct Image : Object {
  struct Plane {
    isa::ImageLayout layout;
    uint64_t offset = 0;
  };

  VkFormat format = VK_FORMAT_UNDEFINED;
  VkImageAspectFlags aspects = 0;
  isa::ImageShape shape;  // Without its format.
  std::array<Plane, 2> planes;
  uint64_t size = 0;
  isa::GpuAddress address{};
  uint8_t* data = nullptr;

  VkImageAspectFlags first_aspect() const { return aspects & ~(aspects - 1); }
  const Plane& plane(VkImageAspectFlags aspect) const {
    return planes[aspect == VK_IMAGE_ASPECT_STENCIL_BIT];
  }
  // All of one aspect.
  isa::ImageView view(VkImageAspectFlags aspect) const;
  // Replaces VK_REMAINING_MIP_LEVELS and VK_REMAINING_ARRAY_LAYERS.
  VkImageSubresourceRange resolve(VkImageSubresourceRange range) const;
};

class Chip;
// An image without memory. Throws a Failure if there can be none.
Image lay_out(const Chip& chip, const VkImageCreateInfo& info);

struct ImageView : Object {
  const Image* image = nullptr;
  VkImageViewType type = VK_IMAGE_VIEW_TYPE_2D;
  VkFormat format = VK_FORMAT_UNDEFINED;
  VkImageSubresourceRange range{};
  isa::Swizzles swizzles = isa::kIdentitySwizzles;

  isa::ImageView view(VkImageAspectFlags aspect) const;
};

}  // namespace lockstep::harness::driver
