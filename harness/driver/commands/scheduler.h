// Runs what the queues are given. It has no thread: work runs in whichever call makes it ready,
// which is nearly always the one that submits it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "harness/driver/commands/commands.h"
#include "harness/driver/sync/checker.h"
#include "harness/protocol/extension.h"

namespace lockstep::harness::driver {

class Scheduler;

struct Fence : Object {
  bool is_signalled = false;
  sync::Signal signal;
};

// A binary semaphore counts from 0 to 1, and back when it is waited for.
struct Semaphore : Object {
  void signal(uint64_t next, const sync::Signal& signal);
  // The one that a wait for `wanted` depends on.
  sync::Signal signal_of(uint64_t wanted) const;

  bool is_timeline = false;
  uint64_t value = 0;
  std::map<uint64_t, sync::Signal> signals;  // By value.
};

struct Submission {
  struct Value {
    Semaphore* semaphore = nullptr;
    uint64_t value = 0;
    sync::Stages stages = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
  };
  using Values = std::vector<Value>;

  Values waits;
  std::deque<const CommandBuffer*> buffers;
  Values signals;
  Fence* fence = nullptr;
};

struct Queue : Object {
  Scheduler* scheduler = nullptr;
  std::deque<Submission> pending;
  std::optional<Execution> execution;  // Of the first pending command buffer, once it has begun.
  size_t next_command = 0;
  sync::Signal finished;  // The end of its last submission.
};

// Its lock guards fences, semaphores, events and queries too. Commands run without it, so that
// other threads can poll and wait meanwhile.
class Scheduler {
 public:
  explicit Scheduler(Device& device);

  VkResult submit(Queue& queue, std::vector<Submission> submissions);
  // Makes a change under the lock, and then runs whatever can run.
  VkResult change(const std::function<void()>& action);
  // Makes a change under the lock, and runs nothing. Commands use it.
  void update(const std::function<void()>& action);
  VkResult wait(uint64_t timeout, const std::function<bool()>& is_ready);
  VkResult wait_idle(std::span<const Queue> which);

  // The one for graphics, and then those for compute alone.
  std::array<Queue, sync::kMaxQueues> queues;
  // By the timing model. Timestamps read this, so that runs repeat exactly.
  uint64_t nanoseconds = 0;
  std::atomic<bool> has_timestamps = false;  // Turns the timing model on.
  sync::Checker checker;

 private:
  using Lock = std::unique_lock<std::mutex>;

  bool run_first(Queue& queue, Lock& lock);
  bool run_commands(Queue& queue, Submission& submission);
  void report_loss(const std::exception_ptr& cause);

  Device& device_;
  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t changes_ = 0;
  bool is_running_ = false;  // In some thread.
  bool is_lost_ = false;
};

}  // namespace lockstep::harness::driver
