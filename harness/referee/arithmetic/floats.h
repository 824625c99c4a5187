// Floats that carry a bound on their error, by the precision that Vulkan requires of each
// operation.
//
// A bound knows nothing of errors that cancel, so over a loop it would soon say nothing. It is
// therefore carried only through straight code. Where a value is stored, decides something or goes
// round a loop, the bound is spent: the value moves within it, to a place that the run chooses.
#pragma once

#include "harness/referee/arithmetic/real.h"

namespace lockstep::harness::referee {

// Halves are computed as floats.
struct Float {
  Real value;
  Real radius;  // Absent for zero.
  Value mark;

  Emitter& e() const { return *value.e; }
  Float like(double constant) const { return {value.like(constant)}; }
  Real bound() const { return radius ? radius : value.like(0); }
};

using Floats = std::vector<Float>;

// As an operand, and as the result, of the instruction in hand.
Float to_float(Emitter& e, const Scalar& scalar);
Floats to_floats(Emitter& e, std::span<const Scalar> scalars);
Scalar to_scalar(Float x, unsigned bits);

// The unit in the last place at the instruction's precision, as a share of the value.
double ulp_of(Real x);
// Adds to the bound, in a run that has bounds.
Float widen(Float x, const std::function<Real()>& error);
// The same for a value that a device may round to 16 bits.
Float widen_to_half(Float x);
// And for one that goes into a texel, which may be rounded either way to the format's resolution.
Float widen_to_format(Float x, Value step, Value share);
Float with_mark(Float x, Value mark);

Real spend(const Float& x);
Scalar spend(Emitter& e, Scalar scalar);
// What is stored, in these lanes, where the judge will see it.
Scalar publish(Emitter& e, const Scalar& scalar, Mask lanes);

Float operator-(Float x);
Float abs(Float x);
Float operator+(Float x, Float y);
Float operator*(Float x, Float y);
Float operator/(Float x, Float y);
inline Float operator-(Float x, Float y) { return x + -y; }
inline Float operator+(Float x, double y) { return x + x.like(y); }
inline Float operator*(Float x, double y) { return x * x.like(y); }
Float min(Float x, Float y);
Float max(Float x, Float y);
Float select(const Scalar& which, Float x, Float y);

// A boolean. Where the bounds overlap, the run decides.
Scalar decide(Compare how, Float x, Float y);

// To a whole number, by kFFloor, kFCeil, kFTrunc or kFRoundEven.
Float round(Op how, Float x);
Float fract(Float x);

// These do not check their domains.
Float sqrt(Float x);
Float inverse_sqrt(Float x);
Float exp2(Float x);
Float log2(Float x);
Float sine(Op which, Float x);  // kFSin or kFCos.
Float atan2(Float y, Float x);

}  // namespace lockstep::harness::referee
