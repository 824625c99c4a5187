// What dispatches and draws share: preparing a shader, spreading work over threads, and telling the
// observer what happened in an order that does not depend on them.
#pragma once

#include <atomic>
#include <deque>

#include "emu/lanes/run/group.h"
#include "emu/launch/device.h"
#include "emu/launch/shader.h"
#include "emu/launch/watchpoint.h"
#include "emu/timing/work.h"

namespace lockstep::emu {

using Task = std::function<void(unsigned thread, uint64_t task)>;

// One shader, for the length of one dispatch or draw.
class StageRun {
 public:
  // Checks and translates the shader, and runs its preamble.
  StageRun(const Device& device, const Launch& launch);
  ~StageRun();

  // Does some work, unless the run has failed. An Error from it becomes a fault.
  void guard(const std::function<void()>& work);

  const Interface& interface() const { return shader_.interface(); }
  const lanes::Program& program() const { return *program_; }
  unsigned waves_per_group() const;
  // The invocation to trace, if it is of this stage.
  const std::array<uint32_t, 3>* traced() const;

  // Call it before the threads start. Workers are for threads 0, 1 and so on.
  lanes::Worker& add_worker();
  // As the function below, and it keeps the tasks' accesses in order for the timing model.
  void run_tasks(unsigned threads, uint64_t tasks, const Task& run);
  // What a draw's fixed-function hardware did that counts with this stage.
  timing::RasterWork& raster_work() { return raster_work_; }

  // Work later than a failure is skipped, and what it found is dropped.
  void fail(uint64_t order);
  bool failed_before(uint64_t order) const {
    return failed_at_.load(std::memory_order_relaxed) < order;
  }
  bool failed() const { return failed_before(kNever); }

  Outcome finish();

 private:
  static constexpr uint64_t kNever = ~uint64_t{0};

  struct Meters;

  void run_preamble();
  void foresee_runs(lanes::Worker& worker, uint64_t started, uint64_t tasks) const;
  Outcome report_findings();
  void report_counts();
  void report_trace();

  const Device& device_;
  const Shader& shader_;
  const lanes::Program* program_ = nullptr;
  std::vector<uint32_t> uniforms_;
  bool tracks_hazards_ = false;
  hazard::Findings static_findings_;
  std::deque<lanes::Worker> workers_;
  size_t first_thread_ = 0;  // The preamble's worker and meter come before.
  std::deque<Watchpoint> watchpoints_;
  std::unique_ptr<Meters> meters_;  // If the launch is timed.
  timing::RasterWork raster_work_;
  std::atomic<uint64_t> failed_at_{kNever};
};

unsigned thread_count(const Options& options);

// Calls `run(thread, task)` for each task. A thread takes its tasks in rising order.
void run_tasks(unsigned threads, uint64_t tasks, const Task& run);

}  // namespace lockstep::emu
