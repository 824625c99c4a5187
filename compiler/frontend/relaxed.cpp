// RelaxedPrecision, on targets whose own drivers compute it in 16 bits. Operands are narrowed and
// results widened again, so a chain of such instructions stays narrow once the pairs are folded.
#include <spirv/unified1/GLSL.std.450.h>

#include "compiler/frontend/context.h"

namespace lockstep::compiler::frontend {
namespace {

// Not those that depend on the format of a float, or that write through a pointer.
bool may_be_narrow(GLSLstd450 function) {
  return (function >= GLSLstd450Round && function <= GLSLstd450InverseSqrt) ||
         (function >= GLSLstd450FMin && function <= GLSLstd450Fma) ||
         (function >= GLSLstd450Length && function <= GLSLstd450Refract) ||
         (function >= GLSLstd450NMin && function <= GLSLstd450NClamp);
}

bool may_be_narrow(Instruction in) {
  const Op op = in.op();
  if (op == Op::OpExtInst) return may_be_narrow(static_cast<GLSLstd450>(in[4] & 0x7f));
  return (op >= Op::OpSNegate && op <= Op::OpDot) || (op >= Op::OpBitwiseOr && op <= Op::OpNot);
}

}  // namespace

bool computes_narrowly(const Context& c, Instruction in) {
  return c.options.narrows_relaxed && may_be_narrow(in) &&
         c.module.decoration(in[2], spv::Decoration::RelaxedPrecision) && c.type(in[1]).bits == 32;
}

Data narrow(Context& c, const Type& type, Data data) {
  if (type.bits != 32) return data;
  const IrOp op = type.innermost().kind == Type::Kind::kFloat ? IrOp::kF2F : IrOp::kTrunc;
  return c.generate(data.size(), [&](uint32_t i) { return c.b.convert(op, 16, data[i]); });
}

Data widen(Context& c, const Type& type, Data data) {
  const Type& scalar = type.innermost();
  const IrOp extend = scalar.is_signed ? IrOp::kSext : IrOp::kZext;
  const IrOp op = scalar.kind == Type::Kind::kFloat ? IrOp::kF2F : extend;
  return c.generate(data.size(), [&](uint32_t i) { return c.b.convert(op, 32, data[i]); });
}

}  // namespace lockstep::compiler::frontend
