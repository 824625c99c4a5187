// SPIR-V's own operators on integers, booleans and floats.
#include <cmath>

#include "harness/referee/arithmetic/integers.h"
#include "harness/referee/arithmetic/operations.h"

namespace lockstep::harness::referee {
namespace {

using enum spv::Op;

Scalar mark_relaxed_range(Emitter& e, Scalar x) {
  if (e.precision != Precision::kRelaxed || x.bits != 32) return x;
  // The type does not say reliably whether the value is signed, so either reading will do.
  const Mask overflows = e.compare(Compare::kLeU, 0x18000, e.op(Op::kAdd, x.word.low, 0x8000));
  x.mark = e.merge(
      x.mark, e.mark(overflows, {"value.relaxed-range",
                                 "a mediump integer passes what 16 bits hold", "make it highp"}));
  return x;
}

// An operand that settles the result by itself hides whatever the other is.
Scalar connect(Emitter& e, bool is_and, const Scalar& x, const Scalar& y) {
  const auto settles = [&](const Scalar& z) {
    return e.b.without(is_and ? e.b.invert(e.truth_of(z)) : e.truth_of(z), e.is_set(z.mark));
  };
  Value mark = e.merge(x.mark, y.mark);
  if (mark) mark = e.select(e.b.either(settles(x), settles(y)), 0, mark);
  const Mask p = e.truth_of(x);
  const Mask q = e.truth_of(y);
  return e.boolean(is_and ? e.b.both(p, q) : e.b.either(p, q), mark);
}

Scalar invert(Emitter& e, const Scalar& x) { return e.boolean(e.b.invert(e.truth_of(x)), x.mark); }

Scalar choose(Emitter& e, const Scalar& which, const Scalar& x, const Scalar& y) {
  Scalar chosen = e.select(e.truth_of(which), x, y);
  chosen.mark = e.merge(chosen.mark, which.mark);
  return chosen;
}

Scalar integer_dot(spv::Op op, const Operation& o) {
  Emitter& e = o.e;
  const bool first_signed = op != OpUDot && op != OpUDotAccSat;
  const bool second_signed = op == OpSDot || op == OpSDotAccSat;
  const auto components = [&](const Scalars& x) { return x.size() == 1 ? regroup(e, x, 8) : x; };
  const Scalars x = components(o.operands.at(0));
  const Scalars y = components(o.operands.at(1));
  Scalar sum = e.constant(0, o.bits);
  for (size_t i = 0; i < x.size(); ++i) {
    sum = combine(e, Op::kAdd, sum,
                  combine(e, Op::kMul, resize(e, x[i], o.bits, first_signed),
                          resize(e, y.at(i), o.bits, second_signed)));
  }
  return op >= OpSDotAccSat ? add_saturating(e, sum, o.at(2, 0), first_signed) : sum;
}

// Column-major, with `inner` columns on the left and as many rows on the right.
Floats multiply_matrices(const Floats& left, const Floats& right, size_t inner) {
  const size_t rows = left.size() / inner;
  Floats product;
  for (size_t first = 0; first < right.size(); first += inner) {
    for (size_t row = 0; row < rows; ++row) {
      Floats across;
      for (size_t k = 0; k < inner; ++k) across.push_back(left[k * rows + row]);
      product.push_back(dot(across, std::span(right).subspan(first, inner)));
    }
  }
  return product;
}

Float remainder(Op rounding, Float x, Float y) {
  const Value mark = x.e().undefined(is_zero(y.value), "a remainder is taken of a division by zero",
                                     "test the divisor first");
  return with_mark(x - y * round(rounding, x / y), mark);
}

}  // namespace

Scalars Operation::from_floats(const Floats& floats) const {
  Scalars scalars;
  for (const Float& x : floats) scalars.push_back(to_scalar(x, bits));
  return scalars;
}

Float dot(std::span<const Float> x, std::span<const Float> y) {
  Float sum = x[0] * y[0];
  for (size_t i = 1; i < x.size(); ++i) sum = sum + x[i] * y[i];
  return sum;
}

std::optional<Scalars> compute_integer(spv::Op op, const Operation& o) {
  Emitter& e = o.e;
  const auto unary = [&](auto make) { return o.each([&](size_t i) { return make(o.at(0, i)); }); };
  const auto binary = [&](auto make) {
    return o.each([&](size_t i) { return make(o.at(0, i), o.at(1, i)); });
  };
  const auto combined = [&](Op how) {
    return binary([&](auto& x, auto& y) {
      const Scalar result = combine(e, how, x, y);
      return how <= Op::kMul ? mark_relaxed_range(e, result) : result;
    });
  };
  const auto shifted = [&](Op how) {
    return binary([&](auto& x, auto& y) { return shift(e, how, x, y); });
  };
  const auto compared = [&](Compare how, bool is_swapped = false) {
    return binary(
        [&](auto& x, auto& y) { return compare(e, how, is_swapped ? y : x, is_swapped ? x : y); });
  };
  // The results that are structures of two members.
  const auto joined = [&](Op low, auto high) {
    Scalars results = binary([&](auto& x, auto& y) { return combine(e, low, x, y); });
    std::ranges::copy(binary(high), std::back_inserter(results));
    return results;
  };
  const auto is_below = [&](const Scalar& x, const Scalar& y) {
    return resize(e, compare(e, Compare::kLtU, x, y), o.bits, false);
  };

  switch (op) {
    case OpIAdd: return combined(Op::kAdd);
    case OpISub: return combined(Op::kSub);
    case OpIMul: return combined(Op::kMul);
    case OpBitwiseAnd: return combined(Op::kAnd);
    case OpBitwiseOr: return combined(Op::kOr);
    case OpBitwiseXor: return combined(Op::kXor);
    case OpSNegate:
      return unary([&](auto& x) { return combine(e, Op::kSub, e.constant(0, o.bits), x); });
    case OpNot:
      return unary([&](auto& x) { return combine(e, Op::kXor, x, e.constant(~0ull, o.bits)); });
    case OpUDiv:
    case OpUMod:
    case OpSDiv:
    case OpSRem:
    case OpSMod: return binary([&](auto& x, auto& y) { return divide(e, op, x, y); });
    case OpShiftLeftLogical: return shifted(Op::kShl);
    case OpShiftRightLogical: return shifted(Op::kShrU);
    case OpShiftRightArithmetic: return shifted(Op::kShrS);
    case OpIAddCarry:
      return joined(Op::kAdd,
                    [&](auto& x, auto& y) { return is_below(combine(e, Op::kAdd, x, y), x); });
    case OpISubBorrow: return joined(Op::kSub, is_below);
    case OpUMulExtended:
    case OpSMulExtended:
      return joined(Op::kMul,
                    [&](auto& x, auto& y) { return multiply_high(e, x, y, op == OpSMulExtended); });
    case OpSDot:
    case OpUDot:
    case OpSUDot:
    case OpSDotAccSat:
    case OpUDotAccSat:
    case OpSUDotAccSat: return Scalars{integer_dot(op, o)};

    case OpBitCount:
      return unary([&](auto& x) { return resize(e, count_bits(e, x), o.bits, false); });
    case OpBitReverse: return unary([&](auto& x) { return reverse_bits(e, x); });
    case OpBitFieldSExtract:
    case OpBitFieldUExtract:
      return unary([&](auto& x) {
        return extract_field(e, x, o.at(1, 0), o.at(2, 0), op == OpBitFieldSExtract);
      });
    case OpBitFieldInsert:
      return binary(
          [&](auto& x, auto& y) { return insert_field(e, x, y, o.at(2, 0), o.at(3, 0)); });

    case OpIEqual:
    case OpLogicalEqual: return compared(Compare::kEq);
    case OpINotEqual:
    case OpLogicalNotEqual: return compared(Compare::kNe);
    case OpULessThan: return compared(Compare::kLtU);
    case OpSLessThan: return compared(Compare::kLtS);
    case OpULessThanEqual: return compared(Compare::kLeU);
    case OpSLessThanEqual: return compared(Compare::kLeS);
    case OpUGreaterThan: return compared(Compare::kLtU, true);
    case OpSGreaterThan: return compared(Compare::kLtS, true);
    case OpUGreaterThanEqual: return compared(Compare::kLeU, true);
    case OpSGreaterThanEqual: return compared(Compare::kLeS, true);

    case OpLogicalNot: return unary([&](auto& x) { return invert(e, x); });
    case OpLogicalAnd:
    case OpLogicalOr:
      return binary([&](auto& x, auto& y) { return connect(e, op == OpLogicalAnd, x, y); });
    case OpAny:
    case OpAll: {
      Scalar result = o.at(0, 0);
      for (const Scalar& x : std::span(o.operands[0]).subspan(1))
        result = connect(e, op == OpAll, result, x);
      return Scalars{result};
    }
    case OpSelect: {
      Scalars results;
      for (size_t i = 0; i < o.operands.at(1).size(); ++i)
        results.push_back(choose(e, o.at(0, i), o.at(1, i), o.at(2, i)));
      return results;
    }
    default: return std::nullopt;
  }
}

std::optional<Scalars> compute_float(spv::Op op, const Operation& o) {
  Emitter& e = o.e;
  const auto binary = [&](auto make) {
    return o.each_float([&](size_t i) { return make(o.real(0, i), o.real(1, i)); });
  };
  // An unordered comparison is the opposite of an ordered one.
  const auto decided = [&](Compare how, bool is_swapped, bool is_inverted) {
    return o.each([&](size_t i) {
      const Float x = o.real(is_swapped ? 1 : 0, i);
      const Float y = o.real(is_swapped ? 0 : 1, i);
      Scalar truth = decide(how, x, y);
      if (how == Compare::kFNe)
        truth = connect(e, true, truth, invert(e, decide(Compare::kFUnordered, x, y)));
      return is_inverted ? invert(e, truth) : truth;
    });
  };

  switch (op) {
    case OpFNegate: return o.each_float([&](size_t i) { return -o.real(0, i); });
    case OpFAdd: return binary(std::plus());
    case OpFSub: return binary(std::minus());
    case OpFDiv: return binary(std::divides());
    case OpFMul:
    case OpVectorTimesScalar:
    case OpMatrixTimesScalar: return binary(std::multiplies());
    case OpFMod: return binary([](Float x, Float y) { return remainder(Op::kFFloor, x, y); });
    case OpFRem: return binary([](Float x, Float y) { return remainder(Op::kFTrunc, x, y); });

    case OpDot:
    case OpVectorTimesMatrix:
      return o.from_floats(multiply_matrices(o.reals(0), o.reals(1), o.operands[0].size()));
    case OpMatrixTimesVector:
      return o.from_floats(multiply_matrices(o.reals(0), o.reals(1), o.operands[1].size()));
    case OpMatrixTimesMatrix:
      return o.from_floats(
          multiply_matrices(o.reals(0), o.reals(1), o.operands[0].size() / o.rows));
    case OpOuterProduct: return o.from_floats(multiply_matrices(o.reals(0), o.reals(1), 1));
    case OpTranspose:
      return o.each(
          [&](size_t i) { return o.at(0, i % o.rows * (o.count / o.rows) + i / o.rows); });

    case OpFOrdEqual: return decided(Compare::kFEq, false, false);
    case OpFUnordNotEqual: return decided(Compare::kFEq, false, true);
    case OpFOrdNotEqual: return decided(Compare::kFNe, false, false);
    case OpFUnordEqual: return decided(Compare::kFNe, false, true);
    case OpFOrdLessThan: return decided(Compare::kFLt, false, false);
    case OpFUnordGreaterThanEqual: return decided(Compare::kFLt, false, true);
    case OpFOrdGreaterThan: return decided(Compare::kFLt, true, false);
    case OpFUnordLessThanEqual: return decided(Compare::kFLt, true, true);
    case OpFOrdLessThanEqual: return decided(Compare::kFLe, false, false);
    case OpFUnordGreaterThan: return decided(Compare::kFLe, false, true);
    case OpFOrdGreaterThanEqual: return decided(Compare::kFLe, true, false);
    case OpFUnordLessThan: return decided(Compare::kFLe, true, true);
    case OpIsNan:
      return o.each(
          [&](size_t i) { return decide(Compare::kFUnordered, o.real(0, i), o.real(0, i)); });
    case OpIsInf:
      return o.each([&](size_t i) {
        const Float x = o.real(0, i);
        const Mask is_infinite = equal(abs(x.value), x.value.like(INFINITY));
        return e.boolean(is_infinite,
                         e.merge(x.mark, e.unspecified(is_infinite, "an infinity is tested for")));
      });
    default: return std::nullopt;
  }
}

}  // namespace lockstep::harness::referee
