// How well the inputs that were invented for a bare shader exercised it.
#pragma once

#include "harness/report/results.h"
#include "harness/runner/execute.h"

namespace lockstep::harness::gate {

// Adds the share of the shader's instructions that ran. A Pass becomes a Warn if the run left no
// trace, since wrong code would then pass too.
void weigh_inputs(const script::Test& test, const runner::Execution& execution,
                  report::TestResult& result);

}  // namespace lockstep::harness::gate
