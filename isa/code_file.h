// Files of machine code, raw or as assembly. Errors name the file.
#pragma once

#include <string>

#include "isa/common/assembler.h"
#include "isa/common/target.h"
#include "support/error.h"

namespace lockstep::isa {

struct CodeFile {
  Code code;
  SourceLines lines;  // Empty for raw code.

  // 0 for raw code.
  uint32_t line_at(uint32_t offset) const;
};

// Assembles a file that is text or is named .s or .asm, and takes any other as raw code. One that
// holds no instruction is an error.
Result<CodeFile> read_code(Target target, const std::string& path);

// Takes the code out of an AMDGPU ELF file, and refuses what else is often mistaken for raw code:
// text, another ELF file and SPIR-V.
Result<Code> read_raw_code(Target target, const std::string& path);

// Whether an instruction ends the program, before the first that does not decode. Code without one
// is a part of a program, or was cut short.
bool has_end(Target target, CodeView code);

}  // namespace lockstep::isa
