#include "compiler/opt/capabilities.h"

#include <algorithm>

namespace lockstep::compiler::opt {

using ir::Op;

bool Capabilities::is_native(Op op, unsigned bits, unsigned operand_bits) const {
  const unsigned wider = std::max(bits, operand_bits);
  const unsigned narrower = std::min(bits, operand_bits);
  const bool skips_32 = wider == 64 && narrower < 32;
  switch (op) {
    case Op::kIMod:
    case Op::kIRem: return false;
    case Op::kUMul24: return has_umul24;
    case Op::kTrunc:
    case Op::kF2F: return !skips_32;
    case Op::kZext:
    case Op::kSext: return !skips_32 && (wider < 64 || native64.contains(op));
    case Op::kPack:
    case Op::kHigh: return wider == 64 || (wider == 32 && native16.contains(op));
    case Op::kF2FTowardZero: return operand_bits == 32 && !lacks.contains(op);
    case Op::kF2I:
    case Op::kF2U: return narrower >= 32 && (bits < 64 || native64.contains(op));
    case Op::kI2F:
    case Op::kU2F: return narrower >= 32 && (operand_bits < 64 || native64.contains(op));
    default: break;
  }
  switch (op == Op::kSelect ? bits : operand_bits) {
    case 8: return false;
    case 16: return native16.contains(op);
    case 32: return !lacks.contains(op);
    case 64: return native64.contains(op);
    default: return true;
  }
}

unsigned Capabilities::max_bytes(Op op, bool uniform_offset) const {
  switch (op) {
    case Op::kLoadPush:
    case Op::kLoadUniform: return uniform_offset ? max_uniform_bytes : max_buffer_bytes;
    case Op::kLoadShared:
    case Op::kStoreShared: return max_shared_bytes;
    case Op::kLoadPrivate:
    case Op::kStorePrivate: return max_private_bytes;
    default: return max_buffer_bytes;
  }
}

}  // namespace lockstep::compiler::opt
