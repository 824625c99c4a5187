#include "harness/runner/storage.h"

#include <algorithm>

#include "support/bits.h"
#include "support/error.h"

namespace lockstep::harness::runner {
namespace {

using script::Resource;
using script::ResourceId;

constexpr VkDeviceSize kBufferGranule = 16;

const script::TexelFormat& format_of(const Resource& resource) {
  return *script::find_format(resource.type.format);
}

VkImageSubresourceRange whole_range(const Resource& resource) {
  return {format_of(resource).aspects(), 0, resource.shape.levels, 0, resource.shape.layers};
}

std::vector<VkBufferImageCopy> copy_regions(const Resource& resource) {
  std::vector<VkBufferImageCopy> copies;
  for (const script::ImageRegion& region : resource.regions()) {
    copies.push_back(
        {.bufferOffset = region.offset,
         .imageSubresource = {region.plane->aspect, region.level, 0, resource.shape.layers},
         .imageExtent = resource.shape.extent(region.level)});
  }
  return copies;
}

bool has_mean(const Resource& resource) {
  const script::Plane& plane = format_of(resource).planes[0];
  return plane.aspect == VK_IMAGE_ASPECT_COLOR_BIT &&
         (plane.channels[0].is_float() || plane.channels[0].is_normalized());
}

VkImageType image_type_of(VkImageViewType view) {
  if (view == VK_IMAGE_VIEW_TYPE_1D || view == VK_IMAGE_VIEW_TYPE_1D_ARRAY) return VK_IMAGE_TYPE_1D;
  return view == VK_IMAGE_VIEW_TYPE_3D ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D;
}

}  // namespace

Storage::Storage(Session& session, const script::Test& test)
    : session_(session), test_(test), entries_(test.resources.size()) {
  for (const script::Pipeline& pipeline : test.pipelines) {
    note_uses(pipeline.framebuffer);
    for (const script::Binding& binding : pipeline.bindings) note_uses(binding);
  }
  for (const script::Command& command : test.commands) {
    if (const auto* clear = std::get_if<script::Clear>(&command.action))
      note_uses(clear->framebuffer);
    if (const auto* copy = std::get_if<script::Copy>(&command.action))
      entries_[copy->to.index].may_be_written = true;
  }
  const std::vector<bool> addressed = test.addressed_resources();
  for (size_t i = 0; i < addressed.size(); ++i) {
    if (!addressed[i]) continue;
    entries_[i].buffer_usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    entries_[i].may_be_written = true;
  }
}

void Storage::note_uses(const script::Framebuffer& framebuffer) {
  const auto note = [&](ResourceId id, VkImageUsageFlags usage) {
    entries_[id.index].image_usage |= usage;
    entries_[id.index].may_be_written = true;
  };
  for (const auto& colour : framebuffer.colours)
    note(colour.resource, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
  for (const auto& resolve : framebuffer.resolves)
    note(resolve.resource, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
  if (framebuffer.depth_stencil)
    note(framebuffer.depth_stencil, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT);
}

void Storage::note_uses(const script::Binding& binding) {
  for (const script::Descriptor& descriptor : binding.descriptors) {
    if (!descriptor.resource) continue;
    Entry& entry = entries_[descriptor.resource.index];
    entry.may_be_written |= binding.is_writable();
    if (binding.type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT) {
      entry.image_usage |= VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT;
    } else if (binding.is_image()) {
      entry.image_usage |=
          binding.is_writable() ? VK_IMAGE_USAGE_STORAGE_BIT : VK_IMAGE_USAGE_SAMPLED_BIT;
    }
    if (binding.type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER)
      entry.buffer_usage |= VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT;
    if (binding.type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER)
      entry.buffer_usage |= VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT;
  }
}

VkDeviceMemory Storage::allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags needed,
                                 VkMemoryPropertyFlags liked, bool has_address) {
  const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                        .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo info{
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
      .pNext = has_address ? &flags : nullptr,
      .allocationSize = needs.size,
      .memoryTypeIndex = session_.device.memory_type(needs.memoryTypeBits, needed, liked)};
  return session_.create(session_.vk.vkAllocateMemory, session_.vk.vkFreeMemory, info,
                         "vkAllocateMemory");
}

VkBuffer Storage::buffer(ResourceId id) {
  Entry& entry = entries_[id.index];
  if (entry.buffer == VK_NULL_HANDLE) create_buffer(entry, test_[id].size, test_[id].contents);
  return entry.buffer;
}

VkBuffer Storage::indirect_buffer(std::span<const uint8_t> commands) {
  Entry entry{.buffer_usage = VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT};
  create_buffer(entry, commands.size(), commands);
  return entry.buffer;
}

void Storage::create_buffer(Entry& entry, uint64_t size, std::span<const uint8_t> contents) {
  constexpr VkBufferUsageFlags kPlainUses =
      VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
      VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
      VK_BUFFER_USAGE_INDEX_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT;
  const VolkDeviceTable& vk = session_.vk;
  VkDevice device = session_.context.device;
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .size = std::max(kBufferGranule, align_up(size, kBufferGranule)),
                                .usage = kPlainUses | entry.buffer_usage};
  entry.buffer = session_.create(vk.vkCreateBuffer, vk.vkDestroyBuffer, info, "vkCreateBuffer");
  VkMemoryRequirements needs;
  vk.vkGetBufferMemoryRequirements(device, entry.buffer, &needs);
  VkDeviceMemory memory =
      allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
               VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
               (info.usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) != 0);
  check(vk.vkBindBufferMemory(device, entry.buffer, memory, 0), "vkBindBufferMemory");
  check(
      vk.vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, reinterpret_cast<void**>(&entry.mapped)),
      "vkMapMemory");
  // GCC 12's ranges::copy takes a constant source a byte at a time.
  uint8_t* const rest = std::copy(contents.begin(), contents.end(), entry.mapped);
  std::fill(rest, entry.mapped + info.size, uint8_t{0});
}

