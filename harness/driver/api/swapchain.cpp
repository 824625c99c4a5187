// Headless surfaces and their swapchains, for programs that must have somewhere to present.
#include "harness/driver/api/swapchain.h"

#include <deque>

#include "harness/driver/api/device.h"
#include "harness/driver/commands/queue.h"

namespace lockstep::harness::driver {

struct SurfaceKHR : Object {};

struct SwapchainKHR : Object {
  std::vector<std::unique_ptr<Image>> images;
  std::vector<OwnedBlock> memory;
  std::deque<uint32_t> free;  // Guarded by the queue's lock.
};

namespace {

constexpr VkSurfaceFormatKHR kSurfaceFormats[] = {{VK_FORMAT_B8G8R8A8_SRGB},
                                                  {VK_FORMAT_B8G8R8A8_UNORM},
                                                  {VK_FORMAT_R8G8B8A8_SRGB},
                                                  {VK_FORMAT_R8G8B8A8_UNORM}};
constexpr VkPresentModeKHR kPresentModes[] = {VK_PRESENT_MODE_FIFO_KHR, VK_PRESENT_MODE_MAILBOX_KHR,
                                              VK_PRESENT_MODE_IMMEDIATE_KHR};

VkResult CreateHeadlessSurfaceEXT(VkInstance, const VkHeadlessSurfaceCreateInfoEXT*, Allocator,
                                  VkSurfaceKHR* surface) {
  return publish(SurfaceKHR{}, surface);
}

void DestroySurfaceKHR(VkInstance, VkSurfaceKHR surface, Allocator) { delete from(surface); }

VkResult GetPhysicalDeviceSurfaceSupportKHR(VkPhysicalDevice, uint32_t, VkSurfaceKHR,
                                            VkBool32* supported) {
  *supported = VK_TRUE;
  return VK_SUCCESS;
}

VkResult GetPhysicalDeviceSurfaceCapabilitiesKHR(VkPhysicalDevice, VkSurfaceKHR,
                                                 VkSurfaceCapabilitiesKHR* out) {
  *out = {.minImageCount = 2,
          .currentExtent = {UINT32_MAX, UINT32_MAX},
          .minImageExtent = {1, 1},
          .maxImageExtent = {kMaxImageSize, kMaxImageSize},
          .maxImageArrayLayers = 1,
          .supportedTransforms = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
          .currentTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
          .supportedCompositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
          .supportedUsageFlags = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                 VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT |
                                 VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
                                 VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT};
  return VK_SUCCESS;
}

template <const auto& kItems, class Item>
VkResult list(VkPhysicalDevice, VkSurfaceKHR, uint32_t* count, Item* out) {
  return enumerate(std::size(kItems), count, out, [](size_t i, Item& item) { item = kItems[i]; });
}

VkResult GetPhysicalDevicePresentRectanglesKHR(VkPhysicalDevice, VkSurfaceKHR, uint32_t* count,
                                               VkRect2D* out) {
  return enumerate(1, count, out,
                   [](size_t, VkRect2D& item) { item = {{}, {kMaxImageSize, kMaxImageSize}}; });
}

VkResult GetDeviceGroupPresentCapabilitiesKHR(VkDevice, VkDeviceGroupPresentCapabilitiesKHR* out) {
  *out = {out->sType, out->pNext, {1}, VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR};
  return VK_SUCCESS;
}

VkResult GetDeviceGroupSurfacePresentModesKHR(VkDevice, VkSurfaceKHR,
                                              VkDeviceGroupPresentModeFlagsKHR* modes) {
  *modes = VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR;
  return VK_SUCCESS;
}

VkResult CreateSwapchainKHR(VkDevice handle, const VkSwapchainCreateInfoKHR* info, Allocator,
                            VkSwapchainKHR* out) {
  Device& device = *from(handle);
  Image image =
      lay_out(device.chip, {.imageType = VK_IMAGE_TYPE_2D,
                            .format = info->imageFormat,
                            .extent = {info->imageExtent.width, info->imageExtent.height, 1},
                            .mipLevels = 1,
                            .arrayLayers = 1,
                            .samples = VK_SAMPLE_COUNT_1_BIT});
  SwapchainKHR swapchain;
  for (uint32_t index = 0; index < info->minImageCount; ++index) {
    const Block& block = *swapchain.memory.emplace_back(device.addresses.allocate(image.size));
    image.address = block.address;
    image.data = block.bytes.data();
    swapchain.images.push_back(std::make_unique<Image>(image));
    swapchain.free.push_back(index);
  }
  return publish(std::move(swapchain), out);
}

VkResult GetSwapchainImagesKHR(VkDevice, VkSwapchainKHR swapchain, uint32_t* count, VkImage* out) {
  const auto& images = from(swapchain)->images;
  return enumerate(images.size(), count, out,
                   [&](size_t i, VkImage& item) { item = to_handle(images[i].get()); });
}

// The signals are queued behind the image's last presentation.
VkResult AcquireNextImageKHR(VkDevice device, VkSwapchainKHR swapchain, uint64_t timeout,
                             VkSemaphore semaphore, VkFence fence, uint32_t* index) {
  std::deque<uint32_t>& free = from(swapchain)->free;
  Queue& queue = *from(device)->queue;
  const VkResult result = queue.wait(timeout, [&] { return !free.empty(); });
  if (result != VK_SUCCESS) return result == VK_TIMEOUT && timeout == 0 ? VK_NOT_READY : result;
  queue.change([&] {
    *index = free.front();
    free.pop_front();
  });
  Submission signals{.fence = from(fence)};
  if (semaphore) signals.signals.emplace_back(from(semaphore), 1);
  return queue.submit({signals});
}

VkResult AcquireNextImage2KHR(VkDevice device, const VkAcquireNextImageInfoKHR* info,
                              uint32_t* index) {
  return AcquireNextImageKHR(device, info->swapchain, info->timeout, info->semaphore, info->fence,
                             index);
}

VkResult QueuePresentKHR(VkQueue queue, const VkPresentInfoKHR* info) {
  Submission waits;
  for (VkSemaphore semaphore : std::span(info->pWaitSemaphores, info->waitSemaphoreCount)) {
    waits.waits.emplace_back(from(semaphore), 1, VK_PIPELINE_STAGE_2_NONE);
  }
  const VkResult result = from(queue)->submit({waits});
  from(queue)->change([&] {
    for (uint32_t i = 0; i < info->swapchainCount; ++i) {
      from(info->pSwapchains[i])->free.push_back(info->pImageIndices[i]);
      if (info->pResults != nullptr) info->pResults[i] = result;
    }
  });
  return result;
}

}  // namespace

const Block& swapchain_memory(VkSwapchainKHR swapchain, uint32_t image_index) {
  return *from(swapchain)->memory.at(image_index);
}

EntryPoints swapchain_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY(CreateHeadlessSurfaceEXT),
      LOCKSTEP_ENTRY(DestroySurfaceKHR),
      LOCKSTEP_ENTRY(GetPhysicalDeviceSurfaceSupportKHR),
      LOCKSTEP_ENTRY(GetPhysicalDeviceSurfaceCapabilitiesKHR),
      LOCKSTEP_ENTRY_AS(GetPhysicalDeviceSurfaceFormatsKHR, list<kSurfaceFormats>),
      LOCKSTEP_ENTRY_AS(GetPhysicalDeviceSurfacePresentModesKHR, list<kPresentModes>),
      LOCKSTEP_ENTRY(GetPhysicalDevicePresentRectanglesKHR),
      LOCKSTEP_ENTRY(GetDeviceGroupPresentCapabilitiesKHR),
      LOCKSTEP_ENTRY(GetDeviceGroupSurfacePresentModesKHR),
      LOCKSTEP_ENTRY(CreateSwapchainKHR),
      LOCKSTEP_ENTRY_AS(DestroySwapchainKHR, destroy),
      LOCKSTEP_ENTRY(GetSwapchainImagesKHR),
      LOCKSTEP_ENTRY(AcquireNextImageKHR),
      LOCKSTEP_ENTRY(AcquireNextImage2KHR),
      LOCKSTEP_ENTRY(QueuePresentKHR),
  };
  return table;
}

}  // namespace lockstep::harness::driver
