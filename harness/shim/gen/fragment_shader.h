// From the state of the pixel shader's units to its launch.
#pragma once

#include "harness/shim/gen/state.h"

namespace lockstep::harness::shim::gen {

// Every width that is enabled is checked for hazards, and the widest is launched. There is no
// shader where the chip would start no thread, since nothing could come of it.
emu::Launch fragment_launch(Gpu& gpu, const State& state);

}  // namespace lockstep::harness::shim::gen
