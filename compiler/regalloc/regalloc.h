// From selected instructions to ones that name registers.
#pragma once

#include "compiler/mir/target.h"
#include "compiler/options.h"

namespace lockstep::compiler::regalloc {

// For each file, the most bytes that are live at once: what a target weighs to choose its width.
// It takes the program as selection left it, and may be followed by assign_registers.
std::array<uint32_t, mir::kMaxFiles> estimate_demand(mir::Program& program, mir::Target& target);

// Schedules, lowers phis, spills, allocates, validates and lowers copies. Afterwards no pseudo
// instruction is left, each operand in registers has its `reg`, and Program::usage is set.
// `max_registers` is for the target to apply, to its budgets.
void assign_registers(mir::Program& program, mir::Target& target, const Options& options);

}  // namespace lockstep::compiler::regalloc
