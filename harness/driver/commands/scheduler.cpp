#include "harness/driver/commands/scheduler.h"

#include "harness/driver/api/device.h"

namespace lockstep::harness::driver {

void Semaphore::signal(uint64_t next, const sync::Signal& signal) {
  constexpr size_t kSignalsKept = 256;
  value = is_timeline ? next : 1;
  signals[value] = signal;
  if (signals.size() > kSignalsKept) signals.erase(signals.begin());
}

sync::Signal Semaphore::signal_of(uint64_t wanted) const {
  const auto found = signals.lower_bound(is_timeline ? wanted : 1);
  return found != signals.end() ? found->second : sync::Signal();
}

Scheduler::Scheduler(Device& device) : checker(device), device_(device) {
  for (Queue& queue : queues) queue.scheduler = this;
}

VkResult Scheduler::submit(Queue& queue, std::vector<Submission> submissions) {
  return change([&] { std::ranges::move(submissions, std::back_inserter(queue.pending)); });
}

VkResult Scheduler::change(const std::function<void()>& action) {
  Lock lock(mutex_);
  action();
  ++changes_;
  changed_.notify_all();
  // A thread that is running commands will see the change when it next takes the lock.
  if (!std::exchange(is_running_, true)) {
    for (uint64_t seen = 0; std::exchange(seen, changes_) != changes_;) {
      for (Queue& queue : queues) {
        while (!is_lost_ && !queue.pending.empty() && run_first(queue, lock)) {
          queue.pending.pop_front();
          ++changes_;
          changed_.notify_all();
        }
      }
    }
    is_running_ = false;
    changed_.notify_all();
  }
  return is_lost_ ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

void Scheduler::update(const std::function<void()>& action) {
  const Lock lock(mutex_);
  action();
  changed_.notify_all();
}

VkResult Scheduler::wait(uint64_t timeout, const std::function<bool()>& is_ready) {
  constexpr uint64_t kForEver = uint64_t{1} << 60;
  const auto deadline =
      std::chrono::steady_clock::now() + std::chrono::nanoseconds(std::min(timeout, kForEver));
  std::unique_lock lock(mutex_);
  if (!changed_.wait_until(lock, deadline, [&] { return is_lost_ || is_ready(); })) {
    return VK_TIMEOUT;
  }
  return is_lost_ ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

VkResult Scheduler::wait_idle(std::span<const Queue> which) {
  return wait(UINT64_MAX, [&] {
    return std::ranges::all_of(which, [&](const Queue& queue) {
      if (queue.pending.empty()) checker.note_completed(queue.finished);
      return queue.pending.empty();
    });
  });
}

// Returns false where it has to wait, and goes on from there next time.
bool Scheduler::run_first(Queue& queue, Lock& lock) {
  Submission& submission = queue.pending.front();
  checker.switch_to(&queue - queues.data());
  for (; !submission.waits.empty(); submission.waits.pop_back()) {
    const auto [semaphore, value, stages] = submission.waits.back();
    if (semaphore->value < (semaphore->is_timeline ? value : 1)) return false;
    if (!semaphore->is_timeline) semaphore->value = 0;
    checker.wait_for(semaphore->signal_of(value), stages);
  }
  bool is_done = false;
  std::exception_ptr failure;
  lock.unlock();
  try {
    is_done = run_commands(queue, submission);
  } catch (...) {
    failure = std::current_exception();
  }
  if (failure) report_loss(failure);
  lock.lock();
  is_lost_ = failure != nullptr;
  if (!is_done) return false;
  for (const auto& [semaphore, value, stages] : submission.signals)
    semaphore->signal(value, checker.signal(stages));
  queue.finished = checker.signal();
  if (submission.fence != nullptr) {
    submission.fence->is_signalled = true;
    submission.fence->signal = queue.finished;
  }
  return true;
}

bool Scheduler::run_commands(Queue& queue, Submission& submission) {
  const std::lock_guard lock(device_.addresses.map_mutex());
  device_.run_options.timing |= has_timestamps;
  for (; !submission.buffers.empty(); submission.buffers.pop_front()) {
    if (!queue.execution) {
      queue.execution.emplace(device_);
      queue.next_command = 0;
    }
    const std::vector<Command>& commands = submission.buffers.front()->commands;
    for (; queue.next_command < commands.size(); ++queue.next_command) {
      commands[queue.next_command](*queue.execution);
      if (std::exchange(queue.execution->is_blocked, false)) return false;
    }
    queue.execution.reset();
  }
  return true;
}

void Scheduler::report_loss(const std::exception_ptr& cause) {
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

}  // namespace lockstep::harness::driver
