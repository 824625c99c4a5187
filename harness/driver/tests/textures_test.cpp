// Compressed formats and the filters beyond linear. Blocks are written by hand, by the Khronos Data
// Format Specification.
#include <gmock/gmock.h>

#include "harness/driver/tests/fixture.h"

namespace lockstep::harness::driver {
namespace {

using testing::ElementsAre;

class TextureTest : public DriverTest {
 protected:
  TestImage filled(VkFormat format, uint32_t size, const Words& data, uint32_t levels = 1,
                   uint32_t level = 0) {
    const TestImage texture = image(format, size, levels);
    const VkBufferImageCopy region{.imageSubresource = {kColor, level, 0, 1},
                                   .imageExtent = {size >> level, size >> level, 1}};
    VK(CmdCopyBufferToImage)(commands, buffer(data).handle, texture.handle, kLayout, 1, &region);
    return texture;
  }

  // The colour that `lookup` gives for i from 0 to 3, in eight bits a channel with red lowest.
  Words look_up(const TestImage& texture, const std::string& lookup, VkSampler sampler = {}) {
    const auto colors = buffer(Words(4));
    describe(
        {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}, {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1}});
    write(0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {colors.handle, 0, VK_WHOLE_SIZE});
    write(1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, texture.view,
          sampler ? sampler : MAKE(Sampler));
    compute(kOutput + ("layout(binding = 1) uniform sampler2D t; void main() {"
                       "for (int i = 0; i < 4; ++i) words[i] = packUnorm4x8(" +
                       lookup + "); }"));
    VK(CmdDispatch)(commands, 1, 1, 1);
    EXPECT_EQ(submit(), VK_SUCCESS);
    return colors.read();
  }

