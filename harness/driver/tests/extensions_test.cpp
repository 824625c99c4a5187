// What the devices offer beyond core Vulkan.
#include <gmock/gmock.h>

#include "harness/driver/api/instance.h"
#include "harness/driver/pipelines/graphics_state.h"
#include "harness/driver/tests/fixture.h"
#include "harness/protocol/extension.h"
#include "harness/registry/registry.h"

namespace lockstep::harness::driver {
namespace {

using testing::Each;
using testing::ElementsAre;

class ExtensionTest : public DriverTest {
 protected:
  void SetUp() override {
    features.robustBufferAccess = VK_TRUE;
    more_features = &robustness_;
    DriverTest::SetUp();
  }

  // Begins to draw to a new image of integers. Its vertex shader gives the fragment shader `value`.
  TestImage begin_drawing(const std::string& vertex, VkGraphicsPipelineCreateInfo info = {}) {
    const TestImage target = image(kUint, 4);
    const VkPipelineRenderingCreateInfo rendering = drawing_to(kUint);
    info.pNext = &rendering;
    begin_rendering(commands, {.imageView = target.view});
    graphics(R"(layout(location = 0) flat out uint value;
                void cover() { gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex & 2) * 2 - 1, 0.5, 1); })" +
                 vertex,
             R"(layout(location = 0) flat in uint value; layout(location = 0) out uint color;
                void main() { color = value; })",
             info);
    return target;
  }

 private:
  VkPhysicalDeviceRobustness2FeaturesEXT robustness_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT, nullptr, VK_TRUE, VK_TRUE,
      VK_TRUE};
};

INSTANTIATE_TEST_SUITE_P(, ExtensionTest, testing::ValuesIn(isa::kDefaultTargets),
                         [](const auto& test) { return std::string(isa::name(test.param)); });

TEST_P(ExtensionTest, AllThatIsOfferedIsInTheRegistry) {
  for (const std::string_view name : from(physical)->offered) {
    if (name == protocol::kExtensionName) continue;
    EXPECT_TRUE(registry::find_extension(name) != nullptr || registry::is_feature(name)) << name;
  }
}

TEST_P(ExtensionTest, ADeviceHasNoCommandOfAnExtensionThatItDidNotEnable) {
  EXPECT_NE(VK(GetDeviceProcAddr)(device, "vkCmdDraw"), nullptr);
  EXPECT_EQ(VK(GetDeviceProcAddr)(device, "vkCmdPushDescriptorSetKHR"), nullptr);
  EXPECT_EQ(VK(GetDeviceProcAddr)(device, "vkEnumeratePhysicalDevices"), nullptr);
}

TEST_P(ExtensionTest, PushedDescriptorsStayUntilTheyAreReplaced) {
  const auto total = buffer(Words{0});
  const std::array terms{buffer(Words{3}), buffer(Words{40})};
  describe({{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}, {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}});
  compute(kOutput +
          std::string(
              "layout(binding = 1) buffer In { uint term; }; void main() { words[0] += term; }"));
  const auto push = [&](uint32_t binding, VkBuffer source) {
    const VkDescriptorBufferInfo info{source, 0, VK_WHOLE_SIZE};
    const VkWriteDescriptorSet update{
        {}, nullptr, {}, binding, 0, 1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, nullptr, &info};
    VK(CmdPushDescriptorSetKHR)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &update);
  };
  push(0, total.handle);
  for (const auto& term : terms) {
    push(1, term.handle);
    VK(CmdDispatch)(commands, 1, 1, 1);
  }
  ASSERT_EQ(submit(), VK_SUCCESS);
  EXPECT_THAT(total.read(), ElementsAre(43));
}

