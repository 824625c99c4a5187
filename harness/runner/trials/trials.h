// Finds out whether a test's results may rightly differ where they do.
//
// A trial runs the test with its shaders changed in a way that Vulkan allows any device: other
// rounding errors, other undefined values, or another order of invocations. What the trials agree
// on is defined, and every device must give it.
#pragma once

#include <functional>
#include <span>

#include "harness/runner/execute.h"
#include "harness/runner/plan.h"

namespace lockstep::harness::runner {

struct ExecutionPair {
  const Execution& ours;
  const Execution& theirs;
};

// Adds the results of trials to the plan, until every pair agrees under it or no trial is left.
// `next_device` is asked before each, and ends them with null. Its device should not be one under
// test, and must survive an endless loop.
void run_trials(const script::Test& test, std::span<const ExecutionPair> pairs,
                ComparisonPlan& plan, const std::function<Device*()>& next_device);

}  // namespace lockstep::harness::runner
