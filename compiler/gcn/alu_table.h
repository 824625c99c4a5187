// Which instruction does each operation.
#pragma once

#include "compiler/gcn/machine.h"
#include "compiler/ir/opcodes.h"

namespace lockstep::compiler::gcn {

inline constexpr Opcode kNoOpcode = Opcode::s_nop;

struct AluRow {
  ir::Op op = ir::Op::kUndef;
  Opcode vector32 = kNoOpcode;
  Opcode vector16 = kNoOpcode;
  Opcode vector64 = kNoOpcode;
  Opcode scalar32 = kNoOpcode;
  Opcode scalar64 = kNoOpcode;

  Opcode vector(unsigned bits) const {
    return bits == 32 ? vector32 : bits == 16 ? vector16 : vector64;
  }
  Opcode scalar(unsigned bits) const { return bits == 32 ? scalar32 : scalar64; }
};

// By the width of the first operand. An operation without a row has one without opcodes.
const AluRow& alu_row(ir::Op op);

}  // namespace lockstep::compiler::gcn
