// The chip's arithmetic that the lane vocabulary has no operation for, one lane at a time.
#pragma once

#include "emu/lanes/ir/vocabulary.h"
#include "isa/gcn/opcodes.h"

namespace lockstep::emu::gcn {

struct Function {
  lanes::LaneFunction run = nullptr;  // Null if the opcode has none.
  unsigned results = 1;
};

// It takes the dwords of each source in turn. Halves come and go as 32-bit floats.
Function function_of(isa::gcn::Opcode opcode);

}  // namespace lockstep::emu::gcn
