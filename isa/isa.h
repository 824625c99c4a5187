// Machine code to text and back, for any target.
#pragma once

#include "isa/common/assembler.h"
#include "isa/common/listing.h"
#include "isa/common/target.h"
#include "support/error.h"

namespace lockstep::isa {

// An error gives the byte offset of the instruction that does not decode.
Result<Listing> disassemble(Target target, CodeView code);

// An error starts with `file` and the line. `lines`, if given, gets the line of each instruction.
Result<Code> assemble(Target target, std::string_view text, std::string_view file,
                      SourceLines* lines = nullptr);

}  // namespace lockstep::isa
