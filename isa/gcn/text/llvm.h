// What LLVM puts around code: the directives and symbols of its assembly, and ELF objects.
#pragma once

#include <string>

#include "isa/common/assembler.h"
#include "isa/common/scanner.h"
#include "isa/gcn/model.h"

namespace lockstep::isa::gcn {

// Blanks the lines that give no code: other sections, metadata, and directives about symbols.
// Throws an error with the line if the text is for another chip.
std::string keep_code_lines(std::string_view text, std::string_view file, const Model& model);

// Reads a literal that names a symbol, as in a call or a long branch: `f@rel32@lo+4` or
// `(.LBB0_2-.Lpost_getpc0)&4294967295`. It is 0, as in an object, if the linker must supply it.
// Gives nothing, and reads nothing, for any other operand.
std::optional<uint32_t> read_symbolic_literal(Scanner& scanner, Statement& statement);

// The executable sections of an AMDGPU ELF file, end to end, with calls between them resolved.
Code code_of_elf(CodeView file, const Model& model = kVega);

}  // namespace lockstep::isa::gcn
