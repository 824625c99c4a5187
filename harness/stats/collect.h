#pragma once

#include "harness/runner/execute.h"
#include "harness/script/script.h"
#include "harness/stats/figures.h"

namespace lockstep::harness::stats {

struct CollectSettings {
  std::vector<std::string> paths;
  std::vector<isa::Target> targets;
  script::LoadOptions load;
  runner::ExecuteOptions execute;
  uint32_t jobs = 0;
  double timeout_seconds = 300;
};

struct Collection {
  Table table;
  std::vector<std::string> failures;
  std::vector<std::string> skips;

  void print_problems() const;
};

// Runs each script, compiles each shader and each pipeline of an archive, and reads each file of
// raw code or assembly. Under `compile_only`, no script runs, and failures keep all their lines.
Collection collect(const CollectSettings& settings);

}  // namespace lockstep::harness::stats
