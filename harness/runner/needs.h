#pragma once

#include "harness/script/test.h"

namespace lockstep::harness::runner {

// What the script asks for, and what its shaders and state use without asking.
script::Requirements requirements_of(const script::Test& test);

}  // namespace lockstep::harness::runner
