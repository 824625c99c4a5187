#pragma once

#include "emu/gcn/stages.h"

namespace lockstep::emu::gcn {

// Builds the prologue and every instruction.
void translate(lanes::Builder& builder, const Program& program, const StageState& state);

}  // namespace lockstep::emu::gcn
