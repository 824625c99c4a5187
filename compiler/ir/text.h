// The IR as text:
//
//   stage compute 64 1 1
//   %0 = descriptor.32 0 {binding=1}
//   %1, %2 = load_buffer.32 %0, 16
//   %3 = fmul.32 %1, 0.5 precise @12
//
// The suffix is the results' width, and @ gives the source line. Constants stand where they are
// used: `7`, `1.5`, `true`, `undef`, with `:16` and the like if they are not 32 bits wide.
#pragma once

#include <string>
#include <string_view>

#include "compiler/ir/ir.h"

namespace lockstep::compiler::ir {

std::string print(const Shader& shader);

// Takes the text as it is: nothing is folded or validated. Errors name `file` and the line.
Shader parse(std::string_view text, std::string_view file = "ir");

}  // namespace lockstep::compiler::ir
