// sync.missing-barrier: each test has commands that are clean with a dependency, and reported
// without.
#include <gmock/gmock.h>

#include "harness/driver/api/device.h"
#include "harness/driver/tests/fixture.h"

namespace lockstep::harness::driver {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr VkPipelineStageFlags kCompute = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
constexpr VkPipelineStageFlags kTransfer = VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkPipelineStageFlags kOutputStage = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
constexpr VkAccessFlags kFilled = VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags kRead = VK_ACCESS_SHADER_READ_BIT;

class Sync : public DriverTest {
 protected:
  void SetUp() override {
    DriverTest::SetUp();
    from(device)->checks_barriers = true;
    from(device)->user_data = &reports_;
    from(device)->callback = [](const protocol::Event* event, void* reports) {
      if (event->is_error)
        static_cast<std::vector<std::string>*>(reports)->emplace_back(event->message);
    };
    words = buffer(Words(64)).handle;
    describe({{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}});
    write(0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {words, 0, VK_WHOLE_SIZE});
  }

  void dispatch(const std::string& body) {
    compute(std::string(kOutput) + "void main() {" + body + "}");
    VK(CmdDispatch)(commands, 1, 1, 1);
  }
  void fill() { VK(CmdFillBuffer)(commands, words, 0, 32, 0); }
  void read_filled() { dispatch("words[40] = words[1] + words[7];"); }

  void barrier(VkPipelineStageFlags source, VkAccessFlags written, VkPipelineStageFlags target,
               VkAccessFlags read, uint64_t offset = 0, uint64_t size = VK_WHOLE_SIZE) {
    const VkBufferMemoryBarrier memory{{}, nullptr, written, read, 0, 0, words, offset, size};
    VK(CmdPipelineBarrier)(commands, source, target, 0, 0, nullptr, 1, &memory, 0, nullptr);
  }

  // Submits what is recorded, and does not wait.
  void send(VkSubmitInfo info = {}, VkFence fence = {}) {
    info.commandBufferCount = 1;
    info.pCommandBuffers = &commands;
    VK(QueueSubmit)(queue, 1, &info, fence);
    VK(ResetCommandBuffer)(commands, 0);
  }

  std::vector<std::string> reports() {
    send();
    VK(QueueWaitIdle)(queue);
    return std::exchange(reports_, {});
  }

  const std::vector<std::string>& reports_so_far() const { return reports_; }

  VkBuffer words{};

