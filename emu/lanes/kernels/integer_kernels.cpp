#include "emu/lanes/kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emu/lanes/kernels/integer_kernels.cpp"
#include <hwy/foreach_target.h>

#include "emu/lanes/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::lanes::HWY_NAMESPACE {
namespace {

U sign_of(U a) { return as_u(hn::ShiftRight<31>(as_s(a))); }
U low16(U a) { return a & splat(0xffff); }
U count_of(U a) { return a & splat(31); }

U move(U a) { return a; }
U add(U a, U b) { return a + b; }
U sub(U a, U b) { return a - b; }
U mul(U a, U b) { return a * b; }
U mul_add(U a, U b, U c) { return a * b + c; }
U add3(U a, U b, U c) { return a + b + c; }

U mul_high_u(U a, U b) {
#if HWY_TARGET == HWY_SCALAR
  return splat(hn::GetLane(hn::MulEven(a, b)) >> 32);
#else
  const hn::Repartition<uint64_t, std::remove_const_t<decltype(kU)> > pairs;
  const U odd_a = as_u(hn::ShiftRight<32>(hn::BitCast(pairs, a)));
  const U odd_b = as_u(hn::ShiftRight<32>(hn::BitCast(pairs, b)));
  return hn::OddEven(as_u(hn::MulEven(odd_a, odd_b)), as_u(hn::ShiftRight<32>(hn::MulEven(a, b))));
#endif
}

U mul_high_s(U a, U b) { return mul_high_u(a, b) - (sign_of(a) & b) - (sign_of(b) & a); }
U mul16_u(U a, U b) { return low16(a) * low16(b); }
U mul24_u(U a, U b) { return (a & splat(0xffffff)) * (b & splat(0xffffff)); }
U signed24(U a) { return as_u(hn::ShiftRight<8>(as_s(hn::ShiftLeft<8>(a)))); }
U mul24_s(U a, U b) { return signed24(a) * signed24(b); }
U mad_high16(U a, U b, U c) { return a * (b & splat(0xffff0000)) + c; }

U min_u(U a, U b) { return hn::Min(a, b); }
U max_u(U a, U b) { return hn::Max(a, b); }
U min_s(U a, U b) { return as_u(hn::Min(as_s(a), as_s(b))); }
U max_s(U a, U b) { return as_u(hn::Max(as_s(a), as_s(b))); }
U abs(U a) { return (a ^ sign_of(a)) - sign_of(a); }

U add_sat_u(U a, U b) { return hn::Min(a, hn::Not(b)) + b; }
U sub_sat_u(U a, U b) { return hn::Max(a, b) - b; }
U bit_select(U a, U b, U c) { return (b & a) | hn::AndNot(a, c); }
U saturate_toward(U a, U overflow, U result) {
  return bit_select(sign_of(overflow), sign_of(a) ^ splat(~kSignBit), result);
}
U add_sat_s(U a, U b) { return saturate_toward(a, hn::AndNot(a ^ b, a ^ (a + b)), a + b); }
U sub_sat_s(U a, U b) { return saturate_toward(a, (a ^ b) & (a ^ (a - b)), a - b); }

U bit_and(U a, U b) { return a & b; }
U and_not(U a, U b) { return hn::AndNot(b, a); }
U bit_or(U a, U b) { return a | b; }
U bit_xor(U a, U b) { return a ^ b; }
U bit_not(U a) { return hn::Not(a); }

U shl(U a, U b) { return a << count_of(b); }
U shr_u(U a, U b) { return a >> count_of(b); }
U shr_s(U a, U b) { return as_u(as_s(a) >> as_s(count_of(b))); }
U shl_add(U a, U b, U c) { return shl(a, b) + c; }
U shl_or(U a, U b, U c) { return shl(a, b) | c; }
U funnel_shr(U a, U b, U c) { return shl(a + a, hn::Not(c)) | shr_u(b, c); }

U extract_u(U a, U b, U c) { return shr_u(a, b) & (shl(splat(1), c) - splat(1)); }
U extract_s(U a, U b, U c) {
  const U unused = splat(0) - c;
  return choose(count_of(c) == splat(0), splat(0), shr_s(shl(shr_s(a, b), unused), unused));
}
U insert_low16(U a, U b) { return bit_select(splat(0xffff), b, a); }
U insert_high16(U a, U b) { return low16(a) | hn::ShiftLeft<16>(b); }

U pop_count(U a) { return hn::PopulationCount(a); }
U trailing_zeros(U a) { return pop_count(hn::AndNot(a, a - splat(1))); }
U leading_zeros(U a) {
  for (int shift = 1; shift < 32; shift *= 2) a = a | hn::ShiftRightSame(a, shift);
  return pop_count(hn::Not(a));
}

U bit_reverse(U a) {
  uint32_t low = 0xffff;
  for (int shift = 16; shift != 0; shift /= 2, low ^= low << shift) {
    a = bit_select(splat(low), hn::ShiftRightSame(a, shift), hn::ShiftLeftSame(a, shift));
  }
  return a;
}

}  // namespace

