// Where a reference's results come from: a device, the cache in front of it, or recordings.
#pragma once

#include <map>

#include "harness/gate/settings.h"
#include "harness/runner/device.h"

namespace lockstep::harness::gate {

// What stands for a reference in results and messages.
std::string reference_label(const std::string& name);

class Reference {
 public:
  // `name` is a folder of recordings, or part of a device's name.
  Reference(const std::string& name, runner::Devices& devices, const Settings& settings);

  const runner::DeviceIdentity& identity() const { return identity_; }

  // Throws if a recording is wanted, and there is none of the test as it is now.
  runner::Execution results_for(const script::Test& test, bool use_cache);
  // What stands in for results when running the test would put the GPU in `danger`.
  runner::Execution withhold(const script::Test& test, const std::string& danger) const;

  // Null for recordings.
  const runner::Device* device() const { return device_; }
  bool is_gpu() const { return device_ != nullptr && device_->is_gpu(); }
  // Whether the device broke down. That is tried once more, and never cached or recorded.
  bool is_lost(const runner::Execution& execution) const;

 private:
  void record(const script::Test& test, const runner::Execution& execution) const;
  runner::Execution replay(const script::Test& test);
  runner::Execution run_or_recall(const script::Test& test, bool use_cache) const;

  const Settings& settings_;
  runner::Device* device_ = nullptr;
  std::string folder_;
  std::string driver_settings_;
  runner::DeviceIdentity identity_;
  std::multimap<std::string, std::string> recordings_by_file_name_;
};

// Removes the entries that were used longest ago, if the cache has outgrown its limit.
void trim_cache(const std::string& folder);

}  // namespace lockstep::harness::gate
