// Every operation of the vocabulary against plain C++, on every vector width that the host has.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "emu/lanes/ir/division.h"
#include "emu/lanes/ir/wide.h"
#include "emu/tests/bench.h"

namespace lockstep::emu::testing {
namespace {

using lanes::Builder;
using lanes::Op;
using lanes::Value;

constexpr uint32_t kCount = 4096;

Words make_operand(uint32_t seed) {
  const Words edges{0,          1,          31,         32,         0x7fffffff, 0x80000000,
                    0xffffffff, 0x3f800000, 0x7f800000, 0xff800000, 0x7fc00000, 0x4f000000,
                    0x477ff000, 0x33000001, 0x00800000, 0x3f000000};
  std::mt19937 random(seed);
  Words words(kCount);
  for (uint32_t& word : words) {
    const uint32_t kind = random() % 3;
    const float moderate = static_cast<float>(random() % 200000) / 5000 - 20;
    word = kind == 0 ? edges[random() % edges.size()] : kind == 1 ? random() : float_bits(moderate);
  }
  return words;
}

const std::array<Words, 3> kOperands{make_operand(1), make_operand(2), make_operand(3)};

Words compute(const std::function<Value(Builder&, Value, Value, Value)>& make,
              bool compiled = false) {
  Bench bench;
  if (compiled) bench.options.runs_before_compiling = 0;
  const std::array in{&bench.add_buffer(kOperands[0]), &bench.add_buffer(kOperands[1]),
                      &bench.add_buffer(kOperands[2])};
  Bench::Buffer& out = bench.add_buffer(Words(kCount));
  bench.run({.workgroup_size = {64, 1, 1}}, kCount / 64, [&](Builder& b) {
    const Value id =
        b.op(Op::kShlAdd, b.input(lanes::Input::kWorkgroupX), b.constant(6), b.lane_index());
    const auto load = [&](int i) { return b.load(in[i]->at(id), 1, b.all())[0]; };
    b.store(out.at(id), std::array{make(b, load(0), load(1), load(2))}, b.all());
    b.end();
  });
  return out.words;
}

// Without `constant`, the last operand is a vector too.
Words compute(Op op, bool compiled = false, std::optional<uint32_t> constant = {}) {
  return compute([&](Builder& b, Value x, Value y,
                     Value z) { return b.op(op, x, y, constant ? b.constant(*constant) : z); },
                 compiled);
}

uint32_t saturate(double value, double low, double high) {
  return std::isnan(value) ? 0 : static_cast<int64_t>(std::clamp(value, low, high));
}

std::optional<uint32_t> exact_integer(Op op, uint32_t a, uint32_t b, uint32_t c) {
  const int64_t x = sign_extend(a, 32);
  const int64_t y = sign_extend(b, 32);
  const float f = bits_float(a);
  switch (op) {
    case Op::kMove: return a;
    case Op::kAdd: return a + b;
    case Op::kSub: return a - b;
    case Op::kMul: return a * b;
    case Op::kMulAdd: return a * b + c;
    case Op::kMulHighU: return uint64_t{a} * b >> 32;
    case Op::kMulHighS: return x * y >> 32;
    case Op::kMul16U: return (a & 0xffff) * (b & 0xffff);
    case Op::kMul24U: return (a & 0xffffff) * (b & 0xffffff);
    case Op::kMul24S: return sign_extend(a, 24) * sign_extend(b, 24);
    case Op::kMadHigh16: return ((a & 0xffff) * (b >> 16) << 16) + c;
    case Op::kAdd3: return a + b + c;
    case Op::kMinU: return std::min(a, b);
    case Op::kMinS: return std::min(x, y);
    case Op::kMaxU: return std::max(a, b);
    case Op::kMaxS: return std::max(x, y);
    case Op::kAbs: return std::abs(x);
    case Op::kAddSatU: return saturate(1.0 * a + b, 0, UINT32_MAX);
    case Op::kSubSatU: return saturate(1.0 * a - b, 0, UINT32_MAX);
    case Op::kAddSatS: return saturate(x + y, INT32_MIN, INT32_MAX);
    case Op::kSubSatS: return saturate(x - y, INT32_MIN, INT32_MAX);
    case Op::kAnd: return a & b;
    case Op::kAndNot: return a & ~b;
    case Op::kOr: return a | b;
    case Op::kXor: return a ^ b;
    case Op::kNot: return ~a;
    case Op::kBitSelect: return (a & b) | (~a & c);
    case Op::kShl: return a << b % 32;
    case Op::kShrU: return a >> b % 32;
    case Op::kShrS: return x >> b % 32;
    case Op::kShlAdd: return (a << b % 32) + c;
    case Op::kShlOr: return a << b % 32 | c;
    case Op::kFunnelShr: return (uint64_t{a} << 32 | b) >> c % 32;
    case Op::kExtractU: return extract_bits(a, b % 32, c % 32);
    case Op::kExtractS: return c % 32 == 0 ? 0 : sign_extend(x >> b % 32, c % 32);
    case Op::kInsertLow16: return insert_bits(a, 0, 16, b);
    case Op::kInsertHigh16: return insert_bits(a, 16, 16, b);
    case Op::kPopCount: return std::popcount(a);
    case Op::kLeadingZeros: return std::countl_zero(a);
    case Op::kTrailingZeros: return std::countr_zero(a);
    case Op::kBitReverse: {
      uint32_t reversed = 0;
      for_each_bit(a, [&](unsigned bit) { reversed |= 0x80000000u >> bit; });
      return reversed;
    }
    case Op::kFToS: return saturate(f, INT32_MIN, INT32_MAX);
    case Op::kFToU: return saturate(f, 0, UINT32_MAX);
    case Op::kFToHalf: return float_to_half(f);
    case Op::kFToHalfTowardZero: return float_to_half(f, Rounding::kTowardZero);
    default: return std::nullopt;
  }
}

std::optional<float> exact_float(Op op, uint32_t bits, float b, float c) {
  const float a = bits_float(bits);
  switch (op) {
    case Op::kFAdd: return a + b;
    case Op::kFSub: return a - b;
    case Op::kFMul: return a * b;
    case Op::kFMad: return a * b + c;
    case Op::kFFma: return std::fma(a, b, c);
    case Op::kFDiv: return a / b;
    case Op::kFMin: return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b;
    case Op::kFMax: return std::isnan(b) || a > b || (a == b && std::signbit(b)) ? a : b;
    case Op::kFSaturate: return a > 0 ? std::min(a, 1.f) : 0;
    case Op::kFFloor: return std::floor(a);
    case Op::kFCeil: return std::ceil(a);
    case Op::kFTrunc: return std::trunc(a);
    case Op::kFRoundEven: return std::nearbyint(a);
    case Op::kFFract: return std::min(a - std::floor(a), std::nextafter(1.f, 0.f));
    case Op::kFRcp: return 1 / a;
    case Op::kFSqrt: return std::sqrt(a);
    case Op::kFRsq: return 1 / std::sqrt(a);
    case Op::kSToF: return static_cast<float>(sign_extend(bits, 32));
    case Op::kUToF: return static_cast<float>(bits);
    case Op::kHalfToF: return half_to_float(bits);
    default: return std::nullopt;
  }
}

void expect_close(Op op, float a, float result) {
  if (op == Op::kFExp2 || op == Op::kFLog2) {
    const float wanted = op == Op::kFExp2 ? std::exp2(a) : std::log2(a);
    if (std::isnan(wanted) && std::isnan(result)) return;
    EXPECT_FLOAT_EQ(result, wanted) << a;
  } else if (std::abs(a) < 1000) {
    const double radians = op >= Op::kFSinTurns ? 2 * std::numbers::pi * a : a;
    const bool sine = op == Op::kFSin || op == Op::kFSinTurns;
    EXPECT_NEAR(result, sine ? std::sin(radians) : std::cos(radians), 2e-7) << a;
  }
}

TEST(Arithmetic, MatchesPlainCodeAndIsTheSameOnEveryHost) {
  for (unsigned code = 0; code < static_cast<unsigned>(Op::kCount); ++code) {
    SCOPED_TRACE(code);
    const auto op = static_cast<Op>(code);
    const Words results = compute(op);
    for (uint32_t i = 0; i < kCount; ++i) {
      const auto [a, b, c] = std::array{kOperands[0][i], kOperands[1][i], kOperands[2][i]};
      if (const auto integer = exact_integer(op, a, b, c)) {
        ASSERT_EQ(results[i], *integer) << a << " " << b << " " << c;
      } else if (const auto real = exact_float(op, a, bits_float(b), bits_float(c))) {
        if (std::isnan(*real) && std::isnan(bits_float(results[i]))) continue;
        ASSERT_EQ(results[i], float_bits(*real)) << a << " " << b << " " << c;
      } else {
        expect_close(op, bits_float(a), bits_float(results[i]));
      }
    }
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      EXPECT_TRUE(compute(op) == results) << hwy::TargetName(target);
      EXPECT_TRUE(compute(op, true) == results) << hwy::TargetName(target) << ", compiled";
      EXPECT_TRUE(compute(op, true, 13) == compute(op, false, 13))
          << hwy::TargetName(target) << ", compiled";
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

// Compiled code has shorter forms for a constant bound, and for an operand that is a result.
TEST(Arithmetic, CompiledFloatsMatchTheirKernelsInEveryMode) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if (target > HWY_AVX2) continue;
    hwy::SetSupportedTargetsForTest(target);
    for (const Op op : {Op::kFMin, Op::kFMax, Op::kFSaturate, Op::kFFract, Op::kHalfToF,
                        Op::kFToHalf, Op::kLeadingZeros}) {
      for (unsigned form = 0; form < 32; ++form) {
        const auto make = [&](Builder& b, Value x, Value y, Value z) {
          b.set_float_mode(
              {form % 2 == 1, form % 2 == 1 ? Rounding::kTowardZero : Rounding::kNearestEven});
          if ((form & 2) != 0)
            x = b.op(Op::kXor, b.op(Op::kFMul, x, z), b.constant(lanes::kSignBit));
          constexpr std::array kBounds{0u,          0x80000000u, 1u,         0x3f800000u,
                                       0x7f800001u, 0xff800000u, 0xbf000000u};
          return b.op(op, x, form / 4 < kBounds.size() ? b.constant(kBounds[form / 4]) : y);
        };
        EXPECT_TRUE(compute(make, true) == compute(make))
            << static_cast<int>(op) << ", form " << form << " on " << hwy::TargetName(target);
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Arithmetic, CompiledComparisonsMatchTheirKernels) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (unsigned code = 0; code < static_cast<unsigned>(lanes::Compare::kCount); ++code) {
      const auto make = [&](Builder& b, Value x, Value y, Value z) {
        return b.select(b.compare(static_cast<lanes::Compare>(code), x, y), z, b.constant(5));
      };
      EXPECT_TRUE(compute(make, true) == compute(make))
          << code << " on " << hwy::TargetName(target);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Arithmetic, FollowsTheFloatMode) {
  const auto with = [](lanes::FloatMode mode, Op op, float x, float y) {
    return bits_float(compute([&](Builder& b, Value a, Value, Value) {
      const Value zero = b.op(Op::kXor, a, a);
      b.set_float_mode(mode);
      return b.op(op, b.op(Op::kOr, zero, b.constant_float(x)), b.constant_float(y));
    })[0]);
  };
  EXPECT_EQ(with({}, Op::kFMul, 0x1p-126f, 0.5f), 0x1p-127f);
  EXPECT_EQ(with({.flush_denormals = true}, Op::kFMul, 0x1p-126f, 0.5f), 0);
  EXPECT_EQ(with({}, Op::kFSub, 1, 0x1p-30f), 1);
  EXPECT_EQ(with({.rounding = Rounding::kTowardZero}, Op::kFSub, 1, 0x1p-30f), 0x1.fffffep-1f);
}

TEST(Arithmetic, WideShiftsCrossTheWords) {
  for (const auto op : {lanes::WideOp::kShl, lanes::WideOp::kShrU, lanes::WideOp::kShrS}) {
    const Words lows = compute(
        [&](Builder& b, Value x, Value y, Value z) { return wide(b, op, {x, y}, {z}).low; });
    const Words highs = compute(
        [&](Builder& b, Value x, Value y, Value z) { return wide(b, op, {x, y}, {z}).high; });
    for (uint32_t i = 0; i < kCount; ++i) {
      const uint64_t a = kOperands[0][i] | uint64_t{kOperands[1][i]} << 32;
      const unsigned count = kOperands[2][i] % 64;
      const uint64_t right = op == lanes::WideOp::kShrS ? sign_extend(a, 64) >> count : a >> count;
      ASSERT_EQ(lows[i] | uint64_t{highs[i]} << 32, op == lanes::WideOp::kShl ? a << count : right);
    }
  }
}

TEST(Arithmetic, WideSumsCarryAndWideComparisonsOrder) {
  const Words highs = compute([](Builder& b, Value x, Value y, Value z) {
    return wide(b, lanes::WideOp::kMul, wide(b, lanes::WideOp::kSub, {x, y}, {z, x}), {y, z}).high;
  });
  const Words less = compute([](Builder& b, Value x, Value y, Value z) {
    return b.select(compare_wide(b, lanes::Compare::kLtS, {x, y}, {y, z}), b.constant(1),
                    b.constant(0));
  });
  for (uint32_t i = 0; i < kCount; ++i) {
    const auto pair = [&](int low, int high) {
      return kOperands[low][i] | uint64_t{kOperands[high][i]} << 32;
    };
    ASSERT_EQ(highs[i], (pair(0, 1) - pair(2, 0)) * pair(1, 2) >> 32);
    ASSERT_EQ(less[i] != 0, sign_extend(pair(0, 1), 64) < sign_extend(pair(1, 2), 64));
  }
}

TEST(Arithmetic, DoublesMatchPlainCppOnEveryHost) {
  using enum lanes::WideOp;
  using Plain = double (*)(double, double, double);
  const std::pair<lanes::WideOp, Plain> cases[] = {
      {kFAdd, [](double x, double y, double) { return x + y; }},
      {kFMul, [](double x, double y, double) { return x * y; }},
      {kFFma, [](double x, double y, double z) { return std::fma(x, y, z); }},
      {kFDiv, [](double x, double y, double) { return x / y; }},
      {kFFloor, [](double x, double, double) { return std::floor(x); }},
      {kFSqrt, [](double x, double, double) { return std::sqrt(x); }}};
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const auto& each : cases) {
      const auto words = [&](Value lanes::Pair::* word) {
        return compute([&](Builder& b, Value x, Value y, Value z) {
          return wide(b, each.first, {x, y}, {y, z}, {z, x}).*word;
        });
      };
      const Words lows = words(&lanes::Pair::low);
      const Words highs = words(&lanes::Pair::high);
      for (uint32_t i = 0; i < kCount; ++i) {
        const auto operand = [&](int low, int high) {
          return std::bit_cast<double>(kOperands[low][i] | uint64_t{kOperands[high][i]} << 32);
        };
        const double plain = each.second(operand(0, 1), operand(1, 2), operand(2, 0));
        ASSERT_EQ(lows[i] | uint64_t{highs[i]} << 32,
                  std::bit_cast<uint64_t>(std::isnan(plain) ? double{NAN} : plain))
            << static_cast<int>(each.first) << " on " << hwy::TargetName(target);
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Arithmetic, DivisionIsExactInEveryRoundingMode) {
  using enum Rounding;
  for (const Rounding rounding : {kNearestEven, kUp, kDown, kTowardZero}) {
    const auto divided = [&](Value lanes::Division::* part) {
      return compute([&](Builder& b, Value x, Value y, Value z) {
        b.set_float_mode({true, rounding});
        return divide(b, x, b.op(Op::kOr, b.op(Op::kShrU, y, z), b.constant(1))).*part;
      });
    };
    const Words quotients = divided(&lanes::Division::quotient);
    const Words remainders = divided(&lanes::Division::remainder);
    for (uint32_t i = 0; i < kCount; ++i) {
      const uint32_t divisor = kOperands[1][i] >> kOperands[2][i] % 32 | 1;
      ASSERT_EQ(quotients[i], kOperands[0][i] / divisor) << divisor;
      ASSERT_EQ(remainders[i], kOperands[0][i] % divisor) << divisor;
    }
  }
}

// With only one bit of a fraction left, zeros, denormals, infinities and NaNs are common.
TEST(Arithmetic, DoublesCompareAsTheHostsDo) {
  using lanes::Compare;
  constexpr uint32_t kSignAndExponent = 0xfff00000;
  for (const Compare compare :
       {Compare::kFEq, Compare::kFNe, Compare::kFLt, Compare::kFLe, Compare::kFUnordered}) {
    const Words found = compute([&](Builder& b, Value x, Value y, Value z) {
      const auto number = [&](Value high, uint32_t low_bit) {
        return lanes::Pair{b.op(Op::kAnd, z, b.constant(low_bit)),
                           b.op(Op::kAnd, high, b.constant(kSignAndExponent))};
      };
      return b.select(compare_wide(b, compare, number(x, 1), number(y, 1 << 30)), b.constant(1),
                      b.constant(0));
    });
    for (uint32_t i = 0; i < kCount; ++i) {
      const auto number = [&](int high, uint32_t low_bit) {
        return std::bit_cast<double>(uint64_t{kOperands[high][i] & kSignAndExponent} << 32 |
                                     (kOperands[2][i] & low_bit));
      };
      const double x = number(0, 1);
      const double y = number(1, 1 << 30);
      const std::array expected{x == y, x != y, x < y, x <= y, std::isunordered(x, y)};
      ASSERT_EQ(found[i] != 0,
                expected[static_cast<int>(compare) - static_cast<int>(Compare::kFEq)])
          << x << " and " << y;
    }
  }
}

}  // namespace
}  // namespace lockstep::emu::testing
