// From the registers of the graphics stages to their launches.
#pragma once

#include "harness/shim/gcn/register_file.h"
#include "harness/shim/gpu.h"

namespace lockstep::harness::shim::gcn {

emu::Launch vertex_launch(Gpu& gpu, const RegisterFile& registers);
// It has no shader where the chip would start none, since nothing could come of it.
emu::Launch fragment_launch(Gpu& gpu, const RegisterFile& registers);

}  // namespace lockstep::harness::shim::gcn
