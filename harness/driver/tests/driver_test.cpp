// What scripts cannot ask of the driver.
#include <gmock/gmock.h>

#include <numeric>

#include "harness/driver/resources/address_space.h"
#include "harness/driver/tests/fixture.h"
#include "harness/protocol/extension.h"
#include "isa/isa.h"

namespace lockstep::harness::driver {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(AddressSpace, MemoryThatIsUsedAgainStartsAsZeros) {
  AddressSpace space;
  std::ranges::fill(space.allocate(8192)->bytes, 7);
  const OwnedBlock again = space.allocate(8192);
  EXPECT_EQ(std::ranges::count(again->bytes, 0), 8192);
}

TEST_P(DriverTest, HasTheFormatsThatVulkanRequires) {
  const auto features = [&](VkFormat format) {
    VkFormatProperties properties;
    VK(GetPhysicalDeviceFormatProperties)(physical, format, &properties);
    return properties.optimalTilingFeatures | properties.bufferFeatures;
  };
  const std::pair<VkFormatFeatureFlags, std::vector<VkFormat>> required[] = {
      {VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT,
       {VK_FORMAT_B4G4R4A4_UNORM_PACK16, VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, VK_FORMAT_R8_SNORM}},
      {VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT,
       {VK_FORMAT_R5G6B5_UNORM_PACK16, VK_FORMAT_A1R5G5B5_UNORM_PACK16, VK_FORMAT_B8G8R8A8_SRGB}},
      {VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT,
       {VK_FORMAT_B10G11R11_UFLOAT_PACK32, VK_FORMAT_A2B10G10R10_UINT_PACK32, VK_FORMAT_R16_SNORM}},
      {VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT,
       {VK_FORMAT_R32G32B32_SINT, VK_FORMAT_B8G8R8A8_UNORM, VK_FORMAT_A2B10G10R10_UNORM_PACK32}},
      {VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT, {VK_FORMAT_B10G11R11_UFLOAT_PACK32}},
      {VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT,
       {VK_FORMAT_D16_UNORM, VK_FORMAT_D32_SFLOAT_S8_UINT}}};
  for (const auto& [feature, formats] : required) {
    for (const VkFormat format : formats) EXPECT_NE(features(format) & feature, 0u) << format;
  }
  EXPECT_EQ(features(VK_FORMAT_ASTC_4x4_UNORM_BLOCK) != 0, traits().astc);
}

TEST_P(DriverTest, RefusesAFeatureThatItLacks) {
  const VkPhysicalDeviceFeatures features{.sparseBinding = VK_TRUE};
  const VkDeviceCreateInfo info{.pEnabledFeatures = &features};
  VkDevice refused;
  EXPECT_EQ(VK(CreateDevice)(physical, &info, nullptr, &refused), VK_ERROR_FEATURE_NOT_PRESENT);
}

TEST_P(DriverTest, WorkWaitsForTheHostsSemaphoreAndEvent) {
  const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                       VK_SEMAPHORE_TYPE_TIMELINE};
  VkSemaphore semaphore = MAKE(Semaphore, .pNext = &type);
  VkEvent event = MAKE(Event);
  VkFence fence = MAKE(Fence);
  const auto words = buffer(Words(2));
  VK(CmdFillBuffer)(commands, words.handle, 0, 4, 1);
  const VkDependencyInfo nothing{};
  VK(CmdWaitEvents2)(commands, 1, &event, &nothing);
  VK(CmdFillBuffer)(commands, words.handle, 4, VK_WHOLE_SIZE, 2);
  const VkSemaphoreSubmitInfo wait{.semaphore = semaphore, .value = 5};
  const VkCommandBufferSubmitInfo work{.commandBuffer = commands};
  const VkSubmitInfo2 info{{}, nullptr, 0, 1, &wait, 1, &work};
  ASSERT_EQ(VK(QueueSubmit2)(queue, 1, &info, fence), VK_SUCCESS);
  EXPECT_THAT(words.read(), ElementsAre(0, 0));
  const VkSemaphoreSignalInfo signal{.semaphore = semaphore, .value = 5};
  VK(SignalSemaphore)(device, &signal);
  EXPECT_THAT(words.read(), ElementsAre(1, 0));
  EXPECT_EQ(VK(WaitForFences)(device, 1, &fence, VK_TRUE, 1000), VK_TIMEOUT);
  VK(SetEvent)(device, event);
  EXPECT_THAT(words.read(), ElementsAre(1, 2));
  EXPECT_EQ(VK(GetFenceStatus)(device, fence), VK_SUCCESS);
}

