// Follows what may differ between devices, from where it arises to what the shader writes.
#pragma once

#include "compiler/frontend/context.h"
#include "compiler/frontend/reflect.h"

namespace lockstep::compiler::frontend {

// An observer for the translation. It wraps inexact results in markers, which name the cause while
// the SPIR-V instruction is still known, and which keep constant folding from hiding it.
void mark_variance(Context& c, Instruction in);

// Fills in every Usage, from the marked shader in SSA form.
void trace_usage(const ir::Shader& shader, bool has_device_addresses, Reflection& reflection);

}  // namespace lockstep::compiler::frontend
