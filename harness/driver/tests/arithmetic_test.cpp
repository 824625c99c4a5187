// Arithmetic whose exact result Vulkan prescribes, and which lavapipe cannot vouch for.
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "harness/driver/tests/fixture.h"
#include "support/bits.h"

namespace lockstep::harness::driver {
namespace {

using testing::Each;
using testing::ElementsAre;

constexpr char kTypes[] = R"(#extension GL_EXT_shader_explicit_arithmetic_types : require
  #extension GL_EXT_spirv_intrinsics : require
  #define F(n) uintBitsToFloat(words[n])
  #define H(n) unpackFloat2x16(words[n]).x
  #define D(n) packDouble2x32(uvec2(words[n], words[n + 1]))
  #define BITS(h) packFloat2x16(f16vec2(h, 0))
)";
constexpr uint32_t kSign = 0x80000000;

std::string flushing(unsigned bits) {
  return kTypes + fmt::format("spirv_execution_mode(capabilities = [4465], 4460, {});", bits);
}

std::string toward_zero(unsigned bits) {
  return kTypes + fmt::format("spirv_execution_mode(capabilities = [4468], 4463, {});", bits);
}

TEST_P(DriverTest, ChoosingTheLesserOfTwoFloatsKeepsADenormal) {
  EXPECT_THAT(run_on({0x3f0, float_bits(1)}, kTypes, R"(
    float a = F(0), b = F(1);
    words[1] = floatBitsToUint(a < b ? a : b);)"),
              Each(0x3f0));
}

TEST_P(DriverTest, OperationsThatOnlyChooseOrChangeSignStillFlush) {
  const Words denormals{0x3f0, 0x3f0, 0x3f0, 0x3f0, 0x3f0 | kSign, 0x3f0, float_bits(1), 0x3f0};
  EXPECT_THAT(run_on(denormals, flushing(32), R"(
    words[0] = floatBitsToUint(abs(F(0)));
    words[1] = floatBitsToUint(-F(1));
    words[2] = floatBitsToUint(length(F(2)));
    words[3] = floatBitsToUint(min(F(3), F(6)));
    words[4] = floatBitsToUint(max(F(4), -F(6)));
    words[5] = floatBitsToUint(clamp(F(5), F(7), F(6)));)"),
              ElementsAre(0, kSign, 0, 0, kSign, 0, float_bits(1), 0x3f0));
}

TEST_P(DriverTest, HalvesAreFlushedBeforeAndAfterAnOperation) {
  if (!traits().flushes_denormals[0]) GTEST_SKIP();
  EXPECT_THAT(run_on(Words(3, 0x3f0), flushing(16), R"(
    words[0] = BITS(abs(H(0)));
    words[1] = BITS(-H(1));
    words[2] = BITS(degrees(H(2)));)"),
              ElementsAre(0, 0x8000, 0));
}

TEST_P(DriverTest, DoublesAreFlushed) {
  if (!traits().flushes_denormals[2]) GTEST_SKIP();
  EXPECT_THAT(run_on({0x3f0, 0}, flushing(64),
                     "uvec2 w = unpackDouble2x32(-D(0)); words[0] = w.x; words[1] = w.y;"),
              ElementsAre(0, kSign));
}

TEST_P(DriverTest, DoublesRoundTowardZero) {
  if (!traits().rounds_toward_zero[2]) GTEST_SKIP();
  // 1 plus three quarters of its last place.
  EXPECT_THAT(run_on({0, 0x3ff00000, 0, 0x3ca80000}, toward_zero(64),
                     "words[0] = unpackDouble2x32(D(0) + D(2)).x;"),
              ElementsAre(0, 0x3ff00000, 0, 0x3ca80000));
}

TEST_P(DriverTest, ASpecializationConstantRoundsAsTheShaderSays) {
  if (!traits().rounds_toward_zero[0]) GTEST_SKIP();
  EXPECT_THAT(run_on({0}, toward_zero(16) + R"(layout(constant_id = 0) const float x = 1.0009;
                                               const float16_t narrow = float16_t(x);)",
                     "words[0] = BITS(narrow);"),
              ElementsAre(0x3c00));
}

TEST_P(DriverTest, ADoubleBecomesAHalfInOneRounding) {
  if (!traits().float64) GTEST_SKIP();
  // Just past halfway from 1 to the next half, and just short of halfway from that to the next. As
  // floats, both would be ties.
  const Words halves = run_on({1, 0x3ff00200, ~0U, 0x3ff005ff}, kTypes, R"(
    words[0] = words[1] = BITS(float16_t(D(0)));
    words[2] = words[3] = BITS(float16_t(D(2)));)");
  EXPECT_THAT(halves, Each(0x3c01));
}

TEST_P(DriverTest, MixKeepsASmallPartOfALargeOperand) {
  // x - x * a rounds away what x * (1 - a) keeps, unless the chip fuses it.
  const float a = 1 - 0x1p-24F;
  const Words words = run_on({float_bits(0x1.8p100F), float_bits(0), float_bits(a)}, kTypes,
                             "words[0] = floatBitsToUint(mix(F(0), F(1), F(2)));");
  EXPECT_EQ(bits_float(words[0]), 0x1.8p76F);
}

TEST_P(DriverTest, TheAngleOfTheLargestFloatsIsRight) {
  const Words words = run_on({float_bits(3e38F), float_bits(-3e38F)}, kTypes,
                             "words[0] = floatBitsToUint(atan(F(0), F(1)));");
  EXPECT_NEAR(bits_float(words[0]), 0.75 * std::numbers::pi, 1e-4);
}

TEST_P(DriverTest, SixtyFourBitAtomicsCarryOrAreRefused) {
  const auto run = [&] {
    return run_on({~0U, 0, 0, 0, 5, 7},
                  std::string(kTypes) + R"(#extension GL_EXT_shader_atomic_int64 : require
                    layout(binding = 0) buffer Longs { uint64_t longs[]; };
                    shared uint64_t most;)",
                  R"(most = 1;
                     atomicAdd(longs[0], 2ul);
                     atomicMax(most, atomicCompSwap(longs[2], 0x700000005ul, 9ul));
                     longs[1] = atomicExchange(most, 0ul);)");
  };
  if (traits().int64_atomics) {
    EXPECT_THAT(run(), ElementsAre(1, 1, 5, 7, 9, 0));
  } else {
    EXPECT_THROW(run(), std::runtime_error);
  }
}

TEST_P(DriverTest, RelaxedPrecisionIsAsNarrowAsInTheChipsOwnDriver) {
  const Words results = run_on({2048, 1, 30000}, "", R"(
    mediump float x = float(words[0]), y = float(words[1]);
    mediump float sum = x + y, larger = max(x, x * y + 3);
    mediump int n = int(words[2]);
    mediump int negated = -n;
    words[0] = uint(sum);
    words[1] = uint(larger);
    words[2] = negated;)");
  const bool is_narrow = GetParam() == isa::Target::kAdreno;
  EXPECT_EQ(results[0], is_narrow ? 2048U : 2049U);
  EXPECT_EQ(results[1] % 2, is_narrow ? 0U : 1U);
  EXPECT_EQ(results[2], -30000U);
}

}  // namespace
}  // namespace lockstep::harness::driver