Kernel choose_integer_kernel(Op op, bool scalar) {
  switch (op) {
    case Op::kMove: return kernel_of<move>(scalar);
    case Op::kAdd: return kernel_of<add>(scalar);
    case Op::kSub: return kernel_of<sub>(scalar);
    case Op::kMul: return kernel_of<mul>(scalar);
    case Op::kMulAdd: return kernel_of<mul_add>(scalar);
    case Op::kMulHighU: return kernel_of<mul_high_u>(scalar);
    case Op::kMulHighS: return kernel_of<mul_high_s>(scalar);
    case Op::kMul16U: return kernel_of<mul16_u>(scalar);
    case Op::kMul24U: return kernel_of<mul24_u>(scalar);
    case Op::kMul24S: return kernel_of<mul24_s>(scalar);
    case Op::kMadHigh16: return kernel_of<mad_high16>(scalar);
    case Op::kAdd3: return kernel_of<add3>(scalar);
    case Op::kMinU: return kernel_of<min_u>(scalar);
    case Op::kMinS: return kernel_of<min_s>(scalar);
    case Op::kMaxU: return kernel_of<max_u>(scalar);
    case Op::kMaxS: return kernel_of<max_s>(scalar);
    case Op::kAbs: return kernel_of<abs>(scalar);
    case Op::kAddSatU: return kernel_of<add_sat_u>(scalar);
    case Op::kSubSatU: return kernel_of<sub_sat_u>(scalar);
    case Op::kAddSatS: return kernel_of<add_sat_s>(scalar);
    case Op::kSubSatS: return kernel_of<sub_sat_s>(scalar);
    case Op::kAnd: return kernel_of<bit_and>(scalar);
    case Op::kAndNot: return kernel_of<and_not>(scalar);
    case Op::kOr: return kernel_of<bit_or>(scalar);
    case Op::kXor: return kernel_of<bit_xor>(scalar);
    case Op::kNot: return kernel_of<bit_not>(scalar);
    case Op::kBitSelect: return kernel_of<bit_select>(scalar);
    case Op::kShl: return kernel_of<shl>(scalar);
    case Op::kShrU: return kernel_of<shr_u>(scalar);
    case Op::kShrS: return kernel_of<shr_s>(scalar);
    case Op::kShlAdd: return kernel_of<shl_add>(scalar);
    case Op::kShlOr: return kernel_of<shl_or>(scalar);
    case Op::kFunnelShr: return kernel_of<funnel_shr>(scalar);
    case Op::kExtractU: return kernel_of<extract_u>(scalar);
    case Op::kExtractS: return kernel_of<extract_s>(scalar);
    case Op::kInsertLow16: return kernel_of<insert_low16>(scalar);
    case Op::kInsertHigh16: return kernel_of<insert_high16>(scalar);
    case Op::kPopCount: return kernel_of<pop_count>(scalar);
    case Op::kLeadingZeros: return kernel_of<leading_zeros>(scalar);
    case Op::kTrailingZeros: return kernel_of<trailing_zeros>(scalar);
    case Op::kBitReverse: return kernel_of<bit_reverse>(scalar);
    default: return nullptr;
  }
}

}  // namespace lockstep::emu::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::emu::lanes {

HWY_EXPORT(choose_integer_kernel);

Kernel integer_kernel(Op op, bool scalar) {
  return HWY_DYNAMIC_DISPATCH(choose_integer_kernel)(op, scalar);
}

}  // namespace lockstep::emu::lanes
#endif