TEST_P(DriverTest, BlitsBuildLevelsThatASamplerBlends) {
  const TestImage texture = image(kRgba8, 4, 3);
  Words stripes(16);
  for (size_t i = 0; i < stripes.size(); ++i) stripes[i] = i % 2 * 200;
  const VkBufferImageCopy upload{.imageSubresource = {kColor, 0, 0, 1}, .imageExtent = {4, 4, 1}};
  VK(CmdCopyBufferToImage)(commands, buffer(stripes).handle, texture.handle, kLayout, 1, &upload);
  const VkImageBlit halve{{kColor, 0, 0, 1}, {{}, {4, 4, 1}}, {kColor, 1, 0, 1}, {{}, {2, 2, 1}}};
  VK(CmdBlitImage)
  (commands, texture.handle, kLayout, texture.handle, kLayout, 1, &halve, VK_FILTER_LINEAR);
  const VkClearColorValue white{{1, 1, 1, 1}};
  const VkImageSubresourceRange last{kColor, 2, VK_REMAINING_MIP_LEVELS, 0, 1};
  VK(CmdClearColorImage)(commands, texture.handle, kLayout, &white, 1, &last);
  EXPECT_THAT(read(texture, 1), Each(100));

  const auto out = buffer(Words(3));
  describe(
      {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}, {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1}});
  write(0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {out.handle, 0, VK_WHOLE_SIZE});
  write(
      1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
      MAKE(ImageView, .image = texture.handle, .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = kRgba8,
           .components = {.g = VK_COMPONENT_SWIZZLE_R}, .subresourceRange = {kColor, 1, 2, 0, 1}),
      MAKE(Sampler, .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR, .maxLod = VK_LOD_CLAMP_NONE));
  compute(kOutput + std::string(R"(layout(binding = 1) uniform sampler2D levels;
    void main() {
      words[0] = uint(round(255 * textureLod(levels, vec2(0.3), 0.25).g));
      words[1] = textureSize(levels, 0).x;
      words[2] = textureQueryLevels(levels);
    })"));
  VK(CmdDispatch)(commands, 1, 1, 1);
  ASSERT_EQ(submit(), VK_SUCCESS);
  EXPECT_THAT(out.read(), ElementsAre(139, 2, 2));
}