VkImage Storage::image(ResourceId id) {
  Entry& entry = entries_[id.index];
  if (entry.image == VK_NULL_HANDLE) entry.image = create_image(id, test_[id].shape.samples);
  return entry.image;
}

VkImage Storage::create_image(ResourceId id, uint32_t samples) {
  const Entry& entry = entries_[id.index];
  const VolkDeviceTable& vk = session_.vk;
  const script::ImageShape& shape = test_[id].shape;
  const bool is_cube = shape.view_type == VK_IMAGE_VIEW_TYPE_CUBE ||
                       shape.view_type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
  VkImageCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
      .flags = is_cube ? VkImageCreateFlags{VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT} : 0,
      .imageType = image_type_of(shape.view_type),
      .format = test_[id].type.format,
      .extent = shape.extent(0),
      .mipLevels = shape.levels,
      .arrayLayers = shape.layers,
      .samples = static_cast<VkSampleCountFlagBits>(samples),
      .tiling = VK_IMAGE_TILING_OPTIMAL,
      .usage =
          entry.image_usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  if (!session_.device.supports_image(info)) {
    unsupported("the device lacks {} images of this use, size or sample count",
                format_of(test_[id]).name);
  }
  VkImage image = session_.create(vk.vkCreateImage, vk.vkDestroyImage, info, "vkCreateImage");
  VkMemoryRequirements needs;
  vk.vkGetImageMemoryRequirements(session_.context.device, image, &needs);
  check(vk.vkBindImageMemory(session_.context.device, image,
                             allocate(needs, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, false), 0),
        "vkBindImageMemory");
  return image;
}

VkImageView Storage::view(ResourceId id, VkImage image, VkImageSubresourceRange range,
                          VkComponentMapping components) {
  const VkImageViewCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                   .image = image,
                                   .viewType = test_[id].shape.view_type,
                                   .format = test_[id].type.format,
                                   .components = components,
                                   .subresourceRange = range};
  return session_.create(session_.vk.vkCreateImageView, session_.vk.vkDestroyImageView, info,
                         "vkCreateImageView");
}

VkImageView Storage::attachment_view(const script::Attachment& attachment) {
  return view(attachment.resource, image(attachment.resource),
              {format_of(test_[attachment.resource]).aspects(), attachment.level, 1, 0,
               test_[attachment.resource].shape.layers});
}

// Of depth and stencil together, shaders read the depth.
VkImageView Storage::shader_view(const script::Descriptor& descriptor) {
  const Resource& resource = test_[descriptor.resource];
  return view(descriptor.resource, image(descriptor.resource),
              {format_of(resource).planes[0].aspect, descriptor.base_level,
               resource.shape.levels - descriptor.base_level, 0, resource.shape.layers},
              std::bit_cast<VkComponentMapping>(descriptor.swizzles));
}

VkBufferView Storage::texel_view(const script::Descriptor& descriptor) {
  const Resource& resource = test_[descriptor.resource];
  const script::TexelFormat& format = format_of(resource);
  const uint64_t range = test_.bytes_in(descriptor);
  const VkBufferViewCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                                    .buffer = buffer(descriptor.resource),
                                    .format = format.format,
                                    .offset = descriptor.offset,
                                    .range = range - range % format.planes[0].texel_bytes};
  return session_.create(session_.vk.vkCreateBufferView, session_.vk.vkDestroyBufferView, info,
                         "vkCreateBufferView");
}

VkDeviceAddress Storage::address_of(ResourceId id) {
  const VkBufferDeviceAddressInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                       .buffer = use_buffer(id, Access::kWrite)};
  const VolkDeviceTable& vk = session_.vk;
  return (vk.vkGetBufferDeviceAddress != nullptr
              ? vk.vkGetBufferDeviceAddress
              : vk.vkGetBufferDeviceAddressKHR)(session_.context.device, &info);
}

void Storage::make_general(ResourceId id, VkImage image) {
  const VkImageMemoryBarrier barrier{
      .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
      .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
      .newLayout = VK_IMAGE_LAYOUT_GENERAL,
      .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
      .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
      .image = image,
      .subresourceRange = whole_range(test_[id])};
  session_.vk.vkCmdPipelineBarrier(session_.next_step(), VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                                   VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, nullptr, 0, nullptr, 1,
                                   &barrier);
}

