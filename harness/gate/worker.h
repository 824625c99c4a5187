// A long-lived child process that runs jobs, so that a crash or a hang costs one test and no more.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "harness/gate/process.h"
#include "harness/gate/tester.h"

namespace lockstep::harness::gate {

// What a worker tells its parent.
struct Message {
  enum class Kind : char {
    kDevices,  // JSON, once, when it is ready.
    kPhase,    // A number.
    kResults,  // JSON, which ends the job.
    kFatal,    // The run cannot go on, for the reason given.
  };

  Kind kind;
  std::string text;
};

class Worker {
 public:
  using Clock = std::chrono::steady_clock;

  Worker(const Settings& settings, const Suite& suite, const std::vector<std::string>& tests);

  int descriptor() const { return process_.channel().descriptor(); }
  void send(const Job& job);

  // None if the worker is gone.
  std::optional<Message> receive() const;

  // Ends the process if it still runs, and says how it ended.
  Death reap();

  bool is_ready = false;
  std::optional<Job> job;
  uint32_t phase = kReadingScript;
  Clock::time_point phase_start = Clock::now();

 private:
  Process process_;
};

}  // namespace lockstep::harness::gate
