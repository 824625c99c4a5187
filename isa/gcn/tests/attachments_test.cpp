#include <gtest/gtest.h>

#include "isa/gcn/descriptors.h"
#include "isa/gcn/formats.h"
#include "isa/gcn/swizzle.h"
#include "support/error.h"

namespace lockstep::isa::gcn {
namespace {

constexpr unsigned k64KbStandardXor = 25, k4KbDisplayXor = 22, kVariable = 12;

ImageView swizzled(Format format, Extent extent, uint32_t levels, unsigned mode) {
  ImageView view{
      .address = GpuAddress{0x1230700}, .extent = extent, .image_levels = levels, .format = format};
  lay_out(view, mode, 0);
  return view;
}

TEST(GcnSwizzle, TheAddressLosesItsPipeAndBank) {
  EXPECT_EQ(raw(swizzled(kDepth32, {8, 8}, 1, k64KbStandardXor).address), 0x1230000);
  EXPECT_THROW(swizzled(kDepth32, {8, 8}, 1, kVariable), Error);
}

TEST(GcnSwizzle, AChainInTheMipTailFitsOneBlock) {
  const Format two_words = array_format(Numeric::kUint, 32, 2);
  EXPECT_LE(swizzled(two_words, {16, 16}, 5, k4KbDisplayXor).layout.bytes, 4096);
  EXPECT_LE(swizzled(two_words, {64, 64}, 7, k64KbStandardXor).layout.bytes, 65536);
}

// RADV copies level 4 of this image through a view whose level 0 is 16 texels wide.
TEST(GcnSwizzle, APlainViewOfCompressedBlocksFindsTheSameLevels) {
  const Format bc1 = compressed_format(Compression::kBc1, Numeric::kUnorm);
  EXPECT_EQ(swizzled(bc1, {22, 22}, 5, k4KbDisplayXor).layout,
            swizzled(array_format(Numeric::kUint, 32, 2), {16, 16}, 5, k4KbDisplayXor).layout);
}

// Of these, RADV copies just the first two by the chip's equations.
TEST(GcnSwizzle, PlainViewsMissBlocksOfSomeSmallLevels) {
  const auto covered = [](Compression kind, Extent extent, uint32_t levels, unsigned log2_block) {
    return plain_views_cover(
        {.format = compressed_format(kind, Numeric::kUnorm), .extent = extent, .levels = levels},
        log2_block);
  };
  EXPECT_FALSE(covered(Compression::kBc1, {296, 296}, 9, 12));
  EXPECT_FALSE(covered(Compression::kBc7, {351, 283}, 9, 12));
  EXPECT_TRUE(covered(Compression::kBc1, {296, 296}, 5, 12));
  EXPECT_TRUE(covered(Compression::kBc1, {231, 241}, 8, 16));
  EXPECT_TRUE(covered(Compression::kBc7, {103, 22}, 7, 12));
  EXPECT_TRUE(covered(Compression::kBc7, {1024, 2}, 11, 12));
}

TEST(GcnColorFormats, TheSwapOrdersChannels) {
  constexpr unsigned k8888 = 10, k565 = 16, kSrgb = 6;
  EXPECT_EQ(decode_color_format(k8888, kSrgb, 1),
            swap_red_blue(array_format(Numeric::kSrgb, 8, 4)));
  EXPECT_EQ(decode_color_format(k565, 0, 2),
            swap_red_blue(packed_format(Numeric::kUnorm, {5, 6, 5})));
  EXPECT_EQ(decode_color_format(k8888, 0, 3).channels[3].shift, 0);
  EXPECT_THROW(decode_color_format(k565, 0, 1), Error);
}

}  // namespace
}  // namespace lockstep::isa::gcn
