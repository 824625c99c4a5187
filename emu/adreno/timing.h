#pragma once

#include "emu/adreno/program.h"
#include "emu/timing/model.h"

namespace lockstep::emu::adreno {

const timing::Chip& timing_chip(isa::Target target);

// The defaults are for raw code, which says neither.
timing::Description describe_timing(const Program& program, bool wave128 = false,
                                    unsigned occupancy = 1);

}  // namespace lockstep::emu::adreno
