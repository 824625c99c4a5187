#include "compiler/opt/cost.h"

namespace lockstep::compiler::opt {

using ir::Op;

unsigned cost_of(const ir::Shader& shader, ir::Value value) {
  const unsigned factor = shader.bits(value) == 64 ? 4 : 1;
  switch (shader.op(value)) {
    case Op::kConst:
    case Op::kUndef:
    case Op::kResult:
    case Op::kPhi:
    case Op::kFNeg:
    case Op::kFAbs:
    case Op::kDescriptor:
    case Op::kBarycentric:
    case Op::kSystem: return 0;
    case Op::kFDiv:
    case Op::kFSin:
    case Op::kFCos:
    case Op::kFSign: return 2 * factor;
    case Op::kFPow: return 3;
    case Op::kIDiv:
    case Op::kUDiv:
    case Op::kIRem:
    case Op::kIMod:
    case Op::kURem: return (shader.is_constant(shader.operand(value, 1)) ? 4 : 24) * factor;
    default: return factor;
  }
}

bool can_speculate(const ir::Shader& shader, ir::Value value) {
  const ir::Value producer = shader.producer(value);
  const ir::Values operands = shader.operands(producer);
  switch (shader.op(producer)) {
    case Op::kConst:
    case Op::kUndef:
    case Op::kSystem:
    case Op::kLoadInput:
    case Op::kBarycentric:
    case Op::kInterpolate: return true;
    // What a shader names outright is bound, but a computed index may be out of range.
    case Op::kDescriptor:
    case Op::kLoadPush: return shader.is_constant(operands[0]);
    case Op::kLoadUniform:
      return can_speculate(shader, operands[0]) && shader.is_constant(operands[1]);
    default: return ir::has(shader.op(producer), ir::kArithmetic);
  }
}

}  // namespace lockstep::compiler::opt