 private:
  std::vector<std::string> reports_;
};

INSTANTIATE_TEST_SUITE_P(, Sync, testing::ValuesIn(isa::kDefaultTargets),
                         [](const auto& test) { return std::string(isa::name(test.param)); });

TEST_P(Sync, OnlyBytesThatBothCommandsTouchCount) {
  dispatch("words[0] = 1;");
  dispatch("words[1] = words[2];");
  dispatch("atomicAdd(words[9], 1);");
  dispatch("atomicAdd(words[9], 2);");
  EXPECT_THAT(reports(), IsEmpty());
  dispatch("words[3] = 1;");
  dispatch("words[1] = words[3];");
  EXPECT_THAT(reports(),
              ElementsAre(testing::AllOf(
                  HasSubstr("dispatch 6 reads what dispatch 5 wrote"), HasSubstr("bytes 12 to 15"),
                  HasSubstr("from COMPUTE_SHADER with SHADER_WRITE to COMPUTE_SHADER with "
                            "SHADER_READ"))));
}

TEST_P(Sync, AReadNeedsTheRightStagesAccessesAndBytes) {
  const auto reports_with = [&](auto... arguments) {
    fill();
    barrier(arguments...);
    read_filled();
    return reports();
  };
  EXPECT_THAT(reports_with(kTransfer, kFilled, kCompute, kRead), IsEmpty());
  EXPECT_THAT(reports_with(kCompute, kFilled, kCompute, kRead),
              ElementsAre(HasSubstr("no dependency")));
  EXPECT_THAT(reports_with(kTransfer, 0U, kCompute, kRead), ElementsAre(HasSubstr("available")));
  EXPECT_THAT(reports_with(kTransfer, kFilled, kCompute, 0U), ElementsAre(HasSubstr("visible")));
  EXPECT_THAT(reports_with(kTransfer, kFilled, kCompute, kRead, 0U, 16U), testing::SizeIs(1));
  fill();
  barrier(kTransfer, kFilled, kCompute, kRead, 0, 16);
  barrier(kTransfer, kFilled, kCompute, kRead, 16, 16);
  read_filled();
  EXPECT_THAT(reports(), IsEmpty());
}

TEST_P(Sync, AUniformReadCoversOnlyUniformBuffers) {
  fill();
  barrier(kTransfer, kFilled, kCompute, VK_ACCESS_UNIFORM_READ_BIT);
  read_filled();
  EXPECT_THAT(reports(), ElementsAre(HasSubstr("visible")));

  describe({{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}, {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1}});
  write(0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {buffer(Words(4)).handle, 0, VK_WHOLE_SIZE});
  write(1, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, {words, 0, VK_WHOLE_SIZE});
  VK(CmdUpdateBuffer)(commands, words, 0, 4, "abc");
  barrier(kTransfer, kFilled, kCompute, VK_ACCESS_UNIFORM_READ_BIT);
  compute(std::string(kOutput) + R"(layout(binding = 1) uniform In { uint word; };
                                    void main() { words[0] = word; })");
  VK(CmdDispatch)(commands, 1, 1, 1);
  EXPECT_THAT(reports(), IsEmpty());
}

TEST_P(Sync, BarriersChainThroughAStageThatTheyShare) {
  for (const VkPipelineStageFlags link : {kOutputStage, kCompute}) {
    fill();
    barrier(kTransfer, kFilled, kOutputStage, 0);
    barrier(link, 0, kCompute, kRead);
    read_filled();
    EXPECT_EQ(reports().size(), link == kOutputStage ? 0U : 1U);
  }
}

TEST_P(Sync, AWriteAfterAReadNeedsOnlyOrder) {
  read_filled();
  barrier(kCompute, 0, kTransfer, 0);
  fill();
  EXPECT_THAT(reports(), IsEmpty());
  read_filled();
  fill();
  EXPECT_THAT(reports(), ElementsAre(HasSubstr("buffer fill 2 overwrites what dispatch 2 read")));
}

TEST_P(Sync, AnEventCoversWhatCameBeforeItWasSet) {
  const VkMemoryBarrier2 memory{{}, nullptr, kTransfer, kFilled, kCompute, kRead};
  const VkDependencyInfo info{.memoryBarrierCount = 1, .pMemoryBarriers = &memory};
  for (const bool is_in_time : {true, false}) {
    VkEvent event = MAKE(Event);
    if (is_in_time) fill();
    VK(CmdSetEvent2)(commands, event, &info);
    if (!is_in_time) fill();
    VK(CmdWaitEvents2)(commands, 1, &event, &info);
    read_filled();
    EXPECT_EQ(reports().empty(), is_in_time);
  }
}

TEST_P(Sync, SubmissionsAreOrderedBySemaphoresAndByWhatTheHostHasSeen) {
  for (const VkPipelineStageFlags stage : {kCompute, kOutputStage}) {
    VkSemaphore semaphore = MAKE(Semaphore);
    fill();
    send({.signalSemaphoreCount = 1, .pSignalSemaphores = &semaphore});
    read_filled();
    send({.waitSemaphoreCount = 1, .pWaitSemaphores = &semaphore, .pWaitDstStageMask = &stage});
    EXPECT_EQ(reports().empty(), stage == kCompute);
  }
  for (const bool waits : {true, false}) {
    VkFence fence = MAKE(Fence);
    fill();
    send({}, fence);
    if (waits) VK(WaitForFences)(device, 1, &fence, VK_TRUE, UINT64_MAX);
    read_filled();
    EXPECT_EQ(reports().empty(), waits);
  }
}

TEST_P(Sync, OnlyASemaphoreOrdersTwoQueues) {
  if (!traits().has_compute_queues) GTEST_SKIP();
  VkQueue other{};
  VK(GetDeviceQueue)(device, 1, 2, &other);
  // The reader is submitted first, and so may have to wait for its semaphore.
  const VkSemaphoreTypeCreateInfo timeline{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                           VK_SEMAPHORE_TYPE_TIMELINE};
  VkSemaphore semaphore = MAKE(Semaphore, .pNext = &timeline);
  VkCommandBuffer reader{};
  const VkCommandBufferAllocateInfo one{.commandPool = MAKE(CommandPool), .commandBufferCount = 1};
  VK(AllocateCommandBuffers)(device, &one, &reader);
  std::swap(commands, reader);
  barrier(kTransfer, kFilled, kCompute, kRead);
  read_filled();
  std::swap(commands, reader);

  const uint64_t value = 1;
  const VkTimelineSemaphoreSubmitInfo values{
      VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, 1, &value, 1, &value};
  VkSubmitInfo reading{{}, &values, 1, &semaphore, &kCompute, 1, &reader};
  VK(QueueSubmit)(other, 1, &reading, {});
  fill();
  send({.pNext = &values, .signalSemaphoreCount = 1, .pSignalSemaphores = &semaphore});
  // That the reader is done shows the host that the writer is too.
  VK(QueueWaitIdle)(other);
  fill();
  send();
  EXPECT_THAT(reports_so_far(), IsEmpty());

  reading.waitSemaphoreCount = 0;
  VK(QueueWaitIdle)(other);
  VK(QueueSubmit)(other, 1, &reading, {});
  EXPECT_THAT(reports(), ElementsAre(HasSubstr("on different queues")));
}

TEST_P(Sync, AnIndirectCommandIsARead) {
  for (const VkPipelineStageFlags stage :
       {VkFlags{VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT}, kCompute}) {
    fill();
    barrier(kTransfer, kFilled, stage, VK_ACCESS_MEMORY_READ_BIT);
    compute("void main() {}");
    VK(CmdDispatchIndirect)(commands, words, 0);
    EXPECT_EQ(reports().empty(), stage != kCompute);
  }
}

TEST_P(Sync, DrawsOfASubpassAreInOrderAndItsDependencyCoversACopy) {
  const TestImage target = image(kRgba8, 4);
  const VkAttachmentDescription attachment{.format = kRgba8, .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
  const VkAttachmentReference first{};
  const VkSubpassDescription subpass{.colorAttachmentCount = 1, .pColorAttachments = &first};
  const VkSubpassDependency outward{0,
                                    VK_SUBPASS_EXTERNAL,
                                    kOutputStage,
                                    kTransfer,
                                    VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
                                    VK_ACCESS_TRANSFER_READ_BIT};
  for (const uint32_t dependencies : {1, 0}) {
    VkRenderPass pass =
        MAKE(RenderPass, .attachmentCount = 1, .pAttachments = &attachment, .subpassCount = 1,
             .pSubpasses = &subpass, .dependencyCount = dependencies, .pDependencies = &outward);
    VkFramebuffer framebuffer =
        MAKE(Framebuffer, .attachmentCount = 1, .pAttachments = &target.view, .layers = 1);
    const VkClearValue black{};
    const VkRenderPassBeginInfo begin{{}, nullptr, pass, framebuffer, kArea, 1, &black};
    VK(CmdBeginRenderPass)(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
    graphics(kCover, "layout(location = 0) out vec4 c; void main() { c = vec4(1); }",
             {.renderPass = pass});
    for (int i = 0; i < 2; ++i) VK(CmdDraw)(commands, 3, 1, 0, 0);
    VK(CmdEndRenderPass)(commands);
    const VkBufferImageCopy region{.imageSubresource = {kColor, 0, 0, 1}, .imageExtent = {4, 4, 1}};
    VK(CmdCopyImageToBuffer)(commands, target.handle, kLayout, words, 1, &region);
    if (dependencies == 0) break;
    EXPECT_THAT(reports(), IsEmpty());
  }
  EXPECT_THAT(reports(), ElementsAre(HasSubstr("copy 2 reads what draw 4 wrote")));
}

TEST_P(Sync, ASubpassDependencyOrdersOnlyItsTwoSubpasses) {
  using Pairs = std::vector<std::pair<uint32_t, uint32_t>>;
  // The first and the last of three subpasses write one attachment.
  const auto is_clean = [&](const Pairs& pairs) {
    const TestImage target = image(kRgba8, 4);
    const VkAttachmentDescription attachment{.format = kRgba8,
                                             .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
    const VkAttachmentReference first{};
    const VkSubpassDescription draws{.colorAttachmentCount = 1, .pColorAttachments = &first};
    const std::array subpasses{draws, VkSubpassDescription{}, draws};
    constexpr VkAccessFlags kWritten = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT;
    std::vector<VkSubpassDependency> all;
    for (const auto& [source, waiter] : pairs)
      all.push_back({source, waiter, kOutputStage, kOutputStage, kWritten, kWritten});
    VkRenderPass pass =
        MAKE(RenderPass, .attachmentCount = 1, .pAttachments = &attachment, .subpassCount = 3,
             .pSubpasses = subpasses.data(), .dependencyCount = static_cast<uint32_t>(all.size()),
             .pDependencies = all.data());
    VkFramebuffer framebuffer =
        MAKE(Framebuffer, .attachmentCount = 1, .pAttachments = &target.view, .layers = 1);
    const VkClearValue black{};
    const VkRenderPassBeginInfo begin{{}, nullptr, pass, framebuffer, kArea, 1, &black};
    VK(CmdBeginRenderPass)(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
    for (int i = 0; i < 2; ++i) VK(CmdNextSubpass)(commands, VK_SUBPASS_CONTENTS_INLINE);
    graphics(kCover, "layout(location = 0) out vec4 c; void main() { c = vec4(1); }",
             {.renderPass = pass, .subpass = 2});
    VK(CmdDraw)(commands, 3, 1, 0, 0);
    VK(CmdEndRenderPass)(commands);
    return reports().empty();
  };
  EXPECT_TRUE(is_clean({{0, 2}}));
  EXPECT_TRUE(is_clean({{0, 1}, {1, 2}}));
  EXPECT_FALSE(is_clean({{0, 1}}));
  EXPECT_FALSE(is_clean({{1, 2}}));
  EXPECT_FALSE(is_clean({{VK_SUBPASS_EXTERNAL, 2}}));
}

TEST_P(Sync, AnImageBarrierCoversOnlyItsLevelsAndLayers) {
  const TestImage target = image(kRgba8, 8, 2, 2);
  const VkImageSubresourceRange all{kColor, 0, 2, 0, 2};
  const VkClearColorValue black{};
  for (const uint32_t layer : {1, 0}) {
    VK(CmdClearColorImage)(commands, target.handle, kLayout, &black, 1, &all);
    const VkImageMemoryBarrier memory{.srcAccessMask = kFilled,
                                      .dstAccessMask = VK_ACCESS_TRANSFER_READ_BIT,
                                      .image = target.handle,
                                      .subresourceRange = {kColor, 1, 1, layer, 1}};
    VK(CmdPipelineBarrier)(commands, kTransfer, kTransfer, 0, 0, nullptr, 0, nullptr, 1, &memory);
    const VkBufferImageCopy region{.imageSubresource = {kColor, 1, 1, 1}, .imageExtent = {4, 4, 1}};
    VK(CmdCopyImageToBuffer)(commands, target.handle, kLayout, words, 1, &region);
    EXPECT_EQ(reports().empty(), layer == 1);
  }
}

}  // namespace
}  // namespace lockstep::harness::driver
