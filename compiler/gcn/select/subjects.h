// The parts of selection that keep nothing from one instruction to the next.
#pragma once

#include "compiler/gcn/emitter.h"
#include "compiler/gcn/select/boolean.h"
#include "compiler/gcn/select/memory.h"
#include "compiler/gcn/select/values.h"

namespace lockstep::compiler::gcn {

bool factors_fit_24_bits(const ir::Shader& shader, Value product);              // fused.cpp
Operand select_fused(Values& v, Emitter& e, Value at, Fields fields);           // fused.cpp
Operand select_alu(Values& v, Emitter& e, Booleans& booleans, Value at);        // alu.cpp
Operand select_target_op(Values& v, Emitter& e, Booleans& booleans, Value at);  // alu.cpp
void select_image(Values& v, Memory& memory, Value at);                         // image.cpp
void select_subgroup(Values& v, Emitter& e, Value at);                          // subgroup.cpp

}  // namespace lockstep::compiler::gcn
