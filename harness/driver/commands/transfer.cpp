// The commands that copy, fill, clear, blit and resolve. Each takes regions of either version.
#include <cstring>

#include "harness/driver/commands/commands.h"
#include "harness/driver/resources/pixels.h"
#include "support/bits.h"

namespace lockstep::harness::driver {
namespace {

template <class Region, class Run>
void record_each(VkCommandBuffer buffer, uint32_t count, const Region* regions, Run run) {
  for (const Region& region : std::span(regions, count)) {
    record(buffer, [region, run](Execution&) { run(region); });
  }
}

// Calls `visit` with both parts cut down to each aspect in turn.
template <class Region, class Visit>
void for_each_aspect(const Region& region, Visit visit) {
  VkImageSubresourceLayers source = region.srcSubresource;
  VkImageSubresourceLayers target = region.dstSubresource;
  for_each_bit(region.srcSubresource.aspectMask, [&](unsigned bit) {
    source.aspectMask = target.aspectMask = 1 << bit;
    visit(source, target);
  });
}

template <class Region>
std::pair<Box, Box> buffer_and_image_boxes(VkBuffer buffer, VkImage image, const Region& region) {
  const Box texels =
      image_box(*from(image), region.imageSubresource, region.imageOffset, region.imageExtent);
  Box bytes = texels;
  bytes.row_pitch =
      uint64_t{std::max(region.bufferRowLength, texels.extent.width)} * texels.format.bytes;
  bytes.slice_pitch = std::max(region.bufferImageHeight, texels.extent.height) * bytes.row_pitch;
  bytes.first = from(buffer)->bytes(region.bufferOffset, bytes.bytes()).data();
  return {bytes, texels};
}

template <class Region>
void copy_buffer(VkCommandBuffer buffer, VkBuffer source, VkBuffer target, uint32_t count,
                 const Region* regions) {
  record_each(buffer, count, regions, [=](const Region& region) {
    const std::span<const uint8_t> bytes = from(source)->bytes(region.srcOffset, region.size);
    std::memmove(from(target)->bytes(region.dstOffset, bytes.size()).data(), bytes.data(),
                 bytes.size());
  });
}

template <class Region>
void copy_to_image(VkCommandBuffer buffer, VkBuffer source, VkImage target, VkImageLayout,
                   uint32_t count, const Region* regions) {
  record_each(buffer, count, regions, [=](const Region& region) {
    const auto [bytes, texels] = buffer_and_image_boxes(source, target, region);
    copy(bytes, texels);
  });
}

template <class Region>
void copy_to_buffer(VkCommandBuffer buffer, VkImage source, VkImageLayout, VkBuffer target,
                    uint32_t count, const Region* regions) {
  record_each(buffer, count, regions, [=](const Region& region) {
    const auto [bytes, texels] = buffer_and_image_boxes(target, source, region);
    copy(texels, bytes);
  });
}

void average(const Box& source, const Box& target) {
  resolve(source, target, VK_RESOLVE_MODE_AVERAGE_BIT);
}

template <auto kTransfer, class Region>
void transfer_image(VkCommandBuffer buffer, VkImage source, VkImageLayout, VkImage target,
                    VkImageLayout, uint32_t count, const Region* regions) {
  record_each(buffer, count, regions, [=](const Region& region) {
    for_each_aspect(region, [&](const auto& source_part, const auto& target_part) {
      kTransfer(image_box(*from(source), source_part, region.srcOffset, region.extent),
                image_box(*from(target), target_part, region.dstOffset, region.extent));
    });
  });
}

template <class Region>
void blit_image(VkCommandBuffer buffer, VkImage source, VkImageLayout, VkImage target,
                VkImageLayout, uint32_t count, const Region* regions, VkFilter filter) {
  record_each(buffer, count, regions, [=](const Region& region) {
    for_each_aspect(region, [&](auto source_part, auto target_part) {
      source_part.layerCount = target_part.layerCount = 1;
      for (uint32_t layer = 0; layer < region.srcSubresource.layerCount; ++layer) {
        blit(level_box(*from(source), source_part), std::to_array(region.srcOffsets),
             level_box(*from(target), target_part), std::to_array(region.dstOffsets), filter);
        ++source_part.baseArrayLayer;
        ++target_part.baseArrayLayer;
      }
    });
  });
}

void CmdCopyBuffer2(VkCommandBuffer buffer, const VkCopyBufferInfo2* info) {
  copy_buffer(buffer, info->srcBuffer, info->dstBuffer, info->regionCount, info->pRegions);
}

void CmdCopyBufferToImage2(VkCommandBuffer buffer, const VkCopyBufferToImageInfo2* info) {
  copy_to_image(buffer, info->srcBuffer, info->dstImage, {}, info->regionCount, info->pRegions);
}

void CmdCopyImageToBuffer2(VkCommandBuffer buffer, const VkCopyImageToBufferInfo2* info) {
  copy_to_buffer(buffer, info->srcImage, {}, info->dstBuffer, info->regionCount, info->pRegions);
}

template <auto kTransfer, class Info>
void transfer_image2(VkCommandBuffer buffer, const Info* info) {
  transfer_image<kTransfer>(buffer, info->srcImage, {}, info->dstImage, {}, info->regionCount,
                            info->pRegions);
}

void CmdBlitImage2(VkCommandBuffer buffer, const VkBlitImageInfo2* info) {
  blit_image(buffer, info->srcImage, {}, info->dstImage, {}, info->regionCount, info->pRegions,
             info->filter);
}

void CmdUpdateBuffer(VkCommandBuffer buffer, VkBuffer target, VkDeviceSize offset,
                     VkDeviceSize size, const void* data) {
  const auto* first = static_cast<const uint8_t*>(data);
  record(buffer, [=, bytes = std::vector(first, first + size)](Execution&) {
    std::ranges::copy(bytes, from(target)->bytes(offset, size).begin());
  });
}

void CmdFillBuffer(VkCommandBuffer buffer, VkBuffer target, VkDeviceSize offset, VkDeviceSize size,
                   uint32_t word) {
  record(buffer, [=](Execution&) {
    const std::span<uint8_t> bytes = from(target)->bytes(offset, size);
    fill_pattern(bytes.first(bytes.size() / 4 * 4), std::bit_cast<std::array<uint8_t, 4>>(word));
  });
}

template <class Value>
void clear_image(VkCommandBuffer buffer, VkImage target, VkImageLayout, const Value* given,
                 uint32_t count, const VkImageSubresourceRange* ranges) {
  VkClearValue value{};
  std::memcpy(&value, given, sizeof *given);
  record_each(buffer, count, ranges, [=](const VkImageSubresourceRange& given_range) {
    const Image& image = *from(target);
    const VkImageSubresourceRange range = image.resolve(given_range);
    for_each_bit(range.aspectMask & image.aspects, [&](unsigned bit) {
      const uint32_t layers = std::min(range.layerCount, image.shape.layers);
      for (uint32_t i = 0; i < range.levelCount; ++i) {
        fill(level_box(image, {1u << bit, range.baseMipLevel + i, range.baseArrayLayer, layers}),
             1 << bit, value);
      }
    });
  });
}

}  // namespace

EntryPoints transfer_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY_AS(CmdCopyBuffer, copy_buffer),
      LOCKSTEP_ENTRY(CmdCopyBuffer2),
      LOCKSTEP_ENTRY_AS(CmdCopyBufferToImage, copy_to_image),
      LOCKSTEP_ENTRY(CmdCopyBufferToImage2),
      LOCKSTEP_ENTRY_AS(CmdCopyImageToBuffer, copy_to_buffer),
      LOCKSTEP_ENTRY(CmdCopyImageToBuffer2),
      LOCKSTEP_ENTRY_AS(CmdCopyImage, transfer_image<copy>),
      LOCKSTEP_ENTRY_AS(CmdCopyImage2, transfer_image2<copy>),
      LOCKSTEP_ENTRY_AS(CmdResolveImage, transfer_image<average>),
      LOCKSTEP_ENTRY_AS(CmdResolveImage2, transfer_image2<average>),
      LOCKSTEP_ENTRY_AS(CmdBlitImage, blit_image),
      LOCKSTEP_ENTRY(CmdBlitImage2),
      LOCKSTEP_ENTRY(CmdUpdateBuffer),
      LOCKSTEP_ENTRY(CmdFillBuffer),
      LOCKSTEP_ENTRY_AS(CmdClearColorImage, clear_image),
      LOCKSTEP_ENTRY_AS(CmdClearDepthStencilImage, clear_image),
  };
  return table;
}

}  // namespace lockstep::harness::driver
