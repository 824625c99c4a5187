// The failures that a project expects, as `name,Status` records with deqp-runner's meanings.
#pragma once

#include <string>
#include <unordered_map>

#include "harness/report/results.h"

namespace lockstep::harness::report {

class Baseline {
 public:
  void add_file(const std::string& path);

  // Turns what a test did into what that means. Unless `warnings_fail`, a Warn is a pass.
  Status interpret(const std::string& name, Status status, bool warnings_fail = false) const;

 private:
  std::unordered_map<std::string, Status> expected_;
};

}  // namespace lockstep::harness::report
