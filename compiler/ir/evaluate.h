// What arithmetic computes: the definition that constant folding uses.
#pragma once

#include "compiler/ir/ir.h"

namespace lockstep::compiler::ir {

double to_real(uint64_t bits, unsigned width);
uint64_t from_real(double value, unsigned width);

// `op` is arithmetic; `operand_bits` is the width of its first operand. There is no result where
// the float controls ask for a rounding mode other than the host's.
std::optional<uint64_t> evaluate(Op op, unsigned bits, unsigned operand_bits,
                                 std::span<const uint64_t> operands,
                                 const FloatControls& controls = {});

// The value that leaves the other operand of a reduction's `op` as it is.
uint64_t identity_of(Op op, unsigned bits);

}  // namespace lockstep::compiler::ir
