// The parts of selection that keep nothing from one instruction to the next.
#pragma once

#include "compiler/gen/select/alu.h"
#include "compiler/gen/select/flags.h"
#include "compiler/gen/select/values.h"

namespace lockstep::compiler::gen {

bool select_vector(Values& v, Alu& alu, Value at);          // fused.cpp
bool select_blend(Values& v, Alu& alu, Value at);           // fused.cpp
void select_cross_lane(Values& v, Flags& flags, Value at);  // subgroup.cpp

}  // namespace lockstep::compiler::gen
