// The steps of assign_registers that both allocators share.
#pragma once

#include "compiler/mir/liveness.h"

namespace lockstep::compiler::regalloc {

// Lets a part of a vector that is still needed whole be read where it is, as a slice, and lets a
// vector that is put together again from its own parts be the original.
void nest_vectors(mir::Program& program, const mir::Target& target);

// Replaces each phi by copies to one value at the ends of its predecessors.
void lower_phis(mir::Program& program, const mir::Target& target);

// Turns the copies marked Instruction::kMerge into the target's instructions.
void lower_merges(mir::Program& program, mir::Target& target);

// Copies each tied or fixed use that its instruction could not have to itself, so that pressure
// counts all that allocation needs. It needs Operand::kLast, and says whether it changed anything.
bool isolate_constraints(mir::Program& program);

// The most bytes of a file that any one instruction needs: no spilling gets below this.
uint32_t instruction_demand(const mir::Program& program, mir::File file);

// A value of the file's `spills_to`, in which to keep `value`.
mir::Value add_spill_slot(mir::Program& program, const mir::Target& target, mir::Value value);

// Places the values of a memory file, reusing slots, and sets its usage.
void assign_slots(mir::Program& program, const mir::Liveness& liveness, mir::File file);

// Turns the pseudo instructions into the target's moves and swaps.
void lower_copies(mir::Program& program, mir::Target& target, bool validate = false);

}  // namespace lockstep::compiler::regalloc
