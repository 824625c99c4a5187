#pragma once

#include <string>
#include <vector>

#include "harness/runner/execute.h"
#include "harness/script/script.h"

namespace lockstep::harness::gate {

// What `lockstep run` was asked to do.
struct Settings {
  std::vector<std::string> paths;
  std::vector<isa::Target> targets;
  std::vector<std::string> references;  // Parts of devices' names, or folders of recordings.
  script::LoadOptions load;
  runner::ExecuteOptions execute;  // For the targets.

  std::vector<std::string> filters;
  std::vector<std::string> baseline_files;
  std::vector<std::string> skip_files;
  std::vector<std::string> flake_files;
  std::vector<std::string> suite_files;
  uint32_t fraction = 1;
  uint32_t fraction_start = 1;

  uint32_t jobs = 0;  // Zero means one for each core.
  double timeout_seconds = 60;
  bool sanitize = true;
  bool rerun = true;
  bool warnings_fail = false;
  bool verbose = false;

  // Folders. Each is empty if it is not wanted.
  std::string output;
  std::string record;
  std::string cache;
  std::string dump;
  std::string overrides;
  bool all_images = false;  // Not only those of failures.

  // The words of a command line that repeats this run, but for its paths and targets.
  std::string reproduction_variables;
  std::string reproduction_options;
  std::string trace_options;  // Those among them that `lockstep trace` takes.
};

}  // namespace lockstep::harness::gate
