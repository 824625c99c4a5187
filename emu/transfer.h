#pragma once

#include "isa/common/target.h"

namespace lockstep::emu {

// How long a copy, fill or clear takes by the timing model: the bus bounds it. `bytes` counts those
// read and those written.
uint64_t transfer_nanoseconds(isa::Target target, uint64_t bytes);

}  // namespace lockstep::emu
