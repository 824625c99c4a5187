// Render passes and their attachments, and inline blocks as both graphics stages see them.
#include <gmock/gmock.h>

#include <bit>
#include <numeric>

#include "harness/driver/tests/fixture.h"

namespace lockstep::harness::driver {
namespace {

using testing::Each;
using testing::ElementsAre;

constexpr VkDescriptorType kInput = VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
constexpr uint32_t kPixels = 16;

class Multiview : public DriverTest {
 protected:
  // Each view writes 10 more than its index to its layer.
  Words draw_view_indices(uint32_t view_mask, VkPipelineCreateFlags flags = 0) {
    const TestImage target = image(kUint, 4, 1, std::bit_width(view_mask));
    begin_rendering(commands, {.imageView = target.view}, view_mask);
    const auto formats = drawing_to(kUint, view_mask);
    graphics(kCover, R"(#extension GL_EXT_multiview : require
      layout(location = 0) out uint view; void main() { view = 10 + gl_ViewIndex; })",
             {.pNext = &formats, .flags = flags});
    VK(CmdDraw)(commands, 3, 1, 0, 0);
    VK(CmdEndRendering)(commands);
    return read(target);
  }
};

INSTANTIATE_TEST_SUITE_P(, Multiview, testing::ValuesIn(isa::kDefaultTargets),
                         [](const auto& test) { return std::string(isa::name(test.param)); });

TEST_P(Multiview, EachViewIsDrawnToItsLayer) {
  const Words texels = draw_view_indices(0b101);
  EXPECT_THAT((Words{texels[5], texels[21], texels[37]}), ElementsAre(10, 0, 12));
}

TEST_P(Multiview, TheViewIndexMayComeFromTheDevice) {
  EXPECT_THAT(draw_view_indices(0b11, VK_PIPELINE_CREATE_VIEW_INDEX_FROM_DEVICE_INDEX_BIT),
              Each(10));
}

TEST_P(DriverTest, ASubpassReadsWhatTheLastOneCleared) {
  const TestImage first = image(kUint, 4);
  const TestImage second = image(kUint, 4);
  const VkAttachmentDescription attachment{
      .format = kUint, .samples = VK_SAMPLE_COUNT_1_BIT, .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
  const std::array attachments{attachment, attachment};
  const VkAttachmentReference references[] = {{0, kLayout}, {1, kLayout}};
  const VkSubpassDescription subpasses[] = {{0, {}, 0, nullptr, 1, &references[0]},
                                            {0, {}, 1, &references[0], 1, &references[1]}};
  VkRenderPass pass = MAKE(RenderPass, .attachmentCount = 2, .pAttachments = attachments.data(),
                           .subpassCount = 2, .pSubpasses = subpasses);
  const std::array views{first.view, second.view};
  const VkClearValue clears[] = {{{.uint32 = {3}}}, {}};
  const VkRenderPassBeginInfo begin{
      {},    nullptr,
      pass,  MAKE(Framebuffer, .attachmentCount = 2, .pAttachments = views.data(), .layers = 1),
      kArea, 2,
      clears};
  VK(CmdBeginRenderPass)(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
  const VkClearAttachment patch{kColor, 0, {{.uint32 = {4}}}};
  const VkClearRect rect{{{1, 0}, {2, 1}}, 0, 1};
  VK(CmdClearAttachments)(commands, 1, &patch, 1, &rect);
  VK(CmdNextSubpass)(commands, VK_SUBPASS_CONTENTS_INLINE);
  describe({{VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, 1}});
  write(0, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, first.view);
  graphics(kCover, R"(layout(input_attachment_index = 0, binding = 0) uniform usubpassInput last;
    layout(location = 0) out uint twice; void main() { twice = 2 * subpassLoad(last).x; })",
           {.renderPass = pass, .subpass = 1});
  VK(CmdDraw)(commands, 3, 1, 0, 0);
  VK(CmdEndRenderPass)(commands);
  const Words texels = read(second);
  EXPECT_THAT(Words(texels.begin(), texels.begin() + 6), ElementsAre(6, 8, 8, 6, 6, 6));
}

TEST_P(DriverTest, ResolvesAndCountsTheSamplesThatPass) {
  const TestImage samples = image(kRgba8, 4, 1, 1, VK_SAMPLE_COUNT_4_BIT);
  const TestImage depths = image(VK_FORMAT_D32_SFLOAT_S8_UINT, 4, 1, 1, VK_SAMPLE_COUNT_4_BIT);
  const TestImage color = image(kRgba8, 4);
  const TestImage nearest = image(VK_FORMAT_D32_SFLOAT_S8_UINT, 4);
  const VkRenderingAttachmentInfo depth{.imageView = depths.view,
                                        .resolveMode = VK_RESOLVE_MODE_MIN_BIT,
                                        .resolveImageView = nearest.view,
                                        .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                        .clearValue = {.depthStencil = {1, 0}}};
  begin_rendering(commands,
                  {{}, nullptr, samples.view, kLayout, VK_RESOLVE_MODE_AVERAGE_BIT, color.view}, 0,
                  &depth);
  auto formats = drawing_to(kRgba8);
  formats.depthAttachmentFormat = depths.info.format;
  const VkDynamicState states[] = {VK_DYNAMIC_STATE_DEPTH_COMPARE_OP};
  const VkPipelineDynamicStateCreateInfo dynamic{{}, nullptr, 0, 1, states};
  const VkPipelineDepthStencilStateCreateInfo test{{}, nullptr, 0, VK_TRUE, VK_TRUE};
  VK(CmdSetDepthCompareOp)(commands, VK_COMPARE_OP_LESS);
  graphics(kCover, R"(layout(location = 0) out vec4 color;
    void main() { color = vec4(1, 0, 0, 0); gl_SampleMask[0] = 4; })",
           {.pNext = &formats, .pDepthStencilState = &test, .pDynamicState = &dynamic},
           VK_SAMPLE_COUNT_4_BIT);
  VkQueryPool pool = MAKE(QueryPool, .queryType = VK_QUERY_TYPE_OCCLUSION, .queryCount = 2);
  VK(CmdBeginQuery)(commands, pool, 0, 0);
  VK(CmdDraw)(commands, 3, 2, 0, 0);
  VK(CmdEndQuery)(commands, pool, 0);
  VK(CmdEndRendering)(commands);
  EXPECT_THAT(read(color), Each(64));
  EXPECT_THAT(read(nearest, 0, VK_IMAGE_ASPECT_DEPTH_BIT), Each(std::bit_cast<uint32_t>(0.25f)));
  Words results(4, 9);
  EXPECT_EQ(VK(GetQueryPoolResults)(device, pool, 0, 2, 16, results.data(), 8,
                                    VK_QUERY_RESULT_WITH_AVAILABILITY_BIT),
            VK_NOT_READY);
  EXPECT_THAT(results, ElementsAre(16, 1, 9, 0));
}

TEST_P(DriverTest, AnAttachmentIsClearedOnlyWhenItsFirstSubpassBegins) {
  // The first and the last are one image. The middle subpass copies it to `copy`.
  const TestImage aliased = image(kUint, 4);
  const TestImage copy = image(kUint, 4);
  const VkAttachmentDescription attachment{VK_ATTACHMENT_DESCRIPTION_MAY_ALIAS_BIT, kUint,
                                           VK_SAMPLE_COUNT_1_BIT, VK_ATTACHMENT_LOAD_OP_CLEAR};
  const std::array attachments{attachment, attachment, attachment};
  const VkAttachmentReference references[] = {{0, kLayout}, {1, kLayout}, {2, kLayout}};
  const VkSubpassDescription subpasses[] = {{0, {}, 0, nullptr, 1, &references[0]},
                                            {0, {}, 1, &references[0], 1, &references[1]},
                                            {0, {}, 0, nullptr, 1, &references[2]}};
  VkRenderPass pass = MAKE(RenderPass, .attachmentCount = 3, .pAttachments = attachments.data(),
                           .subpassCount = 3, .pSubpasses = subpasses);
  const std::array views{aliased.view, copy.view, aliased.view};
  VkFramebuffer framebuffer =
      MAKE(Framebuffer, .attachmentCount = 3, .pAttachments = views.data(), .layers = 1);
  const VkClearValue clears[] = {{{.uint32 = {3}}}, {}, {{.uint32 = {5}}}};
  const VkRenderPassBeginInfo begin{{}, nullptr, pass, framebuffer, kArea, 3, clears};
  VK(CmdBeginRenderPass)(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
  VK(CmdNextSubpass)(commands, VK_SUBPASS_CONTENTS_INLINE);
  describe({{kInput, 1}});
  write(0, kInput, aliased.view);
  graphics(kCover, R"(layout(input_attachment_index = 0, binding = 0) uniform usubpassInput last;
    layout(location = 0) out uint word; void main() { word = subpassLoad(last).x; })",
           {.renderPass = pass, .subpass = 1});
  VK(CmdDraw)(commands, 3, 1, 0, 0);
  VK(CmdNextSubpass)(commands, VK_SUBPASS_CONTENTS_INLINE);
  VK(CmdEndRenderPass)(commands);
  EXPECT_THAT(read(copy), Each(3));
  EXPECT_THAT(read(aliased), Each(5));
}

TEST_P(DriverTest, ASliceOfAVolumeCanBeDrawnTo) {
  const TestImage volume = image({.flags = VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT,
                                  .imageType = VK_IMAGE_TYPE_3D,
                                  .format = kUint,
                                  .extent = {8, 8, 6},
                                  .mipLevels = 2,
                                  .arrayLayers = 1,
                                  .samples = VK_SAMPLE_COUNT_1_BIT});
  VkImageView last_slice =
      MAKE(ImageView, .image = volume.handle, .viewType = VK_IMAGE_VIEW_TYPE_2D_ARRAY,
           .format = kUint, .subresourceRange = {kColor, 1, 1, 2, VK_REMAINING_ARRAY_LAYERS});
  begin_rendering(commands, {.imageView = last_slice});
  const auto formats = drawing_to(kUint);
  graphics(kCover, "layout(location = 0) out uint word; void main() { word = 7; }",
           {.pNext = &formats});
  VK(CmdDraw)(commands, 3, 1, 0, 0);
  VK(CmdEndRendering)(commands);
  Words expected(2 * kPixels, 0);
  expected.resize(3 * kPixels, 7);
  EXPECT_EQ(read(volume, 1), expected);
}

TEST_P(DriverTest, EachViewReadsItsOwnLayerOfAnInputAttachment) {
  constexpr uint32_t kViews = 0b110;
  const TestImage first = image(kUint, 4, 1, 3);
  const TestImage second = image(kUint, 4, 1, 3);
  const VkAttachmentDescription attachment{.format = kUint, .samples = VK_SAMPLE_COUNT_1_BIT};
  const std::array attachments{attachment, attachment};
  const VkAttachmentReference references[] = {{0, kLayout}, {1, kLayout}};
  const VkSubpassDescription subpasses[] = {{0, {}, 0, nullptr, 1, &references[0]},
                                            {0, {}, 1, &references[0], 1, &references[1]}};
  const uint32_t masks[] = {kViews, kViews};
  const VkRenderPassMultiviewCreateInfo multiview{
      VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO, nullptr, 2, masks};
  VkRenderPass pass =
      MAKE(RenderPass, .pNext = &multiview, .attachmentCount = 2,
           .pAttachments = attachments.data(), .subpassCount = 2, .pSubpasses = subpasses);
  const std::array views{first.view, second.view};
  VkFramebuffer framebuffer =
      MAKE(Framebuffer, .attachmentCount = 2, .pAttachments = views.data(), .layers = 1);
  const VkRenderPassBeginInfo begin{{}, nullptr, pass, framebuffer, kArea};
  VK(CmdBeginRenderPass)(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
  graphics(R"(#extension GL_EXT_multiview : require
    layout(location = 0) flat out uint tag;
    void main() {
      gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex & 2) * 2 - 1, 0, 1);
      tag = 100 * gl_ViewIndex + 1000 * gl_InstanceIndex;
    })",
           R"(layout(location = 0) flat in uint tag;
    layout(location = 0) out uint word;
    void main() { word = tag + uint(gl_FragCoord.x) + 10 * uint(gl_FragCoord.y); })",
           {.renderPass = pass});
  VK(CmdDraw)(commands, 3, 2, 0, 3);
  VK(CmdNextSubpass)(commands, VK_SUBPASS_CONTENTS_INLINE);
  describe({{kInput, 1}});
  write(0, kInput, first.view);
  graphics(kCover, R"(layout(input_attachment_index = 0, binding = 0) uniform usubpassInput last;
    layout(location = 0) out uint word; void main() { word = subpassLoad(last).x + 1; })",
           {.renderPass = pass, .subpass = 1});
  VK(CmdDraw)(commands, 3, 1, 0, 0);
  VK(CmdEndRenderPass)(commands);
  const Words texels = read(second);
  EXPECT_THAT((Words{texels[6], texels[kPixels + 6], texels[2 * kPixels + 15]}),
              ElementsAre(0, 4113, 4234));
}

