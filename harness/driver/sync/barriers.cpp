#include "harness/driver/sync/barriers.h"

#include "harness/driver/api/device.h"
#include "harness/driver/commands/scheduler.h"
#include "harness/driver/sync/work.h"
#include "support/bits.h"

namespace lockstep::harness::driver {
namespace sync {
namespace {

std::shared_ptr<const Ranges> bytes_of(const auto& barrier) {
  Ranges ranges;
  if constexpr (requires { barrier.buffer; }) {
    const isa::BufferView view = from(barrier.buffer)->view(barrier.offset, barrier.size);
    ranges.push_back(range_of(view.address, view.bytes));
  } else if constexpr (requires { barrier.image; }) {
    const Image& image = *from(barrier.image);
    const VkImageSubresourceRange range = image.resolve(barrier.subresourceRange);
    const uint32_t first_layer = std::min(range.baseArrayLayer, image.shape.layers - 1);
    const uint32_t layers = std::min(range.layerCount, image.shape.layers - first_layer);
    for_each_bit(image.data != nullptr ? range.aspectMask & image.aspects : 0, [&](unsigned bit) {
      for (uint32_t level = 0; level < range.levelCount; ++level) {
        for (uint32_t layer = 0; layer < layers; ++layer) {
          // The slices of a volume's level need not lie together.
          Box box =
              level_box(image, {1U << bit, range.baseMipLevel + level, first_layer + layer, 1});
          for (uint32_t z = std::exchange(box.extent.depth, 1); z-- > 0;)
            ranges.push_back(range_of(box.address + z * box.slice_pitch, box.bytes()));
        }
      }
    });
    normalize(ranges);
  } else {
    return nullptr;
  }
  return std::make_shared<const Ranges>(std::move(ranges));
}

void record(VkCommandBuffer buffer, Dependencies dependencies) {
  driver::record(buffer, [dependencies = std::move(dependencies)](Execution& run) {
    run.device.scheduler->checker.add(dependencies);
  });
}

void CmdPipelineBarrier(VkCommandBuffer buffer, VkPipelineStageFlags source,
                        VkPipelineStageFlags target, VkDependencyFlags, uint32_t memory_count,
                        const VkMemoryBarrier* memory, uint32_t buffer_count,
                        const VkBufferMemoryBarrier* buffers, uint32_t image_count,
                        const VkImageMemoryBarrier* images) {
  record(buffer, dependencies_of(source, target, {memory, memory_count}, {buffers, buffer_count},
                                 {images, image_count}));
}

void CmdPipelineBarrier2(VkCommandBuffer buffer, const VkDependencyInfo* info) {
  record(buffer, dependencies_of(*info));
}

}  // namespace

Dependencies dependencies_of(const VkDependencyInfo& info) {
  Dependencies all;
  const auto add = [&](const auto* barriers, uint32_t count) {
    for (const auto& barrier : std::span(barriers, count)) {
      all.push_back({{barrier.srcStageMask, barrier.srcAccessMask},
                     {barrier.dstStageMask, barrier.dstAccessMask},
                     bytes_of(barrier)});
    }
  };
  add(info.pMemoryBarriers, info.memoryBarrierCount);
  add(info.pBufferMemoryBarriers, info.bufferMemoryBarrierCount);
  add(info.pImageMemoryBarriers, info.imageMemoryBarrierCount);
  return all;
}

Dependencies dependencies_of(VkPipelineStageFlags source, VkPipelineStageFlags target,
                             std::span<const VkMemoryBarrier> memory,
                             std::span<const VkBufferMemoryBarrier> buffers,
                             std::span<const VkImageMemoryBarrier> images) {
  Dependencies all{{{source}, {target}}};
  const auto add = [&](const auto& barriers) {
    for (const auto& barrier : barriers) {
      all.push_back(
          {{source, barrier.srcAccessMask}, {target, barrier.dstAccessMask}, bytes_of(barrier)});
    }
  };
  add(memory);
  add(buffers);
  add(images);
  return all;
}

Dependency dependency_of(const VkSubpassDependency& dependency) {
  return {{dependency.srcStageMask, dependency.srcAccessMask},
          {dependency.dstStageMask, dependency.dstAccessMask}};
}

Dependency dependency_of(const VkSubpassDependency2& dependency) {
  if (const auto* barrier =
          find_in_chain<VkMemoryBarrier2>(dependency.pNext, VK_STRUCTURE_TYPE_MEMORY_BARRIER_2))
    return dependencies_of({.memoryBarrierCount = 1, .pMemoryBarriers = barrier})[0];
  return {{dependency.srcStageMask, dependency.srcAccessMask},
          {dependency.dstStageMask, dependency.dstAccessMask}};
}

}  // namespace sync

EntryPoints barriers_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY_AS(CmdPipelineBarrier, sync::CmdPipelineBarrier),
      LOCKSTEP_ENTRY_AS(CmdPipelineBarrier2, sync::CmdPipelineBarrier2),
  };
  return table;
}

}  // namespace lockstep::harness::driver
