// From what several devices did with one test to a status for one of them, and who is the odd one
// out.
#pragma once

#include <span>

#include "harness/report/results.h"
#include "harness/runner/compare.h"

namespace lockstep::harness::gate {

// One device's part in a test.
struct Attempt {
  std::string label;
  bool is_reference = false;
  runner::Execution execution;
  // Set if the device took its worker down, or had no recording. `execution.problem` says more.
  std::optional<report::Status> mishap;
  bool voids_comparison = false;  // The mishap is the user's to mend, so it fails the test.
  bool is_withheld = false;       // From a GPU, for its safety.
  double seconds = 0;

  bool is_sound() const { return !mishap && execution.is_sound(); }
  bool has_results() const {
    return !mishap && execution.outcome == runner::Execution::Outcome::kRan;
  }
};

struct Verdict {
  report::TestResult result;
  // The reference that the test was held to, and how each resource fared. Null if there was none.
  const Attempt* reference = nullptr;
  std::vector<runner::ResourceComparison> comparisons;
};

// `subject` is one of `attempts`. The plan may be empty if there is no other reference among them.
Verdict judge(const script::Test& test, const runner::ComparisonPlan& plan, const Attempt& subject,
              std::span<const Attempt> attempts);

}  // namespace lockstep::harness::gate
