// Which of a module's resources, inputs and outputs an entry point really touches.
#pragma once

#include "compiler/frontend/context.h"
#include "compiler/frontend/reflect.h"

namespace lockstep::compiler::frontend {

// Fills in every Usage, from the shader in SSA form.
void trace_usage(const ir::Shader& shader, bool has_device_addresses, Reflection& reflection);

}  // namespace lockstep::compiler::frontend
