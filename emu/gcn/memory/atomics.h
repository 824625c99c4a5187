#pragma once

#include "emu/gcn/wave.h"

namespace lockstep::emu::gcn {

// The operation and operands of an atomic on a buffer, an image, global memory or LDS.
lanes::AtomicOperands atomic_operands(Wave& w, const Instruction& instruction);

// Writes the old value, if the instruction returns it.
void write_old_value(Wave& w, const Instruction& instruction, Pair old);

}  // namespace lockstep::emu::gcn
