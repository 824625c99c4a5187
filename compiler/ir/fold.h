#pragma once

#include "compiler/ir/builder.h"

namespace lockstep::compiler::ir {

// A simpler value with exactly the result of this arithmetic, or none. A constant operand of a
// commutative operation must come second. It makes no operation that a back end could lack.
Value fold(Builder& builder, Op op, unsigned bits, Values operands);

}  // namespace lockstep::compiler::ir
