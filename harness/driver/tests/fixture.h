// A device of one target, and short ways to make Vulkan objects on it.
#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "harness/driver/api/api.h"
#include "harness/driver/chips/chip.h"

#define VK(name) reinterpret_cast<PFN_vk##name>(find_entry_point("vk" #name))
// Calls vkCreate<Type>, and destroys the object after the test.
#define MAKE(Type, ...) own(VK(Create##Type), VK(Destroy##Type), Vk##Type##CreateInfo{__VA_ARGS__})

namespace lockstep::harness::driver {

using Words = std::vector<uint32_t>;

inline constexpr VkFormat kUint = VK_FORMAT_R32_UINT;
inline constexpr VkFormat kRgba8 = VK_FORMAT_R8G8B8A8_UNORM;
inline constexpr VkDescriptorType kStorage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
inline constexpr VkRect2D kArea{{}, {4, 4}};
inline constexpr char kOutput[] = "layout(binding = 0) buffer Out { uint words[]; };";
inline constexpr char kCover[] = R"(void main() {
  gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex & 2) * 2 - 1, 0.25, 1); })";

inline VkPipelineRenderingCreateInfo drawing_to(const VkFormat& format, uint32_t view_mask = 0) {
  return {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, nullptr, view_mask, 1, &format};
}

inline void begin_rendering(VkCommandBuffer commands, const VkRenderingAttachmentInfo& color,
                            uint32_t view_mask = 0,
                            const VkRenderingAttachmentInfo* depth = nullptr) {
  const VkRenderingInfo info{{}, nullptr, 0, kArea, 1, view_mask, 1, &color, depth, depth};
  VK(CmdBeginRendering)(commands, &info);
}

template <class Item>
struct HostBuffer {
  VkBuffer handle;
  std::span<Item> items;

  std::vector<Item> read() const { return {items.begin(), items.end()}; }
};

class DriverTest : public testing::TestWithParam<isa::Target> {
 protected:
  static constexpr VkImageLayout kLayout = VK_IMAGE_LAYOUT_GENERAL;
  static constexpr VkImageAspectFlags kColor = VK_IMAGE_ASPECT_COLOR_BIT;

  struct TestImage {
    VkImage handle;
    VkImageView view;
    VkImageCreateInfo info;
    void* data;
  };

  void SetUp() override;
  void TearDown() override;

  template <class Info, class Handle>
  Handle own(VkResult (*create)(VkDevice, const Info*, Allocator, Handle*),
             void (*destroy)(VkDevice, Handle, Allocator), const Info& info) {
    Handle handle{};
    EXPECT_EQ(create(device, &info, nullptr, &handle), VK_SUCCESS);
    cleanups_.emplace_back([=, this] { destroy(device, handle, nullptr); });
    return handle;
  }

  template <class Item>
  HostBuffer<Item> buffer(const std::vector<Item>& contents) {
    VkBuffer handle = MAKE(Buffer, .size = contents.size() * sizeof(Item));
    void* data = nullptr;
    VK(BindBufferMemory)(device, handle, memory(contents.size() * sizeof(Item), &data), 0);
    std::ranges::copy(contents, static_cast<Item*>(data));
    return {handle, {static_cast<Item*>(data), contents.size()}};
  }

  TestImage image(const VkImageCreateInfo& info);
  // Of a square, 2D or a 2D array.
  TestImage image(VkFormat format, uint32_t size, uint32_t levels = 1, uint32_t layers = 1,
                  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT);
  // Submits what has been recorded, and gives one level of a format of four bytes.
  std::vector<uint32_t> read(const TestImage& image, uint32_t level = 0,
                             VkImageAspectFlags aspect = kColor);

  // Makes `layout` and `set`, with one binding for each type and count.
  void describe(const std::vector<std::pair<VkDescriptorType, uint32_t>>& bindings,
                uint32_t variable_count = 0);
  void write(uint32_t binding, VkDescriptorType type, VkDescriptorBufferInfo info,
             uint32_t element = 0);
  void write(uint32_t binding, VkDescriptorType type, VkImageView view, VkSampler sampler = {},
             uint32_t element = 0);

  // These bind the pipeline and the set. Shaders come without their #version.
  VkPipeline compute(const std::string& shader, const VkSpecializationInfo* constants = nullptr);
  // Its viewport and scissor are 4 by 4. `info` brings the attachments, and may bring more.
  VkPipeline graphics(const std::string& vertex, const std::string& fragment,
                      VkGraphicsPipelineCreateInfo info,
                      VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT);

  VkResult submit();
  // Runs one invocation of `body` on the buffer `words`, and gives what that then holds.
  Words run_on(const Words& words, const std::string& declarations, const std::string& body);
  const ChipTraits& traits() const;

  VkPhysicalDeviceFeatures features{};  // For SetUp to enable.
  const void* more_features = nullptr;
  VkInstance instance{};
  VkPhysicalDevice physical{};
  VkDevice device{};
  VkQueue queue{};
  VkCommandBuffer commands{};
  VkDescriptorSetLayout set_layout{};
  VkPipelineLayout layout{};
  VkDescriptorSet set{};
  std::vector<uint32_t> dynamic_offsets;
  std::vector<std::pair<isa::Stage, std::string>> more_stages;  // For `graphics` to add.

 private:
  VkDeviceMemory memory(uint64_t size, void** data);
  VkPipelineShaderStageCreateInfo stage(isa::Stage stage, const std::string& text);
  VkPipeline bind(VkPipelineBindPoint point, VkPipeline pipeline);

  std::vector<std::function<void()>> cleanups_;
};

}  // namespace lockstep::harness::driver
