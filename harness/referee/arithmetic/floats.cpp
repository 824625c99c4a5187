#include "harness/referee/arithmetic/floats.h"

#include <cmath>

namespace lockstep::harness::referee {
namespace {

constexpr double kLargestHalf = 65504;
constexpr double kSmallestHalf = 0x1p-14;
constexpr double kHalfUlp = 0x1p-10;
constexpr double kSingleUlp = 0x1p-23;
// Keeps bounds finite, so that spending one gives no NaN.
constexpr double kLargestRadius = 0x1p120;
// A bound that is more than this share of its value is worth telling the user of.
constexpr double kLoose = 0.01;

bool is_coarse(Real x) { return x.e->precision != Precision::kFull && !x.is_double(); }

// Of the approximated functions. Vulkan asks no more of them for doubles than for floats.
double function_ulp(Real x) { return is_coarse(x) ? kHalfUlp : kSingleUlp; }

Value key_of(Real x) {
  return x.is_double() ? x.e->op(Op::kXor, x.word.low, x.word.high) : x.word.low;
}

// Whether a value has so few digits that sums of such are exact in any order.
Mask is_short(Real x) {
  const uint32_t last_digits = x.is_double() ? ~0u : low_bits(is_coarse(x) ? 19 : 8);
  return x.e->b.either(x.e->compare(Compare::kEq, x.e->op(Op::kAnd, x.word.low, last_digits), 0),
                       x.e->b.both(equal(x, x.apply(Op::kFFloor)), abs(x) < 0.5 / ulp_of(x)));
}

Value mark_overflow(Real x) {
  if (!is_coarse(x)) return {};
  Emitter& e = *x.e;
  const Mask overflows = e.b.both(abs(x) > kLargestHalf, is_finite(x));
  if (e.precision == Precision::kHalf) return e.unspecified(overflows, "a half overflows");
  return e.mark(overflows,
                {"value.relaxed-range",
                 "mediump arithmetic passes 65504, which is the most that a 16-bit float holds",
                 "make it highp, or scale it down"});
}

void note_loose(Emitter& e, Mask lanes, const char* what) {
  if (e.setting.options.seed == 0) e.remark(lanes, protocol::kImprecise, what);
}

// The result of an operation whose error, with what it inherits, is at most `radius()`.
template <class Radius>
Float result(Real value, Value mark, const Radius& radius) {
  Emitter& e = *value.e;
  Float x{value, {}, e.merge(mark, mark_overflow(value))};
  if (!e.bounds_errors()) return x;
  // Vulkan lets a device assume that there are none.
  x.mark = e.merge(x.mark, e.unspecified(is_nan(value), "an operation gives a NaN"));
  const Real zero = value.like(0);
  x.radius = select(is_finite(value), min(max(radius(), zero), value.like(kLargestRadius)), zero);
  return is_coarse(value) ? widen_to_half(x) : x;
}

// A monotonic function is furthest off at the ends of its operand's range, which is cut at `least`.
template <class Error>
Float monotonic(Op op, Float x, double least, const Error& error) {
  const Real value = x.value.apply(op);
  return result(value, x.mark, [&] {
    if (!x.radius) return error(value);
    const Real below = max(x.value - x.radius, x.value.like(least)).apply(op);
    const Real above = (x.value + x.radius).apply(op);
    return max(abs(below - value), abs(above - value)) + error(value);
  });
}

Float extreme(Op op, Float x, Float y) {
  Emitter& e = x.e();
  Float chosen{x.value.apply(op, y.value.word), {}, e.merge(x.mark, y.mark)};
  if (!e.bounds_errors()) return chosen;
  const Mask has_nan = compare(Compare::kFUnordered, x.value, y.value);
  chosen.mark = e.merge(chosen.mark, e.unspecified(has_nan, "min or max is given a NaN"));
  // The loser counts only as far as its range reaches past the winner.
  const auto reach = [&](const Float& z) { return z.bound() - abs(z.value - chosen.value); };
  if (x.radius || y.radius) chosen.radius = max(max(reach(x), reach(y)), x.value.like(0));
  return chosen;
}

std::array<uint32_t, 1> lane_atan2(uint32_t y, uint32_t x) {
  return {float_bits(std::atan2(bits_float(y), bits_float(x)))};
}

}  // namespace

double ulp_of(Real x) { return x.is_double() ? 0x1p-52 : function_ulp(x); }

Float to_float(Emitter& e, const Scalar& scalar) {
  Float x{{&e, scalar.word}, {&e, scalar.radius}, scalar.mark};
  if (scalar.bits == 16) x.value.word.low = e.op(Op::kHalfToF, scalar.word.low);
  if (!e.bounds_errors() || !is_coarse(x.value)) return x;
  // An operand that the last operation has rounded is not rounded again.
  x.radius = max(x.bound(), widen_to_half({x.value}).radius);
  return x;
}

Floats to_floats(Emitter& e, std::span<const Scalar> scalars) {
  Floats floats;
  for (const Scalar& scalar : scalars) floats.push_back(to_float(e, scalar));
  return floats;
}

Scalar to_scalar(Float x, unsigned bits) {
  Scalar scalar{static_cast<uint8_t>(bits), true, x.value.word, x.mark, x.radius.word};
  if (bits == 16) scalar.word.low = x.e().op(Op::kFToHalf, x.value.word.low);
  return scalar;
}

Float widen(Float x, const std::function<Real()>& error) {
  if (x.e().bounds_errors()) x.radius = max(x.bound() + error(), x.bound());
  return x;
}

Float widen_to_half(Float x) {
  return widen(x, [&] {
    Emitter& e = x.e();
    const Real size = abs(x.value);
    const Mask fits = e.compare(Compare::kEq, e.op(Op::kAnd, size.word.low, 0x1fff), 0);
    const Real rounding = select(e.b.both(fits, is_zero(x.bound())), size.like(0), size * kHalfUlp);
    // A device may flush a denormal half.
    return select(size < kSmallestHalf, size, rounding);
  });
}

Float widen_to_format(Float x, Value step, Value share) {
  Emitter& e = x.e();
  if (!e.setting.takes(protocol::kFixedFunction)) return x;
  return widen(x, [&] {
    const Real size = abs(x.value);
    const Mask is_exact = e.b.either(is_zero(size), equal(size, size.like(1)));
    return select(is_exact, size.like(0), (Real{&e, {step}} + size * Real{&e, {share}}) * 0.6);
  });
}

Float with_mark(Float x, Value mark) {
  x.mark = x.e().merge(x.mark, mark);
  return x;
}

Real spend(const Float& x) {
  if (!x.radius) return x.value;
  Emitter& e = x.e();
  const Real sway = Real{&e, {e.sway(key_of(x.value))}}.as_wide_as(x.value);
  // Two of the extreme runs move values away from zero and toward it, as truncation does.
  const Real distance = e.setting.options.seed / 2 == 1 ? copy_sign(x.radius, x.value) : x.radius;
  return select(is_zero(x.radius), x.value, x.value + distance * sway);
}

Scalar spend(Emitter& e, Scalar scalar) {
  if (!scalar.radius.low) return scalar;
  const Precision precision = std::exchange(e.precision, Precision::kFull);
  const Float x = to_float(e, scalar);
  e.precision = precision;
  const Scalar moved = to_scalar({spend(x), {}, x.mark}, scalar.bits);
  // Bits that only pass through keep their NaN.
  scalar.word = e.select(is_zero(x.radius), scalar.word, moved.word);
  scalar.radius = {};
  return scalar;
}

Scalar publish(Emitter& e, const Scalar& scalar, Mask lanes) {
  e.report_origin(scalar.mark, lanes);
  if (scalar.radius.low) {
    const Float x = to_float(e, scalar);
    note_loose(e, e.b.both(lanes, abs(x.value) * kLoose < x.radius),
               "errors of rounding have grown past 1%");
  }
  return e.garble(spend(e, scalar));
}

Float operator-(Float x) { return {-x.value, x.radius, x.mark}; }
Float abs(Float x) { return {abs(x.value), x.radius, x.mark}; }

// A device may regroup a sum, so its error goes by the terms and not by what is left of them.
Float operator+(Float x, Float y) {
  emu::lanes::Builder& b = x.e().b;
  const Real sum = x.value + y.value;
  return result(sum, x.e().merge(x.mark, y.mark), [&] {
    const Real terms = abs(x.value) + abs(y.value);
    const Mask is_exact = b.both(equal(sum - x.value, y.value), equal(sum - y.value, x.value));
    const Mask is_so_in_any_order = b.either(b.both(is_short(x.value), is_short(y.value)),
                                             b.either(is_zero(x.value), is_zero(y.value)));
    return x.bound() + y.bound() +
           select(b.both(is_exact, is_so_in_any_order), sum.like(0), terms * ulp_of(sum));
  });
}

Float operator*(Float x, Float y) {
  const Real product = x.value * y.value;
  return result(product, x.e().merge(x.mark, y.mark), [&] {
    const Mask is_exact = is_zero(x.value.apply(Op::kFFma, y.value.word, (-product).word));
    Real radius = select(is_exact, product.like(0), abs(product) * ulp_of(product));
    if (x.radius) radius = radius + x.radius * (abs(y.value) + y.bound());
    return y.radius ? radius + y.radius * abs(x.value) : radius;
  });
}

Float operator/(Float x, Float y) {
  const Real quotient = x.value / y.value;
  return result(quotient, x.e().merge(x.mark, y.mark), [&] {
    const Real least_divisor = max(abs(y.value) - y.bound(), y.value.like(0));
    const Real inherited = (x.bound() + abs(quotient) * y.bound()) / least_divisor;
    return max(inherited, quotient.like(0)) + abs(quotient) * (3 * function_ulp(quotient));
  });
}

Float min(Float x, Float y) { return extreme(Op::kFMin, x, y); }
Float max(Float x, Float y) { return extreme(Op::kFMax, x, y); }

Float select(const Scalar& which, Float x, Float y) {
  Emitter& e = x.e();
  const unsigned bits = x.value.is_double() ? 64 : 32;
  const Scalar chosen = e.select(e.truth_of(which), to_scalar(x, bits), to_scalar(y, bits));
  return {{&e, chosen.word}, {&e, chosen.radius}, e.merge(chosen.mark, which.mark)};
}

Scalar decide(Compare how, Float x, Float y) {
  Emitter& e = x.e();
  Mask truth = compare(how, x.value, y.value);
  Value mark = e.merge(x.mark, y.mark);
  if (!e.bounds_errors()) return e.boolean(truth, mark);
  const Mask has_nan = compare(Compare::kFUnordered, x.value, y.value);
  mark = e.merge(mark, e.unspecified(has_nan, "a NaN is compared"));
  if (how == Compare::kFUnordered || (!x.radius && !y.radius)) return e.boolean(truth, mark);
  // Equal values with equal bounds come from equal computations, which a device repeats exactly.
  const Mask is_same = e.b.both(equal(x.value, y.value), equal(x.bound(), y.bound()));
  const Mask is_close = e.b.without(abs(x.value - y.value) <= x.bound() + y.bound(), is_same);
  note_loose(e, is_close, "a comparison is too close to call");
  const Mask toss = e.toss(e.op(Op::kMulAdd, key_of(x.value), 31, key_of(y.value)));
  truth = e.b.either(e.b.both(is_close, toss), e.b.without(truth, is_close));
  return e.boolean(truth, mark);
}

Float round(Op how, Float x) {
  const Real whole = spend(x).apply(how);
  if (x.radius) {
    note_loose(x.e(), (x.value - x.radius).apply(how) < (x.value + x.radius).apply(how),
               "a value may round to either whole number");
  }
  return with_mark({whole, {}, x.mark}, x.e().unspecified(is_nan(whole), "a NaN is rounded"));
}

Float fract(Float x) {
  const Real rest = x.value - round(Op::kFFloor, x).value;
  const Real below_one = rest.like(rest.is_double() ? 1 - 0x1p-53 : 1 - 0x1p-24);
  const Real inside = select(is_nan(rest), rest, min(max(rest, rest.like(0)), below_one));
  // Only below zero can the subtraction round.
  const auto rounding = [&] { return select(x.value < 0, rest.like(ulp_of(rest)), rest.like(0)); };
  if (!x.radius) return result(inside, x.mark, rounding);
  const Real half = rest.like(0.5);
  return result(select(x.radius < half, inside, half), x.mark,
                [&] { return min(x.radius + rounding(), half); });
}

Float sqrt(Float x) {
  return monotonic(Op::kFSqrt, x, 0, [](Real y) { return y * (5 * function_ulp(y)); });
}

Float inverse_sqrt(Float x) {
  return monotonic(Op::kFRsq, x, 0, [](Real y) { return y * (2 * function_ulp(y)); });
}

Float exp2(Float x) {
  return monotonic(Op::kFExp2, x, -INFINITY, [&](Real y) {
    return max(y * (abs(x.value) * 2 + 3) * function_ulp(y), y.like(0));
  });
}

Float log2(Float x) {
  return monotonic(Op::kFLog2, x, 0, [](Real y) {
    return max(abs(y) * (3 * function_ulp(y)), y.like(is_coarse(y) ? 0x1p-7 : 0x1p-21));
  });
}

// Vulkan bounds the error only from -pi to pi. Beyond, a device must first bring the angle there,
// which costs it the last few digits.
Float sine(Op which, Float x) {
  const Real value = x.value.apply(which);
  if (!x.e().bounds_errors()) return result(value, x.mark, [] { return Real(); });
  const Real radius =
      x.bound() + abs(x.value) * (4 * ulp_of(value)) + (is_coarse(value) ? 0x1p-7 : 0x1p-11);
  return result(select(radius > 1, value.like(0), value), x.mark,
                [&] { return min(radius, value.like(1)); });
}

Float atan2(Float y, Float x) {
  Emitter& e = x.e();
  const auto angle = [&](Real up, Real across) {
    const std::array operands{up.word.low, across.word.low};
    return Real{&e, {e.b.call(emu::lanes::each_lane<lane_atan2>, operands, 1)[0]}};
  };
  const Real value = angle(y.value, x.value);
  return result(value, e.merge(x.mark, y.mark), [&] {
    // A zero may lose its sign, which matters on the left of the axis.
    const Real rise = y.bound() + 0x1p-126;
    Real furthest = value.like(0);
    for (const Real up : {y.value - rise, y.value + rise}) {
      for (const Real across : {x.value - x.bound(), x.value + x.bound()})
        furthest = max(furthest, abs(angle(up, across) - value));
    }
    return furthest + abs(value) * (is_coarse(value) ? 5 * kHalfUlp : 4096 * kSingleUlp);
  });
}

}  // namespace lockstep::harness::referee
