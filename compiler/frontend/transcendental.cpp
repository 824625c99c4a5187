#include <numbers>

#include "compiler/frontend/real.h"

namespace lockstep::compiler::frontend {
namespace {

using std::numbers::pi;

// Coefficients from the highest power down.
Real polynomial(Real x, std::initializer_list<double> coefficients) {
  Real sum = x.like(*coefficients.begin());
  for (const double coefficient : std::span(coefficients).subspan(1)) {
    sum = sum.times_plus(x, x.like(coefficient));
  }
  return sum;
}

Real with_sign_of(Real magnitude, Real x) {
  const Value negative = x < 0.0;
  return magnitude.unless(negative, -magnitude);
}

// `angle`, or `whole` less it where the condition holds.
Real complement_if(Value condition, Real angle, double whole) {
  return angle.unless(condition, -angle + whole);
}

// For x in [0, 1], within 7e-5 (Abramowitz and Stegun, 4.4.45).
Real arc_cosine_of_magnitude(Real x) {
  const Real root = (-x + 1.0).sqrt();
  return root * polynomial(x, {-0.0187293, 0.0742610, -0.2121144, 1.5707288});
}

// The angle of (x, y) in the first quadrant. Hastings's polynomial is within 2e-6 on [0, 1].
Real first_quadrant_angle(Real y, Real x) {
  const Real smaller = y.min(x);
  const Real ratio = smaller / y.max(x);
  const Real angle = ratio * polynomial(ratio * ratio, {-0.01172120, 0.05265332, -0.11643287,
                                                        0.19354346, -0.33262347, 0.99997726});
  return complement_if(x < y, angle, pi / 2);
}

}  // namespace

Real exponential(Real x) { return (x * std::numbers::log2e).apply(IrOp::kFExp2); }
Real logarithm(Real x) { return x.apply(IrOp::kFLog2) * std::numbers::ln2; }

Real tangent(Real x) {
  const Real sine = x.apply(IrOp::kFSin);
  return sine / x.apply(IrOp::kFCos);
}

// Near 0, pi/2 - acos x would lose its relative precision, so the series takes over there.
Real arc_sine(Real x) {
  const Real magnitude = x.abs();
  const Real far = with_sign_of(-arc_cosine_of_magnitude(magnitude) + pi / 2, x);
  const Real near = x * polynomial(x * x, {35.0 / 1152, 5.0 / 112, 3.0 / 40, 1.0 / 6, 1.0});
  return far.unless(magnitude < 0.5, near);
}

Real arc_cosine(Real x) {
  const Real angle = arc_cosine_of_magnitude(x.abs());
  return complement_if(x < 0.0, angle, pi);
}

Real arc_tangent(Real x) {
  const Real one = x.like(1.0);
  return with_sign_of(first_quadrant_angle(x.abs(), one), x);
}

Real arc_tangent2(Real y, Real x) {
  // The reciprocal of the largest floats is a denormal, which would be flushed.
  const Real height = y.abs();
  const Value is_huge = x.like(0x1p64) < height.max(x.abs());
  const Real one = x.like(1.0);
  const Real scale = one.unless(is_huge, x.like(0.25));
  const Real width = x.abs() * scale;
  // The origin has no angle, but 0 is kinder than NaN.
  const Real angle = first_quadrant_angle(height * scale, width).max(x.like(0.0));
  return with_sign_of(complement_if(x < 0.0, angle, pi), y);
}

Real hyperbolic_sine(Real x) {
  const Real rising = exponential(x);
  return (rising - exponential(-x)) * 0.5;
}

Real hyperbolic_cosine(Real x) {
  const Real rising = exponential(x);
  return (rising + exponential(-x)) * 0.5;
}

// Past 10 the result rounds to 1, and the exponential would go on to overflow.
Real hyperbolic_tangent(Real x) {
  const Real square = exponential(x.clamp(-10.0, 10.0) * 2.0);
  const Real above = square + -1.0;
  return above / (square + 1.0);
}

Real area_sine(Real x) {
  const Real root = x.times_plus(x, x.like(1.0)).sqrt();
  return with_sign_of(logarithm(x.abs() + root), x);
}

Real area_cosine(Real x) { return logarithm(x + x.times_plus(x, x.like(-1.0)).sqrt()); }

Real area_tangent(Real x) {
  const Real above = x + 1.0;
  return logarithm(above / (-x + 1.0)) * 0.5;
}

}  // namespace lockstep::compiler::frontend