TEST_P(ExtensionTest, NullDescriptorsHoldNothing) {
  const auto seen = buffer(Words(5, 9));
  describe({{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1},
            {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1},
            {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1}});
  write(0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {seen.handle, 0, VK_WHOLE_SIZE});
  write(1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VkDescriptorBufferInfo{{}, 0, VK_WHOLE_SIZE});
  write(2, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, VkImageView{}, MAKE(Sampler));
  compute(kOutput + std::string(R"(layout(binding = 1) buffer In { uint none[]; };
    layout(binding = 2) uniform usampler2D t;
    void main() { words[0] = none[0]; words[1] = none.length(); words[2] = textureLod(t, vec2(0), 0).x;
                  words[3] = textureSize(t, 0).x; words[4] = textureQueryLevels(t); })"));
  VK(CmdDispatch)(commands, 1, 1, 1);
  ASSERT_EQ(submit(), VK_SUCCESS);
  EXPECT_THAT(seen.read(), Each(0));
}

TEST_P(ExtensionTest, InstancesShareAnElementByTheDivisor) {
  const auto elements = buffer(Words{10, 11, 12, 13, 14, 15, 16, 17, 18});
  for (const uint32_t divisor : {0, 1, 2, 3, 7}) {
    const VkVertexInputBindingDivisorDescriptionEXT share{0, divisor};
    const VkPipelineVertexInputDivisorStateCreateInfoEXT shares{
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_EXT, nullptr, 1, &share};
    const VkVertexInputBindingDescription binding{0, 4, VK_VERTEX_INPUT_RATE_INSTANCE};
    const VkVertexInputAttributeDescription attribute{0, 0, kUint};
    const VkPipelineVertexInputStateCreateInfo input{{}, &shares, 0, 1, &binding, 1, &attribute};
    const TestImage target = begin_drawing(
        "layout(location = 0) in uint element; void main() { cover(); value = element; }",
        {.pVertexInputState = &input});
    const VkDeviceSize offset = 0;
    VK(CmdBindVertexBuffers)(commands, 0, 1, &elements.handle, &offset);
    VK(CmdDraw)(commands, 3, 8, 0, 1);
    EXPECT_THAT(read(target), Each(divisor == 0 ? 11 : 11 + 7 / divisor)) << divisor;
  }
}

TEST_P(ExtensionTest, ThreeDoublesInAnAttributeTakeTwoLocations) {
  if (!traits().float64) GTEST_SKIP();
  const VkVertexInputBindingDescription binding{};
  const VkVertexInputAttributeDescription attribute{1, 0, VK_FORMAT_R64G64B64_SFLOAT, 8};
  const VkPipelineVertexInputStateCreateInfo input{{}, nullptr, 0, 1, &binding, 1, &attribute};
  const VkDeviceSize offset = 0;
  const auto vertices = buffer(std::vector<double>{9, 0x1p40 + 3, 0x1p40, 50});
  VK(CmdBindVertexBuffers)(commands, 0, 1, &vertices.handle, &offset);
  const TestImage target = begin_drawing(
      "layout(location = 1) in dvec3 v; void main() { cover(); value = uint(v.x - v.y + v.z); }",
      {.pVertexInputState = &input});
  VK(CmdDraw)(commands, 3, 1, 0, 0);
  EXPECT_THAT(read(target), Each(53));
}

TEST_P(ExtensionTest, HalvesPassBetweenStages) {
  if (!traits().narrow_varyings) GTEST_SKIP();
  const TestImage target = image(kUint, 4);
  const VkPipelineRenderingCreateInfo rendering = drawing_to(kUint);
  begin_rendering(commands, {.imageView = target.view});
  const std::string types = "#extension GL_EXT_shader_explicit_arithmetic_types : require\n";
  graphics(
      types + R"(layout(location = 0) out f16vec2 pair; layout(location = 1) out int16_t small;
             void main() {
               gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex & 2) * 2 - 1, 0, 1);
               pair = f16vec2(2.5, 40); small = int16_t(-7); })",
      types + R"(layout(location = 0) in f16vec2 pair; layout(location = 1) flat in int16_t small;
             layout(location = 0) out uint color;
             void main() { color = uint(int(round(pair.x * pair.y)) + small); })",
      {.pNext = &rendering});
  VK(CmdDraw)(commands, 3, 1, 0, 0);
  EXPECT_THAT(read(target), Each(93));
}

TEST_P(ExtensionTest, AWordInsideABufferSurvivesItsNeighbourBelowTheStart) {
  EXPECT_THAT(run_on({~0u, 5, 9}, "",
                     "uint i = words[0]; words[2] = words[i] + words[i + 1] + words[i + 2];"),
              ElementsAre(~0u, 5, 4));
}

