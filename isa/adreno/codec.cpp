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

Instruction decode(uint64_t word, const Model& model) {
  static const PatternsByCategory kPatterns = find_patterns();
  for (const Pattern& pattern : kPatterns[word >> 61]) {
    if ((word & pattern.mask) != pattern.bits) continue;
    if (!model.has(pattern.opcode))
      invalid("the {} has no {}", model_of(model.target).chip, name(pattern.opcode));
    Instruction instruction = blank(model, pattern.opcode);
    Word reader(word);
    layout(reader, instruction);
    if (model.has_scalar_predicates && category(pattern.opcode) == Category::kAlu2 &&
        instruction.dst.value / 4 == kA0 / 4) {
      instruction.scalar = true;
      instruction.dst = reg(kP0 + instruction.dst.value % 4);
    }
    return instruction;
  }
  invalid("no such opcode in category {}", word >> 61);
}

void append(Code& code, const Instruction& instruction) { append_word(code, encode(instruction)); }

Instruction decode(CodeView code, size_t offset, const Model& model) {
  return naming_offset(offset, [&] {
    const auto word = read_word<uint64_t>(code, offset);
    try {
      return decode(word, model);
    } catch (const Error& error) {
      invalid("cannot decode {:016x}: {}", word, error.what());
    }
  });
}

std::vector<Instruction> decode_program(CodeView code, const Model& model) {
  std::vector<Instruction> program;
  program.reserve(code.size() / kInstructionBytes);
  for (size_t offset = 0; offset < code.size(); offset += kInstructionBytes) {
    program.push_back(decode(code, offset, model));
  }
  return program;
}

}  // namespace lockstep::isa::adreno
