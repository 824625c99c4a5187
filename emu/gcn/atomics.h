#pragma once

#include "emu/gcn/machine.h"

namespace lockstep::emu::gcn {

// The operation and operands of an atomic on a buffer, an image, global memory or LDS.
lanes::AtomicOperands atomic_operands(Machine& m, const Instruction& instruction);

// Writes the old value, if the instruction returns it.
void write_old_value(Machine& m, const Instruction& instruction, Pair old);

}  // namespace lockstep::emu::gcn
