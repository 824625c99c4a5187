// From the registers of the graphics stages to their launches.
#pragma once

#include "harness/shim/gcn/register_file.h"
#include "harness/shim/gpu.h"

namespace lockstep::harness::shim::gcn {

// There is no fragment shader where the chip would start none, since nothing could come of it.
void set_launches(Gpu& gpu, const RegisterFile& registers, emu::raster::Draw& draw);

}  // namespace lockstep::harness::shim::gcn
