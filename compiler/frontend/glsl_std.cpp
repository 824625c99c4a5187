// The GLSL.std.450 extended instructions.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <numbers>

#include "compiler/frontend/real.h"
#include "support/bits.h"

namespace lockstep::compiler::frontend {
namespace {

std::optional<IrOp> direct_form(GLSLstd450 function) {
  // clang-format off
  switch (function) {
    case GLSLstd450Round:
    case GLSLstd450RoundEven:   return IrOp::kFRoundEven;
    case GLSLstd450Trunc:       return IrOp::kFTrunc;
    case GLSLstd450SAbs:        return IrOp::kIAbs;
    case GLSLstd450FSign:       return IrOp::kFSign;
    case GLSLstd450Floor:       return IrOp::kFFloor;
    case GLSLstd450Ceil:        return IrOp::kFCeil;
    case GLSLstd450Fract:       return IrOp::kFFract;
    case GLSLstd450Sin:         return IrOp::kFSin;
    case GLSLstd450Cos:         return IrOp::kFCos;
    case GLSLstd450Pow:         return IrOp::kFPow;
    case GLSLstd450Exp2:        return IrOp::kFExp2;
    case GLSLstd450Log2:        return IrOp::kFLog2;
    case GLSLstd450Sqrt:        return IrOp::kFSqrt;
    case GLSLstd450InverseSqrt: return IrOp::kFRsq;
    case GLSLstd450FMin:
    case GLSLstd450NMin:        return IrOp::kFMin;
    case GLSLstd450FMax:
    case GLSLstd450NMax:        return IrOp::kFMax;
    case GLSLstd450UMin:        return IrOp::kUMin;
    case GLSLstd450UMax:        return IrOp::kUMax;
    case GLSLstd450SMin:        return IrOp::kIMin;
    case GLSLstd450SMax:        return IrOp::kIMax;
    case GLSLstd450Fma:         return IrOp::kFFma;
    case GLSLstd450FindILsb:    return IrOp::kFindLsb;
    case GLSLstd450FindUMsb:    return IrOp::kFindMsb;
    default:                    return std::nullopt;
  }
  // clang-format on
}

using Formula = Real (*)(Real);

Formula formula(GLSLstd450 function) {
  // clang-format off
  switch (function) {
    case GLSLstd450Exp:   return exponential;
    case GLSLstd450Log:   return logarithm;
    case GLSLstd450Tan:   return tangent;
    case GLSLstd450Asin:  return arc_sine;
    case GLSLstd450Acos:  return arc_cosine;
    case GLSLstd450Atan:  return arc_tangent;
    case GLSLstd450Sinh:  return hyperbolic_sine;
    case GLSLstd450Cosh:  return hyperbolic_cosine;
    case GLSLstd450Tanh:  return hyperbolic_tangent;
    case GLSLstd450Asinh: return area_sine;
    case GLSLstd450Acosh: return area_cosine;
    case GLSLstd450Atanh: return area_tangent;
    default:              return nullptr;
  }
  // clang-format on
}

// A wider exponent saturates, since any large one has the same effect.
Value exponent_as_word(ir::Builder& b, Value exponent) {
  constexpr int64_t kBeyondAnyFloat = 1 << 16;
  if (b.bits(exponent) == 64) {
    exponent = b.alu_imm(IrOp::kIMin, exponent, kBeyondAnyFloat);
    exponent = b.alu_imm(IrOp::kIMax, exponent, static_cast<uint64_t>(-kBeyondAnyFloat));
  }
  return b.convert(IrOp::kSext, 32, exponent);
}

class GlslStd {
 public:
  GlslStd(Context& context, Instruction in)
      : c(context), b(context.b), in_(in), function_(static_cast<GLSLstd450>(in[4] & 0x7f)) {}

  Data translate();

 private:
  Data operand(uint32_t n) { return c.data(in_[5 + n]); }
  Real real(Value value) { return {b, value}; }
  Real real(uint32_t n, uint32_t component) { return real(operand(n)[component]); }

  template <class Make>
  Data each(Make make) {
    return c.generate(operand(0).size(), make);
  }

  Value component(uint32_t i);
  Value clamp(IrOp max, IrOp min, uint32_t i);
  Real length(Data vector);
  Data geometric();
  Data refract();
  Real minor(uint32_t size, uint32_t rows, uint32_t columns);
  Data inverse();
  Data split(bool is_frexp, bool through_pointer);
  Data pack_normalized(unsigned bits, bool is_signed);
  Data unpack_normalized(unsigned bits, bool is_signed);
  Data interpolate();

