#pragma once

#include "emu/adreno/stages.h"

namespace lockstep::emu::adreno {

// Builds the prologue and every instruction.
void translate(lanes::Builder& builder, const Program& program, const StageState& state);

}  // namespace lockstep::emu::adreno
