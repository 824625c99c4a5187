#pragma once

#include "compiler/mir/mir.h"

namespace lockstep::compiler::adreno {

// A branch waits six cycles for its predicate. Where its block has nothing to fill them with, this
// moves a few independent ALU instructions up from the block that it falls into. It takes SSA, in
// which the lanes that do not need their results are none the worse for them.
void fill_branch_delays(mir::Program& program, unsigned delay);

}  // namespace lockstep::compiler::adreno
