// What a worker does: one script on every device, and a result for each that is under test.
#pragma once

#include <functional>

#include "harness/gate/references.h"
#include "harness/gate/suite.h"
#include "harness/gate/verdict.h"
#include "harness/process/process.h"

namespace lockstep::harness::gate {

// Devices are numbered with the references first, then the targets.
inline constexpr size_t kMaxDevices = 16;
std::vector<std::string> device_labels(const Settings& settings);

// Of a test whose worker died.
report::Status status_of(process::Death death);
std::string describe(process::Death death, const Settings& settings);

// Plain data, which goes to the worker as it is.
struct Job {
  uint32_t test = 0;
  uint32_t subjects = 0;  // A bit for each device whose result is wanted.
  uint32_t devices = 0;   // A bit for each device that is to run.
  bool is_rerun = false;
  bool finds_cause = false;
  bool has_referee = true;
  std::array<process::Death, kMaxDevices> deaths{};  // These devices are not tried again.
};

// What a worker is busy with: a device's number, or one of these.
inline constexpr uint32_t kReadingScript = kMaxDevices;
inline constexpr uint32_t kJudging = kMaxDevices + 1;
inline constexpr uint32_t kRefereeing = kMaxDevices + 2;

class Tester {
 public:
  // Opens the devices, and throws if one cannot be found.
  Tester(const Settings& settings, const Suite& suite);

  std::vector<report::DeviceInfo> devices();

  // Calls `announce` before each phase, so that a crash or a hang can be laid at the right door.
  std::vector<report::TestResult> run(const std::string& path, const Job& job,
                                      const std::function<void(uint32_t phase)>& announce);

 private:
  std::vector<report::TestResult> fail_to_load(const std::string& path, const Job& job,
                                               const Error& error) const;
  Attempt run_on(size_t device, const script::Test& test, const Job& job);
  std::vector<Attempt> run_on_all(std::span<const unsigned> numbers, const Job& job,
                                  Evidence& evidence,
                                  const std::function<void(uint32_t)>& announce);
  judge::Options judge_options(const Job& job) const;
  std::vector<runner::Finding> find_undefined(judge::Judge& judge,
                                              std::span<const Attempt> targets) const;
  bool leans_on_referee(const script::Test& test) const;
  runner::ExecuteOptions options_for(const script::Test& test, isa::Target target,
                                     const Job& job) const;
  isa::Target target_of(size_t device) const {
    return settings_.targets[device - references_.size()];
  }

  const Settings& settings_;
  const Suite& suite_;
  std::vector<std::string> labels_;
  runner::Devices devices_;
  std::vector<Reference> references_;
};

}  // namespace lockstep::harness::gate
