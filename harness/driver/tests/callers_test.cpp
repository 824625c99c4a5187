// What Vulkan lets a program do, and Lockstep's own runner never does.
#include <gmock/gmock.h>

#include <cfenv>
#include <thread>

#include "harness/driver/tests/fixture.h"

namespace lockstep::harness::driver {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST_P(DriverTest, TheProgramsRoundingModeNeitherMattersNorChanges) {
  const auto out = buffer(Words(1));
  describe({{kStorage, 1}});
  write(0, kStorage, {out.handle, 0, VK_WHOLE_SIZE});
  const TestImage target = image(kRgba8, 4);
  const VkClearColorValue dark{{0.001f, 0.005f, 0, 0}};
  const VkImageSubresourceRange all{kColor, 0, 1, 0, 1};

  std::fesetround(FE_UPWARD);
  compute(kOutput + std::string(R"(void main() {
    uint tiny = 0x30000000;
    words[0] = floatBitsToUint(1 + uintBitsToFloat(tiny));
  })"));
  VK(CmdDispatch)(commands, 1, 1, 1);
  VK(CmdClearColorImage)(commands, target.handle, kLayout, &dark, 1, &all);
  const Words texels = read(target);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);

  EXPECT_THAT(out.read(), ElementsAre(0x3f800000));
  EXPECT_THAT(texels, Each(0x0100));
}

TEST_P(DriverTest, AConstantThatTheShaderLacksMayHaveAnySize) {
  const auto out = buffer(Words(1));
  describe({{kStorage, 1}});
  write(0, kStorage, {out.handle, 0, VK_WHOLE_SIZE});
  const uint32_t values[] = {1, 2, 3, 4};
  const VkSpecializationMapEntry entries[] = {{9, 0, sizeof values}, {0, 8, 4}};
  const VkSpecializationInfo constants{2, entries, sizeof values, values};
  compute(kOutput + std::string(R"(layout(constant_id = 0) const uint value = 0;
    void main() { words[0] = value; })"),
          &constants);
  VK(CmdDispatch)(commands, 1, 1, 1);
  ASSERT_EQ(submit(), VK_SUCCESS);
  EXPECT_THAT(out.read(), ElementsAre(3));
}

TEST_P(DriverTest, OnlyALayoutThatEndsVariablyHasAVariableCount) {
  const VkDescriptorSetLayoutBinding binding{0, kStorage, 4};
  const auto most = [&](VkDescriptorBindingFlags flag) {
    const VkDescriptorSetLayoutBindingFlagsCreateInfo flags{
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, 1, &flag};
    const VkDescriptorSetLayoutCreateInfo info{{}, &flags, 0, 1, &binding};
    VkDescriptorSetVariableDescriptorCountLayoutSupport variable{
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_LAYOUT_SUPPORT};
    VkDescriptorSetLayoutSupport support{.pNext = &variable};
    VK(GetDescriptorSetLayoutSupport)(device, &info, &support);
    return variable.maxVariableDescriptorCount;
  };
  EXPECT_EQ(most(0), 0u);
  EXPECT_EQ(most(VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT), 500000u);
}

TEST_P(DriverTest, ASecondaryBufferDrawsInThePrimarysRendering) {
  const TestImage target = image(kUint, 4);
  const VkCommandBufferAllocateInfo info{
      {}, nullptr, MAKE(CommandPool), VK_COMMAND_BUFFER_LEVEL_SECONDARY, 1};
  VkCommandBuffer other{};
  VK(AllocateCommandBuffers)(device, &info, &other);
  std::swap(commands, other);
  const auto formats = drawing_to(kUint);
  graphics(kCover, "layout(location = 0) out uint word; void main() { word = 7; }",
           {.pNext = &formats});
  VK(CmdDraw)(commands, 3, 1, 0, 0);
  std::swap(commands, other);
  begin_rendering(commands, {.imageView = target.view});
  VK(CmdExecuteCommands)(commands, 1, &other);
  VK(CmdEndRendering)(commands);
  EXPECT_THAT(read(target), Each(7));
}

TEST_P(DriverTest, OneThreadWaitsForWhatAnotherSubmits) {
  const auto words = buffer(Words(1));
  VK(CmdFillBuffer)(commands, words.handle, 0, VK_WHOLE_SIZE, 7);
  VkFence fence = MAKE(Fence);
  const VkSubmitInfo info{.commandBufferCount = 1, .pCommandBuffers = &commands};
  const std::jthread other([&] { VK(QueueSubmit)(queue, 1, &info, fence); });
  ASSERT_EQ(VK(WaitForFences)(device, 1, &fence, VK_TRUE, UINT64_MAX), VK_SUCCESS);
  EXPECT_THAT(words.read(), ElementsAre(7));
}

