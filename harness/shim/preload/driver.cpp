// A Vulkan driver that is Mesa's but for one thing: it sees which robustness each device enables,
// of which the kernel is never told.
#include <dlfcn.h>
#include <vulkan/vk_icd.h>

#include <atomic>
#include <string_view>

#include "harness/shim/preload/process.h"

namespace lockstep::harness::shim {
namespace {

template <class Function>
Function of_mesa(const char* name) {
  static void* const kLibrary = [] {
    const char* path = events::environment(kDriverVariable);
    return path != nullptr ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : nullptr;
  }();
  return kLibrary != nullptr ? reinterpret_cast<Function>(dlsym(kLibrary, name)) : nullptr;
}

std::atomic<PFN_vkCreateDevice>& mesa_create_device() {
  static std::atomic<PFN_vkCreateDevice> function;
  return function;
}

template <class Features>
Features find_features(const VkDeviceCreateInfo& info, VkStructureType type) {
  for (const auto* next = static_cast<const VkBaseInStructure*>(info.pNext); next != nullptr;
       next = next->pNext) {
    if (next->sType == type) return *reinterpret_cast<const Features*>(next);
  }
  return {};
}

// Pipelines may ask for robustness one by one, so a device that lets them counts as having it.
VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* device) {
  const VkPhysicalDeviceFeatures core =
      info->pEnabledFeatures != nullptr ? *info->pEnabledFeatures
                                        : find_features<VkPhysicalDeviceFeatures2>(
                                              *info, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2)
                                              .features;
  const VkBool32 by_pipeline =
      find_features<VkPhysicalDevicePipelineRobustnessFeaturesEXT>(
          *info, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_ROBUSTNESS_FEATURES_EXT)
          .pipelineRobustness;
  const VkBool32 images = find_features<VkPhysicalDeviceVulkan13Features>(
                              *info, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES)
                              .robustImageAccess |
                          find_features<VkPhysicalDeviceImageRobustnessFeatures>(
                              *info, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_ROBUSTNESS_FEATURES)
                              .robustImageAccess |
                          find_features<VkPhysicalDeviceRobustness2FeaturesEXT>(
                              *info, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT)
                              .robustImageAccess2;
  process_reporter().add_device((core.robustBufferAccess | by_pipeline) != 0,
                                (images | by_pipeline) != 0);
  return mesa_create_device().load()(physical, info, allocator, device);
}

PFN_vkVoidFunction look_up(const char* entry_point, VkInstance instance, const char* name) {
  const auto mesa = of_mesa<PFN_vkGetInstanceProcAddr>(entry_point);
  const PFN_vkVoidFunction function = mesa != nullptr ? mesa(instance, name) : nullptr;
  if (function == nullptr || std::string_view(name) != "vkCreateDevice") return function;
  mesa_create_device() = reinterpret_cast<PFN_vkCreateDevice>(function);
  return reinterpret_cast<PFN_vkVoidFunction>(create_device);
}

}  // namespace
}  // namespace lockstep::harness::shim

using namespace lockstep::harness::shim;

#pragma GCC visibility push(default)
extern "C" {

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
  const auto mesa = of_mesa<PFN_vkNegotiateLoaderICDInterfaceVersion>(__func__);
  return mesa != nullptr ? mesa(version) : VK_ERROR_INCOMPATIBLE_DRIVER;
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char* name) {
  return look_up(__func__, instance, name);
}

PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance instance, const char* name) {
  return look_up(__func__, instance, name);
}

}  // extern "C"
#pragma GCC visibility pop