TEST_P(ExtensionTest, EachVertexInputThatACommandSetsGetsItsOwnCode) {
  const auto elements = buffer(Words{0x01020304});
  const VkDynamicState name = VK_DYNAMIC_STATE_VERTEX_INPUT_EXT;
  const VkPipelineDynamicStateCreateInfo dynamic{.dynamicStateCount = 1, .pDynamicStates = &name};
  const TestImage target = begin_drawing(
      "layout(location = 0) in uvec2 element; void main() { cover(); value = element.x + "
      "element.y; }",
      {.pDynamicState = &dynamic});
  const VkDeviceSize offset = 0;
  VK(CmdBindVertexBuffers)(commands, 0, 1, &elements.handle, &offset);
  for (const VkFormat format :
       {kUint, VK_FORMAT_R16G16_UINT, VK_FORMAT_R8G8_UINT, VK_FORMAT_R16G16_UINT}) {
    const VkVertexInputBindingDescription2EXT binding{.divisor = 1};
    const VkVertexInputAttributeDescription2EXT attribute{.format = format};
    VK(CmdSetVertexInputEXT)(commands, 1, &binding, 1, &attribute);
    VK(CmdDraw)(commands, 3, 1, 0, 0);
  }
  EXPECT_THAT(read(target), Each(0x0406));
}

TEST_P(ExtensionTest, ALinkedPipelineTakesEachPartFromItsLibrary) {
  const TestImage target = image(kUint, 4);
  const VkPipelineRenderingCreateInfo rendering = drawing_to(kUint);
  const VkPipelineRasterizationStateCreateInfo discards{.rasterizerDiscardEnable = true};
  const VkPipelineColorBlendAttachmentState nothing{};
  const VkPipelineColorBlendStateCreateInfo masks{.attachmentCount = 1, .pAttachments = &nothing};
  begin_rendering(commands, {.imageView = target.view});
  // Each library is given state and a shader that would spoil the parts of the others.
  std::vector<VkPipeline> libraries;
  for (const Parts part : {kFragmentOutput, kVertexInput, kFragmentShader, kPreRasterization}) {
    const VkGraphicsPipelineLibraryCreateInfoEXT which{
        VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
        const_cast<VkPipelineRenderingCreateInfo*>(&rendering), part};
    libraries.push_back(graphics(
        part == kPreRasterization ? kCover : "void main() { gl_Position = vec4(0); }",
        "layout(location = 0) out uint color; void main() { color = " + std::to_string(part) +
            "; }",
        {.pNext = &which,
         .flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR,
         .pRasterizationState = part == kPreRasterization ? nullptr : &discards,
         .pColorBlendState = part == kFragmentOutput ? nullptr : &masks}));
  }
  const VkPipelineLibraryCreateInfoKHR link{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR,
                                            nullptr, 4, libraries.data()};
  graphics("void main() {}", "void main() {}", {.pNext = &link});
  VK(CmdDraw)(commands, 3, 1, 0, 0);
  EXPECT_THAT(read(target), Each(kFragmentShader));
}

TEST_P(ExtensionTest, ACustomBorderHasTheChannelsOfTheFormatWhateverTheirOrder) {
  for (const VkFormat format : {kRgba8, VK_FORMAT_B8G8R8A8_UNORM, VK_FORMAT_B4G4R4A4_UNORM_PACK16,
                                VK_FORMAT_A2R10G10B10_UNORM_PACK32}) {
    const VkSamplerCustomBorderColorCreateInfoEXT color{
        VK_STRUCTURE_TYPE_SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT,
        nullptr,
        {{0.2f, 0.4f, 3, 0.8f}},
        format};
    VkSampler sampler =
        MAKE(Sampler, .pNext = &color, .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
             .borderColor = VK_BORDER_COLOR_FLOAT_CUSTOM_EXT);
    const auto seen = buffer(Words{0});
    describe(
        {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}, {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1}});
    write(0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {seen.handle, 0, VK_WHOLE_SIZE});
    write(1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, image(format, 4).view, sampler);
    compute(kOutput + std::string(R"(layout(binding = 1) uniform sampler2D t;
      void main() { words[0] = packUnorm4x8(textureLod(t, vec2(2), 0) * vec4(1, 1, 0.6, 1)); })"));
    VK(CmdDispatch)(commands, 1, 1, 1);
    ASSERT_EQ(submit(), VK_SUCCESS);
    EXPECT_THAT(seen.read(), ElementsAre(0xcc996633)) << format;
  }
}

