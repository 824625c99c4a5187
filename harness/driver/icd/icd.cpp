// All that the shared object exports.
#include "harness/driver/api/api.h"

extern "C" {

// Version 5 is the first in which the loader, not the driver, checks an application's version.
[[gnu::visibility("default")]] VkResult vk_icdNegotiateLoaderICDInterfaceVersion(
    uint32_t* version) {
  *version = std::min(*version, 5u);
  return VK_SUCCESS;
}

[[gnu::visibility("default")]] PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance /*instance*/,
                                                                            const char* name) {
  return lockstep::harness::driver::find_entry_point(name);
}

}  // extern "C"
