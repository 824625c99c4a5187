// Vulkan's barriers and subpass dependencies, of both versions, as the checker's dependencies.
#pragma once

#include "harness/driver/api/api.h"
#include "harness/driver/sync/history.h"

namespace lockstep::harness::driver::sync {

using Dependencies = std::vector<Dependency>;

Dependencies dependencies_of(const VkDependencyInfo& info);
Dependencies dependencies_of(VkPipelineStageFlags source, VkPipelineStageFlags target,
                             std::span<const VkMemoryBarrier> memory,
                             std::span<const VkBufferMemoryBarrier> buffers,
                             std::span<const VkImageMemoryBarrier> images);

Dependency dependency_of(const VkSubpassDependency& dependency);
Dependency dependency_of(const VkSubpassDependency2& dependency);

}  // namespace lockstep::harness::driver::sync
