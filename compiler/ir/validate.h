#pragma once

#include "compiler/ir/ir.h"

namespace lockstep::compiler::ir {

enum class Form : uint8_t {
  kFrontEnd,  // May have variables, and use any earlier value.
  kSsa,
};

// Checks nesting, scopes, operand counts and widths. Throws an internal error for the first fault.
void validate(const Shader& shader, Form form = Form::kSsa);

}  // namespace lockstep::compiler::ir
