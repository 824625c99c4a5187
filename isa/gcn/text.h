// Assembly, in LLVM's syntax.
//
// LLVM's text leaves out a few bits, such as whether 1 is an inline constant or a literal. Where
// the text alone would not give back the same bytes, the line ends in a comment with its dwords
// ("; bits 0x8000ff00 0x00000001"). The assembler uses them for as long as they match the text.
#pragma once

#include <string>
#include <string_view>

#include "isa/common/assembler.h"
#include "isa/gcn/instruction.h"

namespace lockstep::isa::gcn {

// A branch shows `label`, or without one its distance.
std::string to_text(const Instruction& instruction, std::string_view label = {});
std::string to_text(Operand first, unsigned dwords = 1, const Model& model = kVega);

// These take the size of a wave from the code, or from each line.
Listing disassemble(CodeView code, Target target = Target::kGcn);
Code assemble(std::string_view text, std::string_view file, SourceLines* lines = nullptr,
              Target target = Target::kGcn);

}  // namespace lockstep::isa::gcn
