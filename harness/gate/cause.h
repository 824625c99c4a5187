// Runs a failing test again in other ways, to say where its wrong value came from.
#pragma once

#include "harness/gate/settings.h"
#include "harness/gate/verdict.h"

namespace lockstep::harness::gate {

// Adds to the verdict's messages the instruction and invocation that last wrote the first wrong
// value, and the switches with which the test passes. `options` are those of the failing run.
void find_cause(const script::Test& test, judge::Judge& judge, runner::Device& device,
                const runner::ExecuteOptions& options, const Settings& settings,
                const Attempt& subject, Verdict& verdict);

}  // namespace lockstep::harness::gate
