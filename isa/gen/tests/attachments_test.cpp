#include <gtest/gtest.h>

#include "isa/common/standard_tiles.h"
#include "isa/common/tiling.h"
#include "isa/gen/descriptors.h"
#include "support/error.h"

namespace lockstep::isa::gen {
namespace {

constexpr uint32_t kYTiled = 3 << 12;

ImageView mipmapped(Format format) {
  ImageView view{.extent = {32, 32}, .image_levels = 3, .levels = 3, .format = format};
  view.layout = image_layout({Dimension::k2D, format, view.extent, 3});
  return view;
}

TEST(GenAttachments, ARenderTargetIsOneLevelInTheSamplersPlace) {
  SurfaceState state = encode_image(mipmapped(array_format(Numeric::kUnorm, 8, 4)));
  state[0] |= kYTiled;
  const ImageView target = decode_render_target(state);
  EXPECT_EQ(target.base_level, 2);
  EXPECT_EQ(target.layout, std::get<ImageView>(decode_surface(state)).layout);
  // Level 2 starts 16 texels to the right, in the second row of tiles.
  EXPECT_EQ(TiledLevel(target, 2).offset_of(0, 0, 0, 0), 4096 + 4 * 512);
}

TEST(GenAttachments, ChannelSelectsMoveARenderTargetsChannels) {
  // The chip has this one only with red and blue exchanged.
  const Format format = packed_format(Numeric::kUnorm, {5, 6, 5});
  EXPECT_EQ(decode_render_target(encode_image(mipmapped(format))).format, format);
}

TEST(GenAttachments, AStencilBuffersPitchIsTwiceItsRow) {
  ImageView view{.extent = {100, 100}, .format = kStencil8};
  lay_out_depth_stencil(view, 255, 26);
  EXPECT_EQ(TiledLevel(view, 0).offset_of(64, 64, 0, 0), 3 * 4096);
  EXPECT_EQ(view.layout.bytes, 4 * 4096);
  EXPECT_THROW(lay_out_depth_stencil(view, 199, 26), Error);
}

TEST(GenAttachments, StandardTilesHaveTheManualsShapesAndTails) {
  using Origin = std::array<uint32_t, 3>;
  const StandardTile small{.log2_block_bytes = 2};
  EXPECT_EQ(small.size(), (Extent{128, 32}));
  EXPECT_EQ(small.tail_origin(1), (Origin{32, 16, 0}));
  EXPECT_EQ(small.offset_of(32, 16, 0), 1536);
  EXPECT_THROW(small.tail_origin(11), Error);
  const StandardTile thick{.is_large = true, .is_thick = true, .log2_block_bytes = 4};
  EXPECT_EQ(StandardTile::of(thick.tiling()).value_or(small).size(), (Extent{256, 16, 16}));
  EXPECT_EQ(thick.tail_origin(8), (Origin{16, 0, 3}));
}

}  // namespace
}  // namespace lockstep::isa::gen
