// Every function here gives the same bits on every host target: none uses an approximate
// instruction, or a multiply-add that only some hosts fuse.
#include <cmath>
#include <numbers>

#include "emu/lanes/kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emu/lanes/kernels/float_kernels.cpp"
#include <hwy/foreach_target.h>

#include "emu/lanes/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::lanes::HWY_NAMESPACE {
namespace {

constexpr uint32_t kInfinity = 0x7f800000;
constexpr uint32_t kQuietBit = 0x00400000;
constexpr uint32_t kHalfInfinity = 0x7c00;
constexpr uint32_t kHalfRebias = (127 - 15) << 23;

// Which NaN a host gives depends on the order of operands, and that on the C++ compiler.
F one_nan(F a) { return hn::IfThenElse(hn::IsNaN(a), splat_f(NAN), a); }

F add(F a, F b) { return one_nan(a + b); }
F sub(F a, F b) { return one_nan(a - b); }
F mul(F a, F b) { return one_nan(a * b); }
F mad(F a, F b, F c) { return one_nan(a * b + c); }
F divide(F a, F b) { return one_nan(a / b); }

F fused(F a, F b, F c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a, b, c);
#else
  std::array<std::array<float, kWidth>, 3> lanes;
  hn::StoreU(a, kF, lanes[0].data());
  hn::StoreU(b, kF, lanes[1].data());
  hn::StoreU(c, kF, lanes[2].data());
  for (unsigned i = 0; i < kWidth; ++i)
    lanes[0][i] = std::fma(lanes[0][i], lanes[1][i], lanes[2][i]);
  return hn::LoadU(kF, lanes[0].data());
#endif
}

F fma(F a, F b, F c) { return one_nan(fused(a, b, c)); }

// Choosing an operand computes nothing, so the host would let a denormal through. Where the mode
// flushes, a denormal equals zero.
F chosen(F a) { return one_nan(hn::IfThenElse(a == splat_f(0), hn::And(a, splat_f(-0.0f)), a)); }

F min(F a, F b) {
  return chosen(
      hn::IfThenElse(hn::Or(a < b, hn::IsNaN(b)), a, hn::IfThenElse(a == b, hn::Or(a, b), b)));
}

F max(F a, F b) {
  return chosen(
      hn::IfThenElse(hn::Or(b < a, hn::IsNaN(b)), a, hn::IfThenElse(a == b, hn::And(a, b), b)));
}

// Both keep a NaN.
F at_most(F a, float limit) { return hn::IfThenElse(a > splat_f(limit), splat_f(limit), a); }
F at_least(F a, float limit) { return hn::IfThenElse(a < splat_f(limit), splat_f(limit), a); }

F saturate(F a) { return hn::IfThenElseZero(a > splat_f(0), at_most(a, 1)); }

#if HWY_TARGET == HWY_SCALAR
// Highway's own lose the sign of a zero result here.
F floor(F a) { return splat_f(std::floor(hn::GetLane(a))); }
F ceil(F a) { return splat_f(std::ceil(hn::GetLane(a))); }
F trunc(F a) { return splat_f(std::trunc(hn::GetLane(a))); }
F round_even(F a) { return splat_f(__builtin_roundevenf(hn::GetLane(a))); }
#elif HWY_TARGET > HWY_SSE4
// So do those for vectors that have no rounding instruction.
F floor(F a) { return hn::CopySign(hn::Floor(a), a); }
F ceil(F a) { return hn::CopySign(hn::Ceil(a), a); }
F trunc(F a) { return hn::CopySign(hn::Trunc(a), a); }
F round_even(F a) { return hn::CopySign(hn::Round(a), a); }
#else
F floor(F a) { return hn::Floor(a); }
F ceil(F a) { return hn::Ceil(a); }
F trunc(F a) { return hn::Trunc(a); }
F round_even(F a) { return hn::Round(a); }
#endif

template <F (*kRound)(F)>
F rounded(F a) {
  return one_nan(kRound(a));
}

F fract(F a) { return one_nan(at_most(a - floor(a), 0x1.fffffep-1f)); }
F rcp(F a) { return divide(splat_f(1), a); }
F sqrt(F a) { return one_nan(hn::Sqrt(a)); }
F rsq(F a) { return rcp(hn::Sqrt(a)); }

