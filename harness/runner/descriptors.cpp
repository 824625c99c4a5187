#include <algorithm>
#include <tuple>

#include "harness/runner/pipelines.h"

namespace lockstep::harness::runner {
namespace {

using script::Binding;
using script::Descriptor;

bool is_dynamic(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC ||
         type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

VkDescriptorSetLayout create_set_layout(Session& session, const script::Pipeline& pipeline,
                                        uint32_t set, VkShaderStageFlags stages) {
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  for (const Binding& binding : pipeline.bindings) {
    if (binding.set != set) continue;
    const bool is_input = binding.type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
    bindings.push_back({binding.binding, binding.type,
                        static_cast<uint32_t>(binding.descriptors.size()),
                        is_input ? VkShaderStageFlags{VK_SHADER_STAGE_FRAGMENT_BIT} : stages});
  }
  const VkDescriptorSetLayoutCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
      .bindingCount = static_cast<uint32_t>(bindings.size()),
      .pBindings = bindings.data()};
  return session.create(session.vk.vkCreateDescriptorSetLayout,
                        session.vk.vkDestroyDescriptorSetLayout, info,
                        "vkCreateDescriptorSetLayout");
}

std::vector<VkDescriptorSet> allocate_sets(Session& session, const script::Pipeline& pipeline,
                                           const std::vector<VkDescriptorSetLayout>& layouts) {
  std::vector<VkDescriptorPoolSize> sizes;
  for (const Binding& binding : pipeline.bindings)
    sizes.push_back({binding.type, static_cast<uint32_t>(binding.descriptors.size())});
  const auto count = static_cast<uint32_t>(layouts.size());
  const VkDescriptorPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                        .maxSets = count,
                                        .poolSizeCount = static_cast<uint32_t>(sizes.size()),
                                        .pPoolSizes = sizes.data()};
  const VkDescriptorSetAllocateInfo info{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
      .descriptorPool =
          session.create(session.vk.vkCreateDescriptorPool, session.vk.vkDestroyDescriptorPool,
                         pool, "vkCreateDescriptorPool"),
      .descriptorSetCount = count,
      .pSetLayouts = layouts.data()};
  std::vector<VkDescriptorSet> sets(count);
  check(session.vk.vkAllocateDescriptorSets(session.context.device, &info, sets.data()),
        "vkAllocateDescriptorSets");
  return sets;
}

VkSampler create_sampler(Session& session, const script::Sampler& sampler, VkFormat format) {
  const VkSamplerReductionModeCreateInfo reduction{
      VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO, nullptr, sampler.reduction};
  VkSamplerCreateInfo info = sampler.info;
  if (sampler.reduction != VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE) info.pNext = &reduction;
  const VkSamplerCustomBorderColorCreateInfoEXT border{
      VK_STRUCTURE_TYPE_SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT, info.pNext,
      std::bit_cast<VkClearColorValue>(sampler.border_colour), format};
  if (sampler.has_custom_border()) info.pNext = &border;
  return session.create(session.vk.vkCreateSampler, session.vk.vkDestroySampler, info,
                        "vkCreateSampler");
}

void write_descriptor(Session& session, Storage& storage, const script::Test& test,
                      const Binding& binding, uint32_t element, VkDescriptorSet set) {
  const Descriptor& descriptor = binding.descriptors[element];
  VkDescriptorImageInfo image{.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
  VkDescriptorBufferInfo buffer{};
  VkBufferView texels = VK_NULL_HANDLE;
  if (descriptor.sampler) {
    image.sampler = create_sampler(
        session, test[descriptor.sampler],
        descriptor.resource ? test[descriptor.resource].type.format : VK_FORMAT_UNDEFINED);
  }
  if (binding.is_image()) {
    image.imageView = storage.shader_view(descriptor);
  } else if (binding.type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER ||
             binding.type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER) {
    texels = storage.texel_view(descriptor);
  } else if (descriptor.resource) {
    buffer = {storage.buffer(descriptor.resource), descriptor.offset, test.bytes_in(descriptor)};
  }
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstSet = set,
                                   .dstBinding = binding.binding,
                                   .dstArrayElement = element,
                                   .descriptorCount = 1,
                                   .descriptorType = binding.type,
                                   .pImageInfo = &image,
                                   .pBufferInfo = &buffer,
                                   .pTexelBufferView = &texels};
  session.vk.vkUpdateDescriptorSets(session.context.device, 1, &write, 0, nullptr);
}

}  // namespace

Descriptors create_descriptors(Session& session, Storage& storage, const script::Test& test,
                               const script::Pipeline& pipeline, uint32_t push_constant_bytes) {
  // Dynamic offsets go in the order of sets and bindings.
  std::vector<Binding> bindings = pipeline.bindings;
  std::ranges::sort(bindings, {}, [](const Binding& binding) {
    return std::tuple(binding.set, binding.binding);
  });
  const uint32_t set_count = bindings.empty() ? 0 : bindings.back().set + 1;

  VkShaderStageFlags stages = 0;
  for (const script::ShaderStage& stage : pipeline.stages) stages |= to_vulkan(stage.stage);
  std::vector<VkDescriptorSetLayout> layouts;
  for (uint32_t set = 0; set < set_count; ++set)
    layouts.push_back(create_set_layout(session, pipeline, set, stages));
  const VkPushConstantRange push_range{VK_SHADER_STAGE_ALL, 0, push_constant_bytes};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .setLayoutCount = set_count,
                                        .pSetLayouts = layouts.data(),
                                        .pushConstantRangeCount = 1,
                                        .pPushConstantRanges = &push_range};
  Descriptors descriptors{
      .layout = session.create(session.vk.vkCreatePipelineLayout,
                               session.vk.vkDestroyPipelineLayout, info, "vkCreatePipelineLayout"),
      .push_constant_bytes = push_constant_bytes};
  if (set_count != 0) descriptors.sets = allocate_sets(session, pipeline, layouts);
  for (const Binding& binding : bindings) {
    for (uint32_t element = 0; element < binding.descriptors.size(); ++element) {
      if (!binding.is_empty())
        write_descriptor(session, storage, test, binding, element, descriptors.sets[binding.set]);
      if (is_dynamic(binding.type))
        descriptors.dynamic_offsets.push_back(binding.descriptors[element].dynamic_offset);
    }
  }
  return descriptors;
}

}  // namespace lockstep::harness::runner
