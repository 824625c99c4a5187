// Functions of floats and doubles.
#include <cmath>
#include <numbers>
#include <utility>

#include "compiler/opt/lower/expander.h"
#include "support/error.h"

namespace lockstep::compiler::opt {
namespace {

using ir::Op;

constexpr uint32_t kSignBit = 0x80000000;

// Where a float keeps its exponent, within its top 32 bits.
struct Layout {
  explicit Layout(unsigned bits) : shift(bits == 64 ? 20 : 23), bias(bits == 64 ? 1023 : 127) {}

  uint32_t field() const { return (2 * bias + 1) << shift; }

  unsigned shift;
  int32_t bias;
};

// Keeps later passes from reordering the arithmetic built while it lives.
class Precisely {
 public:
  explicit Precisely(ir::Builder& b) : b_(b), before_(std::exchange(b.precise, true)) {}
  ~Precisely() { b_.precise = before_; }

 private:
  ir::Builder& b_;
  bool before_;
};

Int top_word(Term x) { return x.bits() == 64 ? Int(x).high() : Int(x); }
Real with_top_word(Term x, Int top) { return x.bits() == 64 ? pack(Int(x).low(), top) : top; }

Real with_sign_of(Real magnitude, Real x) {
  const Int sign = top_word(x) & kSignBit;
  return with_top_word(magnitude, top_word(magnitude) | sign);
}

// In steps, since one power of two cannot take the largest number to the smallest.
Real scale(Real x, Int exponent) {
  const Layout layout(x.bits());
  const int steps = 3;
  const int64_t limit = layout.bias - 1;
  for (int step = 0; step < steps; ++step) {
    const Int part = exponent.with(Op::kIMax, -limit).with(Op::kIMin, limit);
    x = x * with_top_word(x.like(0), (part + layout.bias) << layout.shift);
    exponent = exponent - part;
  }
  return x;
}

struct Parts {
  Real mantissa;
  Int exponent;
};

Parts split(Real x) {
  constexpr int kDenormalShift = 64;
  const Layout layout(x.bits());
  const Int is_tiny = (top_word(x) & layout.field()).equals(0);
  const Real normal = select(is_tiny, x * std::ldexp(1, kDenormalShift), x);
  const Int top = top_word(normal);
  const Int field = top & layout.field();
  const Int is_nonzero = field.differs(0);
  const Int is_ordinary = field.differs(layout.field()) & is_nonzero;
  const Int bias =
      select(is_tiny, top.like(layout.bias - 1 + kDenormalShift), top.like(layout.bias - 1));
  const Real mantissa = with_top_word(normal, (top ^ field) | (layout.bias - 1) << layout.shift);
  return {select(is_ordinary, mantissa, normal),
          select(is_ordinary, (field >> layout.shift) - bias, top.like(0))};
}

Real estimate(Op op, Real x) { return x.convert(Op::kF2F, 32).apply(op).convert(Op::kF2F, 64); }

// Refining turns zero and infinity into NaN, where the estimate was already exact.
Real unless_nan(Real refined, Real estimate) {
  return select(refined.equals(refined), refined, estimate);
}

// The double-precision functions work on mantissas, which single precision can hold.
Real divide_doubles(Real a, Real b) {
  const Real n = a.apply(Op::kFrexpMant);
  const Real d = b.apply(Op::kFrexpMant);
  const Real seed = estimate(Op::kFRcp, d);
  Real inverse = seed;
  for (int step = 0; step < 2; ++step) inverse = fma(inverse, fma(-d, inverse, d.like(1)), inverse);
  const Real rough = n * inverse;
  const Real quotient = fma(fma(-d, rough, n), inverse, rough);
  const Int divisor_exponent = b.apply(Op::kFrexpExp);
  const Int exponent = Int(a.apply(Op::kFrexpExp)) - divisor_exponent;
  const Real plain = n * seed;
  // A zero quotient keeps its sign.
  return select(quotient.abs() >= 0.25, quotient, plain).apply(Op::kLdexp, exponent);
}

// Goldschmidt's iteration takes `root` to sqrt(m), and `half_inverse` to 1 / (2 sqrt(m)).
Real root_of_double(Op op, Real x) {
  const Int exponent = x.apply(Op::kFrexpExp);
  const Int odd = exponent & 1;
  const Real m = x.apply(Op::kFrexpMant).apply(Op::kLdexp, odd);
  const Real seed = estimate(Op::kFRsq, m);
  Real root = m * seed;
  Real half_inverse = seed * 0.5;
  for (int step = 0; step < 2; ++step) {
    const Real error = fma(-half_inverse, root, m.like(0.5));
    root = fma(root, error, root);
    half_inverse = fma(half_inverse, error, half_inverse);
  }
  const Int half = exponent.with(Op::kIShr, 1);
  if (op == Op::kFRsq) {
    const Real inverse = unless_nan(half_inverse + half_inverse, seed);
    return inverse.apply(Op::kLdexp, -half);
  }
  root = fma(fma(-root, root, m), half_inverse, root);
  return unless_nan(root, estimate(Op::kFSqrt, m)).apply(Op::kLdexp, half);
}

// Adding 2^52 pushes the fraction out of a double.
Real round_double(Real x) {
  constexpr double kNoFraction = 4503599627370496.0;
  const Real magnitude = x.abs();
  const Real rounded = with_sign_of(magnitude + kNoFraction - kNoFraction, x);
  return select(magnitude < kNoFraction, rounded, x);
}

Real choose(Int prefers_b, Real a, Real b) { return select(prefers_b | ~a.equals(a), b, a); }

Term expand_double(const Operation& operation) {
  const Real a = operation.a;
  const Real b = operation.b;
  switch (operation.op) {
    case Op::kFDiv: return divide_doubles(a, b);
    case Op::kFRcp: return divide_doubles(a.like(1), a);
    case Op::kFSqrt:
    case Op::kFRsq: return root_of_double(operation.op, a);
    case Op::kFRoundEven: return round_double(a);
    case Op::kFFloor: {
      const Real rounded = a.apply(Op::kFRoundEven);
      const Real below = rounded - 1.0;
      return select(a < rounded, below, rounded);
    }
    case Op::kFTrunc: return with_sign_of(a.abs().apply(Op::kFFloor), a);
    case Op::kFNeg: return with_top_word(a, top_word(a) ^ kSignBit);
    case Op::kFAbs: return with_top_word(a, top_word(a) & ~kSignBit);
    case Op::kFMin: return choose(b < a, a, b);
    case Op::kFMax: return choose(a < b, a, b);
    case Op::kFSat: return Real(a.with(Op::kFMax, 0.0)).with(Op::kFMin, 1.0);
    default: unsupported("{} on {}-bit floats", info(operation.op).name, a.bits());
  }
}

}  // namespace

Term expand_float(const Operation& operation) {
  const Real a = operation.a;
  const Real b = operation.b;
  switch (operation.op) {
    case Op::kFSign: {
      // A NaN gives a zero, like a zero itself.
      const Real not_positive = select(a < 0.0, a.like(-1), a.like(0));
      return select(a.like(0) < a, a.like(1), not_positive);
    }
    case Op::kFCeil: return -Real((-a).apply(Op::kFFloor));
    case Op::kFFract: return a - Real(a.apply(Op::kFFloor));
    case Op::kFPow: return (Real(a.apply(Op::kFLog2)) * b).apply(Op::kFExp2);
    case Op::kFSin:
    case Op::kFCos: {
      const Real turns = a * (std::numbers::inv_pi / 2);
      return turns.apply(operation.op == Op::kFSin ? Op::kFSinTurns : Op::kFCosTurns);
    }
    default: break;
  }
  if (operation.op == Op::kFDiv && a.bits() == 32) return a * b.apply(Op::kFRcp);
  const Precisely precisely(a.builder());
  if (operation.op == Op::kLdexp) return scale(a, b);
  if (operation.op == Op::kFrexpMant) return split(a).mantissa;
  if (operation.op == Op::kFrexpExp) return split(a).exponent;
  return expand_double(operation);
}

}  // namespace lockstep::compiler::opt
