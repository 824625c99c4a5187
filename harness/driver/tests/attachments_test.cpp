// Input attachments, views and inline blocks, as shaders of both graphics stages see them.
#include <gmock/gmock.h>

#include <numeric>

#include "harness/driver/tests/fixture.h"

namespace lockstep::harness::driver {
namespace {

using testing::ElementsAre;
using Words = std::vector<uint32_t>;

constexpr VkFormat kUint = VK_FORMAT_R32_UINT;
constexpr VkDescriptorType kInput = VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
constexpr VkRect2D kArea{{}, {4, 4}};
constexpr uint32_t kPixels = 16;
constexpr char kCover[] = R"(void main() {
  gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex & 2) * 2 - 1, 0.25, 1); })";

void begin_rendering(VkCommandBuffer commands, VkImageView view, uint32_t view_mask = 0) {
  const VkRenderingAttachmentInfo color{.imageView = view};
  const VkRenderingInfo info{{}, nullptr, 0, kArea, 1, view_mask, 1, &color};
  VK(CmdBeginRendering)(commands, &info);
}

VkPipelineRenderingCreateInfo drawing_words(uint32_t view_mask = 0) {
  return {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, nullptr, view_mask, 1, &kUint};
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
  const auto formats = drawing_words();
  begin_rendering(commands, samples.view);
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
  begin_rendering(commands, target.view);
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
  const auto formats = drawing_words();
  const std::string blocks = R"(layout(binding = 0) uniform One { uint seven; };
    layout(binding = 1) uniform Rows { uvec4 rows[8]; };)";
  begin_rendering(commands, target.view);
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
