// Running fresh captures again, in workers, since a driver may crash or hang.
#pragma once

#include "harness/events/records.h"
#include "harness/exec/settings.h"
#include "harness/report/results.h"

namespace lockstep::harness::exec {

struct ReplayJob {
  std::string path;
  std::vector<uint64_t> results;  // What the launch left in the program, as checksums.
};

struct Replayed {
  // Why, on Lockstep's driver, the capture does not give what the launch did. Empty if it does.
  std::string mismatch;

  // Under --mesa.
  std::string lack;
  std::string error;
  std::vector<events::CompiledShader> shaders;
  std::vector<events::ShaderRun> runs;

  auto fields() { return std::tie(mismatch, lack, error, shaders, runs); }
};

std::vector<Replayed> replay(const std::vector<ReplayJob>& jobs, const Settings& settings);

// As `lockstep run` would. It prints nothing unless it `explains`, and then also finds the cause.
std::vector<report::TestResult> compare(std::vector<std::string> paths, const Settings& settings,
                                        bool explains);

// Throws unless the devices that the replays need can be opened.
void check_devices(const Settings& settings);

}  // namespace lockstep::harness::exec
