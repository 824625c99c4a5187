// Hosts cannot divide vectors of integers. This takes a reciprocal from floats, refines it by one
// step of Newton's method, and corrects the quotient, which is then at most two too small.
#include "emu/lanes/ir/division.h"

namespace lockstep::emu::lanes {

Division divide(Builder& b, Value dividend, Value divisor) {
  // Enough below 2^32 that no rounding makes the reciprocal too large.
  const Value scale = b.constant_float(0x1.fffffp31f);
  const Value rough = b.op(Op::kFToU, b.op(Op::kFDiv, scale, b.op(Op::kUToF, divisor)));
  const Value error = b.op(Op::kMul, rough, b.op(Op::kSub, b.constant(0), divisor));
  const Value reciprocal = b.op(Op::kAdd, rough, b.op(Op::kMulHighU, rough, error));
  Value quotient = b.op(Op::kMulHighU, dividend, reciprocal);
  Value remainder = b.op(Op::kSub, dividend, b.op(Op::kMul, quotient, divisor));
  for (int step = 0; step < 2; ++step) {
    const Mask is_short = b.compare(Compare::kLeU, divisor, remainder);
    quotient = b.select(is_short, b.op(Op::kAdd, quotient, b.constant(1)), quotient);
    remainder = b.select(is_short, b.op(Op::kSub, remainder, divisor), remainder);
  }
  return {quotient, remainder};
}

}  // namespace lockstep::emu::lanes
