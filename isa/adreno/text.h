// Adreno assembly, in the syntax of Mesa's ir3-disasm. Errors are thrown.
//
// A comment `//! xor=BITS` keeps the bits of a word that belong to no field.
#pragma once

#include <string>
#include <string_view>

#include "isa/adreno/model.h"
#include "isa/common/assembler.h"

namespace lockstep::isa::adreno {

struct Instruction;

Listing disassemble(CodeView code, const Model& model = kAdreno660);
Code assemble(std::string_view text, std::string_view file, SourceLines* lines = nullptr,
              const Model& model = kAdreno660);

// A branch shows `target_label`, or else its offset.
std::string to_text(const Instruction& instruction, std::string_view target_label = {});

// Such as "hr1.z" or "p0.x".
std::string register_name(int number, bool half);

}  // namespace lockstep::isa::adreno