TEST_P(DriverTest, InputAttachmentsMayBeMultisampledDepthOrPickedByLane) {
  const TestImage samples = image(kUint, 4, 1, 1, VK_SAMPLE_COUNT_4_BIT);
  const auto formats = drawing_to(kUint);
  begin_rendering(commands, {.imageView = samples.view});
  graphics(kCover, "layout(location = 0) out uint word; void main() { word = 1 + gl_SampleID; }",
           {.pNext = &formats}, VK_SAMPLE_COUNT_4_BIT);
  VK(CmdDraw)(commands, 3, 1, 0, 0);
  VK(CmdEndRendering)(commands);
  const TestImage depth = image(VK_FORMAT_D32_SFLOAT, 4);
  const VkClearDepthStencilValue half{0.5};
  const VkImageSubresourceRange depths{VK_IMAGE_ASPECT_DEPTH_BIT, 0, 1, 0, 1};
  VK(CmdClearDepthStencilImage)(commands, depth.handle, kLayout, &half, 1, &depths);

  describe({{kInput, 1}, {kInput, 1}, {kInput, 2}});
  write(0, kInput, samples.view);
  write(1, kInput, depth.view);
  for (uint32_t i = 0; i < 2; ++i) {
    const TestImage plain = image(kUint, 4);
    const VkClearColorValue value{.uint32 = {100 * (i + 1)}};
    const VkImageSubresourceRange colors{kColor, 0, 1, 0, 1};
    VK(CmdClearColorImage)(commands, plain.handle, kLayout, &value, 1, &colors);
    write(2, kInput, plain.view, {}, i);
  }
  const TestImage target = image(kUint, 4);
  begin_rendering(commands, {.imageView = target.view});
  graphics(kCover, R"(#extension GL_EXT_nonuniform_qualifier : require
    layout(input_attachment_index = 0, binding = 0) uniform usubpassInputMS samples;
    layout(input_attachment_index = 1, binding = 1) uniform subpassInput depth;
    layout(input_attachment_index = 2, binding = 2) uniform usubpassInput plain[2];
    layout(location = 0) out uint word;
    void main() {
      int x = int(gl_FragCoord.x);
      word = subpassLoad(samples, x).x + uint(100 * subpassLoad(depth).x) +
             subpassLoad(plain[nonuniformEXT(x & 1)]).x;
    })",
           {.pNext = &formats});
  VK(CmdDraw)(commands, 3, 1, 0, 0);
  VK(CmdEndRendering)(commands);
  const Words texels = read(target);
  EXPECT_THAT(Words(texels.end() - 4, texels.end()), ElementsAre(151, 252, 153, 254));
}

