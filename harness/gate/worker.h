// The child's side of a run, and what passes between it and the parent.
#pragma once

#include "harness/gate/tester.h"
#include "harness/process/pool.h"

namespace lockstep::harness::gate {

// Sent once, when the worker has opened its devices.
struct Ready {
  std::string devices_json;

  auto fields() { return std::tie(devices_json); }
};

struct PhaseStarted {
  uint32_t phase = 0;
};

struct JobDone {
  std::string results_json;

  auto fields() { return std::tie(results_json); }
};

using Progress = std::variant<Ready, PhaseStarted, JobDone>;
using WorkerPool = process::Pool<Job, Progress>;

// Runs each job that it is sent.
void work(const WorkerPool::Connection& connection, const Settings& settings, const Suite& suite,
          const std::vector<std::string>& tests);

}  // namespace lockstep::harness::gate
