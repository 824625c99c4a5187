#pragma once

#include "emu/raster/draw.h"
#include "isa/adreno/registers.h"

namespace lockstep::harness::shim::adreno {

// All of a draw but its shaders. `geometry` has what the packet says. It throws for a mode that is
// not emulated.
emu::raster::Draw decode_draw(const isa::adreno::Registers& registers, const emu::Memory& memory,
                              const emu::raster::Geometry& geometry);

}  // namespace lockstep::harness::shim::adreno