// Of integers and of depth, only a rendering resolves a sample that Vulkan names.
bool Storage::is_readable(ResourceId id) const {
  if (test_[id].shape.samples == 1 || has_mean(test_[id])) return true;
  constexpr VkImageUsageFlags kAttachment =
      VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
  return (entries_[id.index].image_usage & kAttachment) != 0 && !session_.device.on_shim() &&
         session_.vk.vkCmdBeginRendering != nullptr &&
         session_.device.features().has("dynamicRendering");
}

void Storage::resolve_first_sample(ResourceId id, VkImage resolved) {
  const Resource& resource = test_[id];
  const VkImageSubresourceRange range = whole_range(resource);
  const VkRenderingAttachmentInfo attachment{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                             .imageView = view(id, image(id), range),
                                             .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                             .resolveMode = VK_RESOLVE_MODE_SAMPLE_ZERO_BIT,
                                             .resolveImageView = view(id, resolved, range),
                                             .resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL};
  const auto with = [&](VkImageAspectFlags aspect) {
    return (range.aspectMask & aspect) != 0 ? &attachment : nullptr;
  };
  const VkRenderingInfo info{
      .sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
      .renderArea = {{}, {resource.shape.extent(0).width, resource.shape.extent(0).height}},
      .layerCount = resource.shape.layers,
      .colorAttachmentCount = range.aspectMask == VK_IMAGE_ASPECT_COLOR_BIT,
      .pColorAttachments = with(VK_IMAGE_ASPECT_COLOR_BIT),
      .pDepthAttachment = with(VK_IMAGE_ASPECT_DEPTH_BIT),
      .pStencilAttachment = with(VK_IMAGE_ASPECT_STENCIL_BIT)};
  VkCommandBuffer commands = session_.next_step();
  session_.vk.vkCmdBeginRendering(commands, &info);
  session_.vk.vkCmdEndRendering(commands);
}

VkImage Storage::resolve(ResourceId id) {
  const script::ImageShape& shape = test_[id].shape;
  VkImage resolved = create_image(id, 1);
  make_general(id, resolved);
  if (!has_mean(test_[id])) {
    resolve_first_sample(id, resolved);
    return resolved;
  }
  const VkImageSubresourceLayers layers{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, shape.layers};
  const VkImageResolve region{
      .srcSubresource = layers, .dstSubresource = layers, .extent = shape.extent(0)};
  session_.vk.vkCmdResolveImage(session_.next_step(), image(id), VK_IMAGE_LAYOUT_GENERAL, resolved,
                                VK_IMAGE_LAYOUT_GENERAL, 1, &region);
  return resolved;
}

VkBuffer Storage::use_buffer(ResourceId id, Access access) {
  Entry& entry = entries_[id.index];
  buffer(id);
  if (!entry.buffer_is_current && entry.image_is_current && is_readable(id)) {
    VkImage source = test_[id].shape.samples == 1 ? entry.image : resolve(id);
    const auto regions = copy_regions(test_[id]);
    session_.vk.vkCmdCopyImageToBuffer(session_.next_step(), source, VK_IMAGE_LAYOUT_GENERAL,
                                       entry.buffer, regions.size(), regions.data());
  }
  entry.buffer_is_current = true;
  if (access != Access::kRead) entry.image_is_current = false;
  return entry.buffer;
}

void Storage::clear_to_zero(ResourceId id) {
  const VkImageSubresourceRange range = whole_range(test_[id]);
  const VkClearValue zero{};
  if (range.aspectMask == VK_IMAGE_ASPECT_COLOR_BIT) {
    session_.vk.vkCmdClearColorImage(session_.next_step(), image(id), VK_IMAGE_LAYOUT_GENERAL,
                                     &zero.color, 1, &range);
  } else {
    const VkClearDepthStencilValue depth_zero{};
    session_.vk.vkCmdClearDepthStencilImage(session_.next_step(), image(id),
                                            VK_IMAGE_LAYOUT_GENERAL, &depth_zero, 1, &range);
  }
}

VkImage Storage::use_image(ResourceId id, Access access) {
  Entry& entry = entries_[id.index];
  const Resource& resource = test_[id];
  if (!entry.image_has_layout) {
    make_general(id, image(id));
    entry.image_has_layout = true;
  }
  if (!entry.image_is_current && access != Access::kReplace) {
    if (resource.shape.samples > 1 || (!entry.buffer_is_current && resource.contents.empty())) {
      clear_to_zero(id);
    } else {
      const auto regions = copy_regions(resource);
      VkBuffer source = use_buffer(id, Access::kRead);
      session_.vk.vkCmdCopyBufferToImage(session_.next_step(), source, entry.image,
                                         VK_IMAGE_LAYOUT_GENERAL, regions.size(), regions.data());
    }
  }
  entry.image_is_current = true;
  if (access != Access::kRead) entry.buffer_is_current = false;
  return entry.image;
}

std::span<uint8_t> Storage::use_on_host(ResourceId id, Access access) {
  use_buffer(id, access);
  session_.submit();
  return {entries_[id.index].mapped, test_[id].size};
}

}  // namespace lockstep::harness::runner
