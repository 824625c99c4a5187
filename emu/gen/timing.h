#pragma once

#include "emu/gen/program.h"
#include "emu/timing/model.h"

namespace lockstep::emu::gen {

const timing::Chip& timing_chip(isa::Target target);

timing::Description describe_timing(const Program& program,
                                    const std::optional<StageState>& launch = {});

}  // namespace lockstep::emu::gen
