// What arithmetic, logic, moves and comparisons compute.
#pragma once

#include "emu/gen/thread.h"

namespace lockstep::emu::gen {

// What one chunk of an instruction leaves behind. Absent parts are not written.
struct Outcome {
  Pair value;
  Mask flag;
  Mask under;
  Pair accumulator;
  Value remainder;
};

// Reads registers, and writes none.
Outcome compute(Thread& thread, const Chunk& chunk);

bool has_source(const Instruction& in, Type type);
// The type that the sources are brought to.
Type execution_type(const Instruction& in);

}  // namespace lockstep::emu::gen
