#include "harness/runner/session.h"

#include <chrono>

namespace lockstep::harness::runner {

Session::~Session() {
  vk.vkResetCommandBuffer(context.commands, 0);
  for (; !destructors_.empty(); destructors_.pop_back()) destructors_.back()();
}

void Session::record_barrier(VkPipelineStageFlags stages, VkAccessFlags accesses) {
  const VkMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                .dstAccessMask = accesses};
  vk.vkCmdPipelineBarrier(context.commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, stages, 0, 1,
                          &barrier, 0, nullptr, 0, nullptr);
}

VkCommandBuffer Session::next_step() {
  if (pending_steps_++ == 0) {
    const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    check(vk.vkBeginCommandBuffer(context.commands, &info), "vkBeginCommandBuffer");
  }
  record_barrier(VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                 VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
  return context.commands;
}

void Session::submit() {
  if (pending_steps_ == 0) return;
  pending_steps_ = 0;
  record_barrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
  check(vk.vkEndCommandBuffer(context.commands), "vkEndCommandBuffer");
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &context.commands};
  const auto start = std::chrono::steady_clock::now();
  VkResult result = vk.vkQueueSubmit(context.queue, 1, &info, VK_NULL_HANDLE);
  if (result == VK_SUCCESS) result = vk.vkQueueWaitIdle(context.queue);
  busy_seconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  is_lost_ = result == VK_ERROR_DEVICE_LOST;
  check(result, "vkQueueSubmit");
}

}  // namespace lockstep::harness::runner
