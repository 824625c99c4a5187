#pragma once

#include "harness/runner/device.h"

namespace lockstep::harness::runner {

// Throws kUnsupported, naming the limit or the format's feature, if the test asks too much of the
// device. Drivers do not check, and may crash.
void check_limits(const script::Test& test, const Device& device);

}  // namespace lockstep::harness::runner