  Words first_row(VkFormat format, const Words& block) {
    return look_up(filled(format, 4, block), "texelFetch(t, ivec2(i, 0), 0)");
  }
};

INSTANTIATE_TEST_SUITE_P(, TextureTest, testing::ValuesIn(isa::kDefaultTargets),
                         [](const auto& test) { return std::string(isa::name(test.param)); });

TEST_P(TextureTest, TheOrderOfBc1sColoursChoosesItsPalette) {
  EXPECT_THAT(first_row(VK_FORMAT_BC1_RGBA_UNORM_BLOCK, {0x001ff800, 0xe4}),
              ElementsAre(0xff0000ff, 0xffff0000, 0xff5500aa, 0xffaa0055));
  EXPECT_THAT(first_row(VK_FORMAT_BC1_RGBA_UNORM_BLOCK, {0xf800001f, 0xf4}),
              ElementsAre(0xffff0000, 0xff0000ff, 0, 0));
  EXPECT_THAT(first_row(VK_FORMAT_BC1_RGB_UNORM_BLOCK, {0xf800001f, 0xf4}),
              ElementsAre(0xffff0000, 0xff0000ff, 0xff000000, 0xff000000));
}

TEST_P(TextureTest, Bc4InterpolatesInSevenths) {
  EXPECT_THAT(first_row(VK_FORMAT_BC4_UNORM_BLOCK, {0x0e8800fc, 0}),
              ElementsAre(0xff0000fc, 0xff000000, 0xff0000d8, 0xff000024));
}

// Mode 6, from opaque red with its parity bit set to nothing. The indices are 0, 15, 8 and 0.
TEST_P(TextureTest, Bc7AddsAParityBitToEachChannel) {
  EXPECT_THAT(first_row(VK_FORMAT_BC7_UNORM_BLOCK, {0x00003fc0, 0x80fe0000, 0x8f0, 0}),
              ElementsAre(0xff0101ff, 0, 0x78000078, 0xff0101ff));
}

// Two halves of 0x884422 and of black, with the first table. Its first modifier is 2.
TEST_P(TextureTest, Etc2HasAColourForEachHalf) {
  EXPECT_THAT(first_row(VK_FORMAT_ETC2_R8G8B8_UNORM_BLOCK, {0x00204080, 0}),
              ElementsAre(0xff24468a, 0xff24468a, 0xff020202, 0xff020202));
}

TEST_P(TextureTest, AstcBlocksNeedNotDivideTheImage) {
  if (!traits().astc) GTEST_SKIP();
  const Words solid_blocks{0xfffffdfc, ~0U,        0x0000ffff, 0xffff0000, 0xfffffdfc, ~0U,
                           0xffff0000, 0xffff0000, 0xfffffdfc, ~0U,        0,          0xffffffff,
                           0xfffffdfc, ~0U,        0,          0};
  EXPECT_THAT(look_up(filled(VK_FORMAT_ASTC_6x5_UNORM_BLOCK, 8, solid_blocks),
                      "texelFetch(t, ivec2(5 + i % 2, 4 + i / 2), 0)"),
              ElementsAre(0xff0000ff, 0xff00ff00, 0xffff0000, 0));
}

// Random bits. The colours are those that another decoder gives.
TEST_P(TextureTest, AnAstcBlockMayHavePartitionsAndTwoPlanes) {
  if (!traits().astc) GTEST_SKIP();
  const Words block{0x28f84f0e, 0x0c8a38af, 0x50000000, 0xa308fdb6};
  EXPECT_THAT(
      look_up(filled(VK_FORMAT_ASTC_6x6_UNORM_BLOCK, 6, block), "texelFetch(t, ivec2(i), 0)"),
      ElementsAre(0xff607160, 0xff636d63, 0xff656865, 0xffe1e0e1));
}

TEST_P(TextureTest, ALevelSmallerThanABlockHasAWholeOne) {
  EXPECT_THAT(look_up(filled(VK_FORMAT_BC1_RGB_UNORM_BLOCK, 16, {0x001ff800, 0x0104}, 5, 3),
                      "texelFetch(t, ivec2(i % 2, i / 2), 3)"),
              ElementsAre(0xff0000ff, 0xffff0000, 0xffff0000, 0xff0000ff));
}

// Rows of black and white, seen through a footprint that is four rows high and one column wide.
// Its four samples lie 0.4 and 1.2 rows from its centre.
TEST_P(TextureTest, AnisotropicFilteringAveragesAlongTheLongerAxis) {
  Words stripes(16);
  for (size_t i = 0; i < stripes.size(); ++i) stripes[i] = i / 4 % 2 * 200;
  const TestImage texture = filled(kRgba8, 4, stripes);
  const char* const lookup =
      "textureGrad(t, vec2(0.375, 0.125 + i / 4.0), vec2(0.25, 0), vec2(0, 1))";
  const auto sampler = [&](VkBool32 anisotropic, VkFilter minifier = VK_FILTER_LINEAR) {
    return MAKE(Sampler, .magFilter = VK_FILTER_LINEAR, .minFilter = minifier,
                .anisotropyEnable = anisotropic, .maxAnisotropy = 16);
  };
  EXPECT_THAT(look_up(texture, lookup, sampler(VK_FALSE)), ElementsAre(0, 200, 0, 200));
  EXPECT_THAT(look_up(texture, lookup, sampler(VK_TRUE)), ElementsAre(120, 80, 120, 80));
  EXPECT_THAT(look_up(texture, lookup, sampler(VK_TRUE, VK_FILTER_NEAREST)),
              ElementsAre(120, 80, 120, 80));
}

TEST_P(TextureTest, AReductionTakesTheLargestOfEachChannel) {
  const VkSamplerReductionModeCreateInfo largest{
      VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO, nullptr, VK_SAMPLER_REDUCTION_MODE_MAX};
  VkSampler sampler = MAKE(Sampler, .pNext = &largest, .magFilter = VK_FILTER_LINEAR);
  EXPECT_EQ(look_up(filled(kRgba8, 2, {0x10, 0x2000, 0x30, 0x1000}), "textureLod(t, vec2(0.5), 0)",
                    sampler)[0],
            0x2030U);
}

class FormatlessTest : public TextureTest {
 protected:
  // The texel at 1,0 of a storage image with no format in the shader, as `look_up` gives it.
  uint32_t load(VkFormat format, uint32_t texel, const std::string& qualifier) {
    const TestImage source = filled(format, 2, {0, texel, 0, 0});
    const auto color = buffer(Words(1));
    describe({{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}, {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1}});
    write(0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {color.handle, 0, VK_WHOLE_SIZE});
    write(1, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, source.view);
    compute("#extension GL_EXT_shader_image_load_formatted : require\n" + std::string(kOutput) +
            "layout(binding = 1) uniform " + qualifier +
            " image2D t; void main() { words[0] = packUnorm4x8(imageLoad(t, ivec2(1, 0))); }");
    VK(CmdDispatch)(commands, 1, 1, 1);
    EXPECT_EQ(submit(), VK_SUCCESS);
    return color.items[0];
  }

  bool is_offered(VkFormat format) {
    VkFormatProperties3 flags{VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3};
    VkFormatProperties2 properties{VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_2, &flags};
    VK(GetPhysicalDeviceFormatProperties2)(physical, format, &properties);
    return (flags.optimalTilingFeatures & VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT) != 0;
  }
};

INSTANTIATE_TEST_SUITE_P(, FormatlessTest, testing::ValuesIn(isa::kDefaultTargets),
                         [](const auto& test) { return std::string(isa::name(test.param)); });

TEST_P(FormatlessTest, AReadOnlyImageMayHaveAnyFormat) {
  EXPECT_EQ(load(kRgba8, 0x80402010, "readonly"), 0x80402010U);
  EXPECT_EQ(load(VK_FORMAT_A2B10G10R10_UNORM_PACK32, 0x400003ff, "readonly"), 0x550000ffU);
}

TEST_P(FormatlessTest, EachFormatSaysWhetherAnyImageOfItCanBeRead) {
  EXPECT_EQ(is_offered(kRgba8), traits().reads_without_format);
  EXPECT_TRUE(is_offered(VK_FORMAT_R16G16_SFLOAT));
  EXPECT_EQ(load(VK_FORMAT_R16G16_SFLOAT, 0x3c003400, "coherent"), 0xff00ff40U);
}

}  // namespace
}  // namespace lockstep::harness::driver
