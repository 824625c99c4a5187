// SPIR-V's core arithmetic, comparisons, conversions and derivatives.
#include <algorithm>
#include <limits>

#include "compiler/frontend/context.h"
#include "support/bits.h"

namespace lockstep::compiler::frontend {
namespace {

constexpr double kSmallestNormalHalf = 0x1p-14;

// An instruction that is one IR operation on each component.
struct Simple {
  IrOp op;
  bool swap = false;
  bool negate = false;
};

std::optional<Simple> simple_form(Op op) {
  // clang-format off
  switch (op) {
    case Op::OpSNegate:                return {{IrOp::kINeg}};
    case Op::OpIAdd:                   return {{IrOp::kIAdd}};
    case Op::OpFAdd:                   return {{IrOp::kFAdd}};
    case Op::OpISub:                   return {{IrOp::kISub}};
    case Op::OpIMul:                   return {{IrOp::kIMul}};
    case Op::OpFMul:                   return {{IrOp::kFMul}};
    case Op::OpUDiv:                   return {{IrOp::kUDiv}};
    case Op::OpSDiv:                   return {{IrOp::kIDiv}};
    case Op::OpFDiv:                   return {{IrOp::kFDiv}};
    case Op::OpUMod:                   return {{IrOp::kURem}};
    case Op::OpSRem:                   return {{IrOp::kIRem}};
    case Op::OpSMod:                   return {{IrOp::kIMod}};
    case Op::OpBitwiseOr:
    case Op::OpLogicalOr:              return {{IrOp::kOr}};
    case Op::OpBitwiseAnd:
    case Op::OpLogicalAnd:             return {{IrOp::kAnd}};
    case Op::OpBitwiseXor:
    case Op::OpLogicalNotEqual:        return {{IrOp::kXor}};
    case Op::OpLogicalEqual:           return {{IrOp::kXor, false, true}};
    case Op::OpNot:
    case Op::OpLogicalNot:             return {{IrOp::kNot}};
    case Op::OpIEqual:
    case Op::OpPtrEqual:               return {{IrOp::kIEq}};
    case Op::OpINotEqual:
    case Op::OpPtrNotEqual:            return {{IrOp::kINe}};
    case Op::OpULessThan:              return {{IrOp::kULt}};
    case Op::OpUGreaterThan:           return {{IrOp::kULt, true}};
    case Op::OpUGreaterThanEqual:      return {{IrOp::kUGe}};
    case Op::OpULessThanEqual:         return {{IrOp::kUGe, true}};
    case Op::OpSLessThan:              return {{IrOp::kILt}};
    case Op::OpSGreaterThan:           return {{IrOp::kILt, true}};
    case Op::OpSGreaterThanEqual:      return {{IrOp::kIGe}};
    case Op::OpSLessThanEqual:         return {{IrOp::kIGe, true}};
    case Op::OpFOrdEqual:              return {{IrOp::kFEq}};
    case Op::OpFUnordNotEqual:         return {{IrOp::kFNe}};
    case Op::OpFOrdLessThan:           return {{IrOp::kFLt}};
    case Op::OpFOrdGreaterThan:        return {{IrOp::kFLt, true}};
    case Op::OpFOrdGreaterThanEqual:   return {{IrOp::kFGe}};
    case Op::OpFOrdLessThanEqual:      return {{IrOp::kFGe, true}};
    case Op::OpFUnordLessThan:         return {{IrOp::kFGe, false, true}};
    case Op::OpFUnordGreaterThan:      return {{IrOp::kFGe, true, true}};
    case Op::OpFUnordGreaterThanEqual: return {{IrOp::kFLt, false, true}};
    case Op::OpFUnordLessThanEqual:    return {{IrOp::kFLt, true, true}};
    default:                           return std::nullopt;
  }
  // clang-format on
}

void translate_simple(Context& c, Instruction in, Simple form) {
  ir::Builder& b = c.b;
  const bool is_unary = ir::info(form.op).operand_count == 1;
  const Data x = c.data(in[form.swap ? 4 : 3]);
  const Data y = is_unary ? x : c.data(in[form.swap ? 3 : 4]);
  if (b.bits(x[0]) != b.bits(y[0])) invalid("the operands of {} differ in width", name(in.op()));
  b.precise |= form.negate;
  c.define_each(in, [&](uint32_t i) {
    const Value value = is_unary ? b.alu(form.op, x[i]) : b.alu(form.op, x[i], y[i]);
    return form.negate ? b.alu(IrOp::kNot, value) : value;
  });
}

template <class Make>
void unary(Context& c, Instruction in, Make make) {
  const Data x = c.data(in[3]);
  c.define_each(in, [&](uint32_t i) { return make(x[i]); });
}

template <class Make>
void binary(Context& c, Instruction in, Make make) {
  const Data x = c.data(in[3]);
  const Data y = c.data(in[4]);
  c.define_each(in, [&](uint32_t i) { return make(x[i], y[i]); });
}

void conversion(Context& c, Instruction in, IrOp op) {
  const unsigned bits = c.number_bits(in);
  if (c.type_of(in[3]).bits < 8) invalid("{} takes numbers", name(in.op()));
  const bool gives_float = op == IrOp::kF2F || op == IrOp::kI2F || op == IrOp::kU2F;
  if (gives_float && bits < 16) invalid("{} gives a float", name(in.op()));
  unary(c, in, [&](Value x) { return c.b.convert(op, bits, x); });
}

IrOp float_conversion(Context& c, Instruction in) {
  if (c.type(in[1]).bits != 16) return IrOp::kF2F;
  const std::optional<uint32_t> mode = c.module.decoration(in[2], spv::Decoration::FPRoundingMode);
  const bool toward_zero = mode ? *mode == uint32_t(spv::FPRoundingMode::RTZ)
                                : (c.info.float_controls.round_toward_zero & 16) != 0;
  return toward_zero ? IrOp::kF2FTowardZero : IrOp::kF2F;
}

Value quantize_to_half(ir::Builder& b, Value x) {
  b.precise = true;
  const Value rounded = b.convert(IrOp::kF2F, 32, b.convert(IrOp::kF2F, 16, x));
  const Value tiny = b.alu(IrOp::kFLt, b.alu(IrOp::kFAbs, x), b.real(32, kSmallestNormalHalf));
  return b.select(tiny, b.alu_imm(IrOp::kAnd, x, 0x80000000), rounded);
}

Value float_remainder(ir::Builder& b, IrOp round, Value x, Value y) {
  return multiply_add(b, b.alu(IrOp::kFNeg, y), b.alu(round, b.alu(IrOp::kFDiv, x, y)), x);
}

Value ordered_not_equal(ir::Builder& b, Value x, Value y) {
  b.precise = true;
  const Value less = b.alu(IrOp::kFLt, x, y);
  return b.alu(IrOp::kOr, less, b.alu(IrOp::kFLt, y, x));
}

// The result is a structure of two like vectors.
template <class Low, class High>
void two_results(Context& c, Instruction in, Low low, High high) {
  const Data x = c.data(in[3]);
  const Data y = c.data(in[4]);
  c.define_each(in, [&](uint32_t i) {
    return i < x.size() ? low(x[i], y[i]) : high(x[i - x.size()], y[i - x.size()]);
  });
}

bool translate_extended_integer(Context& c, Instruction in) {
  ir::Builder& b = c.b;
  const auto apply = [&](IrOp op) {
    return [&b, op](Value x, Value y) { return b.alu(op, x, y); };
  };
  const auto below = [&](Value x, Value y) {
    const Value one = b.constant(b.bits(x), 1);
    const Value zero = b.constant(b.bits(x), 0);
    return b.select(b.alu(IrOp::kULt, x, y), one, zero);
  };
  switch (in.op()) {
    case Op::OpIAddCarry:
      two_results(c, in, apply(IrOp::kIAdd),
                  [&](Value x, Value y) { return below(b.alu(IrOp::kIAdd, x, y), x); });
      return true;
    case Op::OpISubBorrow: two_results(c, in, apply(IrOp::kISub), below); return true;
    case Op::OpUMulExtended:
      two_results(c, in, apply(IrOp::kIMul), apply(IrOp::kUMulHigh));
      return true;
    case Op::OpSMulExtended:
      two_results(c, in, apply(IrOp::kIMul), apply(IrOp::kIMulHigh));
      return true;
    default: return false;
  }
}

Value saturating_add(ir::Builder& b, Value x, Value y, bool is_signed) {
  const unsigned bits = b.bits(x);
  const Value sum = b.alu(IrOp::kIAdd, x, y);
  if (!is_signed) {
    const Value largest = b.constant(bits, low_bits(bits));
    return b.select(b.alu(IrOp::kULt, sum, x), largest, sum);
  }
  const Value sign_change = b.alu(IrOp::kXor, sum, x);
  const Value overflow = b.alu(IrOp::kAnd, sign_change, b.alu(IrOp::kXor, sum, y));
  const Value limit =
      b.alu_imm(IrOp::kXor, b.alu_imm(IrOp::kIShr, x, bits - 1), low_bits(bits - 1));
  return b.select(b.alu_imm(IrOp::kILt, overflow, 0), limit, sum);
}

Value integer_dot(Context& c, Instruction in) {
  ir::Builder& b = c.b;
  const Op op = in.op();
  const bool x_signed = op != Op::OpUDot && op != Op::OpUDotAccSat;
  const bool y_signed = op == Op::OpSDot || op == Op::OpSDotAccSat;
  const auto vector = [&](SpirvId id) {
    return c.data(id).size() == 1 ? bitcast(c, c.data(id), 8) : c.data(id);
  };
  const Data x = vector(in[3]);
  const Data y = vector(in[4]);
  const unsigned bits = c.number_bits(in);
  Value sum = b.constant(bits, 0);
  for (uint32_t i = 0; i < x.size(); ++i) {
    const Value left = b.convert(x_signed ? IrOp::kSext : IrOp::kZext, bits, x[i]);
    const Value right = b.convert(y_signed ? IrOp::kSext : IrOp::kZext, bits, y[i]);
    sum = b.alu(IrOp::kIAdd, sum, b.alu(IrOp::kIMul, left, right));
  }
  return op >= Op::OpSDotAccSat ? saturating_add(b, sum, c.scalar(in[5]), x_signed) : sum;
}

bool translate_bits(Context& c, Instruction in) {
  ir::Builder& b = c.b;
  const auto word = [&](Value x) { return b.convert(IrOp::kZext, 32, x); };
  const auto field = [&](uint32_t index) { return word(c.scalar(in[index])); };
  const auto base = [&](Value x) {
    if (b.bits(x) != 32) refuse("{} on {}-bit integers", name(in.op()), b.bits(x));
    return x;
  };
  const auto shift = [&](IrOp op) {
    binary(c, in, [&](Value x, Value count) { return b.alu(op, x, word(count)); });
    return true;
  };
  const auto extract = [&](IrOp op) {
    const Value offset = field(4);
    unary(c, in, [&](Value x) { return b.alu(op, base(x), offset, field(5)); });
    return true;
  };
  switch (in.op()) {
    case Op::OpShiftLeftLogical: return shift(IrOp::kShl);
    case Op::OpShiftRightLogical: return shift(IrOp::kUShr);
    case Op::OpShiftRightArithmetic: return shift(IrOp::kIShr);
    case Op::OpBitFieldUExtract: return extract(IrOp::kUExtract);
    case Op::OpBitFieldSExtract: return extract(IrOp::kIExtract);
    case Op::OpBitFieldInsert: {
      const Value offset = field(5);
      binary(c, in,
             [&](Value x, Value y) { return b.alu(IrOp::kInsert, base(x), y, offset, field(6)); });
      return true;
    }
    case Op::OpBitReverse:
      unary(c, in, [&](Value x) { return b.alu(IrOp::kBitReverse, base(x)); });
      return true;
    case Op::OpBitCount:
      unary(c, in, [&](Value x) {
        return b.convert(IrOp::kZext, c.number_bits(in), b.alu(IrOp::kBitCount, base(x)));
      });
      return true;
    default: return false;
  }
}

bool translate_conversion(Context& c, Instruction in) {
  const auto convert = [&](IrOp op) {
    conversion(c, in, op);
    return true;
  };
  switch (in.op()) {
    case Op::OpConvertFToU: return convert(IrOp::kF2U);
    case Op::OpConvertFToS: return convert(IrOp::kF2I);
    case Op::OpConvertUToF: return convert(IrOp::kU2F);
    case Op::OpConvertSToF: return convert(IrOp::kI2F);
    case Op::OpUConvert:
    case Op::OpConvertPtrToU:
    case Op::OpConvertUToPtr: return convert(IrOp::kZext);
    case Op::OpSConvert: return convert(IrOp::kSext);
    case Op::OpFConvert: return convert(float_conversion(c, in));
    case Op::OpQuantizeToF16:
      unary(c, in, [&](Value x) { return quantize_to_half(c.b, x); });
      return true;
    case Op::OpBitcast: c.define(in, bitcast(c, c.data(in[3]), c.number_bits(in))); return true;
    default: return false;
  }
}

bool translate_derivative(Context& c, Instruction in) {
  const Op op = in.op();
  if (op < Op::OpDPdx || op > Op::OpFwidthCoarse) return false;
  if (c.info.stage != isa::Stage::kFragment) refuse("derivatives outside a fragment shader");
  const bool fine = op >= Op::OpDPdxFine && op <= Op::OpFwidthFine;
  const IrOp along_x = fine ? IrOp::kDdxFine : IrOp::kDdx;
  const IrOp along_y = fine ? IrOp::kDdyFine : IrOp::kDdy;
  // They come in threes: x, y and width.
  const uint32_t which = (uint32_t(op) - uint32_t(Op::OpDPdx)) % 3;
  unary(c, in, [&](Value x) {
    ir::Builder& b = c.b;
    if (which != 2) return b.alu(which == 0 ? along_x : along_y, x);
    const Value width = b.alu(IrOp::kFAbs, b.alu(along_x, x));
    return b.alu(IrOp::kFAdd, width, b.alu(IrOp::kFAbs, b.alu(along_y, x)));
  });
  return true;
}

Value fold(ir::Builder& b, IrOp op, Data values) {
  Value result = values[0];
  for (uint32_t i = 1; i < values.size(); ++i) result = b.alu(op, result, values[i]);
  return result;
}

}  // namespace

Value multiply_add(ir::Builder& b, Value x, Value y, Value addend) {
  if (!b.precise) return b.alu(IrOp::kFFma, x, y, addend);
  return b.alu(IrOp::kFAdd, b.alu(IrOp::kFMul, x, y), addend);
}

Value flush_if_asked(ir::Builder& b, Value x) {
  if ((b.shader().info.float_controls.flush_denormals & b.bits(x)) == 0) return x;
  return b.alu(IrOp::kFMul, x, b.real(b.bits(x), 1));
}

Value dot(ir::Builder& b, Data x, Data y) {
  uint32_t i = x.size() - 1;
  Value sum = b.alu(IrOp::kFMul, x[i], y[i]);
  while (i-- > 0) sum = multiply_add(b, x[i], y[i], sum);
  return sum;
}

Data bitcast(Context& c, Data data, unsigned bits) {
  ir::Builder& b = c.b;
  const unsigned from = b.bits(data[0]);
  const auto is_alike = [&](Value value) { return b.bits(value) == from; };
  if (from < 8 || !std::ranges::all_of(data, is_alike))
    invalid("a bit cast takes numbers of one width");
  if (from == bits) return data;
  if (from < bits) {
    const auto pair = [&](uint32_t i) {
      return b.emit(IrOp::kPack, 2 * from, {data[2 * i], data[2 * i + 1]});
    };
    return bitcast(c, c.generate(data.size() / 2, pair), bits);
  }
  const auto half = [&](uint32_t i) {
    return b.convert(i % 2 == 0 ? IrOp::kTrunc : IrOp::kHigh, from / 2, data[i / 2]);
  };
  return bitcast(c, c.generate(2 * data.size(), half), bits);
}

bool translate_arithmetic(Context& c, Instruction in) {
  ir::Builder& b = c.b;
  if (const std::optional<Simple> form = simple_form(in.op())) {
    translate_simple(c, in, *form);
    return true;
  }
  switch (in.op()) {
    case Op::OpFNegate:
      unary(c, in, [&](Value x) { return flush_if_asked(b, b.alu(IrOp::kFNeg, x)); });
      return true;
    case Op::OpFSub: binary(c, in, [&](Value x, Value y) { return b.fsub(x, y); }); return true;
    case Op::OpFRem:
    case Op::OpFMod: {
      const IrOp round = in.op() == Op::OpFRem ? IrOp::kFTrunc : IrOp::kFFloor;
      binary(c, in, [&](Value x, Value y) { return float_remainder(b, round, x, y); });
      return true;
    }
    case Op::OpVectorTimesScalar:
    case Op::OpMatrixTimesScalar:
      unary(c, in, [&](Value x) { return b.alu(IrOp::kFMul, x, c.scalar(in[4])); });
      return true;
    case Op::OpDot: c.define(in, dot(b, c.data(in[3]), c.data(in[4]))); return true;
    case Op::OpAny:
    case Op::OpAll:
      c.define(in, fold(b, in.op() == Op::OpAny ? IrOp::kOr : IrOp::kAnd, c.data(in[3])));
      return true;
    case Op::OpIsNan:
      b.precise = true;
      unary(c, in, [&](Value x) { return b.alu(IrOp::kFNe, x, x); });
      return true;
    case Op::OpIsInf:
      b.precise = true;
      unary(c, in, [&](Value x) {
        const Value infinity = b.real(b.bits(x), std::numeric_limits<double>::infinity());
        return b.alu(IrOp::kFEq, b.alu(IrOp::kFAbs, x), infinity);
      });
      return true;
    case Op::OpFOrdNotEqual:
      binary(c, in, [&](Value x, Value y) { return ordered_not_equal(b, x, y); });
      return true;
    case Op::OpFUnordEqual:
      binary(c, in,
             [&](Value x, Value y) { return b.alu(IrOp::kNot, ordered_not_equal(b, x, y)); });
      return true;
    case Op::OpSDot:
    case Op::OpUDot:
    case Op::OpSUDot:
    case Op::OpSDotAccSat:
    case Op::OpUDotAccSat:
    case Op::OpSUDotAccSat: c.define(in, integer_dot(c, in)); return true;
    default:
      return translate_conversion(c, in) || translate_bits(c, in) ||
             translate_extended_integer(c, in) || translate_derivative(c, in);
  }
}

}  // namespace lockstep::compiler::frontend
