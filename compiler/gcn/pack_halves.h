// These chips do two 16-bit operations in one instruction, on the halves of 32-bit registers.
#pragma once

#include "compiler/gcn/emitter.h"
#include "compiler/gcn/lower.h"

namespace lockstep::compiler::gcn {

// The immediate of a kTargetPure that does `op` on both halves. An operand of 16 bits serves both.
// The masks have a bit for each operand.
struct PackedOp {
  TargetOp tag = TargetOp::kPacked;
  ir::Op op{};
  uint8_t negate_low = 0;
  uint8_t negate_high = 0;
  uint8_t swapped = 0;
};

// Joins pairs of like operations where that needs no moves. Gives nothing if there are none.
std::optional<ir::Shader> pack_halves(const ir::Shader& shader);

// `operands` are those of the instruction at `at`, selected.
Operand select_packed(Emitter& e, const ir::Shader& shader, ir::Value at,
                      std::span<const Operand> operands);

}  // namespace lockstep::compiler::gcn
