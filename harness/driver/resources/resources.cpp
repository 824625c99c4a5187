#include "harness/driver/resources/resources.h"

#include "harness/driver/api/device.h"
#include "harness/driver/api/formats.h"
#include "harness/driver/api/swapchain.h"
#include "support/bits.h"

namespace lockstep::harness::driver {

isa::BufferView Buffer::view(uint64_t offset, uint64_t range) const {
  return {.address = address + offset, .bytes = std::min(range, size - std::min(offset, size))};
}

std::span<uint8_t> Buffer::bytes(uint64_t offset, uint64_t range) const {
  if (data == nullptr) invalid("a command uses a buffer that has no memory");
  if (offset > size || (range != VK_WHOLE_SIZE && range > size - offset)) {
    invalid("a command uses {} bytes at offset {} of a buffer of {}", range, offset, size);
  }
  return {data + offset, std::min(range, size - offset)};
}

isa::ImageView Image::view(VkImageAspectFlags aspect) const {
  return {.address = address + plane(aspect).offset,
          .extent = shape.extent,
          .image_levels = shape.levels,
          .image_layers = shape.layers,
          .samples = shape.samples,
          .layout = plane(aspect).layout,
          .dimension = shape.dimension,
          .arrayed = shape.dimension != isa::Dimension::k3D,
          .levels = shape.levels,
          .layers = shape.layers,
          .format = aspect_format(format, aspect)};
}

VkImageSubresourceRange Image::resolve(VkImageSubresourceRange range) const {
  if (range.levelCount == VK_REMAINING_MIP_LEVELS) {
    range.levelCount = shape.levels - range.baseMipLevel;
  }
  if (range.layerCount == VK_REMAINING_ARRAY_LAYERS) {
    range.layerCount =
        shape.layers * shape.extent.at_level(range.baseMipLevel).depth - range.baseArrayLayer;
  }
  return range;
}

namespace {

// One slice of one level as an image of its own, which a descriptor can give any size and format.
isa::ImageView isolate_slice(isa::ImageView view, const isa::Format& stored) {
  const isa::LevelLayout level = view.layout.levels[view.base_level];
  view.address = view.address + level.offset_of(stored, 1, 0, 0, view.base_layer);
  view.extent = view.extent.at_level(view.base_level);
  if (!view.format.is_compressed()) view.extent = view.extent.in_blocks(stored);
  view.extent.depth = view.image_levels = view.image_layers = view.levels = view.layers = 1;
  view.base_level = view.base_layer = 0;
  const uint64_t bytes = uint64_t{level.row_pitch} * view.extent.in_blocks(view.format).height;
  view.layout = {{{{.slice_pitch = bytes, .row_pitch = level.row_pitch}}},
                 isa::LevelLayout{0, bytes, level.row_pitch}.end_of(view.format, 1, view.extent),
                 view.layout.alignment};
  return view;
}

}  // namespace

isa::ImageView ImageView::view(VkImageAspectFlags aspect) const {
  using enum isa::Dimension;
  constexpr isa::Dimension kDimensions[] = {k1D, k2D, k3D, kCube, k1D, k2D, kCube};
  isa::ImageView view = image->view(aspect);
  view.dimension = kDimensions[type];
  view.arrayed = type >= VK_IMAGE_VIEW_TYPE_1D_ARRAY;
  view.base_level = range.baseMipLevel;
  view.levels = range.levelCount;
  view.base_layer = range.baseArrayLayer;
  view.layers = type == VK_IMAGE_VIEW_TYPE_3D ? 1 : range.layerCount;
  view.format = aspect_format(format, aspect);
  view.swizzles = swizzles;
  // Chips have one BC1, with alpha.
  if (view.format.is_compressed() && view.format.channels[3].bits == 0) {
    std::ranges::replace(view.swizzles, isa::Swizzle::kAlpha, isa::Swizzle::kOne);
  }
  const isa::Format stored = aspect_format(image->format, aspect);
  const bool shows_blocks = stored.is_compressed() && !view.format.is_compressed();
  const bool shows_slice = image->shape.dimension == k3D && type == VK_IMAGE_VIEW_TYPE_2D;
  return shows_blocks || shows_slice ? isolate_slice(view, stored) : view;
}

namespace {

constexpr uint64_t kResourceAlignment = 256;
constexpr uint64_t kPlaneAlignment = 4096;

VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo* info, Allocator,
                        VkDeviceMemory* memory) {
  if (info->allocationSize > kMaxAllocationBytes) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  const uint64_t size = align_up(std::max<uint64_t>(info->allocationSize, 1), kResourceAlignment);
  return publish(DeviceMemory{{}, from(device)->addresses.allocate(size)}, memory);
}

VkResult MapMemory(VkDevice, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize,
                   VkMemoryMapFlags, void** data) {
  *data = from(memory)->block->bytes.data() + offset;
  return VK_SUCCESS;
}

void GetDeviceMemoryCommitment(VkDevice, VkDeviceMemory memory, VkDeviceSize* bytes) {
  *bytes = from(memory)->block->bytes.size();
}

template <class Resource>
void bind(Resource& resource, const Block& block, uint64_t offset) {
  if (offset > block.bytes.size() || resource.size > block.bytes.size() - offset) {
    invalid("{} bytes at offset {} do not fit in memory of {}", resource.size, offset,
            block.bytes.size());
  }
  resource.address = block.address + offset;
  resource.data = block.bytes.data() + offset;
}

template <class Handle>
VkResult bind_memory(VkDevice, Handle handle, VkDeviceMemory memory, VkDeviceSize offset) {
  bind(*from(handle), *from(memory)->block, offset);
  return VK_SUCCESS;
}

VkResult BindBufferMemory2(VkDevice device, uint32_t count, const VkBindBufferMemoryInfo* infos) {
  for (const auto& info : std::span(infos, count)) {
    bind_memory(device, info.buffer, info.memory, info.memoryOffset);
  }
  return VK_SUCCESS;
}

VkResult BindImageMemory2(VkDevice device, uint32_t count, const VkBindImageMemoryInfo* infos) {
  for (const auto& info : std::span(infos, count)) {
    const auto* lender = find_in_chain<VkBindImageMemorySwapchainInfoKHR>(
        info.pNext, VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_SWAPCHAIN_INFO_KHR);
    if (lender != nullptr) {
      bind(*from(info.image), swapchain_memory(lender->swapchain, lender->imageIndex), 0);
    } else {
      bind_memory(device, info.image, info.memory, info.memoryOffset);
    }
  }
  return VK_SUCCESS;
}

VkResult CreateBuffer(VkDevice, const VkBufferCreateInfo* info, Allocator, VkBuffer* buffer) {
  if (info->size > kMaxAllocationBytes) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  return publish(Buffer{{}, info->size}, buffer);
}

VkDeviceAddress GetBufferDeviceAddress(VkDevice device, const VkBufferDeviceAddressInfo* info) {
  Buffer& buffer = *from(info->buffer);
  from(device)->addressed_buffers.add(buffer.view(0), buffer.addressed);
  return raw(buffer.address);
}

VkResult CreateBufferView(VkDevice, const VkBufferViewCreateInfo* info, Allocator,
                          VkBufferView* handle) {
  isa::BufferView view = from(info->buffer)->view(info->offset, info->range);
  view.format = aspect_format(info->format);
  if (!view.format || view.format.is_compressed()) return VK_ERROR_FORMAT_NOT_SUPPORTED;
  view.stride = view.format.bytes;
  view.bytes -= view.bytes % view.stride;
  return publish(BufferView{{}, view}, handle);
}

VkResult CreateImage(VkDevice device, const VkImageCreateInfo* info, Allocator, VkImage* image) {
  return publish(lay_out(from(device)->chip, *info), image);
}

uint32_t all_memory_types(VkDevice device) {
  return low_bits(from(device)->physical.memory_types());
}

VkMemoryRequirements requirements(VkDevice device, const Buffer& buffer) {
  return {align_up(buffer.size, 16), kResourceAlignment, all_memory_types(device)};
}

VkMemoryRequirements requirements(VkDevice device, const Image& image) {
  return {image.size,
          std::max<uint64_t>({kResourceAlignment, image.planes[0].layout.alignment,
                              image.planes[1].layout.alignment}),
          all_memory_types(device)};
}

void answer(const VkMemoryRequirements& requirements, VkMemoryRequirements2* out) {
  out->memoryRequirements = requirements;
  if (auto* dedicated = find_output<VkMemoryDedicatedRequirements>(
          out->pNext, VK_STRUCTURE_TYPE_MEMORY_DEDICATED_REQUIREMENTS)) {
    dedicated->prefersDedicatedAllocation = VK_FALSE;
    dedicated->requiresDedicatedAllocation = VK_FALSE;
  }
}

template <class Handle>
void get_requirements(VkDevice device, Handle handle, VkMemoryRequirements* out) {
  *out = requirements(device, *from(handle));
}

void GetBufferMemoryRequirements2(VkDevice device, const VkBufferMemoryRequirementsInfo2* info,
                                  VkMemoryRequirements2* out) {
  answer(requirements(device, *from(info->buffer)), out);
}

void GetImageMemoryRequirements2(VkDevice device, const VkImageMemoryRequirementsInfo2* info,
                                 VkMemoryRequirements2* out) {
  answer(requirements(device, *from(info->image)), out);
}

void GetDeviceBufferMemoryRequirements(VkDevice device,
                                       const VkDeviceBufferMemoryRequirements* info,
                                       VkMemoryRequirements2* out) {
  answer(requirements(device, Buffer{{}, info->pCreateInfo->size}), out);
}

void GetDeviceImageMemoryRequirements(VkDevice device, const VkDeviceImageMemoryRequirements* info,
                                      VkMemoryRequirements2* out) {
  answer(requirements(device, lay_out(from(device)->chip, *info->pCreateInfo)), out);
}

void GetImageSubresourceLayout(VkDevice, VkImage handle, const VkImageSubresource* part,
                               VkSubresourceLayout* out) {
  const Image& image = *from(handle);
  const Image::Plane& plane = image.plane(part->aspectMask);
  const isa::LevelLayout& level = plane.layout.levels.at(part->mipLevel);
  const isa::Extent extent = image.shape.extent.at_level(part->mipLevel);
  const isa::Format format = aspect_format(image.format, part->aspectMask);
  *out = {.offset = plane.offset + level.offset_of(format, 1, 0, 0, part->arrayLayer),
          .size = level.end_of(format, 1, extent) - level.offset,
          .rowPitch = level.row_pitch,
          .arrayPitch = level.slice_pitch,
          .depthPitch = level.slice_pitch};
}

isa::Swizzle to_swizzle(VkComponentSwizzle swizzle, isa::Swizzle identity) {
  using enum isa::Swizzle;
  return std::array{identity, kZero, kOne, kRed, kGreen, kBlue, kAlpha}.at(swizzle);
}

VkResult CreateImageView(VkDevice, const VkImageViewCreateInfo* info, Allocator,
                         VkImageView* view) {
  using enum isa::Swizzle;
  const Image* image = from(info->image);
  const auto [r, g, b, a] = info->components;
  return publish(ImageView{{},
                           image,
                           info->viewType,
                           info->format,
                           image->resolve(info->subresourceRange),
                           {to_swizzle(r, kRed), to_swizzle(g, kGreen), to_swizzle(b, kBlue),
                            to_swizzle(a, kAlpha)}},
                 view);
}

}  // namespace

