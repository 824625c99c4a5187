// Submission, fences, semaphores and events.
#include "harness/driver/api/device.h"
#include "harness/driver/commands/scheduler.h"
#include "harness/driver/sync/barriers.h"

namespace lockstep::harness::driver {

struct SyncEvent : Object {
  bool is_set = false;
  sync::Signal signal;  // Empty if the host set it.
};

namespace {

Scheduler& scheduler_of(VkDevice device) { return *from(device)->scheduler; }

// What the host sees signalled is over before anything that it submits afterwards.
bool observe(VkDevice device, bool is_signalled, const sync::Signal& signal) {
  if (is_signalled) scheduler_of(device).checker.note_completed(signal);
  return is_signalled;
}

VkResult poll(VkDevice device, const bool& flag, const sync::Signal& signal, VkResult yes,
              VkResult no) {
  const VkResult result =
      scheduler_of(device).wait(0, [&] { return observe(device, flag, signal); });
  return result == VK_SUCCESS ? yes : result == VK_TIMEOUT ? no : result;
}

// `values` may be null unless there is a timeline semaphore.
Submission::Values pair_up(std::span<const VkSemaphore> semaphores, const uint64_t* values) {
  Submission::Values pairs;
  for (size_t i = 0; i < semaphores.size(); ++i) {
    Semaphore* semaphore = from(semaphores[i]);
    pairs.emplace_back(semaphore, semaphore->is_timeline && values != nullptr ? values[i] : 0);
  }
  return pairs;
}

Submission to_submission(const VkSubmitInfo& info) {
  const auto* chained = find_in_chain<VkTimelineSemaphoreSubmitInfo>(
      info.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
  const VkTimelineSemaphoreSubmitInfo values = chained ? *chained : VkTimelineSemaphoreSubmitInfo{};
  Submission submission{.waits = pair_up({info.pWaitSemaphores, info.waitSemaphoreCount},
                                         values.pWaitSemaphoreValues),
                        .signals = pair_up({info.pSignalSemaphores, info.signalSemaphoreCount},
                                           values.pSignalSemaphoreValues)};
  for (size_t i = 0; info.pWaitDstStageMask != nullptr && i < submission.waits.size(); ++i)
    submission.waits[i].stages = info.pWaitDstStageMask[i];
  for (VkCommandBuffer buffer : std::span(info.pCommandBuffers, info.commandBufferCount)) {
    submission.buffers.push_back(from(buffer));
  }
  return submission;
}

Submission to_submission(const VkSubmitInfo2& info) {
  Submission submission;
  for (const auto& wait : std::span(info.pWaitSemaphoreInfos, info.waitSemaphoreInfoCount)) {
    submission.waits.emplace_back(from(wait.semaphore), wait.value, wait.stageMask);
  }
  for (const auto& buffer : std::span(info.pCommandBufferInfos, info.commandBufferInfoCount)) {
    submission.buffers.push_back(from(buffer.commandBuffer));
  }
  for (const auto& signal : std::span(info.pSignalSemaphoreInfos, info.signalSemaphoreInfoCount)) {
    submission.signals.emplace_back(from(signal.semaphore), signal.value, signal.stageMask);
  }
  return submission;
}

template <class Info>
VkResult submit(VkQueue queue, uint32_t count, const Info* infos, VkFence fence) {
  std::vector<Submission> submissions;
  for (const Info& info : std::span(infos, count)) submissions.push_back(to_submission(info));
  submissions.push_back({.fence = from(fence)});
  return from(queue)->scheduler->submit(*from(queue), std::move(submissions));
}

VkResult QueueBindSparse(VkQueue, uint32_t, const VkBindSparseInfo*, VkFence) {
  return VK_ERROR_FEATURE_NOT_PRESENT;
}

VkResult QueueWaitIdle(VkQueue queue) {
  return from(queue)->scheduler->wait_idle({from(queue), 1});
}
VkResult DeviceWaitIdle(VkDevice device) {
  return scheduler_of(device).wait_idle(scheduler_of(device).queues);
}

VkResult CreateFence(VkDevice, const VkFenceCreateInfo* info, Allocator, VkFence* fence) {
  return publish(Fence{{}, (info->flags & VK_FENCE_CREATE_SIGNALED_BIT) != 0}, fence);
}

VkResult ResetFences(VkDevice device, uint32_t count, const VkFence* fences) {
  scheduler_of(device).update([&] {
    for (VkFence fence : std::span(fences, count)) from(fence)->is_signalled = false;
  });
  return VK_SUCCESS;
}

VkResult GetFenceStatus(VkDevice device, VkFence fence) {
  return poll(device, from(fence)->is_signalled, from(fence)->signal, VK_SUCCESS, VK_NOT_READY);
}

VkResult WaitForFences(VkDevice device, uint32_t count, const VkFence* fences, VkBool32 all,
                       uint64_t timeout) {
  return scheduler_of(device).wait(timeout, [&] {
    const auto ready = std::count_if(fences, fences + count, [&](VkFence fence) {
      return observe(device, from(fence)->is_signalled, from(fence)->signal);
    });
    return ready >= (all ? count : 1);
  });
}

VkResult CreateSemaphore(VkDevice, const VkSemaphoreCreateInfo* info, Allocator,
                         VkSemaphore* semaphore) {
  const auto* type = find_in_chain<VkSemaphoreTypeCreateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
  const bool is_timeline = type != nullptr && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE;
  return publish(Semaphore{{}, is_timeline, is_timeline ? type->initialValue : 0}, semaphore);
}

VkResult GetSemaphoreCounterValue(VkDevice device, VkSemaphore semaphore, uint64_t* value) {
  return scheduler_of(device).wait(0, [&] {
    *value = from(semaphore)->value;
    return observe(device, true, from(semaphore)->signal_of(*value));
  });
}

VkResult SignalSemaphore(VkDevice device, const VkSemaphoreSignalInfo* info) {
  scheduler_of(device).change([&] { from(info->semaphore)->value = info->value; });
  return VK_SUCCESS;
}

VkResult WaitSemaphores(VkDevice device, const VkSemaphoreWaitInfo* info, uint64_t timeout) {
  return scheduler_of(device).wait(timeout, [&] {
    uint32_t ready = 0;
    for (uint32_t i = 0; i < info->semaphoreCount; ++i) {
      const Semaphore& semaphore = *from(info->pSemaphores[i]);
      ready += observe(device, semaphore.value >= info->pValues[i],
                       semaphore.signal_of(info->pValues[i]));
    }
    return ready >= (info->flags & VK_SEMAPHORE_WAIT_ANY_BIT ? 1 : info->semaphoreCount);
  });
}

VkResult CreateEvent(VkDevice, const VkEventCreateInfo*, Allocator, VkEvent* event) {
  return publish(SyncEvent{}, event);
}

VkResult GetEventStatus(VkDevice device, VkEvent event) {
  return poll(device, from(event)->is_set, from(event)->signal, VK_EVENT_SET, VK_EVENT_RESET);
}

template <bool kValue>
VkResult set_event(VkDevice device, VkEvent event) {
  scheduler_of(device).change([&] {
    from(event)->is_set = kValue;
    from(event)->signal = {};
  });
  return VK_SUCCESS;
}

template <bool kValue, class Stages>
void record_event(VkCommandBuffer buffer, VkEvent event, Stages) {
  record(buffer, [event](Execution& run) {
    run.device.scheduler->update([&] {
      from(event)->is_set = kValue;
      from(event)->signal = run.device.scheduler->checker.signal();
    });
  });
}

void wait_event(VkCommandBuffer buffer, VkEvent event, const sync::Dependencies& dependencies) {
  record(buffer, [=](Execution& run) {
    sync::Dependencies met = dependencies;
    run.device.scheduler->update([&] {
      run.is_blocked = !from(event)->is_set;
      for (sync::Dependency& dependency : met)
        dependency.signalled = from(event)->signal.position();
    });
    if (!run.is_blocked) run.device.scheduler->checker.add(met);
  });
}

void CmdWaitEvents(VkCommandBuffer buffer, uint32_t count, const VkEvent* events,
                   VkPipelineStageFlags source, VkPipelineStageFlags target, uint32_t memory_count,
                   const VkMemoryBarrier* memory, uint32_t buffer_count,
                   const VkBufferMemoryBarrier* buffers, uint32_t image_count,
                   const VkImageMemoryBarrier* images) {
  const sync::Dependencies dependencies = sync::dependencies_of(
      source, target, {memory, memory_count}, {buffers, buffer_count}, {images, image_count});
  for (VkEvent event : std::span(events, count)) wait_event(buffer, event, dependencies);
}

void CmdWaitEvents2(VkCommandBuffer buffer, uint32_t count, const VkEvent* events,
                    const VkDependencyInfo* infos) {
  for (uint32_t i = 0; i < count; ++i)
    wait_event(buffer, events[i], sync::dependencies_of(infos[i]));
}

}  // namespace

EntryPoints queue_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY_AS(QueueSubmit, submit),
      LOCKSTEP_ENTRY_AS(QueueSubmit2, submit),
      LOCKSTEP_ENTRY(QueueBindSparse),
      LOCKSTEP_ENTRY(QueueWaitIdle),
      LOCKSTEP_ENTRY(DeviceWaitIdle),
      LOCKSTEP_NO_EFFECT(QueueBeginDebugUtilsLabelEXT),
      LOCKSTEP_NO_EFFECT(QueueEndDebugUtilsLabelEXT),
      LOCKSTEP_NO_EFFECT(QueueInsertDebugUtilsLabelEXT),
      LOCKSTEP_ENTRY(CreateFence),
      LOCKSTEP_ENTRY_AS(DestroyFence, destroy),
      LOCKSTEP_ENTRY(ResetFences),
      LOCKSTEP_ENTRY(GetFenceStatus),
      LOCKSTEP_ENTRY(WaitForFences),
      LOCKSTEP_ENTRY(CreateSemaphore),
      LOCKSTEP_ENTRY_AS(DestroySemaphore, destroy),
      LOCKSTEP_ENTRY(GetSemaphoreCounterValue),
      LOCKSTEP_ENTRY(SignalSemaphore),
      LOCKSTEP_ENTRY(WaitSemaphores),
      LOCKSTEP_ENTRY(CreateEvent),
      LOCKSTEP_ENTRY_AS(DestroyEvent, destroy),
      LOCKSTEP_ENTRY(GetEventStatus),
      LOCKSTEP_ENTRY_AS(SetEvent, set_event<true>),
      LOCKSTEP_ENTRY_AS(ResetEvent, set_event<false>),
      LOCKSTEP_ENTRY_AS(CmdSetEvent, record_event<true>),
      LOCKSTEP_ENTRY_AS(CmdSetEvent2, record_event<true>),
      LOCKSTEP_ENTRY_AS(CmdResetEvent, record_event<false>),
      LOCKSTEP_ENTRY_AS(CmdResetEvent2, record_event<false>),
      LOCKSTEP_ENTRY(CmdWaitEvents),
      LOCKSTEP_ENTRY(CmdWaitEvents2),
  };
  return table;
}

}  // namespace lockstep::harness::driver
