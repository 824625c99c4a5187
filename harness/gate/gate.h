#pragma once

#include "harness/gate/settings.h"
#include "harness/report/results.h"

namespace lockstep::harness::gate {

// Runs the tests in worker processes, prints their results as they come, and writes the outputs.
// Ctrl-C ends it early, with the results so far. Throws on bad settings and unwritable outputs.
report::Run run_gate(Settings settings);

}  // namespace lockstep::harness::gate