TEST_P(DriverTest, BothStagesIndexAnInlineBlock) {
  Words numbers(32);
  std::iota(numbers.begin(), numbers.end(), 0);
  const uint32_t bytes = numbers.size() * sizeof(uint32_t);
  constexpr VkDescriptorType kInline = VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
  describe({{kInline, 4}, {kInline, bytes}});
  const VkWriteDescriptorSetInlineUniformBlock data{
      VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK, nullptr, bytes, numbers.data()};
  const VkWriteDescriptorSet update{{}, &data, set, 1, 0, bytes, kInline};
  VK(UpdateDescriptorSets)(device, 1, &update, 0, nullptr);
  const VkCopyDescriptorSet copy{{}, nullptr, set, 1, 28, set, 0, 0, 4};
  VK(UpdateDescriptorSets)(device, 0, nullptr, 1, &copy);

  const TestImage target = image(kUint, 4);
  const auto formats = drawing_to(kUint);
  const std::string blocks = R"(layout(binding = 0) uniform One { uint seven; };
    layout(binding = 1) uniform Rows { uvec4 rows[8]; };)";
  begin_rendering(commands, {.imageView = target.view});
  graphics(blocks + R"(layout(location = 0) flat out uint tag;
    void main() {
      gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex & 2) * 2 - 1, 0, 1);
      tag = 1000 * rows[seven - gl_VertexIndex].w;
    })",
           blocks + R"(layout(location = 0) flat in uint tag;
    layout(location = 0) out uint word;
    void main() { word = tag + 100 * seven + rows[int(gl_FragCoord.x)].y; })",
           {.pNext = &formats});
  VK(CmdDraw)(commands, 3, 1, 0, 0);
  VK(CmdEndRendering)(commands);
  const Words texels = read(target);
  EXPECT_THAT(Words(texels.begin(), texels.begin() + 4), ElementsAre(31701, 31705, 31709, 31713));
}

}  // namespace
}  // namespace lockstep::harness::driver
