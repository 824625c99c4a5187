#include "harness/referee/arithmetic/integers.h"

#include <fmt/core.h>

#include "emu/lanes/ir/division.h"
#include "emu/lanes/ir/wide.h"

namespace lockstep::harness::referee {
namespace {

using emu::lanes::each_lane;
using emu::lanes::WideOp;

Scalar make(Emitter& e, unsigned bits, Pair word, Value mark) {
  if (bits < 32) word.low = e.op(Op::kAnd, word.low, static_cast<uint32_t>(low_bits(bits)));
  return {.bits = static_cast<uint8_t>(bits),
          .word = {word.low, bits == 64 ? word.high : Value()},
          .mark = mark};
}

Value signed_word(Emitter& e, const Scalar& x) {
  return x.bits < 32 ? e.op(Op::kExtractS, x.word.low, 0, x.bits) : x.word.low;
}

Mask is_negative(Emitter& e, const Scalar& x) {
  return e.compare(Compare::kLtS, x.bits == 64 ? x.word.high : signed_word(e, x), 0);
}

Scalar negate_where(Emitter& e, Mask lanes, const Scalar& x) {
  return e.select(lanes, combine(e, Op::kSub, e.constant(0, x.bits), x), x);
}

// A count of the whole width or more is the caller's to rule out.
Scalar shift_unchecked(Emitter& e, Op op, const Scalar& x, Value count) {
  if (x.bits < 64) {
    const Value source = op == Op::kShrS ? signed_word(e, x) : x.word.low;
    return make(e, x.bits, {e.op(op, source, count)}, x.mark);
  }
  const WideOp how = op == Op::kShl    ? WideOp::kShl
                     : op == Op::kShrU ? WideOp::kShrU
                                       : WideOp::kShrS;
  return make(e, 64, wide(e.b, how, x.word, {count}), x.mark);
}

std::array<uint32_t, 2> divide_pairs(uint32_t x_low, uint32_t x_high, uint32_t y_low,
                                     uint32_t y_high) {
  const uint64_t y = y_low | uint64_t{y_high} << 32;
  const uint64_t quotient = y == 0 ? 0 : (x_low | uint64_t{x_high} << 32) / y;
  return {static_cast<uint32_t>(quotient), static_cast<uint32_t>(quotient >> 32)};
}

Scalar divide_unsigned(Emitter& e, const Scalar& x, const Scalar& y) {
  const Value mark = e.merge(x.mark, y.mark);
  if (x.bits == 64) {
    const std::array operands{x.word.low, x.word.high, y.word.low, y.word.high};
    const std::vector<Value> words = e.b.call(each_lane<divide_pairs>, operands, 2);
    return make(e, 64, {words[0], words[1]}, mark);
  }
  const uint32_t known = e.b.literal(y.word.low).value_or(0);
  const Value quotient = std::has_single_bit(known)
                             ? e.op(Op::kShrU, x.word.low, std::countr_zero(known))
                             : e.b.select(e.compare(Compare::kEq, y.word.low, 0), e.word(0),
                                          emu::lanes::divide(e.b, x.word.low, y.word.low).quotient);
  return make(e, x.bits, {quotient}, mark);
}

// The bits of a field, in their place, and the mark of a field that does not fit.
Scalar field_mask(Emitter& e, unsigned bits, const Scalar& first, const Scalar& count) {
  const Value start = first.word.low;
  const Value length = count.word.low;
  const Value end = e.op(Op::kAddSatU, start, length);
  const Value overruns =
      e.undefined(e.compare(Compare::kLtU, bits, end),
                  fmt::format("a bit field runs past the {} bits of its integer", bits),
                  "keep the offset and the count within the width");
  const Scalar ones =
      shift_unchecked(e, Op::kShrU, e.constant(low_bits(bits), bits), e.op(Op::kSub, bits, length));
  Scalar mask =
      e.select(e.is_set(length), shift_unchecked(e, Op::kShl, ones, start), e.constant(0, bits));
  mask.mark = e.merge(e.merge(first.mark, count.mark), overruns);
  return mask;
}

}  // namespace

Scalar resize(Emitter& e, const Scalar& x, unsigned bits, bool is_signed) {
  if (bits <= x.bits) return make(e, bits, x.word, x.mark);
  const Value low = is_signed ? signed_word(e, x) : x.word.low;
  return make(e, bits, {low, is_signed ? e.op(Op::kShrS, low, 31) : e.word(0)}, x.mark);
}

Scalar combine(Emitter& e, Op op, const Scalar& x, const Scalar& y) {
  const Value mark = e.merge(x.mark, y.mark);
  if (x.bits == 64 && op <= Op::kMul) {
    const WideOp how = op == Op::kAdd ? WideOp::kAdd : op == Op::kSub ? WideOp::kSub : WideOp::kMul;
    return make(e, 64, wide(e.b, how, x.word, y.word), mark);
  }
  const Value high = x.bits == 64 ? e.op(op, x.word.high, y.word.high) : Value();
  return make(e, x.bits, {e.op(op, x.word.low, y.word.low), high}, mark);
}

Scalar compare(Emitter& e, Compare how, const Scalar& x, const Scalar& y) {
  const bool is_signed = how == Compare::kLtS || how == Compare::kLeS;
  const Mask truth = x.bits == 64 ? compare_wide(e.b, how, x.word, y.word)
                     : is_signed  ? e.compare(how, signed_word(e, x), signed_word(e, y))
                                  : e.compare(how, x.word.low, y.word.low);
  return e.boolean(truth, e.merge(x.mark, y.mark));
}

Scalar extreme(Emitter& e, Op op, const Scalar& x, const Scalar& y) {
  const Value mark = e.merge(x.mark, y.mark);
  if (x.bits == 32) return make(e, 32, {e.op(op, x.word.low, y.word.low)}, mark);
  const bool is_signed = op == Op::kMinS || op == Op::kMaxS;
  const Mask is_less = compare(e, is_signed ? Compare::kLtS : Compare::kLtU, x, y).truth;
  const bool wants_less = op == Op::kMinS || op == Op::kMinU;
  return make(e, x.bits, e.select(is_less, (wants_less ? x : y).word, (wants_less ? y : x).word),
              mark);
}

Scalar shift(Emitter& e, Op op, const Scalar& x, const Scalar& count) {
  const Mask is_too_far =
      e.b.either(e.compare(Compare::kLeU, x.bits, count.word.low), e.is_set(count.word.high));
  Scalar shifted = shift_unchecked(e, op, x, count.word.low);
  shifted.mark = e.merge(
      e.merge(x.mark, count.mark),
      e.undefined(is_too_far, fmt::format("a shift's count is negative, or {} or more", x.bits),
                  fmt::format("mask the count with {}, or test it first", x.bits - 1)));
  return shifted;
}

Scalar divide(Emitter& e, spv::Op op, const Scalar& x, const Scalar& y) {
  const bool is_signed = op != spv::Op::OpUDiv && op != spv::Op::OpUMod;
  const bool wants_quotient = op == spv::Op::OpUDiv || op == spv::Op::OpSDiv;
  const Scalar zero = e.constant(0, x.bits);
  const Mask x_negative = is_signed ? is_negative(e, x) : e.b.none();
  const Mask y_negative = is_signed ? is_negative(e, y) : e.b.none();
  const Mask signs_differ = e.b.mask_op(emu::lanes::MaskOp::kXor, x_negative, y_negative);
  const Scalar size =
      divide_unsigned(e, negate_where(e, x_negative, x), negate_where(e, y_negative, y));
  Scalar result = negate_where(e, signs_differ, size);
  Value mark = e.undefined(compare(e, Compare::kEq, y, zero).truth, "an integer is divided by zero",
                           "test the divisor first");
  if (is_signed && wants_quotient) {
    mark = e.merge(
        mark, e.undefined(e.b.without(is_negative(e, size), signs_differ),
                          "the most negative integer is divided by -1", "divide in a wider type"));
  }
  if (!wants_quotient) {
    result = combine(e, Op::kSub, x, combine(e, Op::kMul, result, y));
    const Mask wraps = e.b.both(signs_differ, compare(e, Compare::kNe, result, zero).truth);
    if (op == spv::Op::OpSMod) result = e.select(wraps, combine(e, Op::kAdd, result, y), result);
    mark = e.merge(mark, e.undefined(e.b.either(x_negative, y_negative),
                                     "a remainder is taken with a negative operand",
                                     "write x - x / y * y, or make both operands positive first"));
  }
  result.mark = e.merge(size.mark, mark);
  return result;
}

Scalar multiply_high(Emitter& e, const Scalar& x, const Scalar& y, bool is_signed) {
  const unsigned bits = x.bits;
  const auto product = [&](const Scalar& p, const Scalar& q, bool extends) {
    return combine(e, Op::kMul, resize(e, p, 64, extends), resize(e, q, 64, extends));
  };
  if (bits < 64)
    return resize(e, shift_unchecked(e, Op::kShrU, product(x, y, is_signed), e.word(bits)), bits,
                  false);
  const Scalars p = regroup(e, {x}, 32);
  const Scalars q = regroup(e, {y}, 32);
  const auto add = [&](const Scalar& s, const Scalar& t) { return combine(e, Op::kAdd, s, t); };
  const auto half = [&](const Scalar& s, size_t which) {
    return resize(e, regroup(e, {s}, 32)[which], 64, false);
  };
  const Scalar middle = add(product(p[1], q[0], false), half(product(p[0], q[0], false), 1));
  const Scalar other = add(product(p[0], q[1], false), half(middle, 0));
  Scalar high = add(add(product(p[1], q[1], false), half(middle, 1)), half(other, 1));
  if (!is_signed) return high;
  high = e.select(is_negative(e, x), combine(e, Op::kSub, high, y), high);
  return e.select(is_negative(e, y), combine(e, Op::kSub, high, x), high);
}

Scalar add_saturating(Emitter& e, const Scalar& x, const Scalar& y, bool is_signed) {
  Scalar sum = combine(e, Op::kAdd, x, y);
  const Mask has_fallen = compare(e, is_signed ? Compare::kLtS : Compare::kLtU, sum, x).truth;
  const Mask should_fall = is_signed ? is_negative(e, y) : e.b.none();
  const uint64_t most = low_bits(is_signed ? x.bits - 1 : x.bits);
  const Pair limit =
      e.select(should_fall, e.constant(most + 1, x.bits).word, e.constant(most, x.bits).word);
  const Mask overflows = e.b.mask_op(emu::lanes::MaskOp::kXor, has_fallen, should_fall);
  return make(e, x.bits, e.select(overflows, limit, sum.word), sum.mark);
}

Scalar count_bits(Emitter& e, const Scalar& x) {
  const Value high = x.bits == 64 ? e.op(Op::kPopCount, x.word.high) : e.word(0);
  return make(e, 32, {e.op(Op::kAdd, e.op(Op::kPopCount, x.word.low), high)}, x.mark);
}

Scalar lowest_bit(Emitter& e, const Scalar& x) {
  const Scalar negated = combine(e, Op::kSub, e.constant(0, x.bits), x);
  return highest_bit(e, combine(e, Op::kAnd, x, negated));
}

Scalar highest_bit(Emitter& e, const Scalar& x) {
  Value bit = e.op(Op::kSub, 31, e.op(Op::kLeadingZeros, x.word.low));
  if (x.bits == 64) {
    const Value high = e.op(Op::kSub, 63, e.op(Op::kLeadingZeros, x.word.high));
    bit = e.select(e.is_set(x.word.high), high, bit);
  }
  return make(e, 32, {bit}, x.mark);
}

Scalar reverse_bits(Emitter& e, const Scalar& x) {
  const Value low = e.op(Op::kBitReverse, x.word.low);
  if (x.bits == 64) return make(e, 64, {e.op(Op::kBitReverse, x.word.high), low}, x.mark);
  return make(e, x.bits, {e.op(Op::kShrU, low, 32u - x.bits)}, x.mark);
}

Scalar extract_field(Emitter& e, const Scalar& x, const Scalar& first, const Scalar& count,
                     bool is_signed) {
  const Scalar kept = combine(e, Op::kAnd, x, field_mask(e, x.bits, first, count));
  const Value spare = e.op(Op::kSub, x.bits, count.word.low);
  const Scalar at_top = shift_unchecked(e, Op::kShl, kept, e.op(Op::kSub, spare, first.word.low));
  return shift_unchecked(e, is_signed ? Op::kShrS : Op::kShrU, at_top, spare);
}

Scalar insert_field(Emitter& e, const Scalar& x, const Scalar& field, const Scalar& first,
                    const Scalar& count) {
  const Scalar mask = field_mask(e, x.bits, first, count);
  const Scalar moved = shift_unchecked(e, Op::kShl, field, first.word.low);
  return combine(e, Op::kOr, combine(e, Op::kAndNot, x, mask), combine(e, Op::kAnd, moved, mask));
}

Scalars regroup(Emitter& e, const Scalars& parts, unsigned bits) {
  Scalars groups;
  for (unsigned first = 0; const Scalar& part : parts) {
    for (unsigned at = 0; part.bits >= bits && at < part.bits; at += bits) {
      const Value low = e.op(Op::kShrU, at < 32 ? part.word.low : part.word.high, at % 32);
      groups.push_back(make(e, bits, {low, part.word.high}, part.mark));
    }
    if (part.bits >= bits) continue;
    if (first == 0) groups.push_back(e.constant(0, bits));
    Value& word = first < 32 ? groups.back().word.low : groups.back().word.high;
    word = e.op(Op::kShlOr, part.word.low, first % 32, word);
    groups.back().mark = e.merge(groups.back().mark, part.mark);
    first = (first + part.bits) % bits;
  }
  return groups;
}

}  // namespace lockstep::harness::referee
