#include "isa/adreno/codec.h"

#include "isa/adreno/layout.h"
#include "isa/common/code.h"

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

void append(Code& code, const Instruction& instruction) { append_word(code, encode(instruction)); }

Instruction decode(CodeView code, size_t offset) {
  return naming_offset(offset, [&] {
    const auto word = read_word<uint64_t>(code, offset);
    try {
      return decode(word);
    } catch (const Error& error) {
      invalid("cannot decode {:016x}: {}", word, error.what());
    }
  });
}

std::vector<Instruction> decode_program(CodeView code) {
  std::vector<Instruction> program;
  program.reserve(code.size() / kInstructionBytes);
  for (size_t offset = 0; offset < code.size(); offset += kInstructionBytes) {
    program.push_back(decode(code, offset));
  }
  return program;
}

}  // namespace lockstep::isa::adreno