Image lay_out(const Chip& chip, const VkImageCreateInfo& info) {
  Image image{.format = info.format, .aspects = format_aspects(info.format)};
  if (image.aspects == 0) throw Failure{VK_ERROR_FORMAT_NOT_SUPPORTED};
  const auto [width, height, depth] = info.extent;
  if (std::max(width, height) > kMaxImageSize ||
      std::max(depth, info.arrayLayers) > kMaxImageLayers || info.mipLevels > isa::kMaxLevels) {
    throw Failure{VK_ERROR_OUT_OF_DEVICE_MEMORY};
  }
  image.shape = {static_cast<isa::Dimension>(info.imageType),
                 {},
                 {width, height, depth},
                 info.mipLevels,
                 info.arrayLayers,
                 info.samples};
  for_each_bit(image.aspects, [&](unsigned bit) {
    isa::ImageShape shape = image.shape;
    shape.format = aspect_format(info.format, 1 << bit);
    Image::Plane& plane = image.planes[1 << bit == VK_IMAGE_ASPECT_STENCIL_BIT];
    plane = {chip.image_layout(shape), align_up(image.size, kPlaneAlignment)};
    image.size = plane.offset + plane.layout.bytes;
  });
  if (image.size >= isa::kMaxImageBytes) throw Failure{VK_ERROR_OUT_OF_DEVICE_MEMORY};
  return image;
}

