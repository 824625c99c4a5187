// From what several devices did with one test to a status for one of them, and who is the odd one
// out.
#pragma once

#include <span>

#include "harness/judge/judge.h"
#include "harness/report/results.h"

namespace lockstep::harness::gate {

// One device's part in a test.
struct Attempt {
  std::string label;
  bool is_reference = false;
  runner::Execution execution;
  // Set if the device took its worker down, or had no recording. `execution.problem` says more.
  std::optional<report::Status> abnormal_end;
  bool voids_comparison = false;  // The user must mend that, so it fails the test.
  bool is_withheld = false;       // From a GPU, for its safety.
  double seconds = 0;

  bool is_sound() const { return !abnormal_end && execution.is_sound(); }
  judge::Results results() const { return {execution, !is_reference}; }
  bool has_results() const {
    return !abnormal_end && execution.outcome == runner::Execution::Outcome::kRan;
  }
};

struct Verdict {
  report::TestResult result;
  // The reference that the test was held to, and how each resource fared. Null if there was none.
  const Attempt* reference = nullptr;
  judge::Comparisons comparisons;
};

// All that is known of one test.
struct Evidence {
  const script::Test& test;
  judge::Judge& judge;
  std::span<const Attempt> attempts;
  std::vector<runner::Finding> undefined;  // What the referee found.
  // The referee's own results, which stand in for a reference that cannot run the test.
  const Attempt* referee = nullptr;
};

// `subject` is one of the attempts.
Verdict reach_verdict(const Evidence& evidence, const Attempt& subject);

}  // namespace lockstep::harness::gate