  Context& c;
  ir::Builder& b;
  Instruction in_;
  GLSLstd450 function_;
};

Value GlslStd::clamp(IrOp max, IrOp min, uint32_t i) {
  return b.alu(min, b.alu(max, operand(0)[i], operand(1)[i]), operand(2)[i]);
}

// One component of a function that works component by component.
Value GlslStd::component(uint32_t i) {
  const Real x = real(0, i);
  if (function_ >= GLSLstd450FindILsb && function_ <= GLSLstd450FindUMsb && x.bits() != 32) {
    refuse("findLSB and findMSB on {}-bit integers", x.bits());
  }
  if (const std::optional<IrOp> op = direct_form(function_)) {
    b.precise |= function_ == GLSLstd450NMin || function_ == GLSLstd450NMax;
    const int count = ir::info(*op).operand_count;
    if (count == 1) return b.alu(*op, x);
    return count == 2 ? b.alu(*op, x, real(1, i)) : b.alu(*op, x, real(1, i), real(2, i));
  }
  // Half floats are too short for the steps of these.
  if (const Formula make = formula(function_)) return make(x.resized(32)).resized(x.bits());
  switch (function_) {
    case GLSLstd450Atan2: {
      const Real y = x.resized(32);
      return arc_tangent2(y, real(1, i).resized(32)).resized(x.bits());
    }
    case GLSLstd450FAbs: return flush_if_asked(b, x.abs());
    case GLSLstd450Radians: return x * (std::numbers::pi / 180);
    case GLSLstd450Degrees: return x * (180 / std::numbers::pi);
    case GLSLstd450SSign:
      return b.alu_imm(IrOp::kIMax, b.alu_imm(IrOp::kIMin, x, 1), low_bits(x.bits()));
    case GLSLstd450NClamp: b.precise = true; [[fallthrough]];
    case GLSLstd450FClamp: return clamp(IrOp::kFMax, IrOp::kFMin, i);
    case GLSLstd450UClamp: return clamp(IrOp::kUMax, IrOp::kUMin, i);
    case GLSLstd450SClamp: return clamp(IrOp::kIMax, IrOp::kIMin, i);
    case GLSLstd450FMix: {  // Vulkan bounds its error by this very formula.
      const Real rest = x * (-real(2, i) + 1.0);
      return real(1, i).times_plus(real(2, i), rest);
    }
    case GLSLstd450Step: {
      const Real zero = x.like(0.0);
      const Real one = x.like(1.0);
      return one.unless(real(1, i) < x, zero);
    }
    case GLSLstd450SmoothStep: {
      const Real range = real(1, i) - x;
      const Real t = ((real(2, i) - x) / range).apply(IrOp::kFSat);
      const Real three = t.like(3.0);
      const Real slope = t.times_plus(t.like(-2.0), three);
      return t * t * slope;
    }
    case GLSLstd450Ldexp: return b.alu(IrOp::kLdexp, x, exponent_as_word(b, operand(1)[i]));
    case GLSLstd450FindSMsb:
      return b.alu(IrOp::kFindMsb, b.alu(IrOp::kXor, x, b.alu_imm(IrOp::kIShr, x, 31)));
    default: refuse("GLSL.std.450 instruction {}", in_[4]);
  }
}

Real GlslStd::length(Data vector) {
  if (vector.size() == 1) return real(flush_if_asked(b, real(vector[0]).abs()));
  return real(dot(b, vector, vector)).sqrt();
}

Data GlslStd::refract() {
  const Real cosine = real(dot(b, operand(1), operand(0)));
  const Real eta = real(2, 0).resized(cosine.bits());
  const Real zero = eta.like(0.0);
  const Real one = eta.like(1.0);
  const Real sine_squared = (-cosine).times_plus(cosine, one);
  const Real k = (-(eta * eta)).times_plus(sine_squared, one);
  const Real scale = -eta.times_plus(cosine, k.sqrt());
  const Value reflects = k < zero;
  return each([&](uint32_t i) {
    return scale.times_plus(real(1, i), eta * real(0, i)).unless(reflects, zero);
  });
}

Data GlslStd::geometric() {
  switch (function_) {
    case GLSLstd450Length: return c.single(length(operand(0)));
    case GLSLstd450Distance:
      return c.single(length(each([&](uint32_t i) { return real(0, i) - real(1, i); })));
    case GLSLstd450Cross:
      return each([&](uint32_t i) {
        const uint32_t j = (i + 1) % 3;
        const uint32_t k = (i + 2) % 3;
        return real(0, j).times_plus(real(1, k), -(real(0, k) * real(1, j)));
      });
    case GLSLstd450Normalize: {
      if (operand(0).size() == 1) return c.single(real(0, 0).apply(IrOp::kFSign));
      const Real scale = real(dot(b, operand(0), operand(0))).apply(IrOp::kFRsq);
      return each([&](uint32_t i) { return real(0, i) * scale; });
    }
    case GLSLstd450FaceForward: {
      const Value facing = real(dot(b, operand(2), operand(1))) < 0.0;
      return each([&](uint32_t i) { return (-real(0, i)).unless(facing, real(0, i)); });
    }
    case GLSLstd450Reflect: {
      // Lighting mostly has reflect(-L, N) beside dot(N, L), and so shares the product.
      const bool negated = std::ranges::all_of(
          operand(0), [&](Value value) { return b.shader().op(value) == IrOp::kFNeg; });
      const Data incident = negated ? each([&](uint32_t i) { return -real(0, i); }) : operand(0);
      const Real scale = real(dot(b, operand(1), incident)) * (negated ? 2.0 : -2.0);
      return each([&](uint32_t i) { return scale.times_plus(real(1, i), real(0, i)); });
    }
    default: return refract();
  }
}

// The determinant of the rows and columns in two masks. The builder finds the shared terms.
Real GlslStd::minor(uint32_t size, uint32_t rows, uint32_t columns) {
  const auto column = static_cast<uint32_t>(std::countr_zero(columns));
  const auto at = [&](uint32_t row) { return real(0, column * size + row); };
  if (std::has_single_bit(columns)) return at(std::countr_zero(rows));
  std::optional<Real> sum;
  bool negative = false;
  for_each_bit(rows, [&](unsigned row) {
    const Real rest = minor(size, rows & ~(1U << row), columns & ~(1U << column));
    const Real factor = std::exchange(negative, !negative) ? -at(row) : at(row);
    sum = sum ? factor.times_plus(rest, *sum) : factor * rest;
  });
  return sum.value_or(at(0));
}

Data GlslStd::inverse() {
  const Type& type = c.type_of(in_[5]);
  if (type.kind != Type::Kind::kMatrix) invalid("%{} is not a matrix", in_[5]);
  const uint32_t size = type.length;
  const uint32_t all = low_bits(size);
  const Real determinant = minor(size, all, all);
  if (function_ == GLSLstd450Determinant) return c.single(determinant);
  const Real scale = determinant.apply(IrOp::kFRcp);
  return each([&](uint32_t i) {
    const uint32_t row = i % size;
    const uint32_t column = i / size % size;
    const Real cofactor = minor(size, all & ~(1U << column), all & ~(1U << row));
    return cofactor * ((row + column) % 2 == 0 ? scale : -scale);
  });
}

// Modf and frexp, whose second part goes through a pointer or into a structure.
Data GlslStd::split(bool is_frexp, bool through_pointer) {
  const Type& second_type =
      through_pointer ? *c.pointer(in_[6]).type : *c.type(in_[1]).member(1).type;
  if (second_type.bits < 8) invalid("the second result of modf or frexp is not a number");
  const Data second = each([&](uint32_t i) -> Value {
    if (!is_frexp) return real(0, i).apply(IrOp::kFTrunc);
    return b.convert(IrOp::kSext, second_type.bits, b.convert(IrOp::kFrexpExp, 32, real(0, i)));
  });
  const Data first = each([&](uint32_t i) -> Value {
    const Real x = real(0, i);
    if (is_frexp) return x.apply(IrOp::kFrexpMant);
    // The fraction has x's sign even when it is zero, and infinity has none.
    const Value magnitude = (x - real(second[i])).abs().max(x.like(0.0));
    return b.alu(IrOp::kOr, magnitude, b.alu_imm(IrOp::kAnd, x, uint64_t{1} << (x.bits() - 1)));
  });
  if (!through_pointer) return c.join(first, second);
  store(c, c.pointer(in_[6]), second);
  return first;
}

Data GlslStd::pack_normalized(unsigned bits, bool is_signed) {
  Value word = b.u32(0);
  for (uint32_t i = 0; i < 32 / bits; ++i) {
    const Real clamped = is_signed ? real(0, i).clamp(-1.0, 1.0) : real(0, i).apply(IrOp::kFSat);
    const double scale = low_bits(is_signed ? bits - 1 : bits);
    Value field = (clamped * scale).apply(IrOp::kFRoundEven);
    field = b.convert(is_signed ? IrOp::kF2I : IrOp::kF2U, 32, field);
    if (is_signed) field = b.alu_imm(IrOp::kAnd, field, low_bits(bits));
    word = b.alu(IrOp::kOr, word, b.alu_imm(IrOp::kShl, field, i * bits));
  }
  return c.single(word);
}

Data GlslStd::unpack_normalized(unsigned bits, bool is_signed) {
  const Value size = b.u32(bits);
  return c.generate(32 / bits, [&](uint32_t i) {
    const Value field =
        b.alu(is_signed ? IrOp::kIExtract : IrOp::kUExtract, operand(0)[0], b.u32(i * bits), size);
    const Real number = real(b.convert(is_signed ? IrOp::kI2F : IrOp::kU2F, 32, field));
    const Real scaled = number / number.like(low_bits(is_signed ? bits - 1 : bits));
    return is_signed ? scaled.max(scaled.like(-1.0)) : scaled;
  });
}

Data GlslStd::interpolate() {
  const Pointer pointer = c.pointer(in_[5]);
  if (pointer.space != Pointer::Space::kInputs) invalid("only an input can be interpolated");
  return select_scalars(c, pointer, [&](uint32_t index) {
    const InterfaceScalar& input = c.inputs[index];
    if (!is_interpolated(c, input)) return read_input(c, input);
    const auto barycentric = [&](IrOp op, std::initializer_list<Value> operands, ir::SampleAt at) {
      const ir::Barycentric kind{input.barycentric.perspective, at};
      return read_input(c, input, b.emit(op, 32, operands, ir::to_immediate(kind), 2));
    };
    if (function_ == GLSLstd450InterpolateAtCentroid) {
      return barycentric(IrOp::kBarycentric, {}, ir::SampleAt::kCentroid);
    }
    if (function_ == GLSLstd450InterpolateAtSample) {
      return barycentric(IrOp::kBarycentricAtSample, {operand(1)[0]}, ir::SampleAt::kCenter);
    }
    return barycentric(IrOp::kBarycentricAtOffset, {real(1, 0).resized(32), real(1, 1).resized(32)},
                       ir::SampleAt::kCenter);
  });
}

Data GlslStd::translate() {
  if (in_[4] >= GLSLstd450Count) refuse("GLSL.std.450 instruction {}", in_[4]);
  if (function_ >= GLSLstd450Length && function_ <= GLSLstd450Refract) return geometric();
  switch (function_) {
    case GLSLstd450Determinant:
    case GLSLstd450MatrixInverse: return inverse();
    case GLSLstd450Modf:
    case GLSLstd450ModfStruct: return split(false, function_ == GLSLstd450Modf);
    case GLSLstd450Frexp:
    case GLSLstd450FrexpStruct: return split(true, function_ == GLSLstd450Frexp);
    case GLSLstd450PackSnorm4x8:
    case GLSLstd450PackUnorm4x8: return pack_normalized(8, function_ == GLSLstd450PackSnorm4x8);
    case GLSLstd450PackSnorm2x16:
    case GLSLstd450PackUnorm2x16: return pack_normalized(16, function_ == GLSLstd450PackSnorm2x16);
    case GLSLstd450UnpackSnorm4x8:
    case GLSLstd450UnpackUnorm4x8:
      return unpack_normalized(8, function_ == GLSLstd450UnpackSnorm4x8);
    case GLSLstd450UnpackSnorm2x16:
    case GLSLstd450UnpackUnorm2x16:
      return unpack_normalized(16, function_ == GLSLstd450UnpackSnorm2x16);
    case GLSLstd450PackHalf2x16:
      return bitcast(c, each([&](uint32_t i) { return real(0, i).resized(16); }), 32);
    case GLSLstd450UnpackHalf2x16: {
      const Data halves = bitcast(c, operand(0), 16);
      return c.generate(2, [&](uint32_t i) { return real(halves[i]).resized(32); });
    }
    case GLSLstd450PackDouble2x32: return bitcast(c, operand(0), 64);
    case GLSLstd450UnpackDouble2x32: return bitcast(c, operand(0), 32);
    case GLSLstd450InterpolateAtCentroid:
    case GLSLstd450InterpolateAtSample:
    case GLSLstd450InterpolateAtOffset: return interpolate();
    default: return each([&](uint32_t i) { return component(i); });
  }
}

}  // namespace

void translate_glsl_std(Context& c, Instruction in) { c.define(in, GlslStd(c, in).translate()); }

}  // namespace lockstep::compiler::frontend