EntryPoints resources_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY(AllocateMemory),
      LOCKSTEP_ENTRY_AS(FreeMemory, destroy),
      LOCKSTEP_ENTRY(MapMemory),
      LOCKSTEP_NO_EFFECT(UnmapMemory),
      LOCKSTEP_NO_EFFECT(FlushMappedMemoryRanges),
      LOCKSTEP_NO_EFFECT(InvalidateMappedMemoryRanges),
      LOCKSTEP_ENTRY(GetDeviceMemoryCommitment),
      LOCKSTEP_NO_EFFECT(GetDeviceGroupPeerMemoryFeatures),
      LOCKSTEP_NO_EFFECT(GetDeviceMemoryOpaqueCaptureAddress),
      LOCKSTEP_ENTRY_AS(BindBufferMemory, bind_memory),
      LOCKSTEP_ENTRY_AS(BindImageMemory, bind_memory),
      LOCKSTEP_ENTRY(BindBufferMemory2),
      LOCKSTEP_ENTRY(BindImageMemory2),
      LOCKSTEP_ENTRY(CreateBuffer),
      LOCKSTEP_ENTRY_AS(DestroyBuffer, destroy),
      LOCKSTEP_ENTRY(GetBufferDeviceAddress),
      LOCKSTEP_NO_EFFECT(GetBufferOpaqueCaptureAddress),
      LOCKSTEP_ENTRY(CreateBufferView),
      LOCKSTEP_ENTRY_AS(DestroyBufferView, destroy),
      LOCKSTEP_ENTRY(CreateImage),
      LOCKSTEP_ENTRY_AS(DestroyImage, destroy),
      LOCKSTEP_ENTRY_AS(GetBufferMemoryRequirements, get_requirements),
      LOCKSTEP_ENTRY_AS(GetImageMemoryRequirements, get_requirements),
      LOCKSTEP_ENTRY(GetBufferMemoryRequirements2),
      LOCKSTEP_ENTRY(GetImageMemoryRequirements2),
      LOCKSTEP_ENTRY(GetDeviceBufferMemoryRequirements),
      LOCKSTEP_ENTRY(GetDeviceImageMemoryRequirements),
      LOCKSTEP_ENTRY_AS(GetImageSparseMemoryRequirements, nothing_sparse),
      LOCKSTEP_ENTRY_AS(GetImageSparseMemoryRequirements2, nothing_sparse),
      LOCKSTEP_ENTRY_AS(GetDeviceImageSparseMemoryRequirements, nothing_sparse),
      LOCKSTEP_ENTRY(GetImageSubresourceLayout),
      LOCKSTEP_ENTRY(CreateImageView),
      LOCKSTEP_ENTRY_AS(DestroyImageView, destroy),
  };
  return table;
}

}  // namespace lockstep::harness::driver
