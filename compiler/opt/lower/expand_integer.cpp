#include "compiler/opt/lower/expander.h"
#include "support/error.h"

namespace lockstep::compiler::opt {
namespace {

using ir::Op;

// Schoolbook multiplication of 16-bit digits, none of whose partial sums overflows.
Int multiply_high(Int a, Int b) {
  const Op times = a.expander->capabilities.has_umul24 ? Op::kUMul24 : Op::kIMul;
  const Int a_low = a & 0xffff;
  const Int a_high = a >> 16;
  const Int b_low = b & 0xffff;
  const Int b_high = b >> 16;
  const Int lowest = a_low.with(times, b_low) >> 16;
  const Int first = a_high.with(times, b_low) + lowest;
  const Int carried = first & 0xffff;
  const Int second = (a_low.with(times, b_high) + carried) >> 16;
  const Int partial = a_high.with(times, b_high) + second;
  return partial + (first >> 16);
}

Int low_mask(Int size) {
  const Int mask = (size.like(1) << size) - 1;
  return select(size >= 32, size.like(~0U), mask);
}

Int extract_signed(Int value, Int offset, Int size) {
  const Int spare = size.like(32) - size;
  const Int field = (value << (spare - offset)).with(Op::kIShr, spare);
  return select(size.equals(0), size.like(0), field);
}

Int reverse(Int value) {
  constexpr uint32_t kMasks[] = {0x55555555, 0x33333333, 0x0f0f0f0f, 0x00ff00ff, 0x0000ffff};
  for (unsigned step = 0; step < std::size(kMasks); ++step) {
    const Int down = (value >> (1U << step)) & kMasks[step];
    value = down | ((value & kMasks[step]) << (1U << step));
  }
  return value;
}

}  // namespace

Term expand_integer(const Operation& operation) {
  const Int a = operation.a;
  const Int b = operation.b;
  switch (operation.op) {
    case Op::kUMulHigh: return multiply_high(a, b);
    case Op::kIMulHigh: {
      // Read as unsigned, a negative factor adds the other one to the high half.
      const unsigned sign = a.bits() - 1;
      const Int from_a = a.with(Op::kIShr, sign) & b;
      const Int from_b = b.with(Op::kIShr, sign) & a;
      return a.with(Op::kUMulHigh, b) - from_a - from_b;
    }
    case Op::kIAbs: return a.with(Op::kIMax, -a);
    case Op::kUExtract: {
      const Int mask = low_mask(operation.c);
      return (a >> b) & mask;
    }
    case Op::kIExtract: return extract_signed(a, b, operation.c);
    case Op::kInsert: {
      const Int mask = low_mask(operation.d) << operation.c;
      const Int field = (b << operation.c) & mask;
      return (a & ~mask) | field;
    }
    case Op::kBitReverse: return reverse(a);
    case Op::kFindLsb: return (a & -a).apply(Op::kFindMsb);
    default: internal_error("no expansion for {}.{}", info(operation.op).name, operation.bits);
  }
}

}  // namespace lockstep::compiler::opt
