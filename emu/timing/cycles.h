#pragma once

#include "emu/timing/work.h"

namespace lockstep::emu::timing {

// Each unit's busy time is a bound on the cycles, and so is the waves' own latency. The count is a
// smooth maximum of them all: it follows the largest, and rises with every one.
Timing time_launch(const Description& code, const Work& work);

}  // namespace lockstep::emu::timing
