// The parts of selection that keep nothing from one instruction to the next.
#pragma once

#include "compiler/adreno/select/alu.h"
#include "compiler/adreno/select/emitter.h"
#include "compiler/adreno/select/inputs.h"
#include "compiler/adreno/select/memory.h"

namespace lockstep::compiler::adreno {

void load_push(Emitter& e, Memory& memory, Value at);                    // uniform.cpp
void load_uniform(Emitter& e, Memory& memory, Value at);                 // uniform.cpp
void select_image(Emitter& e, Memory& memory, Value at);                 // image.cpp
void select_subgroup(Emitter& e, Alu& alu, Inputs& inputs, Value at);    // subgroup.cpp
void select_derivative(Emitter& e, Alu& alu, Inputs& inputs, Value at);  // subgroup.cpp

}  // namespace lockstep::compiler::adreno