TEST_P(ExtensionTest, AMutableDescriptorIsWhatWasLastWrittenToIt) {
  const auto seen = buffer(Words{0});
  const auto texels = buffer(Words{30, 40});
  describe({{VK_DESCRIPTOR_TYPE_MUTABLE_EXT, 2}});
  write(0, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, image(kUint, 4).view);
  write(0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {seen.handle, 0, VK_WHOLE_SIZE});
  VkBufferView view =
      MAKE(BufferView, .buffer = texels.handle, .format = kUint, .range = VK_WHOLE_SIZE);
  const VkWriteDescriptorSet update{.dstSet = set,
                                    .dstArrayElement = 1,
                                    .descriptorCount = 1,
                                    .descriptorType = VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
                                    .pTexelBufferView = &view};
  VK(UpdateDescriptorSets)(device, 1, &update, 0, nullptr);
  compute(R"(layout(binding = 0) buffer Out { uint word; } outs[2];
    layout(binding = 0) uniform usamplerBuffer ins[2];
    void main() { outs[0].word = texelFetch(ins[1], 1).x + textureSize(ins[1]); })");
  VK(CmdDispatch)(commands, 1, 1, 1);
  ASSERT_EQ(submit(), VK_SUCCESS);
  EXPECT_THAT(seen.read(), ElementsAre(42));
}

TEST_P(ExtensionTest, AViewOfBlocksReachesALaterLevelAndLayer) {
  const VkFormat kBlocks = VK_FORMAT_R32G32_UINT;
  const TestImage compressed = image(VK_FORMAT_BC4_UNORM_BLOCK, 20, 3, 2);
  const auto seen = buffer(Words(2));
  describe({{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1},
            {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1},
            {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1}});
  write(0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {seen.handle, 0, VK_WHOLE_SIZE});
  write(1, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
        MAKE(ImageView, .image = compressed.handle, .viewType = VK_IMAGE_VIEW_TYPE_2D,
             .format = kBlocks, .subresourceRange = {kColor, 1, 1, 1, 1}));
  write(2, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, compressed.view, MAKE(Sampler));
  compute(kOutput + std::string(R"(layout(binding = 1, rg32ui) uniform writeonly uimage2D blocks;
    void main() { imageStore(blocks, ivec2(2, 1), uvec4(77, 0, 0, 0)); words[0] = imageSize(blocks).x; })"));
  VK(CmdDispatch)(commands, 1, 1, 1);
  compute(kOutput + std::string(R"(layout(binding = 2) uniform sampler2DArray t;
    void main() { words[1] = packUnorm4x8(texelFetch(t, ivec3(9, 5, 1), 1)) & 255; })"));
  VK(CmdDispatch)(commands, 1, 1, 1);
  ASSERT_EQ(submit(), VK_SUCCESS);
  EXPECT_THAT(seen.read(), ElementsAre(3, 77));
}

TEST_P(ExtensionTest, ACommandCanMakeTheLastVertexProvoke) {
  const VkDynamicState name = VK_DYNAMIC_STATE_PROVOKING_VERTEX_MODE_EXT;
  const VkPipelineDynamicStateCreateInfo dynamic{.dynamicStateCount = 1, .pDynamicStates = &name};
  VK(CmdSetProvokingVertexModeEXT)(commands, VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT);
  const TestImage target = begin_drawing("void main() { cover(); value = gl_VertexIndex; }",
                                         {.pDynamicState = &dynamic});
  VK(CmdDraw)(commands, 3, 1, 0, 0);
  EXPECT_THAT(read(target), Each(2));
}

TEST_P(ExtensionTest, ClippingAddsNoPointsToAPolygon) {
  const VkPipelineRasterizationStateCreateInfo rasterization{.polygonMode = VK_POLYGON_MODE_POINT};
  const TestImage target = begin_drawing(R"(void main() {
    cover(); gl_Position.xy += 0.25; gl_PointSize = 1; value = 1 + gl_VertexIndex; })",
                                         {.pRasterizationState = &rasterization});
  VK(CmdDraw)(commands, 3, 1, 0, 0);
  Words expected(16);
  expected[0] = 1;
  EXPECT_EQ(read(target), expected);
}

TEST_P(ExtensionTest, DepthNeedNotBeClipped) {
  for (const VkBool32 clips : {VK_FALSE, VK_TRUE}) {
    const VkPipelineRasterizationDepthClipStateCreateInfoEXT clip{
        VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT, nullptr, 0,
        clips};
    const VkPipelineRasterizationStateCreateInfo rasterization{.pNext = &clip};
    const TestImage target = begin_drawing("void main() { cover(); gl_Position.z = 2; value = 1; }",
                                           {.pRasterizationState = &rasterization});
    VK(CmdDraw)(commands, 3, 1, 0, 0);
    EXPECT_THAT(read(target), Each(clips ? 0 : 1));
  }
}