U to_signed(F a) { return as_u(hn::ConvertTo(kS, hn::IfThenZeroElse(hn::IsNaN(a), a))); }

U to_unsigned(F a) {
  const auto large = a >= splat_f(0x1p31f);
  const F reduced = hn::IfThenElse(large, a - splat_f(0x1p31f), a);
  const U low = as_u(hn::ConvertTo(kS, hn::IfThenElseZero(a > splat_f(0), reduced)));
  return choose(large, low | splat(kSignBit), low);
}

F from_signed(U a) { return hn::ConvertTo(kF, as_s(a)); }

// Both halves convert exactly, so only the sum rounds.
F from_unsigned(U a) {
  return from_signed(hn::ShiftRight<16>(a)) * splat_f(65536) + from_signed(a & splat(0xffff));
}

// The coefficients start with the constant one.
template <class... Rest>
F polynomial(F x, double first, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return splat_f(static_cast<float>(first));
  } else {
    return fused(polynomial(x, rest...), x, splat_f(static_cast<float>(first)));
  }
}

F power_of_two(S exponent) { return as_f(hn::ShiftLeft<23>(as_u(exponent) + splat(127))); }

F exp2(F a) {
  const F bounded = at_least(at_most(a, 160), -160);
  const F whole = round_even(bounded);
  const F x = (bounded - whole) * splat_f(std::numbers::ln2_v<float>);
  const F rest = polynomial(x, 1, 1, 1 / 2., 1 / 6., 1 / 24., 1 / 120., 1 / 720., 1 / 5040.);
  // In two steps, since the result may be a denormal or infinite.
  const S exponent = as_s(to_signed(whole));
  const S half = hn::ShiftRight<1>(exponent);
  return one_nan(rest * power_of_two(half) * power_of_two(exponent - half));
}

F log2(F a) {
  constexpr uint32_t kRootHalf = 0x3f3504f3;
  constexpr double kScale = 2 * std::numbers::log2e;
  const auto tiny = a < splat_f(0x1p-126f);
  const U from_root = as_u(hn::IfThenElse(tiny, a * splat_f(0x1p23f), a)) - splat(kRootHalf);
  const F exponent = hn::ConvertTo(kF, hn::ShiftRight<23>(as_s(from_root))) -
                     hn::IfThenElseZero(tiny, splat_f(23));
  const F mantissa = as_f((from_root & splat(0x7fffff)) + splat(kRootHalf));
  const F s = (mantissa - splat_f(1)) / (mantissa + splat_f(1));
  const F result =
      s * polynomial(s * s, kScale, kScale / 3, kScale / 5, kScale / 7, kScale / 9) + exponent;
  const F special = hn::IfThenElse(a == splat_f(0), splat_f(-INFINITY), splat_f(NAN));
  return hn::IfThenElse(a > splat_f(0), hn::IfThenElse(a == splat_f(INFINITY), a, result), special);
}

// The sine of `quarters` right angles and `x` radians, x being about half a right angle at most.
F sine_from(U quarters, F x) {
  x = at_least(at_most(x, 1), -1);
  const F sine = x * polynomial(x * x, 1, -1 / 6., 1 / 120., -1 / 5040., 1 / 362880.);
  const F cosine = polynomial(x * x, 1, -1 / 2., 1 / 24., -1 / 720., 1 / 40320., -1 / 3628800.);
  const U size = choose(hn::TestBit(quarters, splat(1)), as_u(cosine), as_u(sine));
  return one_nan(as_f(size ^ (hn::ShiftLeft<30>(quarters) & splat(kSignBit))));
}

template <unsigned kQuarters>
F sine(F a) {
  const F quarters = round_even(a * splat_f(2 * std::numbers::inv_pi_v<float>));
  // A right angle in three parts, of which the first two multiply exactly.
  const F x = a - quarters * splat_f(0x1.92p0f) - quarters * splat_f(0x1.fb4p-12f) -
              quarters * splat_f(0x1.4442d2p-24f);
  return sine_from(to_signed(quarters) + splat(kQuarters), x);
}

template <unsigned kQuarters>
F sine_of_turns(F a) {
  const F turn = a - trunc(a);
  const F quarters = round_even(turn * splat_f(4));
  const F x = (turn - quarters * splat_f(0.25f)) * splat_f(2 * std::numbers::pi_v<float>);
  return sine_from(to_signed(quarters) + splat(kQuarters), x);
}

