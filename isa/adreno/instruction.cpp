#include "isa/adreno/instruction.h"

#include <cstring>

#include "isa/adreno/layout.h"

namespace lockstep::isa::adreno {
namespace {

struct Pattern {
  uint64_t mask;
  uint64_t bits;
  Opcode opcode;
};

using PatternsByCategory = std::array<std::vector<Pattern>, 8>;

// An opcode's pattern is what its layout marks as opcode bits.
PatternsByCategory find_patterns() {
  PatternsByCategory patterns;
  for (unsigned index = 0; index < kOpcodeCount; ++index) {
    Instruction blank{.opcode = static_cast<Opcode>(index)};
    Word word;
    layout(word, blank);
    patterns[static_cast<int>(category(blank.opcode))].push_back(
        {word.opcode_mask(), word.bits() & word.opcode_mask(), blank.opcode});
  }
  return patterns;
}

}  // namespace

uint64_t encode(Instruction instruction) {
  Word word;
  layout(word, instruction);
  return word.bits();
}

Instruction decode(uint64_t word) {
  static const PatternsByCategory kPatterns = find_patterns();
  for (const Pattern& pattern : kPatterns[word >> 61]) {
    if ((word & pattern.mask) != pattern.bits) continue;
    Instruction instruction{.opcode = pattern.opcode};
    Word reader(word);
    layout(reader, instruction);
    return instruction;
  }
  invalid("no such opcode in category {}", word >> 61);
}

void append(Code& code, const Instruction& instruction) {
  const auto bytes = std::bit_cast<std::array<uint8_t, kInstructionBytes>>(encode(instruction));
  code.insert(code.end(), bytes.begin(), bytes.end());
}

std::vector<Instruction> decode_program(CodeView code) {
  std::vector<Instruction> program;
  program.reserve(code.size() / kInstructionBytes);
  for (size_t offset = 0; offset < code.size(); offset += kInstructionBytes) {
    if (code.size() - offset < kInstructionBytes) {
      invalid("offset {:#x}: the code ends inside an instruction", offset);
    }
    uint64_t word = 0;
    std::memcpy(&word, &code[offset], sizeof word);
    try {
      program.push_back(decode(word));
    } catch (const Error& error) {
      invalid("offset {:#x}: cannot decode {:016x}: {}", offset, word, error.what());
    }
  }
  return program;
}

}  // namespace lockstep::isa::adreno
