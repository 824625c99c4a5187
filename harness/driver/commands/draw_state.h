// From Vulkan's graphics state to the rasterizer's.
#pragma once

#include "harness/driver/commands/commands.h"

namespace lockstep::harness::driver {

// All of a draw but its shaders, its transform feedback and its view. `geometry` has the ranges
// that the command gave.
emu::raster::Draw draw_state(const Execution& run, emu::raster::Geometry geometry);

}  // namespace lockstep::harness::driver
