// What the vector ALU computes on 32 bits and less, between the modifiers of vector_operands.h.
#pragma once

#include "emu/gcn/alu/vector_operands.h"

namespace lockstep::emu::gcn {

// Absent where the opcode has fewer. An accumulator is the third.
using Sources = std::array<Value, 3>;

// Each gives nothing for an opcode that is not of its kind.
Value integer_formula(Wave& w, const Instruction& instruction, bool is_signed,
                      const Sources& sources);
Value float_formula(Wave& w, VectorOperands& operands, Opcode opcode, const Sources& sources);

}  // namespace lockstep::emu::gcn
