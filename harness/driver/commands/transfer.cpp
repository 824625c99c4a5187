// The commands that copy, fill, clear, blit and resolve. Each takes regions of either version.
#include <cstring>

#include "harness/driver/api/formats.h"
#include "harness/driver/commands/traffic.h"
#include "support/bits.h"

namespace lockstep::harness::driver {
namespace {

constexpr Traffic::Kind kCopy = Traffic::transfer("copy", VK_PIPELINE_STAGE_2_COPY_BIT);
constexpr Traffic::Kind kBlit = Traffic::transfer("blit", VK_PIPELINE_STAGE_2_BLIT_BIT);
constexpr Traffic::Kind kResolve = Traffic::transfer("resolve", VK_PIPELINE_STAGE_2_RESOLVE_BIT);
constexpr Traffic::Kind kClear = Traffic::transfer("image clear", VK_PIPELINE_STAGE_2_CLEAR_BIT);
constexpr Traffic::Kind kFill = Traffic::transfer("buffer fill", VK_PIPELINE_STAGE_2_CLEAR_BIT);
constexpr Traffic::Kind kUpdate = Traffic::transfer("buffer update", VK_PIPELINE_STAGE_2_CLEAR_BIT);

template <class Run>
void record_transfer(VkCommandBuffer buffer, const Traffic::Kind& kind, Run run) {
  record(buffer, [&kind, run = std::move(run)](Execution& execution) {
    Traffic traffic(execution, kind);
    run(traffic);
    traffic.finish();
  });
}

template <class Region, class Run>
void record_each(VkCommandBuffer buffer, const Traffic::Kind& kind, uint32_t count,
                 const Region* regions, Run run) {
  record_transfer(buffer, kind,
                  [run, all = std::vector(regions, regions + count)](Traffic& traffic) {
                    for (const Region& region : all) run(traffic, region);
                  });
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
  if (from(image)->shape.samples > 1)
    invalid("a copy is between a buffer and a multisampled image");
  Box bytes = texels;
  const isa::Extent pitches = isa::Extent{std::max(region.bufferRowLength, texels.extent.width),
                                          std::max(region.bufferImageHeight, texels.extent.height)}
                                  .in_blocks(texels.format);
  bytes.row_pitch = uint64_t{pitches.width} * texels.format.bytes;
  bytes.slice_pitch = pitches.height * bytes.row_pitch;
  bytes.first = from(buffer)->bytes(region.bufferOffset, bytes.bytes()).data();
  bytes.address = from(buffer)->address + region.bufferOffset;
  return {bytes, texels};
}

template <class Region>
void copy_buffer(VkCommandBuffer buffer, VkBuffer source, VkBuffer target, uint32_t count,
                 const Region* regions) {
  record_each(buffer, kCopy, count, regions, [=](Traffic& traffic, const Region& region) {
    const std::span<const uint8_t> bytes = traffic.read(source, region.srcOffset, region.size);
    std::memmove(traffic.write(target, region.dstOffset, bytes.size()).data(), bytes.data(),
                 bytes.size());
  });
}

template <class Region>
void copy_to_image(VkCommandBuffer buffer, VkBuffer source, VkImage target, VkImageLayout,
                   uint32_t count, const Region* regions) {
  record_each(buffer, kCopy, count, regions, [=](Traffic& traffic, const Region& region) {
    const auto [bytes, texels] = buffer_and_image_boxes(source, target, region);
    copy(traffic.read(bytes), traffic.write(texels));
  });
}

template <class Region>
void copy_to_buffer(VkCommandBuffer buffer, VkImage source, VkImageLayout, VkBuffer target,
                    uint32_t count, const Region* regions) {
  record_each(buffer, kCopy, count, regions, [=](Traffic& traffic, const Region& region) {
    const auto [bytes, texels] = buffer_and_image_boxes(target, source, region);
    copy(traffic.read(texels), traffic.write(bytes));
  });
}

void average(const Box& source, const Box& target) {
  resolve(source, target, VK_RESOLVE_MODE_AVERAGE_BIT);
}

template <auto kTransfer, class Region>
void transfer_image(VkCommandBuffer buffer, VkImage source, VkImageLayout, VkImage target,
                    VkImageLayout, uint32_t count, const Region* regions) {
  const Traffic::Kind& kind = kTransfer == average ? kResolve : kCopy;
  record_each(buffer, kind, count, regions, [=](Traffic& traffic, const Region& region) {
    for_each_aspect(region, [&](const auto& source_part, const auto& target_part) {
      // The extent counts the source's texels, and the two images may differ in their blocks.
      const Box texels = image_box(*from(source), source_part, region.srcOffset, region.extent);
      const isa::Format format = aspect_format(from(target)->format, target_part.aspectMask);
      const VkExtent3D extent{texels.blocks().width * format.block_width,
                              texels.blocks().height * format.block_height, region.extent.depth};
      kTransfer(traffic.read(texels),
                traffic.write(image_box(*from(target), target_part, region.dstOffset, extent)));
    });
  });
}

Box box_between(VkImage image, const VkImageSubresourceLayers& part, const Corners& corners) {
  const auto size = [](int64_t a, int64_t b) { return static_cast<uint32_t>(std::abs(a - b)); };
  const auto [a, b] = corners;
  return image_box(*from(image), part, {std::min(a.x, b.x), std::min(a.y, b.y), std::min(a.z, b.z)},
                   {size(a.x, b.x), size(a.y, b.y), size(a.z, b.z)});
}

template <class Region>
void blit_image(VkCommandBuffer buffer, VkImage source, VkImageLayout, VkImage target,
                VkImageLayout, uint32_t count, const Region* regions, VkFilter filter) {
  record_each(buffer, kBlit, count, regions, [=](Traffic& traffic, const Region& region) {
    const Corners read = std::to_array(region.srcOffsets);
    const Corners written = std::to_array(region.dstOffsets);
    for_each_aspect(region, [&](auto source_part, auto target_part) {
      source_part.layerCount = target_part.layerCount = 1;
      for (uint32_t layer = 0; layer < region.srcSubresource.layerCount; ++layer) {
        traffic.read(box_between(source, source_part, read));
        traffic.write(box_between(target, target_part, written));
        blit(level_box(*from(source), source_part), read, level_box(*from(target), target_part),
             written, filter);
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
  record_transfer(buffer, kUpdate, [=, bytes = std::vector(first, first + size)](Traffic& traffic) {
    std::ranges::copy(bytes, traffic.write(target, offset, size).begin());
  });
}

void CmdFillBuffer(VkCommandBuffer buffer, VkBuffer target, VkDeviceSize offset, VkDeviceSize size,
                   uint32_t word) {
  record_transfer(buffer, kFill, [=](Traffic& traffic) {
    const uint64_t whole_words = from(target)->bytes(offset, size).size() / 4 * 4;
    fill_pattern(traffic.write(target, offset, whole_words),
                 std::bit_cast<std::array<uint8_t, 4>>(word));
  });
}

template <class Value>
void clear_image(VkCommandBuffer buffer, VkImage target, VkImageLayout, const Value* given,
                 uint32_t count, const VkImageSubresourceRange* ranges) {
  VkClearValue value{};
  std::memcpy(&value, given, sizeof *given);
  record_each(buffer, kClear, count, ranges,
              [=](Traffic& traffic, const VkImageSubresourceRange& given_range) {
                const Image& image = *from(target);
                const VkImageSubresourceRange range = image.resolve(given_range);
                for_each_bit(range.aspectMask & image.aspects, [&](unsigned bit) {
                  const uint32_t layers = std::min(range.layerCount, image.shape.layers);
                  for (uint32_t i = 0; i < range.levelCount; ++i) {
                    const Box box = level_box(
                        image, {1u << bit, range.baseMipLevel + i, range.baseArrayLayer, layers});
                    fill(traffic.write(box), 1 << bit, value);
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
