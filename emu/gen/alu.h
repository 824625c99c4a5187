// What arithmetic, logic, moves and comparisons compute.
#pragma once

#include "emu/gen/wave.h"

namespace lockstep::emu::gen {

// What one chunk of an instruction leaves behind. Absent parts are not written.
struct Outcome {
  Pair value;
  Mask flag;
  Mask under;
  Pair accumulator;
  Value remainder;
};

// Reads registers, and writes none. `finishes_product` is for a mach whose accumulator is known to
// hold the product of its first source with the low word of its second.
Outcome compute(Thread& thread, const Chunk& chunk, bool finishes_product);

bool has_source(const Instruction& in, Type type);
// The type that the sources are brought to.
Type execution_type(const Instruction& in);

}  // namespace lockstep::emu::gen
