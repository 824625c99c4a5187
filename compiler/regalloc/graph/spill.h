// Spilling, with no second colouring.
//
// A value without a place lives in its slot, and gets temporary registers for each instruction that
// names it. Where none are free, the cheapest neighbours lose their places too. That disturbs
// nothing already decided: at their earlier instructions they simply take the registers that they
// had.
#pragma once

#include "compiler/regalloc/graph/color.h"

namespace lockstep::compiler::regalloc::graph {

// Gives every operand of the file its `reg`, and returns whether any value is spilled.
bool assign_operands(mir::Program& program, const mir::Target& target, mir::File file,
                     const Intervals& intervals, const Limits& limits, Places& places);

// Adds the reloads and stores. With `always_reload`, even of what the registers still hold.
// Afterwards the intervals and the liveness are out of date.
void insert_spill_code(mir::Program& program, const mir::Target& target, mir::File file,
                       const Intervals& intervals, const Places& places, bool always_reload);

}  // namespace lockstep::compiler::regalloc::graph
