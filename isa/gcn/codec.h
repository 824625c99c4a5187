// Instructions to bytes and back. Fields that an instruction does not use are filled as Mesa does.
#pragma once

#include <cstdint>
#include <vector>

#include "isa/common/listing.h"
#include "isa/gcn/instruction.h"

namespace lockstep::isa::gcn {

// In bytes: 4 or 8.
unsigned encoded_size(const Instruction& instruction);

// Appends the instruction. Throws if a value does not fit its field; `validate` checks the rest.
void encode(const Instruction& instruction, Code& code);

struct Decoded {
  Instruction instruction;
  uint32_t offset = 0;
  uint32_t size = 0;
};

// Both throw an error that gives the offset, for bytes that are no valid instruction.
Decoded decode(CodeView code, uint32_t offset);
std::vector<Decoded> decode_program(CodeView code);

}  // namespace lockstep::isa::gcn
