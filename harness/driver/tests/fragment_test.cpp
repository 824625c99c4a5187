// When a fragment shader runs, and what it sees and decides.
#include <gmock/gmock.h>

#include "harness/driver/tests/fixture.h"

namespace lockstep::harness::driver {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST_P(DriverTest, NamingTheSampleIsEnoughToShadeEachOne) {
  const auto counter = buffer(Words(1));
  describe({{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}});
  write(0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {counter.handle, 0, VK_WHOLE_SIZE});
  begin_rendering(commands, {});
  graphics(kCover, kOutput + std::string("void main() { gl_SampleID; atomicAdd(words[0], 1); }"),
           {}, VK_SAMPLE_COUNT_4_BIT);
  VK(CmdDraw)(commands, 3, 1, 0, 0);
  ASSERT_EQ(submit(), VK_SUCCESS);
  EXPECT_THAT(counter.read(), ElementsAre(4 * 16));
}

TEST_P(DriverTest, CoverageComesFromAlphaWithoutItsAttachment) {
  const TestImage second = image(kRgba8, 4, 1, 1, VK_SAMPLE_COUNT_4_BIT);
  VkQueryPool pool = MAKE(QueryPool, .queryType = VK_QUERY_TYPE_OCCLUSION, .queryCount = 1);
  const VkPipelineMultisampleStateCreateInfo multisample{
      .rasterizationSamples = VK_SAMPLE_COUNT_4_BIT, .alphaToCoverageEnable = VK_TRUE};
  const std::array formats{VK_FORMAT_UNDEFINED, kRgba8};
  const std::array<VkRenderingAttachmentInfo, 2> colors{{{}, {.imageView = second.view}}};
  const std::array<VkPipelineColorBlendAttachmentState, 2> writes{{{}, {.colorWriteMask = 15}}};
  for (const uint32_t count : {0, 2}) {
    const VkPipelineRenderingCreateInfo rendering{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                  nullptr, 0, count, formats.data()};
    const VkPipelineColorBlendStateCreateInfo blend{.attachmentCount = count,
                                                    .pAttachments = writes.data()};
    const VkRenderingInfo info{{}, nullptr, 0, kArea, 1, 0, count, colors.data()};
    VK(CmdBeginRendering)(commands, &info);
    graphics(kCover, R"(layout(location = 0) out vec4 first; layout(location = 1) out vec4 second;
                        void main() { first = vec4(gl_FragCoord.x < 1); second = vec4(1); })",
             {.pNext = &rendering, .pMultisampleState = &multisample, .pColorBlendState = &blend});
    VK(CmdBeginQuery)(commands, pool, 0, 0);
    VK(CmdDraw)(commands, 3, 1, 0, 0);
    VK(CmdEndQuery)(commands, pool, 0);
    ASSERT_EQ(submit(), VK_SUCCESS);
    uint32_t samples = 0;
    VK(GetQueryPoolResults)(device, pool, 0, 1, 4, &samples, 4, 0);
    EXPECT_EQ(samples, 4 * 4U) << count << " attachments";
  }
}

TEST_P(DriverTest, AShaderReadsItsStencilAttachmentBeforeTheTestWritesIt) {
  const TestImage color = image(kUint, 4);
  const TestImage stencil = image(VK_FORMAT_S8_UINT, 4);
  const std::array<VkAttachmentDescription, 2> attachments{
      {{.format = kUint}, {.format = VK_FORMAT_S8_UINT}}};
  const VkAttachmentReference first{0};
  const VkAttachmentReference second{1};
  const VkSubpassDescription subpass{0, {}, 1, &second, 1, &first, nullptr, &second};
  VkRenderPass pass = MAKE(RenderPass, .attachmentCount = 2, .pAttachments = attachments.data(),
                           .subpassCount = 1, .pSubpasses = &subpass);
  const std::array views{color.view, stencil.view};
  VkFramebuffer framebuffer =
      MAKE(Framebuffer, .attachmentCount = 2, .pAttachments = views.data(), .layers = 1);
  describe({{VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, 1}});
  write(0, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, stencil.view);
  const VkStencilOpState counts{.passOp = VK_STENCIL_OP_INCREMENT_AND_WRAP,
                                .compareOp = VK_COMPARE_OP_ALWAYS,
                                .writeMask = 255};
  const VkPipelineDepthStencilStateCreateInfo tests{
      .stencilTestEnable = VK_TRUE, .front = counts, .back = counts};
  const VkRenderPassBeginInfo begin{{}, nullptr, pass, framebuffer, kArea};
  VK(CmdBeginRenderPass)(commands, &begin, {});
  graphics(kCover, R"(layout(input_attachment_index = 0, binding = 0) uniform usubpassInput before;
                      layout(location = 0) out uint seen;
                      void main() { seen = subpassLoad(before).x; })",
           {.pDepthStencilState = &tests, .renderPass = pass});
  for (int draw = 0; draw < 3; ++draw) VK(CmdDraw)(commands, 3, 1, 0, 0);
  VK(CmdEndRenderPass)(commands);
  EXPECT_THAT(read(color), Each(2));
}

}  // namespace
}  // namespace lockstep::harness::driver
