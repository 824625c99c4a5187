#pragma once

#include "compiler/backend.h"

namespace lockstep::compiler::gen {

// Rewrites in the shared IR what Gen leaves to software: see lower.cpp.
void lower(ir::Shader& shader, const StageContext& context);

}  // namespace lockstep::compiler::gen
