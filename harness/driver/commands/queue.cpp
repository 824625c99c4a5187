// Submission, fences, semaphores and events.
#include "harness/driver/commands/queue.h"

#include "harness/driver/api/device.h"
#include "harness/driver/sync/barriers.h"

namespace lockstep::harness::driver {

struct Fence : Object {
  bool is_signalled = false;
  sync::Position position = 0;
};

// A binary semaphore counts from 0 to 1, and back when it is waited for.
struct Semaphore : Object {
  // When the queue signalled it, and after which stages.
  struct Signal {
    sync::Position position = 0;
    sync::Stages stages = 0;
  };

  void signal(uint64_t next, Signal signal) {
    constexpr size_t kSignalsKept = 256;
    value = is_timeline ? next : 1;
    signals[value] = signal;
    if (signals.size() > kSignalsKept) signals.erase(signals.begin());
  }

  // The one that a wait for `wanted` depends on.
  Signal signal_of(uint64_t wanted) const {
    const auto found = signals.lower_bound(is_timeline ? wanted : 1);
    return found != signals.end() ? found->second : Signal();
  }

  bool is_timeline = false;
  uint64_t value = 0;
  std::map<uint64_t, Signal> signals;  // By value.
};

struct SyncEvent : Object {
  bool is_set = false;
  sync::Position position = 0;  // Zero if the host set it.
};

VkResult Queue::submit(std::vector<Submission> submissions) {
  return change([&] { std::ranges::move(submissions, std::back_inserter(pending_)); });
}

VkResult Queue::change(const std::function<void()>& action) {
  Lock lock(mutex_);
  action();
  ++changes_;
  changed_.notify_all();
  // A thread that is running commands will see the change when it next takes the lock.
  if (!std::exchange(is_running_, true)) {
    while (!is_lost_ && !pending_.empty()) {
      const uint64_t changes = changes_;
      if (run(pending_.front(), lock)) {
        pending_.pop_front();
      } else if (changes == changes_) {
        break;
      }
      changed_.notify_all();
    }
    is_running_ = false;
    changed_.notify_all();
  }
  return is_lost_ ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

void Queue::update(const std::function<void()>& action) {
  const Lock lock(mutex_);
  action();
  changed_.notify_all();
}

VkResult Queue::wait(uint64_t timeout, const std::function<bool()>& is_ready) {
  constexpr uint64_t kForEver = uint64_t{1} << 60;
  const auto deadline =
      std::chrono::steady_clock::now() + std::chrono::nanoseconds(std::min(timeout, kForEver));
  std::unique_lock lock(mutex_);
  if (!changed_.wait_until(lock, deadline, [&] { return is_lost_ || is_ready(); })) {
    return VK_TIMEOUT;
  }
  return is_lost_ ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

VkResult Queue::wait_idle() {
  return wait(UINT64_MAX, [this] {
    if (pending_.empty()) checker.note_completed(checker.now());
    return pending_.empty();
  });
}

// Returns false where it has to wait, and goes on from there next time.
bool Queue::run(Submission& submission, Lock& lock) {
  for (; !submission.waits.empty(); submission.waits.pop_back()) {
    const auto [semaphore, value, stages] = submission.waits.back();
    if (semaphore->value < (semaphore->is_timeline ? value : 1)) return false;
    if (!semaphore->is_timeline) semaphore->value = 0;
    const Semaphore::Signal signal = semaphore->signal_of(value);
    checker.add({{.source = {signal.stages},
                  .target = {stages, sync::kEverything.accesses},
                  .is_semaphore = true,
                  .signalled = signal.position}});
  }
  bool is_done = false;
  std::exception_ptr failure;
  lock.unlock();
  try {
    is_done = run_commands(submission);
  } catch (...) {
    failure = std::current_exception();
  }
  if (failure) report_loss(failure);
  lock.lock();
  is_lost_ = failure != nullptr;
  if (!is_done) return false;
  for (const auto& [semaphore, value, stages] : submission.signals)
    semaphore->signal(value, {checker.now(), stages});
  if (submission.fence != nullptr) {
    submission.fence->is_signalled = true;
    submission.fence->position = checker.now();
  }
  return true;
}

bool Queue::run_commands(Submission& submission) {
  const std::lock_guard lock(device_.addresses.map_mutex());
  device_.run_options.timing |= has_timestamps;
  for (; !submission.buffers.empty(); submission.buffers.pop_front()) {
    if (!execution_) {
      execution_.emplace(device_);
      next_command_ = 0;
    }
    const std::vector<Command>& commands = submission.buffers.front()->commands;
    for (; next_command_ < commands.size(); ++next_command_) {
      commands[next_command_](*execution_);
      if (std::exchange(execution_->is_blocked, false)) return false;
    }
    execution_.reset();
  }
  return true;
}

void Queue::report_loss(const std::exception_ptr& cause) {
  const auto report = [&](const char* reason, bool is_lacking = false) {
    device_.report(
        {.kind = is_lacking ? protocol::EventKind::kUnsupported : protocol::EventKind::kFault,
         .is_error = true,
         .rule = "driver.command",
         .message = reason});
  };
  try {
    std::rethrow_exception(cause);
  } catch (const Failure& failure) {
    // A launch that lost the device has already said why.
    if (failure.result != VK_ERROR_DEVICE_LOST) report("out of memory");
  } catch (const Error& error) {
    report(error.what(), error.kind() == Error::Kind::kUnsupported);
  } catch (const std::exception& error) {
    report(error.what());
  }
}

namespace {

Queue& queue_of(VkDevice device) { return *from(device)->queue; }

// What the host sees signalled is over before anything that it submits afterwards.
bool observe(VkDevice device, bool is_signalled, sync::Position position) {
  if (is_signalled) queue_of(device).checker.note_completed(position);
  return is_signalled;
}

VkResult poll(VkDevice device, const bool& flag, const sync::Position& position, VkResult yes,
              VkResult no) {
  const VkResult result = queue_of(device).wait(0, [&] { return observe(device, flag, position); });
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
  return from(queue)->submit(std::move(submissions));
}

VkResult QueueBindSparse(VkQueue, uint32_t, const VkBindSparseInfo*, VkFence) {
  return VK_ERROR_FEATURE_NOT_PRESENT;
}

VkResult QueueWaitIdle(VkQueue queue) { return from(queue)->wait_idle(); }
VkResult DeviceWaitIdle(VkDevice device) { return queue_of(device).wait_idle(); }

VkResult CreateFence(VkDevice, const VkFenceCreateInfo* info, Allocator, VkFence* fence) {
  return publish(Fence{{}, (info->flags & VK_FENCE_CREATE_SIGNALED_BIT) != 0}, fence);
}

VkResult ResetFences(VkDevice device, uint32_t count, const VkFence* fences) {
  queue_of(device).update([&] {
    for (VkFence fence : std::span(fences, count)) from(fence)->is_signalled = false;
  });
  return VK_SUCCESS;
}

VkResult GetFenceStatus(VkDevice device, VkFence fence) {
  return poll(device, from(fence)->is_signalled, from(fence)->position, VK_SUCCESS, VK_NOT_READY);
}

VkResult WaitForFences(VkDevice device, uint32_t count, const VkFence* fences, VkBool32 all,
                       uint64_t timeout) {
  return queue_of(device).wait(timeout, [&] {
    const auto ready = std::count_if(fences, fences + count, [&](VkFence fence) {
      return observe(device, from(fence)->is_signalled, from(fence)->position);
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
  return queue_of(device).wait(0, [&] {
    *value = from(semaphore)->value;
    return observe(device, true, from(semaphore)->signal_of(*value).position);
  });
}

VkResult SignalSemaphore(VkDevice device, const VkSemaphoreSignalInfo* info) {
  queue_of(device).change([&] { from(info->semaphore)->value = info->value; });
  return VK_SUCCESS;
}

VkResult WaitSemaphores(VkDevice device, const VkSemaphoreWaitInfo* info, uint64_t timeout) {
  return queue_of(device).wait(timeout, [&] {
    uint32_t ready = 0;
    for (uint32_t i = 0; i < info->semaphoreCount; ++i) {
      const Semaphore& semaphore = *from(info->pSemaphores[i]);
      ready += observe(device, semaphore.value >= info->pValues[i],
                       semaphore.signal_of(info->pValues[i]).position);
    }
    return ready >= (info->flags & VK_SEMAPHORE_WAIT_ANY_BIT ? 1 : info->semaphoreCount);
  });
}

VkResult CreateEvent(VkDevice, const VkEventCreateInfo*, Allocator, VkEvent* event) {
  return publish(SyncEvent{}, event);
}

VkResult GetEventStatus(VkDevice device, VkEvent event) {
  return poll(device, from(event)->is_set, from(event)->position, VK_EVENT_SET, VK_EVENT_RESET);
}

template <bool kValue>
VkResult set_event(VkDevice device, VkEvent event) {
  queue_of(device).change([&] {
    from(event)->is_set = kValue;
    from(event)->position = 0;
  });
  return VK_SUCCESS;
}

template <bool kValue, class Stages>
void record_event(VkCommandBuffer buffer, VkEvent event, Stages) {
  record(buffer, [event](Execution& run) {
    run.device.queue->update([&] {
      from(event)->is_set = kValue;
      from(event)->position = run.device.queue->checker.now();
    });
  });
}

void wait_event(VkCommandBuffer buffer, VkEvent event, const sync::Dependencies& dependencies) {
  record(buffer, [=](Execution& run) {
    sync::Dependencies met = dependencies;
    run.device.queue->update([&] {
      run.is_blocked = !from(event)->is_set;
      for (sync::Dependency& dependency : met) dependency.signalled = from(event)->position;
    });
    if (!run.is_blocked) run.device.queue->checker.add(met);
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
