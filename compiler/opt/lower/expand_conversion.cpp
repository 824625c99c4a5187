// Conversions, in steps through 32 bits.
#include "compiler/opt/lower/expander.h"
#include "support/error.h"

namespace lockstep::compiler::opt {
namespace {

using ir::Op;

constexpr double kTwoTo32 = 4294967296.0;

Term extend(Op op, unsigned bits, Int a) {
  if (a.bits() < 32) return a.convert(op, 32).convert(op, bits);
  return pack(a, op == Op::kSext ? a.with(Op::kIShr, 31) : a.like(0));
}

// Where rounding to nearest went away from zero, steps back.
Term half_toward_zero(Real a) {
  const Int nearest = a.convert(Op::kF2F, 16);
  const Real magnitude = Real(nearest.convert(Op::kF2F, a.bits())).abs();
  const Int overshot = a.abs() < magnitude;
  return select(overshot, nearest - 1, nearest);
}

// Rounding to odd keeps what a second rounding needs, so the two together round as one would.
Real single_rounded_to_odd(Real a) {
  const Int nearest = a.convert(Op::kF2F, 32);
  const Real magnitude = Real(nearest.convert(Op::kF2F, 64)).abs();
  const Int overshot = a.abs() < magnitude;
  const Int fell_short = magnitude < a.abs();
  const Int truncated = nearest - to_number(overshot);
  return truncated | to_number(overshot | fell_short);
}

Int float_to_uint64(Real a) {
  const Real whole = a.apply(Op::kFTrunc);
  const Real high = (whole * (1 / kTwoTo32)).apply(Op::kFTrunc);
  const Int low = fma(high, a.like(-kTwoTo32), whole).convert(Op::kF2U, 32);
  return pack(low, high.convert(Op::kF2U, 32));
}

Term float_to_integer(Op op, unsigned bits, Real a) {
  if (a.bits() == 16) return a.convert(Op::kF2F, 32).convert(op, bits);
  if (bits < 32) return a.convert(op, 32).convert(Op::kTrunc, bits);
  if (op == Op::kF2U) return float_to_uint64(a);
  const Int magnitude = float_to_uint64(a.abs());
  const Int negated = -magnitude;
  return select(a < 0.0, negated, magnitude);
}

// Keeps the top 32 bits, with a sticky bit for the rest, so that it rounds only once.
Real uint64_to_float(Int a) {
  constexpr unsigned kExponentShift = 23;
  constexpr unsigned kBias = 127;
  const Int shift = Int(a.high().apply(Op::kFindMsb)) + 1;
  const Int kept = a >> shift;
  const Int sticky = to_number((kept << shift).differs(a));
  const Real rounded = (kept.low() | sticky).convert(Op::kU2F, 32);
  return rounded * ((shift + kBias) << kExponentShift);
}

Term integer_to_float(Op op, unsigned bits, Int a) {
  if (a.bits() < 32) return a.convert(op == Op::kI2F ? Op::kSext : Op::kZext, 32).convert(op, bits);
  if (bits == 16) return a.convert(op, 32).convert(Op::kF2F, 16);
  if (bits == 64) {
    const Real high = a.high().convert(op, 64);
    const Real low = a.low().convert(Op::kU2F, 64);
    return fma(high, high.like(kTwoTo32), low);
  }
  if (op == Op::kU2F) return uint64_to_float(a);
  const Real magnitude = uint64_to_float(a.apply(Op::kIAbs));
  const Real negated = -magnitude;
  return select(a.high().is_negative(), negated, magnitude);
}

}  // namespace

Term expand_conversion(const Operation& operation) {
  const Op op = operation.op;
  const unsigned bits = operation.bits;
  const Int a = operation.a;
  switch (op) {
    case Op::kZext:
    case Op::kSext: return extend(op, bits, a);
    case Op::kF2F:
      if (a.bits() == 64) return single_rounded_to_odd(operation.a).convert(op, bits);
      [[fallthrough]];
    case Op::kTrunc: return a.convert(op, 32).convert(op, bits);
    case Op::kHigh: return (Int(a.convert(Op::kZext, 32)) >> bits).convert(Op::kTrunc, bits);
    case Op::kPack: {
      const Int high = Int(operation.b.convert(Op::kZext, 32)) << a.bits();
      return (high | a.convert(Op::kZext, 32)).convert(Op::kTrunc, bits);
    }
    case Op::kF2FTowardZero: return half_toward_zero(a);
    case Op::kF2I:
    case Op::kF2U: return float_to_integer(op, bits, a);
    case Op::kI2F:
    case Op::kU2F: return integer_to_float(op, bits, a);
    default: internal_error("no expansion for {}", info(op).name);
  }
}

}  // namespace lockstep::compiler::opt
