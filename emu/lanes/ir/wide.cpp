// Integers and comparisons are built from 32-bit operations, and the rest calls a kernel.
#include "emu/lanes/ir/wide.h"

#include "emu/lanes/kernels/kernels.h"

namespace lockstep::emu::lanes {
namespace {

// Numbers are in the order of their magnitudes, negated as integers where they have a sign.
Mask compare_doubles(Builder& builder, Compare compare, Pair a, Pair b) {
  const Value zero = builder.constant(0);
  const auto magnitude = [&](Pair x) {
    return Pair{x.low, builder.op(Op::kAnd, x.high, builder.constant(~kSignBit))};
  };
  const auto is_nan = [&](Pair x) {
    constexpr uint32_t kInfinity = 0x7ff00000;
    const Value has_low_bits = builder.op(Op::kMinU, x.low, builder.constant(1));
    return builder.compare(Compare::kLtU, builder.constant(kInfinity),
                           builder.op(Op::kOr, magnitude(x).high, has_low_bits));
  };
  const auto rank = [&](Pair x) {
    const Pair size = magnitude(x);
    const Pair negated = wide(builder, WideOp::kSub, {zero, zero}, size);
    const Mask has_sign = builder.compare(Compare::kLtS, x.high, zero);
    return Pair{builder.select(has_sign, negated.low, size.low),
                builder.select(has_sign, negated.high, size.high)};
  };
  const Mask unordered = builder.either(is_nan(a), is_nan(b));
  const auto holds = [&](Compare of_ranks) {
    return builder.both(compare_wide(builder, of_ranks, rank(a), rank(b)),
                        builder.invert(unordered));
  };
  switch (compare) {
    case Compare::kFEq: return holds(Compare::kEq);
    case Compare::kFNe: return builder.invert(holds(Compare::kEq));
    case Compare::kFLt: return holds(Compare::kLtS);
    case Compare::kFLe: return holds(Compare::kLeS);
    default: return unordered;
  }
}

// By the count modulo 32, and then by a whole word if the count has that bit.
Pair shift(Builder& builder, WideOp op, Pair a, Value count) {
  const Value zero = builder.constant(0);
  const Mask far =
      builder.compare(Compare::kNe, builder.op(Op::kAnd, count, builder.constant(32)), zero);
  if (op == WideOp::kShl) {
    const Value low = builder.op(Op::kShl, a.low, count);
    const Value carried = builder.op(Op::kShrU, builder.op(Op::kShrU, a.low, builder.constant(1)),
                                     builder.op(Op::kNot, count));
    return {builder.select(far, zero, low),
            builder.select(far, low, builder.op(Op::kShlOr, a.high, count, carried))};
  }
  const bool is_signed = op == WideOp::kShrS;
  const Value high = builder.op(is_signed ? Op::kShrS : Op::kShrU, a.high, count);
  const Value fill = is_signed ? builder.op(Op::kShrS, a.high, builder.constant(31)) : zero;
  return {builder.select(far, high, builder.op(Op::kFunnelShr, a.high, a.low, count)),
          builder.select(far, fill, high)};
}

}  // namespace

Pair wide(Builder& builder, WideOp op, Pair a, Pair b, Pair c) {
  if (op == WideOp::kAdd || op == WideOp::kSub) {
    const Op word_op = op == WideOp::kAdd ? Op::kAdd : Op::kSub;
    const Value low = builder.op(word_op, a.low, b.low);
    const Mask carries = op == WideOp::kAdd ? builder.compare(Compare::kLtU, low, a.low)
                                            : builder.compare(Compare::kLtU, a.low, b.low);
    const Value carry = builder.select(carries, builder.constant(1), builder.constant(0));
    return {low, builder.op(word_op, builder.op(word_op, a.high, b.high), carry)};
  }
  if (op == WideOp::kMul) {
    const Value carried = builder.op(Op::kMulHighU, a.low, b.low);
    const Value crossed = builder.op(Op::kMulAdd, a.low, b.high, carried);
    return {builder.op(Op::kMul, a.low, b.low), builder.op(Op::kMulAdd, a.high, b.low, crossed)};
  }
  if (op < WideOp::kFAdd) return shift(builder, op, a, b.low);
  const std::vector<Value> words =
      builder.call(double_function(op), std::array{a.low, a.high, b.low, b.high, c.low, c.high}, 2);
  return {words[0], words[1]};
}

Mask compare_wide(Builder& builder, Compare compare, Pair a, Pair b) {
  if (compare >= Compare::kFEq) return compare_doubles(builder, compare, a, b);
  const Mask highs_equal = builder.compare(Compare::kEq, a.high, b.high);
  if (compare == Compare::kEq || compare == Compare::kNe) {
    const Mask equal = builder.both(highs_equal, builder.compare(Compare::kEq, a.low, b.low));
    return compare == Compare::kEq ? equal : builder.invert(equal);
  }
  const bool is_signed = compare == Compare::kLtS || compare == Compare::kLeS;
  const bool strict = compare == Compare::kLtS || compare == Compare::kLtU;
  const Mask by_low = builder.compare(strict ? Compare::kLtU : Compare::kLeU, a.low, b.low);
  return builder.either(builder.compare(is_signed ? Compare::kLtS : Compare::kLtU, a.high, b.high),
                        builder.both(highs_equal, by_low));
}

}  // namespace lockstep::emu::lanes
