// Plain floats or doubles in every lane, with operators, so that formulas read as formulas.
#pragma once

#include "harness/referee/emitter.h"

namespace lockstep::harness::referee {

struct Real {
  Emitter* e = nullptr;
  Pair word;  // A double has both parts.

  explicit operator bool() const { return static_cast<bool>(word.low); }
  bool is_double() const { return static_cast<bool>(word.high); }
  // The word that holds the sign and the exponent.
  Value top() const { return is_double() ? word.high : word.low; }
  // A constant of the same width.
  Real like(double value) const;
  Real apply(Op op, Pair second = {}, Pair third = {}) const;
  Real to_double() const;
  Real to_single() const;
  Real as_wide_as(Real other) const { return other.is_double() ? to_double() : to_single(); }
};

Real operator-(Real x);
Real abs(Real x);
Real copy_sign(Real magnitude, Real sign);
Real select(Mask which, Real x, Real y);
Mask compare(Compare how, Real x, Real y);

inline Real operator+(Real x, Real y) { return x.apply(Op::kFAdd, y.word); }
inline Real operator-(Real x, Real y) { return x + -y; }
inline Real operator*(Real x, Real y) { return x.apply(Op::kFMul, y.word); }
inline Real operator/(Real x, Real y) { return x.apply(Op::kFDiv, y.word); }
inline Real operator+(Real x, double y) { return x + x.like(y); }
inline Real operator*(Real x, double y) { return x * x.like(y); }
// In these two a number wins over a NaN.
inline Real min(Real x, Real y) { return x.apply(Op::kFMin, y.word); }
inline Real max(Real x, Real y) { return x.apply(Op::kFMax, y.word); }

inline Mask operator<(Real x, Real y) { return compare(Compare::kFLt, x, y); }
inline Mask operator<=(Real x, Real y) { return compare(Compare::kFLe, x, y); }
inline Mask operator<(Real x, double y) { return x < x.like(y); }
inline Mask operator<=(Real x, double y) { return x <= x.like(y); }
inline Mask operator>(Real x, double y) { return x.like(y) < x; }
inline Mask equal(Real x, Real y) { return compare(Compare::kFEq, x, y); }
inline Mask is_zero(Real x) { return equal(x, x.like(0)); }
inline Mask is_nan(Real x) { return compare(Compare::kFUnordered, x, x); }
Mask is_finite(Real x);

}  // namespace lockstep::harness::referee
