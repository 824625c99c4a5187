#include <gtest/gtest.h>

#include <cmath>

#include "support/bits.h"
#include "support/error.h"
#include "support/file.h"

namespace lockstep {
namespace {

TEST(Half, EveryValueSurvivesARoundTrip) {
  for (uint32_t half = 0; half < 0x10000; ++half) {
    const float value = half_to_float(half);
    if (std::isnan(value)) continue;
    ASSERT_EQ(float_to_half(value), half);
  }
}

TEST(Half, RoundsInEachDirection) {
  EXPECT_EQ(float_to_half(1 + 0x1p-11), 0x3c00);
  EXPECT_EQ(float_to_half(1 + 0x3p-11), 0x3c02);
  EXPECT_EQ(float_to_half(1 + 0x3p-11, Rounding::kTowardZero), 0x3c01);
  EXPECT_EQ(float_to_half(1e-30, Rounding::kUp), 0x0001);
  EXPECT_EQ(float_to_half(-1e-30, Rounding::kUp), 0x8000);
  EXPECT_EQ(float_to_half(65520), 0x7c00);
  EXPECT_EQ(float_to_half(1e9, Rounding::kTowardZero), 0x7bff);
}

TEST(File, TextLosesItsByteOrderMarkAndCarriageReturns) {
  const std::string path = testing::TempDir() + "lockstep_support/windows.txt";
  write_file(path, "\xef\xbb\xbfone\r\ntwo\rthree\r");
  EXPECT_EQ(read_text(path), "one\ntwo\nthree\n");
}

TEST(File, AMissingFileIsNamed) {
  const auto result = attempt([] { return read_text("no/such/file"); });
  ASSERT_FALSE(result);
  EXPECT_STREQ(result.error().what(), "no/such/file: cannot read: No such file or directory");
}

}  // namespace
}  // namespace lockstep
