// Testing one of Mesa's drivers in place of Lockstep's. It runs on the shim, which must have been
// preloaded since the program started.
#pragma once

#include <optional>
#include <string>

#include "harness/shim/control.h"
#include "isa/common/target.h"

namespace lockstep::harness::runner {

// Starts the program again, with the same arguments, to test the driver of this ICD manifest.
// Returns only if that has already happened. The caller must have no threads.
void restart_with_mesa(const std::string& manifest);

// Takes the shim and the driver's folder out of the environment again, for a program that is to run
// without them.
void forget_mesa();

// The library of the driver under test, in a program that was so restarted.
std::optional<std::string> mesa_library();

void set_shim_controls(const shim::Controls& controls);

}  // namespace lockstep::harness::runner
