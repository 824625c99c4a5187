// Integer division and remainders, at 32 and 64 bits.
#include <bit>

#include "compiler/opt/lower/expander.h"
#include "support/bits.h"

namespace lockstep::compiler::opt {
namespace {

using ir::Op;
using ir::Value;

struct Division {
  Int quotient;
  Int remainder;
};

// Granlund and Montgomery's method: multiply by 2^k / divisor, rounded up.
Int divide_by_constant(Int n, uint64_t divisor) {
  if (divisor == 0) return n.like(0);
  const unsigned log = std::bit_width(divisor) - 1;
  if (std::has_single_bit(divisor)) return n >> log;
  const __uint128_t power = __uint128_t{1} << (n.bits() + log);
  const auto rounded_down = static_cast<uint64_t>(power / divisor);
  const auto rest = static_cast<uint64_t>(power % divisor);
  const uint64_t error = divisor - rest;
  if (error <= uint64_t{1} << log) return n.with(Op::kUMulHigh, rounded_down + 1) >> log;
  // The multiplier needs one bit more than a register has; adding n stands for that bit.
  const Int product = n.with(Op::kUMulHigh, 2 * rounded_down + (rest >= error ? 2 : 1));
  return (((n - product) >> 1) + product) >> log;
}

// A float reciprocal that errs low, and one Newton step, leave the quotient at most two short.
Division divide_32(Int n, Int d) {
  constexpr double kJustUnderTwoTo32 = 4294966784.0;
  const Real reciprocal = d.convert(Op::kU2F, 32).apply(Op::kFRcp);
  Int inverse = (reciprocal * kJustUnderTwoTo32).convert(Op::kF2U, 32);
  inverse = inverse + inverse.with(Op::kUMulHigh, -d * inverse);
  Int quotient = n.with(Op::kUMulHigh, inverse);
  Int remainder = n - quotient * d;
  for (int step = 0; step < 2; ++step) {
    const Int is_short = remainder >= d;
    quotient = select(is_short, quotient + 1, quotient);
    remainder = select(is_short, remainder - d, remainder);
  }
  return {quotient, remainder};
}

// One bit a turn. The quotient's bits enter the dividend as its own leave for the remainder.
Division divide_64(Int n, Int d) {
  ir::Builder& b = n.builder();
  const Value zero = b.constant(64, 0);
  const Value turns = b.u32(64);
  b.begin_loop(ir::kDontUnroll);
  const Int dividend = n.beside(b.phi(n.value, n.value));
  const Int remainder = n.beside(b.phi(zero, zero));
  const Int left = n.beside(b.phi(turns, turns));
  const Int incoming = dividend >> 63;
  const Int shifted = (remainder << 1) | incoming;
  const Int overflows = remainder.high().is_negative();
  const Int fits = (shifted >= d) | overflows;
  const Int next_remainder = select(fits, shifted - d, shifted);
  const Int bit = to_number(fits).convert(Op::kZext, 64);
  const Int next_dividend = (dividend << 1) | bit;
  b.break_if(left.equals(1).value);
  b.set_back_edge(dividend.value, next_dividend.value);
  b.set_back_edge(remainder.value, next_remainder.value);
  b.set_back_edge(left.value, (left - 1).value);
  b.end_loop();
  return {n.beside(b.phi(64, {&next_dividend.value, 1})),
          n.beside(b.phi(64, {&next_remainder.value, 1}))};
}

Int divide_unsigned(Op op, Int n, Int d) {
  if (const auto divisor = d.constant()) {
    if (op == Op::kURem && std::has_single_bit(*divisor)) return n & (*divisor - 1);
    const Int quotient = divide_by_constant(n, *divisor);
    return op == Op::kUDiv ? quotient : n - quotient * d;
  }
  const Division division = n.bits() == 32 ? divide_32(n, d) : divide_64(n, d);
  return op == Op::kUDiv ? division.quotient : division.remainder;
}

Int divide_signed_by_constant(Int n, uint64_t divisor) {
  const unsigned bits = n.bits();
  const unsigned log = std::bit_width(divisor) - 1;
  if (log == 0) return n;
  if (std::has_single_bit(divisor)) {
    const Int bias = n.with(Op::kIShr, bits - 1) >> (bits - log);
    return (n + bias).with(Op::kIShr, log);
  }
  // The multiplier's top bit is set, so that as a signed number it is 2^bits too small.
  const auto multiplier = static_cast<uint64_t>((__uint128_t{1} << (bits + log)) / divisor) + 1;
  const Int floored = (n.with(Op::kIMulHigh, multiplier) + n).with(Op::kIShr, log);
  return floored + (n >> (bits - 1));
}

Int divide_signed(Int n, Int d) {
  if (const auto constant = d.constant(); constant && *constant != 0) {
    const bool negative = sign_extend(*constant, d.bits()) < 0;
    const uint64_t magnitude = (negative ? 0 - *constant : *constant) & low_bits(d.bits());
    const Int quotient = divide_signed_by_constant(n, magnitude);
    return negative ? -quotient : quotient;
  }
  const Int divisor = d.apply(Op::kIAbs);
  const Int quotient = n.apply(Op::kIAbs).apply(Op::kUDiv, divisor);
  const Int sign = (n ^ d).with(Op::kIShr, n.bits() - 1);
  return (quotient ^ sign) - sign;
}

Int modulo(Int n, Int d) {
  const auto divisor = d.constant();
  if (divisor && std::has_single_bit(*divisor) && sign_extend(*divisor, d.bits()) > 0) {
    return n & (*divisor - 1);
  }
  const Int remainder = n.with(Op::kIRem, d);
  const Int inexact = remainder.differs(0);
  const Int wraps = (n ^ d).is_negative() & inexact;
  return select(wraps, remainder + d, remainder);
}

}  // namespace

Term expand_division(const Operation& operation) {
  const Int n = operation.a;
  const Int d = operation.b;
  switch (operation.op) {
    case Op::kIDiv: return divide_signed(n, d);
    case Op::kIRem: return n - n.with(Op::kIDiv, d) * d;
    case Op::kIMod: return modulo(n, d);
    default: return divide_unsigned(operation.op, n, d);
  }
}

}  // namespace lockstep::compiler::opt
