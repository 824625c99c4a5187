// Draws and dispatches: from bound state to the emulator.
#pragma once

#include "emu/launch/dispatch.h"
#include "harness/driver/commands/commands.h"
#include "harness/driver/sync/work.h"

namespace lockstep::harness::driver {

void dispatch(Execution& run, const emu::Grid& grid, sync::Work& work);
// Draws once for each view of the subpass.
void draw_views(Execution& run, emu::raster::Geometry geometry, uint32_t draw_index,
                sync::Work& work);

}  // namespace lockstep::harness::driver
