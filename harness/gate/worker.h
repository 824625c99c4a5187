// A long-lived child process that runs jobs, so that a crash or a hang costs one test and no more.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "harness/gate/tester.h"

namespace lockstep::harness::gate {

// The worker sends lines, each with one of these as its first character.
enum class Message : char {
  kDevices = 'D',  // JSON, once, when it is ready.
  kPhase = 'P',    // A number.
  kResults = 'R',  // JSON, which ends the job.
  kFatal = 'F',    // The run cannot go on, for the reason that follows.
};

class Worker {
 public:
  using Clock = std::chrono::steady_clock;

  // The caller must have no threads and no Vulkan instance, since the child is a plain fork.
  Worker(const Settings& settings, const Suite& suite, const std::vector<std::string>& tests);
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  int descriptor() const { return socket_; }
  void send(const Job& job);

  // Reads what has arrived, and returns the whole lines in it. None if the worker is gone.
  std::optional<std::vector<std::pair<Message, std::string>>> receive();

  // Ends the process if it still runs, and says how it ended.
  Death reap();

  bool is_ready = false;
  std::optional<Job> job;
  uint32_t phase = kReadingScript;
  Clock::time_point phase_start = Clock::now();

 private:
  pid_t process_ = -1;
  int socket_ = -1;
  std::string received_;
};

}  // namespace lockstep::harness::gate
