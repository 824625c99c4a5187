#pragma once

#include "emu/core/memory.h"
#include "isa/adreno/registers.h"

namespace lockstep::harness::shim::adreno {

// The 2D engine, with which Turnip fills, copies, scales and resolves.
void blit(const isa::adreno::Registers& registers, const emu::Memory& memory);

}  // namespace lockstep::harness::shim::adreno
