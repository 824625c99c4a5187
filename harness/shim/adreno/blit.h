#pragma once

#include "emu/core/memory.h"
#include "isa/adreno/registers.h"

namespace lockstep::harness::shim::adreno {

// The 2D engine, with which Turnip fills and copies. It throws for scaling, rotation and tiling.
void blit(const isa::adreno::Registers& registers, const emu::Memory& memory);

}  // namespace lockstep::harness::shim::adreno
