// Builds arithmetic from the operations that a target has. An expansion is written with Int and
// Real, as it would be in C; whatever it uses that the target also lacks is expanded in turn.
#pragma once

#include "compiler/ir/builder.h"
#include "compiler/opt/capabilities.h"

namespace lockstep::compiler::opt {

class Expander {
 public:
  Expander(ir::Builder& builder, const Capabilities& capabilities)
      : builder(builder), capabilities(capabilities) {}

  ir::Value emit(ir::Op op, unsigned bits, ir::Values operands);

  ir::Builder& builder;
  const Capabilities& capabilities;
};

// A value, and the means to compute with it.
struct Term {
  Expander* expander = nullptr;
  ir::Value value;

  ir::Builder& builder() const { return expander->builder; }
  unsigned bits() const { return builder().bits(value); }
  std::optional<uint64_t> constant() const { return builder().shader().constant(value); }
  Term beside(ir::Value other) const { return {expander, other}; }

  Term apply(ir::Op op) const;
  Term apply(ir::Op op, Term b) const;
  Term apply(ir::Op op, Term b, Term c) const;
  Term convert(ir::Op op, unsigned to_bits) const;  // As Builder::convert.
};

// Booleans too. Comparisons and >> are unsigned.
struct Int : Term {
  Int(Term term) : Term(term) {}

  Int like(uint64_t number) const { return beside(builder().constant(bits(), number)); }
  Int with(ir::Op op, Term b) const { return apply(op, b); }
  Int with(ir::Op op, uint64_t b) const {
    return apply(op, beside(builder().constant(ir::is_shift(op) ? 32 : bits(), b)));
  }
  Int low() const { return convert(ir::Op::kTrunc, bits() / 2); }
  Int high() const { return convert(ir::Op::kHigh, bits() / 2); }
  Int is_negative() const { return with(ir::Op::kILt, 0); }

  Int operator+(auto b) const { return with(ir::Op::kIAdd, b); }
  Int operator-(auto b) const { return with(ir::Op::kISub, b); }
  Int operator*(auto b) const { return with(ir::Op::kIMul, b); }
  Int operator&(auto b) const { return with(ir::Op::kAnd, b); }
  Int operator|(auto b) const { return with(ir::Op::kOr, b); }
  Int operator^(auto b) const { return with(ir::Op::kXor, b); }
  Int operator<<(auto b) const { return with(ir::Op::kShl, b); }
  Int operator>>(auto b) const { return with(ir::Op::kUShr, b); }
  Int operator<(auto b) const { return with(ir::Op::kULt, b); }
  Int operator>=(auto b) const { return with(ir::Op::kUGe, b); }
  Int equals(auto b) const { return with(ir::Op::kIEq, b); }
  Int differs(auto b) const { return with(ir::Op::kINe, b); }
  Int operator-() const { return apply(ir::Op::kINeg); }
  Int operator~() const { return apply(ir::Op::kNot); }
};

struct Real : Term {
  Real(Term term) : Term(term) {}

  Real like(double number) const { return beside(builder().real(bits(), number)); }
  Term with(ir::Op op, Term b) const { return apply(op, b); }
  Term with(ir::Op op, double b) const { return apply(op, like(b)); }
  Real abs() const { return apply(ir::Op::kFAbs); }

  Real operator+(auto b) const { return with(ir::Op::kFAdd, b); }
  Real operator-(auto b) const { return with(ir::Op::kFAdd, -b); }
  Real operator*(auto b) const { return with(ir::Op::kFMul, b); }
  Int operator<(auto b) const { return with(ir::Op::kFLt, b); }
  Int operator>=(auto b) const { return with(ir::Op::kFGe, b); }
  Int equals(auto b) const { return with(ir::Op::kFEq, b); }
  Real operator-() const { return apply(ir::Op::kFNeg); }
};

inline Term select(Int condition, Term a, Term b) { return condition.apply(ir::Op::kSelect, a, b); }
inline Int pack(Int low, Int high) { return low.apply(ir::Op::kPack, high); }
inline Real fma(Real a, Real b, Real c) { return a.apply(ir::Op::kFFma, b, c); }
// 1 or 0, in 32 bits.
Int to_number(Int boolean);

// An operation to expand. Operands that it lacks are without a value.
struct Operation {
  ir::Op op = ir::Op::kUndef;
  unsigned bits = 0;
  Term a;
  Term b;
  Term c;
  Term d;
};

// Each has a file of its name.
Term expand_integer(const Operation& operation);
Term expand_division(const Operation& operation);
Term expand_int64(const Operation& operation);
Term expand_float(const Operation& operation);
Term expand_conversion(const Operation& operation);

}  // namespace lockstep::compiler::opt
