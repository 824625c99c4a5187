// Instructions to bytes and back. Errors are thrown.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "isa/common/listing.h"
#include "isa/gen/instruction.h"

namespace lockstep::isa::gen {

// The 128 bits of an instruction that is not compacted.
struct Bits {
  uint64_t low = 0;
  uint64_t high = 0;

  constexpr bool operator==(const Bits&) const = default;
  constexpr Bits operator^(const Bits& other) const { return {low ^ other.low, high ^ other.high}; }
};

// Fills unused fields as Mesa does. With `instruction.compacted`, fills them to suit `compact`.
Bits encode(const Instruction& instruction, const Model& model = kSkylake);
Instruction decode(Bits bits, const Model& model = kSkylake);

// Align16 has no single channel, so IGA encodes a scalar three-source instruction of dwords as four
// channels of which the write mask leaves one. Each returns any other instruction unchanged.
Instruction scalar_to_masked(Instruction instruction);
Instruction masked_to_scalar(Instruction instruction);

// An Align1 source of three has no field for its width, which follows from its strides.
Region ternary_region(uint8_t vertical, uint8_t horizontal);

// The 64-bit form, if the chip's tables have one.
std::optional<uint64_t> compact(Bits bits, const Model& model = kSkylake);
Bits expand(uint64_t compacted, const Model& model = kSkylake);

void append(Code& code, Bits bits, bool compacted, const Model& model = kSkylake);

// An instruction as it is stored.
struct Fetched {
  Bits bits;
  bool compacted = false;
};
Fetched fetch(CodeView code, uint32_t offset, const Model& model = kSkylake);

// Errors name the offset.
Instruction decode(CodeView code, uint32_t offset, const Model& model = kSkylake);

struct Located {
  uint32_t offset = 0;
  Instruction instruction;
};
std::vector<Located> decode_program(CodeView code, const Model& model = kSkylake);

struct EncodedProgram {
  Code code;
  std::vector<uint32_t> offsets;  // Of each instruction, and then of the end.
};

// Compacts whatever can be. Here `jip` and `uip` are the indices of their targets in `program`.
EncodedProgram encode_program(std::span<const Instruction> program, const Model& model = kSkylake);

}  // namespace lockstep::isa::gen
