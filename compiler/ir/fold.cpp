#include "compiler/ir/fold.h"

#include "compiler/ir/evaluate.h"
#include "support/bits.h"

namespace lockstep::compiler::ir {
namespace {

Value fold_constants(Builder& b, Op op, unsigned bits, Values operands) {
  const Shader& shader = b.shader();
  std::array<uint64_t, 4> values{};
  for (size_t n = 0; n < operands.size(); ++n) {
    if (!shader.is_constant(operands[n])) return {};
    values[n] = shader[operands[n]].immediate;
  }
  const auto value =
      evaluate(op, bits, shader.bits(operands[0]), values, shader.info.float_controls);
  return value ? b.constant(bits, *value) : Value();
}

Value fold_add(Builder& b, Value a, uint64_t constant) {
  if (constant == 0) return a;
  const SplitOffset inner = split_offset(b.shader(), a);
  if (inner.constant == 0) return {};
  return b.alu_imm(Op::kIAdd, inner.base, static_cast<uint64_t>(inner.constant) + constant);
}

Value fold_with_constant(Builder& b, Op op, unsigned bits, Value a, Value constant) {
  const uint64_t k = b.shader()[constant].immediate;
  const bool all_ones = k == low_bits(bits);
  switch (op) {
    case Op::kIAdd: return fold_add(b, a, k);
    case Op::kISub: return b.alu_imm(Op::kIAdd, a, 0 - k);
    case Op::kIMul: return k == 0 ? constant : k == 1 ? a : Value();
    case Op::kUMul24:
    case Op::kUMulHigh:
    case Op::kIMulHigh: return k == 0 ? constant : Value();
    case Op::kUDiv:
    case Op::kIDiv: return k == 1 ? a : Value();
    case Op::kAnd: return k == 0 ? constant : all_ones ? a : Value();
    case Op::kOr: return k == 0 ? a : all_ones ? constant : Value();
    case Op::kXor: return k == 0 ? a : Value();
    case Op::kShl:
    case Op::kUShr:
    case Op::kIShr: return k % bits == 0 ? a : k >= bits ? b.alu_imm(op, a, k % bits) : Value();
    case Op::kFMul: {
      const bool flushes = (b.shader().info.float_controls.flush_denormals & bits) != 0;
      return !flushes && k == from_real(1, bits) ? a : Value();
    }
    default: return {};
  }
}

Value fold_with_itself(Builder& b, Op op, unsigned bits, Value a) {
  switch (op) {
    case Op::kAnd:
    case Op::kOr:
    case Op::kIMin:
    case Op::kIMax:
    case Op::kUMin:
    case Op::kUMax: return a;
    case Op::kXor:
    case Op::kISub:
    case Op::kINe:
    case Op::kILt:
    case Op::kULt: return b.constant(bits, 0);
    case Op::kIEq:
    case Op::kIGe:
    case Op::kUGe: return b.boolean(true);
    default: return {};
  }
}

Value fold_select(Builder& b, Value condition, Value if_true, Value if_false) {
  const Shader& shader = b.shader();
  if (if_true == if_false || shader.op(if_false) == Op::kUndef) return if_true;
  if (shader.op(if_true) == Op::kUndef) return if_false;
  if (const auto known = shader.constant(condition)) return *known != 0 ? if_true : if_false;
  if (shader.op(condition) == Op::kNot) {
    return b.select(shader.operand(condition, 0), if_false, if_true);
  }
  if (shader.bits(if_true) != 1) return {};
  if (const auto known = shader.constant(if_false)) {
    return *known != 0 ? b.alu(Op::kOr, b.alu(Op::kNot, condition), if_true)
                       : b.alu(Op::kAnd, condition, if_true);
  }
  if (const auto known = shader.constant(if_true)) {
    return *known != 0 ? b.alu(Op::kOr, condition, if_false)
                       : b.alu(Op::kAnd, b.alu(Op::kNot, condition), if_false);
  }
  return {};
}

Value fold_unary(Builder& b, Op op, unsigned bits, Value a) {
  const Shader& shader = b.shader();
  const Op inner = shader.op(a);
  switch (op) {
    case Op::kNot:
    case Op::kINeg:
    case Op::kFNeg: return inner == op ? shader.operand(a, 0) : Value();
    case Op::kFAbs:
      return inner == op || inner == Op::kFNeg ? b.alu(op, shader.operand(a, 0)) : Value();
    case Op::kHigh: return inner == Op::kPack ? shader.operand(a, 1) : Value();
    case Op::kTrunc: {
      const bool widened = inner == Op::kPack || inner == Op::kZext || inner == Op::kSext;
      return widened && shader.bits(shader.operand(a, 0)) == bits ? shader.operand(a, 0) : Value();
    }
    case Op::kF2F: {
      const bool widened =
          inner == op && shader.bits(a) > bits && shader.bits(shader.operand(a, 0)) == bits;
      return widened && shader.info.float_controls.flush_denormals == 0 ? shader.operand(a, 0)
                                                                        : Value();
    }
    default: return {};
  }
}

Value fold_pack(const Shader& shader, Value low, Value high) {
  const bool rejoins = shader.op(low) == Op::kTrunc && shader.op(high) == Op::kHigh &&
                       shader.operand(low, 0) == shader.operand(high, 0);
  return rejoins ? shader.operand(low, 0) : Value();
}

}  // namespace

Value fold(Builder& builder, Op op, unsigned bits, Values operands) {
  if (op == Op::kSelect) return fold_select(builder, operands[0], operands[1], operands[2]);
  if (const Value value = fold_constants(builder, op, bits, operands)) return value;
  if (operands.size() == 1) return fold_unary(builder, op, bits, operands[0]);
  if (operands.size() != 2) return {};
  if (op == Op::kPack) return fold_pack(builder.shader(), operands[0], operands[1]);
  if (operands[0] == operands[1]) return fold_with_itself(builder, op, bits, operands[0]);
  if (!builder.shader().is_constant(operands[1])) return {};
  return fold_with_constant(builder, op, bits, operands[0], operands[1]);
}

}  // namespace lockstep::compiler::ir
