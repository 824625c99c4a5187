// Arithmetic on doubles, which are pairs of words. The loops are plain C++, which the compiler
// turns into the instructions of each host target.
#include <cmath>
#include <cstring>
#include <limits>

#include "emu/lanes/kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emu/lanes/kernels/double_kernels.cpp"
#include <hwy/foreach_target.h>

#include "emu/lanes/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::lanes::HWY_NAMESPACE {
namespace {

template <class Integer>
Integer saturating_cast(double value) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(value)) return 0;
  if (value <= static_cast<double>(Limits::min())) return Limits::min();
  return value >= static_cast<double>(Limits::max()) ? Limits::max() : static_cast<Integer>(value);
}

double minimum(double a, double b) { return a == b ? (std::signbit(a) ? a : b) : std::fmin(a, b); }

// Which NaN a host gives depends on the order of operands, and that on the C++ compiler.
uint64_t bits(double value) {
  return std::bit_cast<uint64_t>(std::isnan(value) ? double{NAN} : value);
}

HWY_INLINE uint64_t apply(WideOp op, uint64_t a, uint64_t b, uint64_t c) {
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
HWY_FLATTEN void on_doubles(const uint32_t* const* in, uint32_t* const* out, uint64_t enabled) {
  for_each_vector(enabled, [&](unsigned first, uint64_t) HWY_ATTR {
    // A result may replace a source.
    uint32_t low[kWidth];
    uint32_t high[kWidth];
    for (size_t lane = 0; lane < kWidth; ++lane) {
      const auto pair = [&](unsigned i) HWY_ATTR {
        return in[i][first + lane] | uint64_t{in[i + 1][first + lane]} << 32;
      };
      const uint64_t result = apply(kOp, pair(0), pair(2), pair(4));
      low[lane] = result;
      high[lane] = result >> 32;
    }
    std::memcpy(out[0] + first, low, sizeof low);
    std::memcpy(out[1] + first, high, sizeof high);
  });
}

constexpr size_t kFirstOp = static_cast<size_t>(WideOp::kFAdd);
constexpr size_t kOps = static_cast<size_t>(WideOp::kUToSingle) + 1 - kFirstOp;

template <size_t... kIndex>
constexpr std::array<LaneFunction, kOps> functions(std::index_sequence<kIndex...>) {
  return {on_doubles<WideOp{kFirstOp + kIndex}>...};
}

}  // namespace

LaneFunction choose_double_function(WideOp op) {
  return functions(std::make_index_sequence<kOps>())[static_cast<size_t>(op) - kFirstOp];
}

}  // namespace lockstep::emu::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::emu::lanes {

HWY_EXPORT(choose_double_function);

LaneFunction double_function(WideOp op) { return HWY_DYNAMIC_DISPATCH(choose_double_function)(op); }

}  // namespace lockstep::emu::lanes
#endif
