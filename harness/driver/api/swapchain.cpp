// Surfaces, headless or of an X11 window, and their swapchains.
#include "harness/driver/api/swapchain.h"

#include <deque>

#include "harness/driver/api/device.h"
#include "harness/driver/api/window.h"
#include "harness/driver/commands/scheduler.h"
#include "harness/driver/watch/link.h"

namespace lockstep::harness::driver {

struct SwapchainKHR : Object {
  std::vector<std::unique_ptr<Image>> images;
  std::vector<OwnedBlock> memory;
  std::vector<CommandBuffer> presentations;  // One for each image.
  // Guarded by the queue's lock.
  std::deque<uint32_t> free;
  VkResult status = VK_SUCCESS;  // Of the last presentation.
};

namespace {

constexpr VkSurfaceFormatKHR kSurfaceFormats[] = {{VK_FORMAT_B8G8R8A8_SRGB},
                                                  {VK_FORMAT_B8G8R8A8_UNORM},
                                                  {VK_FORMAT_R8G8B8A8_SRGB},
                                                  {VK_FORMAT_R8G8B8A8_UNORM}};
constexpr VkPresentModeKHR kPresentModes[] = {VK_PRESENT_MODE_FIFO_KHR, VK_PRESENT_MODE_MAILBOX_KHR,
                                              VK_PRESENT_MODE_IMMEDIATE_KHR};

VkResult GetPhysicalDeviceSurfaceSupportKHR(VkPhysicalDevice, uint32_t, VkSurfaceKHR surface,
                                            VkBool32* supported) {
  const std::optional<Window> window = Window::of(surface);
  const uint8_t depth = window ? window->geometry().depth : 0;
  *supported = is_headless(surface) || depth == 24 || depth == 32;
  return VK_SUCCESS;
}

VkResult GetPhysicalDeviceSurfaceCapabilitiesKHR(VkPhysicalDevice, VkSurfaceKHR surface,
                                                 VkSurfaceCapabilitiesKHR* out) {
  const std::optional<Window> window = Window::of(surface);
  *out = {.minImageCount = 2,
          .currentExtent = window ? window->geometry().extent : VkExtent2D{UINT32_MAX, UINT32_MAX},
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

// An X server takes only BGRA.
VkResult GetPhysicalDeviceSurfaceFormatsKHR(VkPhysicalDevice, VkSurfaceKHR surface, uint32_t* count,
                                            VkSurfaceFormatKHR* out) {
  return enumerate(Window::of(surface) ? 2 : std::size(kSurfaceFormats), count, out,
                   [](size_t i, VkSurfaceFormatKHR& item) { item = kSurfaceFormats[i]; });
}

VkResult GetPhysicalDeviceSurfacePresentModesKHR(VkPhysicalDevice, VkSurfaceKHR, uint32_t* count,
                                                 VkPresentModeKHR* out) {
  return enumerate(std::size(kPresentModes), count, out,
                   [](size_t i, VkPresentModeKHR& item) { item = kPresentModes[i]; });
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

void present(Scheduler& scheduler, SwapchainKHR& swapchain, uint32_t index,
             const std::optional<Window>& window) {
  const Box image = level_box(*swapchain.images[index], {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1});
  VkResult status = VK_SUCCESS;
  try {
    if (window) status = window->show(image);
  } catch (const Failure& failure) {
    status = failure.result;  // The surface is lost, not the device.
  }
  scheduler.update([&] {
    swapchain.status = status;
    swapchain.free.push_back(index);
  });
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
  auto owner = std::make_unique<SwapchainKHR>();
  SwapchainKHR& swapchain = *owner;
  for (uint32_t index = 0; index < info->minImageCount; ++index) {
    const Block& block = *swapchain.memory.emplace_back(device.addresses.allocate(image.size));
    image.address = block.address;
    image.data = block.bytes.data();
    swapchain.images.push_back(std::make_unique<Image>(image));
    swapchain.free.push_back(index);
    swapchain.presentations.emplace_back().commands = {
        [&swapchain, index, window = Window::of(info->surface)](Execution& run) {
          if (run.device.link) ++run.device.link->frame;
          present(*run.device.scheduler, swapchain, index, window);
        }};
  }
  *out = to_handle(owner.release());
  return VK_SUCCESS;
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
  Scheduler& scheduler = *from(device)->scheduler;
  const VkResult result = scheduler.wait(timeout, [&] { return !free.empty(); });
  if (result != VK_SUCCESS) return result == VK_TIMEOUT && timeout == 0 ? VK_NOT_READY : result;
  scheduler.update([&] {
    *index = free.front();
    free.pop_front();
  });
  Submission signals{.fence = from(fence)};
  if (semaphore) signals.signals.emplace_back(from(semaphore), 1);
  return scheduler.submit(scheduler.queues[0], {signals});
}

VkResult AcquireNextImage2KHR(VkDevice device, const VkAcquireNextImageInfoKHR* info,
                              uint32_t* index) {
  return AcquireNextImageKHR(device, info->swapchain, info->timeout, info->semaphore, info->fence,
                             index);
}

// Showing an image is a command, since the work that draws it may still be waiting.
VkResult QueuePresentKHR(VkQueue queue, const VkPresentInfoKHR* info) {
  Submission presentation;
  for (VkSemaphore semaphore : std::span(info->pWaitSemaphores, info->waitSemaphoreCount)) {
    presentation.waits.emplace_back(from(semaphore), 1, VK_PIPELINE_STAGE_2_NONE);
  }
  const std::span swapchains(info->pSwapchains, info->swapchainCount);
  for (size_t i = 0; i < swapchains.size(); ++i) {
    presentation.buffers.push_back(&from(swapchains[i])->presentations.at(info->pImageIndices[i]));
  }
  const VkResult submitted = from(queue)->scheduler->submit(*from(queue), {presentation});
  VkResult worst = submitted;
  from(queue)->scheduler->update([&] {
    for (size_t i = 0; i < swapchains.size(); ++i) {
      const VkResult result = submitted != VK_SUCCESS ? submitted : from(swapchains[i])->status;
      if (info->pResults != nullptr) info->pResults[i] = result;
      if (worst == VK_SUCCESS || (worst > 0 && result < 0)) worst = result;
    }
  });
  return worst;
}

}  // namespace

const Block& swapchain_memory(VkSwapchainKHR swapchain, uint32_t image_index) {
  return *from(swapchain)->memory.at(image_index);
}

EntryPoints swapchain_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY(GetPhysicalDeviceSurfaceSupportKHR),
      LOCKSTEP_ENTRY(GetPhysicalDeviceSurfaceCapabilitiesKHR),
      LOCKSTEP_ENTRY(GetPhysicalDeviceSurfaceFormatsKHR),
      LOCKSTEP_ENTRY(GetPhysicalDeviceSurfacePresentModesKHR),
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
