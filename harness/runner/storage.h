// A test's buffers and images on a device.
//
// A script may use one resource as an image, as a buffer and from the host. So each has a mapped
// buffer and, if need be, an image, and whichever is stale is copied from the other on use. Images
// stay in the general layout.
#pragma once

#include <span>

#include "harness/runner/session.h"

namespace lockstep::harness::runner {

enum class Access : uint8_t {
  kRead,
  kWrite,
  kReplace,  // Every texel is about to be overwritten.
};

class Storage {
 public:
  Storage(Session& session, const script::Test& test);

  // These make the contents current there, and may record steps.
  VkBuffer use_buffer(script::ResourceId id, Access access);
  VkImage use_image(script::ResourceId id, Access access);
  std::span<uint8_t> use_on_host(script::ResourceId id, Access access);

  // Whether the host can see it. Of a multisampled image it sees the mean of the samples, or where
  // they have none the first.
  bool is_readable(script::ResourceId id) const;

  // These only create.
  VkBuffer buffer(script::ResourceId id);
  VkImage image(script::ResourceId id);
  VkImageView attachment_view(const script::Attachment& attachment);
  VkImageView shader_view(const script::Descriptor& descriptor);
  VkBufferView texel_view(const script::Descriptor& descriptor);
  // Before the buffer is made, for one whose address the script never takes.
  void allow_address(script::ResourceId id) {
    entries_[id.index].buffer_usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  }
  VkDeviceAddress address_of(script::ResourceId id);
  VkBuffer indirect_buffer(std::span<const uint8_t> commands);

  bool is_used_as_image(script::ResourceId id) const { return entries_[id.index].image_usage != 0; }
  bool may_be_written(script::ResourceId id) const { return entries_[id.index].may_be_written; }

 private:
  struct Entry {
    VkBufferUsageFlags buffer_usage = 0;
    VkImageUsageFlags image_usage = 0;
    VkBuffer buffer = VK_NULL_HANDLE;
    VkImage image = VK_NULL_HANDLE;
    uint8_t* mapped = nullptr;
    bool buffer_is_current = false;
    bool image_is_current = false;
    bool image_has_layout = false;
    bool may_be_written = false;
  };

  void note_uses(const script::Framebuffer& framebuffer);
  void note_uses(const script::Binding& binding);
  VkDeviceMemory allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags needed,
                          VkMemoryPropertyFlags liked, bool has_address);
  void create_buffer(Entry& entry, uint64_t size, std::span<const uint8_t> contents);
  VkImage create_image(script::ResourceId id, uint32_t samples);
  void make_general(script::ResourceId id, VkImage image);
  void resolve_first_sample(script::ResourceId id, VkImage resolved);
  VkImage resolve(script::ResourceId id);
  VkImageView view(script::ResourceId id, VkImage image, VkImageSubresourceRange range,
                   VkComponentMapping components = {});
  void clear_to_zero(script::ResourceId id);

  Session& session_;
  const script::Test& test_;
  std::vector<Entry> entries_;
};

}  // namespace lockstep::harness::runner
