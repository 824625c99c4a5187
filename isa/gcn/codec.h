// Instructions to bytes and back. Fields that an instruction does not use are filled as Mesa does.
#pragma once

#include <cstdint>
#include <vector>

#include "isa/common/listing.h"
#include "isa/gcn/instruction.h"

namespace lockstep::isa::gcn {

// In bytes: 4, 8 or 12.
unsigned encoded_size(const Instruction& instruction);

// Appends the instruction. Throws if a value does not fit its field; `validate` checks the rest.
void encode(const Instruction& instruction, Code& code);

struct Decoded {
  Instruction instruction;
  uint32_t offset = 0;
  uint32_t size = 0;
};

// Both throw an error that gives the offset, for bytes that are no valid instruction.
Decoded decode(CodeView code, uint32_t offset, const Model& model = kVega);
std::vector<Decoded> decode_program(CodeView code, const Model& model = kVega);

// Raw code does not say how wide its waves are, but how it handles lane masks shows it. Give this
// each instruction, decoded for either size. Code that shows nothing counts as wave64.
class WaveSizeGuess {
 public:
  void add(const Instruction& instruction);
  bool is_wave32() const { return only_wave32_ || (narrow_masks_ && !wide_masks_); }

 private:
  bool only_wave32_ = false;
  bool narrow_masks_ = false;
  bool wide_masks_ = false;
};

}  // namespace lockstep::isa::gcn
