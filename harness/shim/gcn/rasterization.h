// What the primitive assembler (PA) is told: clipping, the viewport, culling and samples.
#pragma once

#include "emu/raster/draw.h"
#include "harness/shim/gcn/register_file.h"

namespace lockstep::harness::shim::gcn {

emu::raster::Rasterization rasterization(const RegisterFile& registers);

}  // namespace lockstep::harness::shim::gcn
