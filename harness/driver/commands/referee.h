// The referee's part in a device: in place of the chip, or in a dry run of each launch before the
// chip runs it, to check for undefined behaviour.
#pragma once

#include "harness/driver/commands/commands.h"
#include "harness/referee/referee.h"

namespace lockstep::harness::driver {

// Null if the device has no use for one.
std::shared_ptr<referee::Pipeline> make_referee(Device& device, const compiler::Pipeline& source,
                                                const FixedFunctions& graphics);

// Each returns whether the referee has run the launch in the chip's place.
bool referee_dispatch(const Execution& run, const emu::Grid& grid);
bool referee_draw(Execution& run, const emu::raster::Draw& draw, uint32_t draw_index);

}  // namespace lockstep::harness::driver
