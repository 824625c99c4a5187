#pragma once

#include "harness/shim/reporter.h"

namespace lockstep::harness::shim {

// The one that all the render nodes share.
Reporter& process_reporter();

}  // namespace lockstep::harness::shim
