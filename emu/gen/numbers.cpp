#include "emu/gen/numbers.h"

#include "emu/lanes/ir/wide.h"
#include "support/error.h"

namespace lockstep::emu::gen {
namespace {

using isa::gen::Condition;
using isa::gen::Type;
using lanes::Builder;
using lanes::Compare;
using lanes::kSignBit;
using lanes::Op;
using lanes::Pair;
using lanes::Value;
using lanes::WideOp;

Number constant(Builder& b, uint64_t bits, Type type) {
  return {{b.constant(bits), size_of(type) == 8 ? b.constant(bits >> 32) : Value{}}, type};
}

Number widen(Builder& b, Number number) {
  if (number.is_wide()) return number;
  const Value low = number.bits.low;
  if (number.type == Type::kF) return {wide(b, WideOp::kSingleToF, {low, low}), Type::kDF};
  const Value high = is_signed(number.type) ? b.op(Op::kShrS, low, b.constant(31)) : b.constant(0);
  return {{low, high}, Type::kQ};
}

Value to_single(Builder& b, Number number) {
  switch (number.type) {
    case Type::kD: return b.op(Op::kSToF, number.bits.low);
    case Type::kUD: return b.op(Op::kUToF, number.bits.low);
    case Type::kQ: return wide(b, WideOp::kSToSingle, number.bits).low;
    case Type::kUQ: return wide(b, WideOp::kUToSingle, number.bits).low;
    case Type::kDF: return wide(b, WideOp::kFToSingle, number.bits).low;
    default: return number.bits.low;
  }
}

Pair to_double(Builder& b, Number number) {
  number = widen(b, number);
  if (number.type == Type::kDF) return number.bits;
  return wide(b, number.type == Type::kQ ? WideOp::kSToF : WideOp::kUToF, number.bits);
}

Value to_half(Builder& b, Value single, Rounding rounding) {
  if (rounding == Rounding::kNearestEven) return b.op(Op::kFToHalf, single);
  if (rounding == Rounding::kTowardZero) return b.op(Op::kFToHalfTowardZero, single);
  unsupported("rounding halves up or down");
}

Number float_to_integer(Builder& b, Number number, Type to) {
  if (size_of(to) == 8) {
    return {wide(b, to == Type::kQ ? WideOp::kFToS : WideOp::kFToU, widen(b, number).bits), to};
  }
  const bool is_unsigned = to == Type::kUD;
  const Value value =
      number.is_wide() ? wide(b, is_unsigned ? WideOp::kFToU32 : WideOp::kFToS32, number.bits).low
                       : b.op(is_unsigned ? Op::kFToU : Op::kFToS, number.bits.low);
  return {{value}, is_unsigned ? Type::kUD : Type::kD};
}

uint64_t largest(Type type) { return low_bits(size_of(type) * 8 - (is_signed(type) ? 1 : 0)); }
int64_t smallest(Type type) { return is_signed(type) ? ~largest(type) : 0; }

Number clamp(Builder& b, Number number, Type to) {
  const Type type = number.type;
  if (smallest(to) > smallest(type)) {
    const Number limit = constant(b, smallest(to), type);
    number = select(b, compare(b, Condition::kLess, number, limit), limit, number);
  }
  if (largest(to) < largest(type)) {
    const Number limit = constant(b, largest(to), type);
    number = select(b, compare(b, Condition::kLess, limit, number), limit, number);
  }
  return number;
}

Number with_sign_op(Builder& b, Number number, Op op) {
  Value& top = number.is_wide() ? number.bits.high : number.bits.low;
  top = b.op(op, top, b.constant(kSignBit));
  return number;
}

}  // namespace

Number promote(Builder& b, Pair bits, Type type) {
  if (type == Type::kHF) return {{b.op(Op::kHalfToF, bits.low)}, Type::kF};
  if (type == Type::kVF) return {bits, Type::kF};
  return {bits, size_of(type) < 4 ? Type::kD : type};
}

Pair convert(Builder& b, Number number, Type to, bool saturate, Rounding rounding) {
  if (to == Type::kDF) {
    const Pair value = to_double(b, number);
    return saturate ? wide(b, WideOp::kFSaturate, value) : value;
  }
  if (is_float(to)) {
    Value value = to_single(b, number);
    if (saturate) value = b.op(Op::kFSaturate, value);
    return {to == Type::kHF ? to_half(b, value, rounding) : value};
  }
  if (is_float(number.type)) {
    number = float_to_integer(b, number, to);
    saturate = true;
  }
  if (saturate) number = clamp(b, number, to);
  return size_of(to) == 8 ? widen(b, number).bits : Pair{number.bits.low};
}

Number zero(Builder& b, Type type) { return constant(b, 0, type); }

Number negate(Builder& b, Number number) {
  if (is_float(number.type)) return with_sign_op(b, number, Op::kXor);
  const Pair nothing = zero(b, number.type).bits;
  if (number.is_wide()) return {wide(b, WideOp::kSub, nothing, number.bits), number.type};
  return {{b.op(Op::kSub, nothing.low, number.bits.low)}, number.type};
}

Number absolute(Builder& b, Number number) {
  if (is_float(number.type)) return with_sign_op(b, number, Op::kAndNot);
  if (!is_signed(number.type)) return number;
  if (!number.is_wide()) return {{b.op(Op::kAbs, number.bits.low)}, number.type};
  return select(b, compare(b, Condition::kLess, number, zero(b, number.type)), negate(b, number),
                number);
}

Number select(Builder& b, lanes::Mask condition, Number if_set, Number if_clear) {
  Number result{{b.select(condition, if_set.bits.low, if_clear.bits.low)}, if_set.type};
  if (result.is_wide())
    result.bits.high = b.select(condition, if_set.bits.high, if_clear.bits.high);
  return result;
}

lanes::Mask compare(Builder& b, Condition condition, Number x, Number y) {
  const auto by_type = [&](Compare floats, Compare with_sign, Compare without) {
    return is_float(x.type) ? floats : is_signed(x.type) ? with_sign : without;
  };
  Compare test = Compare::kFUnordered;
  switch (condition) {
    case Condition::kEqual: test = by_type(Compare::kFEq, Compare::kEq, Compare::kEq); break;
    case Condition::kNotEqual: test = by_type(Compare::kFNe, Compare::kNe, Compare::kNe); break;
    case Condition::kGreater: return compare(b, Condition::kLess, {y.bits, x.type}, x);
    case Condition::kGreaterEqual: return compare(b, Condition::kLessEqual, {y.bits, x.type}, x);
    case Condition::kLess: test = by_type(Compare::kFLt, Compare::kLtS, Compare::kLtU); break;
    case Condition::kLessEqual: test = by_type(Compare::kFLe, Compare::kLeS, Compare::kLeU); break;
    case Condition::kUnordered:
      if (!is_float(x.type)) return b.none();
      break;
    default: unsupported("this condition on this instruction");
  }
  return x.is_wide() ? compare_wide(b, test, x.bits, y.bits)
                     : b.compare(test, x.bits.low, y.bits.low);
}

}  // namespace lockstep::emu::gen
