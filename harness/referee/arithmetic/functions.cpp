// The functions of GLSL.std.450 that work a component at a time, by the formulas from which Vulkan
// derives their precision.
#include <fmt/core.h>
#include <spirv/unified1/GLSL.std.450.h>

#include <cmath>
#include <numbers>

#include "harness/referee/arithmetic/integers.h"
#include "harness/referee/arithmetic/operations.h"

namespace lockstep::harness::referee {
namespace {

using emu::lanes::each_lane;
using std::numbers::ln2;
using std::numbers::pi;

// The least and the most that a device may have.
Real least(const Float& x) { return x.radius ? x.value - x.radius : x.value; }
Real most(const Float& x) { return x.radius ? x.value + x.radius : x.value; }

Float outside(Float x, Mask lanes, std::string_view what, std::string_view remedy) {
  return with_mark(x, x.e().undefined(lanes, std::string(what), std::string(remedy)));
}

Float positive(Float x, std::string_view function) {
  return outside(
      x, least(x) <= 0,
      fmt::format("{} is given zero or a negative number, which is outside its domain", function),
      "keep the argument above zero, as with max(x, 1e-20)");
}

Float within_one(Float x, std::string_view function) {
  return outside(
      x, most(abs(x)) > 1,
      fmt::format("{} is given a number beyond -1 or 1, which is outside its domain", function),
      "clamp the argument to [-1, 1]");
}

// A constant that a float holds only roughly.
Float about(const Float& like, double value) {
  return widen(like.like(value),
               [&] { return like.value.like(std::abs(value) * ulp_of(like.value)); });
}

Float exp(Float x) { return exp2(x * about(x, 1 / ln2)); }
Float log(Float x) { return log2(x) * about(x, ln2); }

Float pow(Float x, Float y) {
  emu::lanes::Builder& b = x.e().b;
  x = outside(x, least(x) < 0, "pow is given a negative base, which is outside its domain",
              "use abs or max(x, 0.0), or multiply the power out");
  x = outside(x, b.both(is_zero(x.value), y.value <= 0),
              "pow is given a base of zero and no positive exponent, which is outside its domain",
              "keep the base above zero");
  return exp2(y * log2(x));
}

// Of an angle whose sine is `x`. Rounding must not take the root's operand below zero.
Float cosine_from(Float x) { return sqrt(max((x.like(1) - x) * (x + 1), x.like(0))); }

// The polynomials in use are accurate to a share of the whole range, and not of the result.
Float inverse_sine(Float angle) {
  return widen(angle, [&] { return angle.value.like(0x1p-12); });
}

Float hyperbolic(Float x, double sign) { return (exp(x) + exp(-x) * sign) * 0.5; }

Float tanh(Float x) {
  const Value mark = x.e().unspecified(abs(x.value) > 44, "tanh's formula overflows");
  x = min(max(x, x.like(-10)), x.like(10));
  return with_mark(hyperbolic(x, -1) / hyperbolic(x, 1), mark);
}

// The formula cancels for negative numbers, and a device may use it as it stands.
Float asinh(Float x) {
  Float size = log(abs(x) + sqrt(x * x + 1));
  size.value = copy_sign(size.value, x.value);
  return widen(size, [&] { return log(x + sqrt(x * x + 1)).bound(); });
}

Float clamp(Float x, Float low, Float high) {
  return outside(min(max(x, low), high), high.value < low.value,
                 "clamp is given a lower limit above its upper one", "order the limits");
}

// The bound also covers x * (1 - share) + y * share.
Float mix(Float x, Float y, Float share) {
  Float mixed = x + (y - x) * share;
  const Real weighted = x.value * (share.value.like(1) - share.value) + y.value * share.value;
  mixed = widen(mixed, [&] {
    const Real size = abs(x.value) * min(abs(share.value) * 0x1p24, share.value.like(1)) +
                      abs(share.value) * (abs(x.value) + abs(y.value));
    return size * (2 * ulp_of(size));
  });
  mixed.value = weighted;
  return mixed;
}

Float smooth_step(Float low, Float high, Float x) {
  const Float t = min(max((x - low) / (high - low), x.like(0)), x.like(1));
  return outside(t * t * (t * -2 + 3), high.value <= low.value,
                 "smoothstep is given a first edge that is not below its second",
                 "write 1.0 - smoothstep(second, first, x)");
}

// NMin and NMax give the operand that is a number.
Float unless_nan(Float x, Float other) { return select(x.e().boolean(is_nan(x.value)), other, x); }
Float number_min(Float x, Float y) { return min(unless_nan(x, y), unless_nan(y, x)); }
Float number_max(Float x, Float y) { return max(unless_nan(x, y), unless_nan(y, x)); }

double to_double(uint32_t low, uint32_t high) {
  return std::bit_cast<double>(low | uint64_t{high} << 32);
}

std::array<uint32_t, 2> lane_ldexp(uint32_t low, uint32_t high, uint32_t exponent) {
  const auto power = static_cast<int32_t>(exponent);
  return std::bit_cast<std::array<uint32_t, 2>>(std::ldexp(to_double(low, high), power));
}

std::array<uint32_t, 1> lane_exponent(uint32_t low, uint32_t high) {
  int exponent = 0;
  if (std::isfinite(to_double(low, high))) std::frexp(to_double(low, high), &exponent);
  return {static_cast<uint32_t>(exponent)};
}

Real scale(Real x, Value exponent) {
  // The product flushes a denormal in the runs that do.
  const Pair word = (x * 1).to_double().word;
  const auto words =
      x.e->b.call(each_lane<lane_ldexp>, std::array{word.low, word.high, exponent}, 2);
  return Real{x.e, {words[0], words[1]}}.as_wide_as(x);
}

Float ldexp(Float x, const Scalar& exponent, unsigned bits) {
  Emitter& e = x.e();
  // A 64-bit exponent saturates, since its low word alone may have the other sign.
  const Scalar wide = resize(e, exponent, 64, true);
  const Value power = extreme(e, Op::kMinS, extreme(e, Op::kMaxS, wide, e.constant(-4096, 64)),
                              e.constant(4096, 64))
                          .word.low;
  const uint32_t largest = bits == 16 ? 16 : bits == 32 ? 128 : 1024;
  Float scaled{scale(x.value, power), x.radius ? scale(x.radius, power) : Real(),
               e.merge(x.mark, exponent.mark)};
  // Below the least normal exponent, the result may be flushed.
  scaled = widen(scaled, [&] {
    const Mask is_tiny = e.compare(Compare::kLtS, power, 2 - largest);
    return select(is_tiny, abs(scaled.value), x.value.like(0));
  });
  const Mask overflows = e.b.either(e.compare(Compare::kLtS, largest, power),
                                    e.b.without(is_finite(x.value), is_finite(scaled.value)));
  return outside(bits == 16 ? widen_to_half(scaled) : scaled, overflows,
                 "ldexp is given too large an exponent", "limit the exponent");
}

Scalars frexp(const Operation& o) {
  Emitter& e = o.e;
  Scalars parts(2 * o.count);
  for (size_t i = 0; i < o.count; ++i) {
    Float x = o.real(0, i);
    x = outside({spend(x), {}, x.mark}, e.b.invert(is_finite(x.value)),
                "frexp is given an infinity or a NaN", "test for them first");
    const Pair word = (x.value * 1).to_double().word;
    const Value exponent =
        e.b.call(each_lane<lane_exponent>, std::array{word.low, word.high}, 1)[0];
    parts[i] = to_scalar({scale(x.value, e.op(Op::kSub, 0, exponent)), {}, x.mark}, o.bits);
    parts[o.count + i] = {.word = {exponent}, .mark = x.mark};
  }
  return parts;
}

Scalars modf(const Operation& o) {
  Scalars parts(2 * o.count);
  for (size_t i = 0; i < o.count; ++i) {
    const Float x = o.real(0, i);
    const Float whole = round(Op::kFTrunc, x);
    const Real rest = select(equal(x.value, whole.value), x.value.like(0), x.value - whole.value);
    const Value open =
        o.e.unspecified(o.e.b.invert(is_finite(x.value)), "modf is given an infinity or a NaN");
    parts[i] = to_scalar(with_mark({copy_sign(rest, x.value), x.radius, whole.mark}, open), o.bits);
    parts[o.count + i] = to_scalar(whole, o.bits);
  }
  return parts;
}

std::optional<Float> of_floats(uint32_t function, const Operation& o, size_t i) {
  const auto at = [&](size_t operand) { return o.real(operand, i); };
  const Float x = at(0);
  switch (function) {
    case GLSLstd450Round:
      // A tie may go either way.
      return round(Op::kFRoundEven, widen(x, [&] {
                     return select(equal(x.value - x.value.apply(Op::kFFloor), x.value.like(0.5)),
                                   x.value.like(0.25), x.value.like(0));
                   }));
    case GLSLstd450RoundEven: return round(Op::kFRoundEven, x);
    case GLSLstd450Trunc: return round(Op::kFTrunc, x);
    case GLSLstd450Floor: return round(Op::kFFloor, x);
    case GLSLstd450Ceil: return round(Op::kFCeil, x);
    case GLSLstd450Fract: return fract(x);
    case GLSLstd450FAbs: return abs(x);
    case GLSLstd450FSign:
      return select(decide(Compare::kFEq, x, x.like(0)), x.like(0),
                    select(decide(Compare::kFLt, x, x.like(0)), x.like(-1), x.like(1)));
    case GLSLstd450Radians: return x * about(x, pi / 180);
    case GLSLstd450Degrees: return x * about(x, 180 / pi);

    case GLSLstd450Sin: return sine(Op::kFSin, x);
    case GLSLstd450Cos: return sine(Op::kFCos, x);
    case GLSLstd450Tan: return sine(Op::kFSin, x) / sine(Op::kFCos, x);
    case GLSLstd450Asin: return inverse_sine(atan2(within_one(x, "asin"), cosine_from(x)));
    case GLSLstd450Acos: return inverse_sine(atan2(cosine_from(x), within_one(x, "acos")));
    case GLSLstd450Atan: return atan2(x, x.like(1));
    case GLSLstd450Atan2:
      return outside(atan2(x, at(1)), o.e.b.both(is_zero(x.value), is_zero(at(1).value)),
                     "atan is given two zeros, which is outside its domain",
                     "test for the origin first");
    case GLSLstd450Sinh: return hyperbolic(x, -1);
    case GLSLstd450Cosh: return hyperbolic(x, 1);
    case GLSLstd450Tanh: return tanh(x);
    case GLSLstd450Asinh: return asinh(x);
    case GLSLstd450Acosh:
      return outside(log(x + sqrt(x * x + -1)), least(x) < 1,
                     "acosh is given less than 1, which is outside its domain", "use max(x, 1.0)");
    case GLSLstd450Atanh: return log((within_one(x, "atanh") + 1) / (-x + 1)) * 0.5;

    case GLSLstd450Pow: return pow(x, at(1));
    case GLSLstd450Exp: return exp(x);
    case GLSLstd450Exp2: return exp2(x);
    case GLSLstd450Log: return log(positive(x, "log"));
    case GLSLstd450Log2: return log2(positive(x, "log2"));
    case GLSLstd450InverseSqrt: return inverse_sqrt(positive(x, "inversesqrt"));
    case GLSLstd450Sqrt:
      return sqrt(outside(x, least(x) < 0,
                          "sqrt is given a negative number, which is outside its domain",
                          "use max(x, 0.0)"));

    case GLSLstd450FMin: return min(x, at(1));
    case GLSLstd450FMax: return max(x, at(1));
    case GLSLstd450FClamp: return clamp(x, at(1), at(2));
    case GLSLstd450NMin: return number_min(x, at(1));
    case GLSLstd450NMax: return number_max(x, at(1));
    case GLSLstd450NClamp: return clamp(unless_nan(x, at(1)), at(1), at(2));
    case GLSLstd450FMix: return mix(x, at(1), at(2));
    case GLSLstd450Step: return select(decide(Compare::kFLt, at(1), x), x.like(0), x.like(1));
    case GLSLstd450SmoothStep: return smooth_step(x, at(1), at(2));
    case GLSLstd450Fma: return x * at(1) + at(2);
    case GLSLstd450Ldexp: return ldexp(x, o.at(1, i), o.bits);
    default: return std::nullopt;
  }
}

std::optional<Scalar> of_integers(uint32_t function, const Operation& o, size_t i) {
  Emitter& e = o.e;
  const Scalar& x = o.at(0, i);
  const auto constant = [&](int64_t value) { return e.constant(value & low_bits(x.bits), x.bits); };
  const auto clamped = [&](bool is_signed, const Scalar& low, const Scalar& high) {
    Scalar result = extreme(e, is_signed ? Op::kMinS : Op::kMinU,
                            extreme(e, is_signed ? Op::kMaxS : Op::kMaxU, x, low), high);
    const Mask is_reversed = compare(e, is_signed ? Compare::kLtS : Compare::kLtU, high, low).truth;
    result.mark = e.merge(
        result.mark, e.undefined(is_reversed, "clamp is given a lower limit above its upper one",
                                 "order the limits"));
    return result;
  };
  switch (function) {
    case GLSLstd450SAbs: return extreme(e, Op::kMaxS, x, combine(e, Op::kSub, constant(0), x));
    case GLSLstd450SSign: return clamped(true, constant(-1), constant(1));
    case GLSLstd450UMin: return extreme(e, Op::kMinU, x, o.at(1, i));
    case GLSLstd450SMin: return extreme(e, Op::kMinS, x, o.at(1, i));
    case GLSLstd450UMax: return extreme(e, Op::kMaxU, x, o.at(1, i));
    case GLSLstd450SMax: return extreme(e, Op::kMaxS, x, o.at(1, i));
    case GLSLstd450UClamp: return clamped(false, o.at(1, i), o.at(2, i));
    case GLSLstd450SClamp: return clamped(true, o.at(1, i), o.at(2, i));
    case GLSLstd450FindILsb: return resize(e, lowest_bit(e, x), o.bits, true);
    case GLSLstd450FindUMsb: return resize(e, highest_bit(e, x), o.bits, true);
    case GLSLstd450FindSMsb: {
      const Scalar unsigned_x = extreme(e, Op::kMaxS, x, combine(e, Op::kXor, x, constant(-1)));
      return resize(e, highest_bit(e, unsigned_x), o.bits, true);
    }
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Scalars> compute_function(uint32_t function, const Operation& o) {
  if (function == GLSLstd450Frexp || function == GLSLstd450FrexpStruct) return frexp(o);
  if (function == GLSLstd450Modf || function == GLSLstd450ModfStruct) return modf(o);
  Scalars results;
  for (size_t i = 0; i < o.count; ++i) {
    const std::optional<Float> real = o.is_float ? of_floats(function, o, i) : std::nullopt;
    const std::optional<Scalar> result =
        real ? to_scalar(*real, o.bits) : of_integers(function, o, i);
    if (!result) return std::nullopt;
    results.push_back(*result);
  }
  return results;
}

}  // namespace lockstep::harness::referee