TEST_P(ExtensionTest, ABresenhamLineHasOnePixelInEachColumnButItsLast) {
  const VkPipelineRasterizationLineStateCreateInfoEXT lines{
      VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT, nullptr,
      VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT};
  const VkPipelineRasterizationStateCreateInfo rasterization{.pNext = &lines, .lineWidth = 1};
  const VkPipelineInputAssemblyStateCreateInfo assembly{.topology =
                                                            VK_PRIMITIVE_TOPOLOGY_LINE_LIST};
  const TestImage target = begin_drawing(
      "void main() { gl_Position = vec4(vec2(1.5, 1) * gl_VertexIndex - 0.75, 0, 1); value = 1; }",
      {.pInputAssemblyState = &assembly, .pRasterizationState = &rasterization});
  VK(CmdDraw)(commands, 2, 1, 0, 0);
  EXPECT_THAT(read(target), ElementsAre(1, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0));
}

TEST_P(ExtensionTest, ABresenhamLineCoversAllSamplesOfAPixel) {
  const VkPipelineRasterizationLineStateCreateInfoEXT lines{
      VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT, nullptr,
      VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT};
  const VkPipelineRasterizationStateCreateInfo rasterization{.pNext = &lines, .lineWidth = 1};
  const VkPipelineInputAssemblyStateCreateInfo assembly{.topology =
                                                            VK_PRIMITIVE_TOPOLOGY_LINE_LIST};
  const auto pixels = buffer(Words(16));
  describe({{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}});
  write(0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {pixels.handle, 0, VK_WHOLE_SIZE});
  begin_rendering(commands, {});
  graphics("void main() { gl_Position = vec4(vec2(1.5, 1) * gl_VertexIndex - 0.75, 0, 1); }",
           kOutput + std::string("void main() { "
                                 "atomicOr(words[int(gl_FragCoord.y) * 4 + int(gl_FragCoord.x)], "
                                 "gl_SampleMaskIn[0]); }"),
           {.pInputAssemblyState = &assembly, .pRasterizationState = &rasterization},
           VK_SAMPLE_COUNT_4_BIT);
  VK(CmdDraw)(commands, 2, 1, 0, 0);
  ASSERT_EQ(submit(), VK_SUCCESS);
  EXPECT_THAT(pixels.read(), ElementsAre(15, 0, 0, 0, 0, 15, 15, 0, 0, 0, 0, 0, 0, 0, 0, 0));
}

TEST_P(ExtensionTest, StatisticsCountOnlyTheDrawsWhoseConditionHolds) {
  const auto conditions = buffer(Words{0, 5});
  VkQueryPool pool =
      MAKE(QueryPool, .queryType = VK_QUERY_TYPE_PIPELINE_STATISTICS, .queryCount = 1,
           .pipelineStatistics = VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT |
                                 VK_QUERY_PIPELINE_STATISTIC_FRAGMENT_SHADER_INVOCATIONS_BIT);
  const TestImage target = begin_drawing("void main() { cover(); value = gl_DrawID; }");
  VK(CmdBeginQuery)(commands, pool, 0, 0);
  for (const VkDeviceSize offset : {0, 4}) {
    const VkConditionalRenderingBeginInfoEXT condition{.buffer = conditions.handle,
                                                       .offset = offset};
    const std::array<VkMultiDrawInfoEXT, 2> draws{{{0, 3}, {0, 3}}};
    VK(CmdBeginConditionalRenderingEXT)(commands, &condition);
    VK(CmdDrawMultiEXT)(commands, draws.size(), draws.data(), 1, 0, sizeof draws[0]);
    VK(CmdEndConditionalRenderingEXT)(commands);
  }
  VK(CmdEndQuery)(commands, pool, 0);
  EXPECT_THAT(read(target), Each(1));
  std::array<uint32_t, 2> counts{};
  VK(GetQueryPoolResults)(device, pool, 0, 1, sizeof counts, counts.data(), sizeof counts, 0);
  EXPECT_THAT(counts, ElementsAre(6, 32));
}

}  // namespace
}  // namespace lockstep::harness::driver
