// Vulkan's pipeline stages and kinds of access, with its shorthands spelt out.
#pragma once

#include <vulkan/vulkan_core.h>

#include <string>

namespace lockstep::harness::driver::sync {

using Stages = VkPipelineStageFlags2;
using Accesses = VkAccessFlags2;

struct Scope {
  Stages stages = 0;
  Accesses accesses = 0;
};

inline constexpr Scope kEverything{VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                                   VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT};

// Replaces each bit that stands for several.
Scope expanded(Scope scope);
// Of expanded stages: adds those that come logically earlier, or later.
Stages with_earlier(Stages stages);
Stages with_later(Stages stages);

// What to write in a barrier of either version, as in "COMPUTE_SHADER".
std::string stage_names(Stages stages);
std::string access_names(Accesses accesses);

}  // namespace lockstep::harness::driver::sync
