// Results as they arrive: with colour and a progress bar on a terminal, and as plain lines in a
// log.
#pragma once

#include <chrono>
#include <set>

#include "harness/report/results.h"

namespace lockstep::harness::report {

class Console {
 public:
  // Unless it is verbose, it leaves out passes, skips and expected failures, and shows only the
  // first failure of each cause. The summary names the others.
  Console(size_t total, bool verbose);

  void show_devices(const std::vector<DeviceInfo>& devices);
  void show(const TestResult& result);
  void show_summary(const Run& run);

 private:
  using Clock = std::chrono::steady_clock;

  void print(const std::string& text);
  void show_progress();
  std::string coloured(Status status) const;

  size_t total_;
  bool verbose_;
  bool is_terminal_;
  bool has_colour_;
  bool bar_is_shown_ = false;
  std::set<std::string> causes_shown_;
  size_t done_ = 0;
  size_t failed_ = 0;
  Clock::time_point last_progress_ = Clock::now();
};

}  // namespace lockstep::harness::report
