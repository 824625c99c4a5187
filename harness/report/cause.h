// Failures that have one cause are shown as one entry.
#pragma once

#include "harness/report/results.h"

namespace lockstep::harness::report {

// The rule that a failure broke; or else its first message, without the place in the test.
std::string cause_of(const TestResult& result);

struct FailureGroup {
  std::string cause;
  std::vector<const TestResult*> results;
};

// The largest first.
std::vector<FailureGroup> group_failures(const Run& run);

// The resources that were not compared, with one entry for each reason, which names the first.
std::vector<NotCompared> group_not_compared(const Details& details);

// A result's first message, without the file and line before it.
std::string without_place(const TestResult& result);

}  // namespace lockstep::harness::report
