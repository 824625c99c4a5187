// Chooses each instruction's encoding, once its registers are known.
#pragma once

#include "compiler/gcn/machine.h"

namespace lockstep::compiler::gcn {

// The register that an allocated operand starts in.
hw::Operand register_of(const Operand& operand, const Frame& frame);

// Sets a source to a register, an inline constant or the literal.
void set_source(hw::Instruction& instruction, unsigned slot, const Operand& operand,
                const Frame& frame);

// One real instruction in the shortest form that its operands allow, with halves and bytes picked
// by SDWA, op_sel or a _hi opcode.
hw::Instruction make_instruction(Opcode opcode, mir::Operands defs, mir::Operands uses,
                                 const Fields& fields, const Frame& frame);

}  // namespace lockstep::compiler::gcn