TEST_P(DriverTest, TemplatesDynamicOffsetsAndInlineBlocksReachAShader) {
  Words numbers(128);
  std::iota(numbers.begin(), numbers.end(), 0);
  VkBuffer source = buffer(numbers).handle;
  const auto out = buffer(Words(20));
  describe({{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, 1},
            {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 2},
            {VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, 16}});
  const struct {
    VkDescriptorBufferInfo buffers[3];
    uint32_t constant;
  } data{{{out.handle, 0, 16}, {source, 0, 16}, {source, 64, 16}}, 77};
  const VkDescriptorUpdateTemplateEntry entries[] = {
      {0, 0, 1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, 0, 0},
      {1, 0, 2, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 24, 24},
      {2, 4, 4, VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, 72, 0}};
  VkDescriptorUpdateTemplate update =
      MAKE(DescriptorUpdateTemplate, .descriptorUpdateEntryCount = 3,
           .pDescriptorUpdateEntries = entries);
  VK(UpdateDescriptorSetWithTemplate)(device, set, update, &data);
  dynamic_offsets = {64, 128, 256};
  compute(kOutput + std::string(R"(layout(binding = 1) uniform In { uint first; } blocks[2];
    layout(binding = 2) uniform Inline { uint unused, constant; };
    void main() {
      uint id = gl_WorkGroupID.x - 5;
      words[id] = blocks[id].first + gl_NumWorkGroups.x;
      words[2] = constant;
      words[3] = words.length();
    })"));
  VK(CmdDispatchBase)(commands, 5, 0, 0, 2, 1, 1);
  ASSERT_EQ(submit(), VK_SUCCESS);
  EXPECT_THAT(Words(out.items.begin() + 15, out.items.end()), ElementsAre(0, 34, 82, 77, 4));
}

TEST_P(DriverTest, EachLaneMayPickItsOwnDescriptors) {
  describe({{kStorage, 4},
            {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 4},
            {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 4},
            {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 100'000}},
           3);
  compute(R"(#extension GL_EXT_nonuniform_qualifier : require
    layout(local_size_x = 6) in;
    layout(binding = 0) buffer Out { uint sum; } outs[];
    layout(binding = 1) uniform In { uint value; } ins[];
    layout(binding = 2, r32ui) uniform uimage2D images[];
    layout(binding = 3) uniform usampler2D textures[];
    void main() {
      uint id = gl_LocalInvocationIndex;
      atomicAdd(outs[nonuniformEXT(id % 3)].sum,
                ins[nonuniformEXT(id / 2)].value + imageLoad(images[nonuniformEXT(id / 3)], ivec2(0)).x +
                textureLod(textures[nonuniformEXT(2 - id % 3)], vec2(0.5), 0).x);
    })");
  VK(CmdDispatch)(commands, 1, 1, 1);
  // The set is written after it is bound, and only in part.
  std::vector<HostBuffer<uint32_t>> outs;
  for (uint32_t i = 0; i < 3; ++i) {
    write(0, kStorage, {outs.emplace_back(buffer(Words(1))).handle, 0, 4}, i);
    write(1, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, {buffer(Words(4, i)).handle, 0, 16}, i);
    const TestImage texture = image(kUint, 1);
    *static_cast<uint32_t*>(texture.data) = 100 << i;
    write(2, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, texture.view, {}, i);
    write(3, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, texture.view, MAKE(Sampler), i);
  }
  ASSERT_EQ(submit(), VK_SUCCESS);
  EXPECT_THAT((Words{outs[0].items[0], outs[1].items[0], outs[2].items[0]}),
              ElementsAre(1101, 702, 503));
}

TEST_P(DriverTest, IndirectDrawsHaveTheirParametersAndAttributes) {
  const auto out = buffer(Words(12));
  describe({{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}});
  write(0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {out.handle, 0, VK_WHOLE_SIZE});
  begin_rendering(commands, {.imageView = image(kUint, 4).view});
  const VkVertexInputBindingDescription bindings[] = {
      {0, 4, VK_VERTEX_INPUT_RATE_VERTEX}, {1, 4, VK_VERTEX_INPUT_RATE_INSTANCE}, {2, 0}};
  const VkVertexInputAttributeDescription attributes[] = {
      {0, 0, kUint}, {1, 1, kUint}, {2, 2, kUint, 4}};
  const VkPipelineVertexInputStateCreateInfo input{{}, nullptr, 0, 3, bindings, 3, attributes};
  const auto formats = drawing_to(kUint);
  graphics(kOutput + std::string(R"(layout(location = 0) in uint by_vertex;
    layout(location = 1) in uint by_instance;
    layout(location = 2) in uint by_draw;
    void main() {
      uint at = 6 * gl_DrawID;
      words[at] = gl_VertexIndex;   words[at + 1] = gl_InstanceIndex;
      words[at + 2] = gl_BaseVertex;   words[at + 3] = gl_BaseInstance;
      words[at + 4] = by_vertex;   words[at + 5] = by_instance + by_draw;
      gl_Position = vec4(0, 0, 0, 1);
    })"),
           "void main() {}", {.pNext = &formats, .pVertexInputState = &input});
  VkBuffer hundreds = buffer(Words{0, 100, 200, 300, 400, 500}).handle;
  const std::array sources{hundreds, hundreds, hundreds};
  const std::array<VkDeviceSize, 3> offsets{};
  VK(CmdBindVertexBuffers)(commands, 0, 3, sources.data(), offsets.data());
  VK(CmdBindIndexBuffer)
  (commands, buffer(std::vector<uint8_t>{1, 1, 1, 4, 4, 4}).handle, 0, VK_INDEX_TYPE_UINT8_EXT);
  const auto draws = buffer<VkDrawIndexedIndirectCommand>({{3, 1, 0, 2, 5}, {3, 1, 3, -2, 1}, {}});
  VK(CmdDrawIndexedIndirectCount)(commands, draws.handle, 0, buffer(Words{2}).handle, 0, 3, 20);
  ASSERT_EQ(submit(), VK_SUCCESS);
  EXPECT_THAT(out.read(), ElementsAre(3, 5, 2, 5, 300, 600, 2, 1, -2u, 1, 200, 200));
}

TEST_P(DriverTest, TimestampsRepeatExactly) {
  describe({{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}});
  write(0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {buffer(Words(64)).handle, 0, VK_WHOLE_SIZE});
  compute(kOutput + std::string("void main() { words[gl_WorkGroupID.x] += 1; }"));
  VkQueryPool pool = MAKE(QueryPool, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 3);
  for (uint32_t i = 0; i < 3; ++i) {
    VK(CmdDispatch)(commands, 64, 1, 1);
    VK(CmdWriteTimestamp2)(commands, 0, pool, i);
  }
  const auto times = buffer(Words(3));
  VK(CmdCopyQueryPoolResults)(commands, pool, 0, 3, times.handle, 0, 4, 0);
  ASSERT_EQ(submit(), VK_SUCCESS);
  EXPECT_GT(times.items[1], times.items[0]);
  EXPECT_EQ(times.items[2] - times.items[1], times.items[1] - times.items[0]);
}

TEST_P(DriverTest, AnExecutablesAssemblyIsItsMachineCode) {
  const VkPipelineExecutableInfoKHR info{.pipeline = compute("void main() {}")};
  std::array<VkPipelineExecutableInternalRepresentationKHR, 2> forms{};
  uint32_t count = forms.size();
  VK(GetPipelineExecutableInternalRepresentationsKHR)(device, &info, &count, forms.data());
  std::string text(forms[0].dataSize, ' ');
  isa::Code code(forms[1].dataSize);
  forms[0].pData = text.data();
  forms[1].pData = code.data();
  ASSERT_EQ(
      VK(GetPipelineExecutableInternalRepresentationsKHR)(device, &info, &count, forms.data()),
      VK_SUCCESS);
  text.pop_back();
  EXPECT_STREQ(forms[1].name, "Machine code");
  EXPECT_EQ(isa::assemble(GetParam(), text, forms[0].name).value(), code);
}

TEST_P(DriverTest, AFaultReachesTheMessengerAndLosesTheDevice) {
  std::string messages;
  const VkDebugUtilsMessengerCreateInfoEXT listener{
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT,
      .pfnUserCallback = [](auto, auto, const auto* message, void* out) -> VkBool32 {
        *static_cast<std::string*>(out) += message->pMessage;
        return VK_FALSE;
      },
      .pUserData = &messages};
  VkDebugUtilsMessengerEXT messenger;
  VK(CreateDebugUtilsMessengerEXT)(instance, &listener, nullptr, &messenger);
  VkPipeline pipeline = compute(R"(#extension GL_EXT_buffer_reference : require
    layout(buffer_reference) buffer Word { uint value; };
    layout(push_constant) uniform Constants { Word stray; };
    void main() { stray.value = 1; })");
  const VkDebugUtilsObjectNameInfoEXT name{
      {}, nullptr, VK_OBJECT_TYPE_PIPELINE, reinterpret_cast<uint64_t>(pipeline), "wild store"};
  VK(SetDebugUtilsObjectNameEXT)(device, &name);
  VK(CmdDispatch)(commands, 1, 1, 1);
  EXPECT_EQ(submit(), VK_ERROR_DEVICE_LOST);
  EXPECT_EQ(VK(DeviceWaitIdle)(device), VK_ERROR_DEVICE_LOST);
  EXPECT_THAT(messages, HasSubstr("wild store: compute shader, line 5"));
  VK(DestroyDebugUtilsMessengerEXT)(instance, messenger, nullptr);
}

TEST_P(DriverTest, ACopyOutOfBoundsIsReportedAndHarmless) {
  std::string messages;
  const protocol::DeviceOptions options{
      .callback = [](const protocol::Event* event,
                     void* out) { *static_cast<std::string*>(out) += event->message; },
      .user_data = &messages};
  reinterpret_cast<protocol::SetOptions>(find_entry_point(protocol::kSetOptionsName))(device,
                                                                                      &options);
  const VkBufferCopy region{0, 4, 8};
  VK(CmdCopyBuffer)(commands, buffer(Words(2)).handle, buffer(Words(2)).handle, 1, &region);
  EXPECT_EQ(submit(), VK_ERROR_DEVICE_LOST);
  EXPECT_THAT(messages, HasSubstr("8 bytes at offset 4 of a buffer of 8"));
}

TEST_P(DriverTest, ASwapchainLendsEachImageUntilItIsPresented) {
  VkSwapchainKHR swapchain = own(
      VK(CreateSwapchainKHR), VK(DestroySwapchainKHR),
      VkSwapchainCreateInfoKHR{.minImageCount = 2, .imageFormat = kRgba8, .imageExtent = {4, 4}});
  VkSemaphore ready = MAKE(Semaphore);
  uint32_t first = 0;
  uint32_t next = 0;
  ASSERT_EQ(VK(AcquireNextImageKHR)(device, swapchain, 0, ready, {}, &first), VK_SUCCESS);
  ASSERT_EQ(VK(AcquireNextImageKHR)(device, swapchain, 0, {}, MAKE(Fence), &next), VK_SUCCESS);
  EXPECT_EQ(VK(AcquireNextImageKHR)(device, swapchain, 0, {}, MAKE(Fence), &next), VK_NOT_READY);
  const VkPresentInfoKHR present{{}, nullptr, 1, &ready, 1, &swapchain, &first};
  ASSERT_EQ(VK(QueuePresentKHR)(queue, &present), VK_SUCCESS);
  ASSERT_EQ(VK(AcquireNextImageKHR)(device, swapchain, 0, ready, {}, &next), VK_SUCCESS);
  EXPECT_EQ(next, first);
}

}  // namespace
}  // namespace lockstep::harness::driver
