// Float arithmetic on IR values, written as formulas.
#pragma once

#include "compiler/frontend/context.h"

namespace lockstep::compiler::frontend {

// C++ leaves open which operand is evaluated first, so a formula should have at most one operand
// that builds something: instructions must come in the same order from every compiler.
class Real {
 public:
  Real(ir::Builder& builder, Value value) : b_(&builder), value_(value) {}

  operator Value() const { return value_; }
  unsigned bits() const { return b_->bits(value_); }

  Real like(double number) const { return with(b_->real(bits(), number)); }
  Real with(Value value) const { return {*b_, value}; }
  Real apply(IrOp op) const { return with(b_->alu(op, value_)); }
  Real apply(IrOp op, Real other) const { return with(b_->alu(op, value_, other)); }
  Real resized(unsigned bits) const { return with(b_->convert(IrOp::kF2F, bits, value_)); }

  Real abs() const { return apply(IrOp::kFAbs); }
  Real sqrt() const { return apply(IrOp::kFSqrt); }
  Real min(Real other) const { return apply(IrOp::kFMin, other); }
  Real max(Real other) const { return apply(IrOp::kFMax, other); }
  Real clamp(double low, double high) const {
    const Real raised = max(like(low));
    return raised.min(like(high));
  }
  Real times_plus(Real factor, Real addend) const {
    return with(multiply_add(*b_, value_, factor, addend));
  }
  // This value, or `other` where the condition holds.
  Real unless(Value condition, Real other) const {
    return with(b_->select(condition, other, value_));
  }

  Real operator-() const { return apply(IrOp::kFNeg); }
  Real operator+(Real other) const { return apply(IrOp::kFAdd, other); }
  Real operator-(Real other) const { return *this + -other; }
  Real operator*(Real other) const { return apply(IrOp::kFMul, other); }
  Real operator/(Real other) const { return apply(IrOp::kFDiv, other); }
  Real operator+(double number) const { return *this + like(number); }
  Real operator*(double number) const { return *this * like(number); }
  Value operator<(Real other) const { return apply(IrOp::kFLt, other); }
  Value operator<(double number) const { return *this < like(number); }

 private:
  ir::Builder* b_;
  Value value_;
};

// transcendental.cpp. Each is within the precision that Vulkan asks of it.
Real exponential(Real x);
Real logarithm(Real x);
Real tangent(Real x);
Real arc_sine(Real x);
Real arc_cosine(Real x);
Real arc_tangent(Real x);
Real arc_tangent2(Real y, Real x);
Real hyperbolic_sine(Real x);
Real hyperbolic_cosine(Real x);
Real hyperbolic_tangent(Real x);
Real area_sine(Real x);
Real area_cosine(Real x);
Real area_tangent(Real x);

}  // namespace lockstep::compiler::frontend
