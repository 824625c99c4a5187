// Three proofs, which together hold the allocated code to the program that selection made. Each
// throws an internal error if it fails, and none shares an analysis with the passes that it checks.
// Only the target's own code for one move, swap or merge is taken on trust.
#pragma once

#include "compiler/mir/target.h"

namespace lockstep::compiler::regalloc {

// Gives each instruction an id, and returns a copy of the program to compare with later.
mir::Program snapshot(mir::Program& program);

// Every instruction reads the same data as it did in `before`; see values.cpp.
void validate_values(const mir::Program& before, const mir::Program& after,
                     const mir::Target& target);

// Every value is in the registers where it is read; see registers.cpp.
void validate_registers(const mir::Program& program, const mir::Target& target);

// What a copy, collect or split was lowered to.
struct Transfer {
  mir::Operand to;
  mir::Operand from;
  bool swaps = false;
};

// The transfers, one after the other, do all that the instruction does at once, and nothing else.
void validate_transfers(const mir::Instruction& instruction, std::span<const Transfer> transfers,
                        const mir::Target& target);

// The operand of a copy, collect or split that gives a definition's byte, from that byte to its
// end.
mir::Operand source_of(const mir::Instruction& instruction, unsigned def, unsigned byte);

}  // namespace lockstep::compiler::regalloc
