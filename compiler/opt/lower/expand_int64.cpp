// 64-bit integer arithmetic, on 32-bit halves.
#include "compiler/opt/lower/expander.h"

namespace lockstep::compiler::opt {
namespace {

using ir::Op;

struct Halves {
  explicit Halves(Int whole) : low(whole.low()), high(whole.high()) {}

  Int low;
  Int high;
};

Int add(const Halves& a, const Halves& b) {
  const Int low = a.low + b.low;
  const Int carry = to_number(low < a.low);
  return pack(low, a.high + b.high + carry);
}

Int subtract(const Halves& a, const Halves& b) {
  const Int low = a.low - b.low;
  const Int borrow = to_number(a.low < b.low);
  return pack(low, a.high - b.high - borrow);
}

Int multiply_wide(Int a, Int b) {
  const Int low = a * b;
  return pack(low, a.with(Op::kUMulHigh, b));
}

Int multiply(const Halves& a, const Halves& b) {
  const Halves product(multiply_wide(a.low, b.low));
  const Int partial = product.high + a.low * b.high;
  return pack(product.low, partial + a.high * b.low);
}

Int multiply_high(const Halves& a, const Halves& b) {
  const auto widened = [](Int half) { return half.convert(Op::kZext, 64); };
  const Term lowest = widened(a.low.with(Op::kUMulHigh, b.low));
  const Halves first(multiply_wide(a.high, b.low) + lowest);
  const Term carried = widened(first.low);
  const Halves second(multiply_wide(a.low, b.high) + carried);
  const Term from_first = widened(first.high);
  const Int partial = multiply_wide(a.high, b.high) + from_first;
  return partial + widened(second.high);
}

// The 32-bit shifts take the count modulo 32; its next bit says whether the halves change places.
Int shift(Op op, const Halves& a, Int count) {
  const bool left = op == Op::kShl;
  const Int giving = left ? a.low : a.high;
  const Int taking = left ? a.high : a.low;
  const Op back = left ? Op::kUShr : Op::kShl;
  const auto known = count.constant();
  // In two steps, since a count of 0 must carry nothing over.
  const Int opposite = ~count;
  const Int carried = known && *known % 32 != 0 ? giving.with(back, 32 - *known % 32)
                                                : giving.with(back, 1).with(back, opposite);
  const Int joined = taking.with(left ? op : Op::kUShr, count) | carried;
  const Int shifted = giving.with(op, count);
  const Int fill = op == Op::kIShr ? a.high.with(op, 31) : count.like(0);
  const Int far = (count & 32).differs(0);
  const Int taken = select(far, shifted, joined);
  const Int given = select(far, fill, shifted);
  return left ? pack(given, taken) : pack(taken, given);
}

Int less(Op op, const Halves& a, const Halves& b) {
  const Int low_less = a.low < b.low;
  const Int tie = a.high.equals(b.high) & low_less;
  return a.high.with(op, b.high) | tie;
}

Int on_each_half(Op op, const Halves& a, const Halves& b) {
  const Int low = a.low.with(op, b.low);
  const Int high = a.high.with(op, b.high);
  return op == Op::kIEq ? low & high : op == Op::kINe ? low | high : pack(low, high);
}

Term expand_binary(const Operation& operation) {
  const Int a = operation.a;
  const Int b = operation.b;
  const Halves x(a);
  const Halves y(b);
  switch (operation.op) {
    case Op::kIAdd: return add(x, y);
    case Op::kISub: return subtract(x, y);
    case Op::kIMul: return multiply(x, y);
    case Op::kUMulHigh: return multiply_high(x, y);
    case Op::kIMulHigh: return expand_integer(operation);
    case Op::kILt:
    case Op::kULt: return less(operation.op, x, y);
    case Op::kIGe: return ~a.with(Op::kILt, b);
    case Op::kUGe: return ~(a < b);
    case Op::kIMin: return select(a.with(Op::kILt, b), a, b);
    case Op::kIMax: return select(a.with(Op::kILt, b), b, a);
    case Op::kUMin: return select(a < b, a, b);
    case Op::kUMax: return select(a < b, b, a);
    default: return on_each_half(operation.op, x, y);
  }
}

}  // namespace

Term expand_int64(const Operation& operation) {
  const Int a = operation.a;
  switch (operation.op) {
    case Op::kSelect: {
      const Halves x(operation.b);
      const Halves y(operation.c);
      const Int low = select(a, x.low, y.low);
      return pack(low, select(a, x.high, y.high));
    }
    case Op::kNot: {
      const Int low = ~a.low();
      return pack(low, ~a.high());
    }
    case Op::kINeg: return a.like(0) - a;
    case Op::kIAbs: {
      const Int negated = -a;
      return select(a.high().is_negative(), negated, a);
    }
    case Op::kShl:
    case Op::kUShr:
    case Op::kIShr: return shift(operation.op, Halves(a), operation.b);
    default: return expand_binary(operation);
  }
}

}  // namespace lockstep::compiler::opt
