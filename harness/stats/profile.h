#pragma once

#include "harness/runner/device.h"
#include "harness/runner/execute.h"

namespace lockstep::harness::stats {

struct Profile {
  runner::Execution execution;
  std::string text;      // For each shader: its totals, its source and its assembly.
  std::string timeline;  // In the JSON trace format that Perfetto opens.
};

Profile profile(const script::Test& test, isa::Target target, runner::Device& device,
                runner::ExecuteOptions options);

}  // namespace lockstep::harness::stats
