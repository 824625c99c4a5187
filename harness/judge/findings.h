// Which of the referee's remarks are findings about a test.
#pragma once

#include "harness/judge/runs.h"

namespace lockstep::harness::judge {

std::vector<runner::Finding> find_undefined(const script::Test& test, Runs& runs);

}  // namespace lockstep::harness::judge
