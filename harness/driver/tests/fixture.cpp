#include "harness/driver/tests/fixture.h"

#include "compiler/frontend/source/source.h"
#include "harness/driver/api/formats.h"
#include "harness/driver/api/instance.h"
#include "harness/protocol/extension.h"

namespace lockstep::harness::driver {

INSTANTIATE_TEST_SUITE_P(, DriverTest, testing::ValuesIn(isa::kDefaultTargets),
                         [](const auto& test) { return std::string(isa::name(test.param)); });

void DriverTest::SetUp() {
  const VkInstanceCreateInfo instance_info{};
  ASSERT_EQ(VK(CreateInstance)(&instance_info, nullptr, &instance), VK_SUCCESS);
  std::array<VkPhysicalDevice, isa::kDefaultTargets.size()> devices{};
  uint32_t count = devices.size();
  VK(EnumeratePhysicalDevices)(instance, &count, devices.data());
  physical = devices[static_cast<int>(GetParam())];
  const protocol::DeviceOptions options{.pNext = more_features, .compile = {.validate = true}};
  const VkDeviceCreateInfo device_info{.pNext = &options, .pEnabledFeatures = &features};
  ASSERT_EQ(VK(CreateDevice)(physical, &device_info, nullptr, &device), VK_SUCCESS);
  VK(GetDeviceQueue)(device, 0, 0, &queue);
  const VkCommandBufferAllocateInfo info{.commandPool = MAKE(CommandPool), .commandBufferCount = 1};
  VK(AllocateCommandBuffers)(device, &info, &commands);
  describe({});
}

void DriverTest::TearDown() {
  for (; !cleanups_.empty(); cleanups_.pop_back()) cleanups_.back()();
  VK(DestroyDevice)(device, nullptr);
  VK(DestroyInstance)(instance, nullptr);
}

VkDeviceMemory DriverTest::memory(uint64_t size, void** data) {
  VkDeviceMemory handle =
      own(VK(AllocateMemory), VK(FreeMemory), VkMemoryAllocateInfo{.allocationSize = size});
  VK(MapMemory)(device, handle, 0, size, 0, data);
  return handle;
}

DriverTest::TestImage DriverTest::image(VkFormat format, uint32_t size, uint32_t levels,
                                        uint32_t layers, VkSampleCountFlagBits samples) {
  return image({.imageType = VK_IMAGE_TYPE_2D,
                .format = format,
                .extent = {size, size, 1},
                .mipLevels = levels,
                .arrayLayers = layers,
                .samples = samples});
}

DriverTest::TestImage DriverTest::image(const VkImageCreateInfo& info) {
  VkImage handle = own(VK(CreateImage), VK(DestroyImage), info);
  VkMemoryRequirements needs;
  VK(GetImageMemoryRequirements)(device, handle, &needs);
  void* data = nullptr;
  VK(BindImageMemory)(device, handle, memory(needs.size, &data), 0);
  const VkImageViewType type = info.imageType == VK_IMAGE_TYPE_3D ? VK_IMAGE_VIEW_TYPE_3D
                               : info.arrayLayers > 1             ? VK_IMAGE_VIEW_TYPE_2D_ARRAY
                                                                  : VK_IMAGE_VIEW_TYPE_2D;
  const VkImageSubresourceRange all{format_aspects(info.format), 0, VK_REMAINING_MIP_LEVELS, 0,
                                    VK_REMAINING_ARRAY_LAYERS};
  VkImageView view = MAKE(ImageView, .image = handle, .viewType = type, .format = info.format,
                          .subresourceRange = all);
  return {handle, view, info, data};
}

std::vector<uint32_t> DriverTest::read(const TestImage& image, uint32_t level,
                                       VkImageAspectFlags aspect) {
  const uint32_t size = image.info.extent.width >> level;
  const uint32_t depth = std::max(image.info.extent.depth >> level, 1u);
  const auto texels = buffer(Words(size * size * depth * image.info.arrayLayers));
  const VkBufferImageCopy region{.imageSubresource = {aspect, level, 0, image.info.arrayLayers},
                                 .imageExtent = {size, size, depth}};
  VK(CmdCopyImageToBuffer)(commands, image.handle, kLayout, texels.handle, 1, &region);
  EXPECT_EQ(submit(), VK_SUCCESS);
  return texels.read();
}

void DriverTest::describe(const std::vector<std::pair<VkDescriptorType, uint32_t>>& bindings,
                          uint32_t variable_count) {
  std::vector<VkDescriptorSetLayoutBinding> infos;
  for (const auto& [type, count] : bindings) infos.push_back({uint32_t(infos.size()), type, count});
  std::vector<VkDescriptorBindingFlags> flags(infos.size());
  if (variable_count != 0) flags.back() = VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT;
  const VkDescriptorSetLayoutBindingFlagsCreateInfo more{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr,
      uint32_t(flags.size()), flags.data()};
  const VkDescriptorSetVariableDescriptorCountAllocateInfo counts{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO, nullptr, 1,
      &variable_count};
  set_layout = MAKE(DescriptorSetLayout, .pNext = &more, .bindingCount = uint32_t(infos.size()),
                    .pBindings = infos.data());
  const VkPushConstantRange range{VK_SHADER_STAGE_ALL, 0, kMaxPushConstantBytes};
  layout = MAKE(PipelineLayout, .setLayoutCount = 1, .pSetLayouts = &set_layout,
                .pushConstantRangeCount = 1, .pPushConstantRanges = &range);
  const VkDescriptorSetAllocateInfo info{{}, &counts, MAKE(DescriptorPool), 1, &set_layout};
  VK(AllocateDescriptorSets)(device, &info, &set);
}

void DriverTest::write(uint32_t binding, VkDescriptorType type, VkDescriptorBufferInfo info,
                       uint32_t element) {
  const VkWriteDescriptorSet update{{}, nullptr, set, binding, element, 1, type, nullptr, &info};
  VK(UpdateDescriptorSets)(device, 1, &update, 0, nullptr);
}

void DriverTest::write(uint32_t binding, VkDescriptorType type, VkImageView view, VkSampler sampler,
                       uint32_t element) {
  const VkDescriptorImageInfo info{sampler, view, kLayout};
  const VkWriteDescriptorSet update{{}, nullptr, set, binding, element, 1, type, &info};
  VK(UpdateDescriptorSets)(device, 1, &update, 0, nullptr);
}

VkPipelineShaderStageCreateInfo DriverTest::stage(isa::Stage stage, const std::string& text) {
  const auto words = compiler::frontend::compile_glsl("#version 460\n" + text, stage, {}).value();
  return {.stage = to_stage_bit(stage),
          .module = MAKE(ShaderModule, .codeSize = 4 * words.size(), .pCode = words.data()),
          .pName = "main"};
}

VkPipeline DriverTest::bind(VkPipelineBindPoint point, VkPipeline pipeline) {
  if (pipeline == VK_NULL_HANDLE) throw std::runtime_error("the pipeline was refused");
  cleanups_.emplace_back([=, this] { VK(DestroyPipeline)(device, pipeline, nullptr); });
  VK(CmdBindPipeline)(commands, point, pipeline);
  VK(CmdBindDescriptorSets)
  (commands, point, layout, 0, 1, &set, dynamic_offsets.size(), dynamic_offsets.data());
  return pipeline;
}

VkPipeline DriverTest::compute(const std::string& shader, const VkSpecializationInfo* constants) {
  VkComputePipelineCreateInfo info{.stage = stage(isa::Stage::kCompute, shader), .layout = layout};
  info.stage.pSpecializationInfo = constants;
  VkPipeline pipeline{};
  VK(CreateComputePipelines)(device, {}, 1, &info, nullptr, &pipeline);
  return bind(VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
}

VkPipeline DriverTest::graphics(const std::string& vertex, const std::string& fragment,
                                VkGraphicsPipelineCreateInfo info, VkSampleCountFlagBits samples) {
  std::vector stages{stage(isa::Stage::kVertex, vertex), stage(isa::Stage::kFragment, fragment)};
  for (const auto& [which, text] : more_stages) stages.push_back(stage(which, text));
  const VkPipelineVertexInputStateCreateInfo no_input{};
  const VkPipelineInputAssemblyStateCreateInfo assembly{.topology =
                                                            VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  const VkViewport viewport{0, 0, 4, 4, 0, 1};
  const VkRect2D scissor{{}, {4, 4}};
  const VkPipelineViewportStateCreateInfo view{{}, nullptr, 0, 1, &viewport, 1, &scissor};
  const VkPipelineRasterizationStateCreateInfo rasterization{.lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo multisample{.rasterizationSamples = samples};
  const VkPipelineColorBlendAttachmentState writes{.colorWriteMask = 15};
  const VkPipelineColorBlendStateCreateInfo blend{.attachmentCount = 1, .pAttachments = &writes};
  info.stageCount = stages.size();
  info.pStages = stages.data();
  if (info.pVertexInputState == nullptr) info.pVertexInputState = &no_input;
  if (info.pInputAssemblyState == nullptr) info.pInputAssemblyState = &assembly;
  if (info.pViewportState == nullptr) info.pViewportState = &view;
  if (info.pRasterizationState == nullptr) info.pRasterizationState = &rasterization;
  if (info.pMultisampleState == nullptr) info.pMultisampleState = &multisample;
  if (info.pColorBlendState == nullptr) info.pColorBlendState = &blend;
  info.layout = layout;
  VkPipeline pipeline{};
  VK(CreateGraphicsPipelines)(device, {}, 1, &info, nullptr, &pipeline);
  return bind(VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
}

Words DriverTest::run_on(const Words& words, const std::string& declarations,
                         const std::string& body) {
  const auto data = buffer(words);
  describe({{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}});
  write(0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, {data.handle, 0, VK_WHOLE_SIZE});
  compute(declarations + "\n" + kOutput + "void main() {" + body + "}");
  VK(CmdDispatch)(commands, 1, 1, 1);
  EXPECT_EQ(submit(), VK_SUCCESS);
  return data.read();
}

const ChipTraits& DriverTest::traits() const { return from(physical)->traits; }

VkResult DriverTest::submit() {
  const VkSubmitInfo info{.commandBufferCount = 1, .pCommandBuffers = &commands};
  const VkResult result = VK(QueueSubmit)(queue, 1, &info, VK_NULL_HANDLE);
  VK(ResetCommandBuffer)(commands, 0);
  return result;
}

}  // namespace lockstep::harness::driver
