#pragma once

#include <vulkan/vulkan_core.h>

#include "isa/common/format.h"

namespace lockstep::harness::driver {

// How one aspect of `format` is stored. None if it has no such aspect.
isa::Format aspect_format(VkFormat format, VkImageAspectFlags aspect = VK_IMAGE_ASPECT_COLOR_BIT);

VkImageAspectFlags format_aspects(VkFormat format);

// How many 64-bit channels the format has.
unsigned wide_channels(VkFormat format);

}  // namespace lockstep::harness::driver
