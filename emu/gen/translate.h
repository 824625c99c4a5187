#pragma once

#include "emu/gen/program.h"
#include "emu/lanes/ir/builder.h"

namespace lockstep::emu::gen {

// Builds the prologue and every instruction.
void translate(lanes::Builder& builder, const Program& program, const StageState& launch);

}  // namespace lockstep::emu::gen
