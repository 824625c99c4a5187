#include <gtest/gtest.h>

#include "isa/adreno/descriptors.h"
#include "isa/adreno/formats.h"
#include "isa/adreno/launch.h"

namespace lockstep::isa::adreno {
namespace {

constexpr GpuAddress kAddress{0x1'2345'6000};
constexpr isa::Format kRgba8 = array_format(Numeric::kUnorm, 8, 4);

ImageView whole_view(const ImageShape& shape) {
  return {.address = kAddress,
          .extent = shape.extent,
          .image_levels = shape.levels,
          .image_layers = shape.layers,
          .layout = image_layout(shape),
          .dimension = shape.dimension,
          .levels = shape.levels,
          .layers = shape.layers,
          .format = shape.format};
}

TEST(AdrenoOccupancy, IsLimitedByRegistersStackAndLocalMemory) {
  EXPECT_EQ(occupancy(ShaderControl{.registers = 8}), 16U);
  EXPECT_EQ(occupancy(ShaderControl{.registers = 9}), 14U);
  EXPECT_EQ(occupancy(ShaderControl{.registers = 9, .wave128 = true}), 6U);
  EXPECT_EQ(occupancy(ShaderControl{.registers = 1, .branch_stack = 16}), 4U);
  EXPECT_EQ(occupancy(ComputeState{.local_size = {256, 1, 1}, .shared_size = 15}), 8U);
}

TEST(AdrenoDescriptors, BuffersHaveTheChipsWords) {
  EXPECT_EQ(encode_uniform_buffer({kAddress, 40}), (UniformDescriptor{0x2345'6000, 3 << 17 | 1}));
  const TextureDescriptor storage = encode_storage_buffer({kAddress + 68, 0x20000});
  EXPECT_EQ(storage, (TextureDescriptor{0x0600'6880, 0x10000, 0x8002'0010, 0, 0x2345'6040, 1}));
  EXPECT_EQ(decode_buffer(storage).address, kAddress + 68);
  EXPECT_EQ(decode_buffer(storage).bytes, 0x20000U);
}

TEST(AdrenoDescriptors, FormatsKeepTheirChannelOrder) {
  EXPECT_EQ(encode_format(swap_red_blue(kRgba8))->swap, 1U);
  EXPECT_FALSE(supports(array_format(Numeric::kUnorm, 32, 1)));
  for (const isa::Format& format :
       {kRgba8, swap_red_blue(array_format(Numeric::kSrgb, 8, 4)), kRgb9E5, kR11G11B10Float,
        kDepth24, swap_red_blue(packed_format(Numeric::kUnorm, {5, 6, 5}))}) {
    EXPECT_EQ(decode_format(*encode_format(format)), format);
  }
}

TEST(AdrenoDescriptors, AViewFindsEveryLevelWhereTheLayoutPutIt) {
  for (const ImageShape& shape : {ImageShape{Dimension::k2D, kRgba8, {300, 70, 1}, 9, 3},
                                  ImageShape{Dimension::k3D, kRgba8, {300, 70, 9}, 9},
                                  ImageShape{Dimension::k3D, kRgba8, {4, 2048, 2}, 12}}) {
    ImageView view = whole_view(shape);
    for (view.base_level = 0; view.levels > 0; ++view.base_level, --view.levels) {
      const ImageView seen = decode_image(encode_sampled_image(view));
      for (unsigned n = 0; n < view.levels; ++n) {
        LevelLayout level = seen.layout.levels[n];
        level.offset += raw(seen.address) - raw(kAddress);
        EXPECT_EQ(level, view.layout.levels[view.base_level + n]) << view.base_level << " " << n;
        EXPECT_GE(level.slice_pitch, level.row_pitch * seen.extent.at_level(n).height);
      }
    }
  }
}

TEST(AdrenoDescriptors, SamplersComeBack) {
  const Sampler sampler{.mag_filter = Filter::kLinear,
                        .mip_filter = Filter::kLinear,
                        .address_modes = {AddressMode::kMirroredRepeat, AddressMode::kClampToEdge,
                                          AddressMode::kClampToBorder},
                        .border = Border::kOpaqueWhite,
                        .border_type = BorderType::kInteger,
                        .reduction = Reduction::kMax,
                        .compare = CompareOp::kLess,
                        .compare_enabled = true,
                        .max_anisotropy = 4,
                        .lod_bias = -1.5,
                        .min_lod = 0.25,
                        .max_lod = 7};
  EXPECT_EQ(decode_sampler(encode_sampler(sampler)), sampler);
}

}  // namespace
}  // namespace lockstep::isa::adreno
