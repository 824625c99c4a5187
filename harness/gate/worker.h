// The child's side of a run, and what passes between it and the parent.
#pragma once

#include "harness/gate/tester.h"

namespace lockstep::harness::gate {

// The first byte of what a worker tells its parent.
enum class Told : char {
  kDevices,  // JSON, once, when it is ready.
  kPhase,    // A number.
  kResults,  // JSON, which ends the job.
  kFatal,    // The run cannot go on, for the reason given.
};

std::string_view as_request(const Job& job);

// Runs each job that it is sent.
void work(const process::Channel& channel, const Settings& settings, const Suite& suite,
          const std::vector<std::string>& tests);

}  // namespace lockstep::harness::gate