TEST_P(DriverTest, AShortArrayIsFilledAsFarAsItGoes) {
  std::array<VkPhysicalDevice, 3> devices{};
  uint32_t count = 2;
  EXPECT_EQ(VK(EnumeratePhysicalDevices)(instance, &count, devices.data()), VK_INCOMPLETE);
  EXPECT_EQ(count, 2u);
  EXPECT_THAT(devices, ElementsAre(testing::NotNull(), testing::NotNull(), nullptr));
}

TEST_P(DriverTest, BinarySemaphoresNeedNoValues) {
  VkSemaphore semaphore = MAKE(Semaphore);
  const VkTimelineSemaphoreSubmitInfo no_values{
      .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, .signalSemaphoreValueCount = 1};
  const VkSubmitInfo infos[] = {
      {.pNext = &no_values, .signalSemaphoreCount = 1, .pSignalSemaphores = &semaphore},
      {.waitSemaphoreCount = 1, .pWaitSemaphores = &semaphore}};
  VkFence fence = MAKE(Fence);
  VK(QueueSubmit)(queue, 2, infos, fence);
  EXPECT_EQ(VK(GetFenceStatus)(device, fence), VK_SUCCESS);
}

TEST_P(DriverTest, APipelineThatDiscardsNeedsNoFormats) {
  const auto out = buffer(Words(3));
  describe({{kStorage, 1}});
  write(0, kStorage, {out.handle, 0, VK_WHOLE_SIZE});
  const VkPipelineRenderingCreateInfo no_formats{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, .colorAttachmentCount = 1};
  const VkPipelineRasterizationStateCreateInfo discard{.rasterizerDiscardEnable = VK_TRUE};
  begin_rendering(commands, {});
  graphics(kOutput + std::string("void main() { words[gl_VertexIndex] = 7; }"), "void main() {}",
           {.pNext = &no_formats, .pRasterizationState = &discard});
  VK(CmdDraw)(commands, 3, 1, 0, 0);
  ASSERT_EQ(submit(), VK_SUCCESS);
  EXPECT_THAT(out.read(), Each(7));
}

TEST_P(DriverTest, AnImageMayTakeASwapchainsMemory) {
  VkSwapchainKHR swapchain = own(
      VK(CreateSwapchainKHR), VK(DestroySwapchainKHR),
      VkSwapchainCreateInfoKHR{.minImageCount = 2, .imageFormat = kUint, .imageExtent = {4, 4}});
  std::array<VkImage, 2> images{};
  uint32_t count = images.size();
  VK(GetSwapchainImagesKHR)(device, swapchain, &count, images.data());
  const VkImageCreateInfo info = image(kUint, 4).info;
  VkImage alias = own(VK(CreateImage), VK(DestroyImage), info);
  const VkBindImageMemorySwapchainInfoKHR second{
      VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_SWAPCHAIN_INFO_KHR, nullptr, swapchain, 1};
  const VkBindImageMemoryInfo binding{.pNext = &second, .image = alias};
  ASSERT_EQ(VK(BindImageMemory2)(device, 1, &binding), VK_SUCCESS);
  const VkClearColorValue seven{.uint32 = {7}};
  const VkImageSubresourceRange all{kColor, 0, 1, 0, 1};
  VK(CmdClearColorImage)(commands, alias, kLayout, &seven, 1, &all);
  EXPECT_THAT(read({.handle = images[1], .info = info}), Each(7));
}

TEST_P(DriverTest, AnAbsentFeatureStillHasItsCoreFunctions) {
  ASSERT_NE(VK(CreateSamplerYcbcrConversion), nullptr);
  const VkSamplerYcbcrConversionCreateInfo info{};
  VkSamplerYcbcrConversion conversion{};
  EXPECT_EQ(VK(CreateSamplerYcbcrConversion)(device, &info, nullptr, &conversion),
            VK_ERROR_FEATURE_NOT_PRESENT);
  VK(DestroySamplerYcbcrConversion)(device, VK_NULL_HANDLE, nullptr);
}

}  // namespace
}  // namespace lockstep::harness::driver
