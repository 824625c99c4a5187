#pragma once

#include "harness/driver/resources/resources.h"

namespace lockstep::harness::driver {

const Block& swapchain_memory(VkSwapchainKHR swapchain, uint32_t image_index);

}  // namespace lockstep::harness::driver
