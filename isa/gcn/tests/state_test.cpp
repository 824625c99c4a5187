#include <gtest/gtest.h>

#include "isa/gcn/descriptors.h"
#include "isa/gcn/launch.h"
#include "support/error.h"

namespace lockstep::isa::gcn {
namespace {

constexpr Format kRgba8 = array_format(Numeric::kUnorm, 8, 4);

TEST(GcnDescriptors, AStorageBufferHasRadvsWords) {
  const BufferView view{.address = GpuAddress{0x800100002000}, .bytes = 256};
  EXPECT_EQ(encode_buffer(view), (BufferDescriptor{0x2000, 0x8001, 256, 0x27fac}));
  EXPECT_EQ(decode_buffer(encode_buffer(view)).bytes, 256);
}

TEST(GcnDescriptors, TheLastVertexNeedsNoPadding) {
  const BufferView view{.bytes = 36, .stride = 16, .format = kRgba8};
  EXPECT_EQ(encode_buffer(view)[kNumRecords.word], 3);
}

TEST(GcnDescriptors, LevelsShareAPitchAndRoundTheirHeightsUp) {
  const ImageLayout layout =
      image_layout({.format = kRgba8, .extent = {70, 5}, .levels = 3, .layers = 2});
  EXPECT_EQ(layout.levels[1], (LevelLayout{5 * 512, 10 * 512, 512}));
  EXPECT_EQ(layout.levels[2].offset, 8 * 512);
  EXPECT_EQ(layout.bytes, 20 * 512);
}

TEST(GcnDescriptors, AnImageComesBackWithItsChannelOrder) {
  ImageView view{
      .address = GpuAddress{0x12345600}, .extent = {70, 5}, .image_levels = 3, .image_layers = 4};
  view.layout = image_layout({Dimension::k2D, kRgba8, view.extent, 3, 4});
  view.arrayed = true;
  view.base_level = view.base_layer = 1;
  view.levels = 2;
  view.layers = 3;
  view.format = swap_red_blue(kRgba8);
  EXPECT_EQ(decode_image(encode_image(view)), view);
}

TEST(GcnDescriptors, CompressionIsANamedError) {
  ImageDescriptor words{};
  words[3] = 0x90000000;
  words[6] = 1 << 21;
  EXPECT_THROW(decode_image(words), Error);
}

TEST(GcnDescriptors, ASamplerRoundTrips) {
  const Sampler sampler{
      .mag_filter = Filter::kLinear,
      .mip_filter = Filter::kLinear,
      .address_modes = {AddressMode::kClampToBorder, AddressMode::kMirrorClampToEdge},
      .border = Border::kOpaqueWhite,
      .compare = CompareOp::kGreater,
      .compare_enabled = true,
      .max_anisotropy = 4,
      .lod_bias = -1.5,
      .min_lod = 0.25,
      .max_lod = 7,
      .nearest_rounds = true};  // TRUNC_COORD cannot be set beside a linear filter.
  EXPECT_EQ(decode_sampler(encode_sampler({})), Sampler());
  EXPECT_EQ(decode_sampler(encode_sampler(sampler)), sampler);
}

TEST(GcnLaunch, OccupancyFollowsTheScarcestResource) {
  EXPECT_EQ(waves_per_simd({.vgprs = 24, .sgprs = 80}), 10);
  EXPECT_EQ(waves_per_simd({.vgprs = 25, .sgprs = 16}), 9);
  EXPECT_EQ(waves_per_simd({.vgprs = 4, .sgprs = 102}), 7);
  EXPECT_EQ(waves_per_simd({.lds_bytes = 32768, .workgroup_size = 256}), 2);
  EXPECT_EQ(waves_per_simd({.workgroup_size = 128}), 8);
  EXPECT_EQ(waves_per_simd({.vgprs = 65, .workgroup_size = 1024}), 0);
}

TEST(GcnLaunch, FragmentInputsArePacked) {
  const uint16_t enabled = bit(PsInput::kPerspCenter) | bit(PsInput::kPerspPullModel) |
                           bit(PsInput::kPosY) | bit(PsInput::kFrontFace);
  EXPECT_EQ(first_vgpr(PsInput::kPosY, enabled), 5);
  EXPECT_EQ(first_vgpr(PsInput::kCount, enabled), 7);
}

}  // namespace
}  // namespace lockstep::isa::gcn
