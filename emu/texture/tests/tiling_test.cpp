#include <gtest/gtest.h>

#include <numeric>
#include <set>
#include <vector>

#include "emu/texture/texture.h"
#include "support/bits.h"

namespace lockstep::emu::texture {
namespace {

using isa::SampleOrder;
using isa::Tiling;

constexpr uint32_t kPitch = 1024;
constexpr uint32_t kSliceRows = 64;
constexpr isa::Format kWord = isa::array_format(isa::Numeric::kUint, 32, 1);

isa::ImageView tiled_view(Tiling tiling, isa::Format format, uint32_t samples = 1,
                          SampleOrder order = SampleOrder::kSideBySide) {
  isa::ImageView view{.extent = {32, 16}, .samples = samples, .layers = 2, .format = format};
  view.layout = {.tiling = tiling, .sample_order = order};
  view.layout.levels[0] = {0, kSliceRows * kPitch, kPitch};
  return view;
}

TEST(Tiling, PlacesBytesAsIntelsManualDoes) {
  const auto offset = [](Tiling tiling, uint32_t x, uint32_t y) {
    return isa::TiledLevel(tiled_view(tiling, isa::kStencil8), 0).offset_of(x, y, 0, 0);
  };
  EXPECT_EQ(offset(Tiling::kX, 515, 9), 8 * kPitch + 4096 + 512 + 3);
  EXPECT_EQ(offset(Tiling::kY, 17, 2), 512 + 2 * 16 + 1);
  EXPECT_EQ(offset(Tiling::kY, 128, 32), 32 * kPitch + 4096);
  EXPECT_EQ(offset(Tiling::kW, 5, 2), 0b011001);
  EXPECT_EQ(offset(Tiling::kW, 8, 16), 512 + 2 * 64);
  EXPECT_EQ(offset(Tiling::kW, 64, 64), 64 * kPitch + 4096);
}

TEST(Tiling, InterleavedSamplesAreTexelsOfALargerImage) {
  const isa::TiledLevel plain(tiled_view(Tiling::kY, kWord), 0);
  const isa::TiledLevel eight(tiled_view(Tiling::kY, kWord, 8, SampleOrder::kInterleaved), 0);
  EXPECT_EQ(eight.offset_of(3, 3, 1, 5), plain.offset_of(15, 5, 1, 0));
  EXPECT_EQ(eight.offset_of(2, 0, 0, 2), plain.offset_of(8, 2, 0, 0));
  EXPECT_EQ(isa::interleaved_extent({3, 3}, 8), (isa::Extent{16, 8}));
}

TEST(Tiling, LoadsFindEachSampleAtAnAddressOfItsOwn) {
  std::vector<uint32_t> memory(8 * kSliceRows * kPitch / 4);
  std::iota(memory.begin(), memory.end(), 0);
  const std::span bytes(reinterpret_cast<uint8_t*>(memory.data()), 4 * memory.size());
  for (const SampleOrder order : {SampleOrder::kSlices, SampleOrder::kInterleaved}) {
    const Surface surface(tiled_view(Tiling::kY, kWord, 4, order), bytes);
    ASSERT_FALSE(surface.empty());
    std::set<uint32_t> seen;
    for (uint32_t first = 0; first < 32 * 16 * 2 * 4; first += kLanes) {
      std::array<uint32_t, kLanes> x{}, y{}, slice{}, sample{}, found{};
      for (unsigned lane = 0; lane < kLanes; ++lane) {
        x[lane] = extract_bits(first + lane, 0, 5);
        y[lane] = extract_bits(first + lane, 5, 4);
        sample[lane] = extract_bits(first + lane, 9, 2);
        slice[lane] = extract_bits(first + lane, 11, 1);
      }
      load(surface, {x.data(), y.data(), slice.data(), nullptr, sample.data()}, ~uint64_t{0},
           {found.data()});
      for (unsigned n = 0; n < kLanes; ++n) {
        ASSERT_EQ(4 * found[n],
                  surface.offset_of(surface.levels[0], x[n], y[n], slice[n], sample[n]));
        ASSERT_LT(4 * found[n], surface.bytes);
        ASSERT_TRUE(seen.insert(found[n]).second);
      }
    }
  }
}

TEST(Tiling, ASurfaceThatIsNotInWholeTilesIsEmpty) {
  std::vector<uint8_t> memory(96 * kPitch);
  isa::ImageView view = tiled_view(Tiling::kY, kWord);
  EXPECT_FALSE(Surface(view, memory).empty());
  EXPECT_TRUE(Surface(view, std::span(memory).first(64 * kPitch + 4095)).empty());
  view.layout.levels[0].row_pitch = 192;
  EXPECT_TRUE(Surface(view, memory).empty());
}

}  // namespace
}  // namespace lockstep::emu::texture
