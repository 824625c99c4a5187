// A Vulkan driver that is Mesa's, but watches two things of which the kernel is never told: the
// robustness that each device enables, and images that the host is to address.
#include <dlfcn.h>
#include <vulkan/vk_icd.h>

#include <atomic>
#include <bit>
#include <string_view>

#include "harness/shim/preload/process.h"
#include "isa/gcn/swizzle.h"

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

// Mesa's own functions, and the chip of the latest device.
struct Wrapped {
  std::atomic<PFN_vkCreateDevice> create_device;
  std::atomic<PFN_vkGetPhysicalDeviceProperties> get_properties;
  std::atomic<PFN_vkGetDeviceProcAddr> look_up;
  std::atomic<isa::Target> target;
};

Wrapped& wrapped() {
  static Wrapped state;
  return state;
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
  VkPhysicalDeviceProperties properties{};
  wrapped().get_properties.load()(physical, &properties);
  if (const auto target = isa::find_target(properties.vendorID, properties.deviceID))
    wrapped().target = *target;
  return wrapped().create_device.load()(physical, info, allocator, device);
}

template <class Function>
Function of_device(VkDevice device, const char* name) {
  return reinterpret_cast<Function>(wrapped().look_up.load()(device, name));
}

// RADV has no compressed formats but BC, and aligns an image to a block of its swizzle mode.
bool has_blocks_out_of_view(VkDevice device, const VkImageCreateInfo& info, VkImage image) {
  if (info.format < VK_FORMAT_BC1_RGB_UNORM_BLOCK || info.format > VK_FORMAT_BC7_SRGB_BLOCK)
    return false;
  const bool has_8_bytes = info.format <= VK_FORMAT_BC1_RGBA_SRGB_BLOCK ||
                           info.format == VK_FORMAT_BC4_UNORM_BLOCK ||
                           info.format == VK_FORMAT_BC4_SNORM_BLOCK;
  const isa::ImageShape shape{
      .dimension = info.imageType == VK_IMAGE_TYPE_3D ? isa::Dimension::k3D : isa::Dimension::k2D,
      .format = isa::compressed_format(
          has_8_bytes ? isa::Compression::kBc1 : isa::Compression::kBc7, isa::Numeric::kUnorm),
      .extent = {info.extent.width, info.extent.height, info.extent.depth},
      .levels = info.mipLevels};
  VkMemoryRequirements memory{};
  of_device<PFN_vkGetImageMemoryRequirements>(device, "vkGetImageMemoryRequirements")(device, image,
                                                                                      &memory);
  return !isa::gcn::plain_views_cover(shape, std::countr_zero(memory.alignment));
}

// Only Intel's tiles are the chip's. On the others the host and the GPU would disagree about where
// a texel is, so an image is refused if the host would work that out.
VkResult create_image(VkDevice device, const VkImageCreateInfo* info,
                      const VkAllocationCallbacks* allocator, VkImage* image) {
  constexpr VkImageUsageFlags kHostTransfer = 0x400000;  // Newer than Debian 12's headers.
  const isa::Target target = wrapped().target;
  const VkResult result =
      of_device<PFN_vkCreateImage>(device, "vkCreateImage")(device, info, allocator, image);
  if (result != VK_SUCCESS || info->tiling == VK_IMAGE_TILING_LINEAR) return result;

  const auto refuse = [&](const char* reason) {
    of_device<PFN_vkDestroyImage>(device, "vkDestroyImage")(device, *image, allocator);
    process_reporter().report(target, Error(Error::Kind::kUnsupported, reason));
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  };
  if (isa::family(target) != isa::Family::kGen && (info->usage & kHostTransfer) != 0)
    return refuse("host copies of tiled images are not emulated");
  if (isa::family(target) == isa::Family::kGcn && has_blocks_out_of_view(device, *info, *image)) {
    return refuse(
        "the smallest levels of a compressed image of this size are not emulated; give it fewer "
        "levels, or sides that are powers of two");
  }
  return result;
}

PFN_vkVoidFunction look_up_in_device(VkDevice device, const char* name) {
  if (std::string_view(name) == "vkCreateImage")
    return reinterpret_cast<PFN_vkVoidFunction>(create_image);
  return wrapped().look_up.load()(device, name);
}

PFN_vkVoidFunction look_up(const char* entry_point, VkInstance instance, const char* name) {
  const auto mesa = of_mesa<PFN_vkGetInstanceProcAddr>(entry_point);
  const PFN_vkVoidFunction function = mesa != nullptr ? mesa(instance, name) : nullptr;
  if (function == nullptr) return function;
  if (std::string_view(name) == "vkGetDeviceProcAddr") {
    wrapped().look_up = reinterpret_cast<PFN_vkGetDeviceProcAddr>(function);
    return reinterpret_cast<PFN_vkVoidFunction>(look_up_in_device);
  }
  if (std::string_view(name) != "vkCreateDevice") return function;
  wrapped().create_device = reinterpret_cast<PFN_vkCreateDevice>(function);
  wrapped().get_properties = reinterpret_cast<PFN_vkGetPhysicalDeviceProperties>(
      mesa(instance, "vkGetPhysicalDeviceProperties"));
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
