// Instructions to 64-bit words and back.
#pragma once

#include "isa/adreno/instruction.h"
#include "isa/common/listing.h"

namespace lockstep::isa::adreno {

// These throw if a value does not fit its field, or a word is no instruction.
uint64_t encode(Instruction instruction);
Instruction decode(uint64_t word, const Model& model = kAdreno660);

void append(Code& code, const Instruction& instruction);

// Errors name the byte offset.
Instruction decode(CodeView code, size_t offset, const Model& model = kAdreno660);
std::vector<Instruction> decode_program(CodeView code, const Model& model = kAdreno660);

}  // namespace lockstep::isa::adreno
