// Integers and comparisons are built from 32-bit operations. The rest is rare in shaders, and runs
// lane by lane.
#include "emu/lanes/ir/wide.h"

#include <cmath>
#include <limits>

namespace lockstep::emu::lanes {
namespace {

template <class Integer>
Integer saturating_cast(double value) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(value)) return 0;
  if (value <= static_cast<double>(Limits::min())) return Limits::min();
  return value >= static_cast<double>(Limits::max()) ? Limits::max() : static_cast<Integer>(value);
}

double minimum(double a, double b) { return a == b ? (std::signbit(a) ? a : b) : std::fmin(a, b); }
uint64_t bits(double value) { return std::bit_cast<uint64_t>(value); }

uint64_t apply(WideOp op, uint64_t a, uint64_t b, uint64_t c) {
  const auto x = std::bit_cast<double>(a);
  const auto y = std::bit_cast<double>(b);
  const auto signed_a = static_cast<int64_t>(a);
  switch (op) {
    case WideOp::kFAdd: return bits(x + y);
    case WideOp::kFMul: return bits(x * y);
    case WideOp::kFFma: return bits(std::fma(x, y, std::bit_cast<double>(c)));
    case WideOp::kFDiv: return bits(x / y);
    case WideOp::kFMin: return bits(minimum(x, y));
    case WideOp::kFMax: return bits(-minimum(-x, -y));
    case WideOp::kFSaturate: return bits(x > 0 ? std::min(x, 1.0) : 0);
    case WideOp::kFFloor: return bits(std::floor(x));
    case WideOp::kFCeil: return bits(std::ceil(x));
    case WideOp::kFTrunc: return bits(std::trunc(x));
    case WideOp::kFRoundEven: return bits(roundeven(x));
    case WideOp::kFFract: return bits(std::min(x - std::floor(x), 0x1.fffffffffffffp-1));
    case WideOp::kFRcp: return bits(1 / x);
    case WideOp::kFSqrt: return bits(std::sqrt(x));
    case WideOp::kFRsq: return bits(1 / std::sqrt(x));
    case WideOp::kFToS: return saturating_cast<int64_t>(x);
    case WideOp::kFToU: return saturating_cast<uint64_t>(x);
    case WideOp::kSToF: return bits(static_cast<double>(signed_a));
    case WideOp::kUToF: return bits(static_cast<double>(a));
    case WideOp::kFToS32: return saturating_cast<int32_t>(x);
    case WideOp::kFToU32: return saturating_cast<uint32_t>(x);
    case WideOp::kFToSingle: return float_bits(static_cast<float>(x));
    case WideOp::kSingleToF: return bits(bits_float(static_cast<uint32_t>(a)));
    case WideOp::kSToSingle: return float_bits(static_cast<float>(signed_a));
    default: break;
  }
  return float_bits(static_cast<float>(a));
}

template <WideOp kOp>
[[gnu::flatten]] void run(const uint32_t* const* in, uint32_t* const* out, uint64_t enabled) {
  for_each_bit(enabled, [&](unsigned lane) {
    const auto pair = [&](unsigned i) { return in[i][lane] | uint64_t{in[i + 1][lane]} << 32; };
    const uint64_t result = apply(kOp, pair(0), pair(2), pair(4));
    out[0][lane] = result;
    out[1][lane] = result >> 32;
  });
}

constexpr size_t kFirstCalled = static_cast<size_t>(WideOp::kFAdd);

template <size_t... kIndex>
constexpr std::array<LaneFunction, sizeof...(kIndex)> functions(std::index_sequence<kIndex...>) {
  return {run<WideOp{kFirstCalled + kIndex}>...};
}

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
  constexpr auto kFunctions = functions(
      std::make_index_sequence<static_cast<size_t>(WideOp::kUToSingle) + 1 - kFirstCalled>());
  const std::vector<Value> words =
      builder.call(kFunctions[static_cast<size_t>(op) - kFirstCalled],
                   std::array{a.low, a.high, b.low, b.high, c.low, c.high}, 2);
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
