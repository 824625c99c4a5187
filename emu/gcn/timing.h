// What the timing model needs to know of these chips. docs/timing-gcn.md explains the figures.
#pragma once

#include "emu/gcn/program.h"
#include "emu/timing/model.h"
#include "isa/gcn/launch.h"

namespace lockstep::emu::gcn {

const timing::Chip& timing_chip(isa::Target target);

// Without a demand, as for raw code, a wave is alone on its compute unit.
timing::Description describe_timing(const Program& program, isa::Target target,
                                    const std::optional<Demand>& demand = {});

}  // namespace lockstep::emu::gcn