U from_half(U a) {
  const U size = a & splat(0x7fff);
  const U shifted = hn::ShiftLeft<13>(size);
  const U finite = choose(size < splat(0x400), as_u(from_signed(size) * splat_f(0x1p-24f)),
                          shifted + splat(kHalfRebias));
  const U quiet = hn::IfThenElseZero(size > splat(kHalfInfinity), splat(kQuietBit));
  return choose(size < splat(kHalfInfinity), finite, shifted | splat(kInfinity) | quiet) |
         (hn::ShiftLeft<16>(a) & splat(kSignBit));
}

template <bool kNearest>
U to_half(U a) {
  const U size = a & splat(~kSignBit);
  const U bias = kNearest ? splat(0xfff) + (hn::ShiftRight<13>(size) & splat(1)) : splat(0);
  const U normal = hn::Min(hn::ShiftRight<13>(size - splat(kHalfRebias) + bias),
                           splat(kNearest ? kHalfInfinity : kHalfInfinity - 1));
  const F units = as_f(hn::Min(size, splat(0x38800000))) * splat_f(0x1p24f);
  const U denormal = as_u(hn::ConvertTo(kS, kNearest ? round_even(units) : units));
  const U nan = (hn::ShiftRight<13>(size) & splat(0x3ff)) | splat(kHalfInfinity | 0x200);
  const U special = choose(size == splat(kInfinity), splat(kHalfInfinity), nan);
  const U finite = choose(size < splat(0x38800000), denormal, normal);
  return choose(size < splat(kInfinity), finite, special) | (hn::ShiftRight<16>(a) & splat(0x8000));
}

}  // namespace

Kernel choose_float_kernel(Op op, bool scalar) {
  switch (op) {
    case Op::kFAdd: return kernel_of<add>(scalar);
    case Op::kFSub: return kernel_of<sub>(scalar);
    case Op::kFMul: return kernel_of<mul>(scalar);
    case Op::kFMad: return kernel_of<mad>(scalar);
    case Op::kFFma: return kernel_of<fma>(scalar);
    case Op::kFDiv: return kernel_of<divide>(scalar);
    case Op::kFMin: return kernel_of<min>(scalar);
    case Op::kFMax: return kernel_of<max>(scalar);
    case Op::kFSaturate: return kernel_of<saturate>(scalar);
    case Op::kFFloor: return kernel_of<rounded<floor>>(scalar);
    case Op::kFCeil: return kernel_of<rounded<ceil>>(scalar);
    case Op::kFTrunc: return kernel_of<rounded<trunc>>(scalar);
    case Op::kFRoundEven: return kernel_of<rounded<round_even>>(scalar);
    case Op::kFFract: return kernel_of<fract>(scalar);
    case Op::kFRcp: return kernel_of<rcp>(scalar);
    case Op::kFSqrt: return kernel_of<sqrt>(scalar);
    case Op::kFRsq: return kernel_of<rsq>(scalar);
    case Op::kFExp2: return kernel_of<exp2>(scalar);
    case Op::kFLog2: return kernel_of<log2>(scalar);
    case Op::kFSin: return kernel_of<sine<0>>(scalar);
    case Op::kFCos: return kernel_of<sine<1>>(scalar);
    case Op::kFSinTurns: return kernel_of<sine_of_turns<0>>(scalar);
    case Op::kFCosTurns: return kernel_of<sine_of_turns<1>>(scalar);
    case Op::kFToS: return kernel_of<to_signed>(scalar);
    case Op::kFToU: return kernel_of<to_unsigned>(scalar);
    case Op::kSToF: return kernel_of<from_signed>(scalar);
    case Op::kUToF: return kernel_of<from_unsigned>(scalar);
    case Op::kHalfToF: return kernel_of<from_half>(scalar);
    case Op::kFToHalf: return kernel_of<to_half<true>>(scalar);
    case Op::kFToHalfTowardZero: return kernel_of<to_half<false>>(scalar);
    default: return nullptr;
  }
}

}  // namespace lockstep::emu::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::emu::lanes {

HWY_EXPORT(choose_float_kernel);

Kernel float_kernel(Op op, bool scalar) {
  return HWY_DYNAMIC_DISPATCH(choose_float_kernel)(op, scalar);
}

}  // namespace lockstep::emu::lanes
#endif
