#include "harness/runner/limits.h"

#include <algorithm>
#include <map>

#include "harness/runner/pipelines.h"
#include "harness/script/shaders/interface.h"
#include "harness/script/shaders/spirv.h"
#include "support/error.h"

namespace lockstep::harness::runner {
namespace {

namespace frontend = compiler::frontend;
using script::Binding;
using script::Descriptor;
using script::Pipeline;

constexpr uint32_t kComponentsInALocation = 4;

void at_most(uint64_t used, uint64_t limit, std::string_view name) {
  if (used > limit) unsupported("the device's {} is {}, and the test needs {}", name, limit, used);
}

uint32_t locations_of(const std::vector<frontend::Varying>& varyings) {
  uint32_t count = 0;
  for (const frontend::Varying& varying : varyings) count = std::max(count, varying.location + 1);
  return count;
}

bool filters(const VkSamplerCreateInfo& sampler) {
  return sampler.magFilter == VK_FILTER_LINEAR || sampler.minFilter == VK_FILTER_LINEAR ||
         sampler.mipmapMode == VK_SAMPLER_MIPMAP_MODE_LINEAR;
}

// The sets and bindings of the images and texel buffers on which a module does atomics.
std::set<std::pair<uint32_t, uint32_t>> slots_with_atomics(const std::vector<uint32_t>& module) {
  std::map<uint32_t, std::pair<uint32_t, uint32_t>> slots;  // By pointer.
  std::set<std::pair<uint32_t, uint32_t>> found;
  for (const script::SpirvInstruction in : script::instructions_of(module)) {
    if (in.op() == spv::OpDecorate && in[2] == spv::DecorationDescriptorSet)
      slots[in[1]].first = in[3];
    if (in.op() == spv::OpDecorate && in[2] == spv::DecorationBinding) slots[in[1]].second = in[3];
    if (in.op() == spv::OpAccessChain && slots.contains(in[3])) slots[in[2]] = slots[in[3]];
    if (in.op() == spv::OpImageTexelPointer && slots.contains(in[3])) found.insert(slots[in[3]]);
  }
  return found;
}

class Checker {
 public:
  Checker(const script::Test& test, const Device& device)
      : test_(test), device_(device), limits_(device.properties().limits) {}

  void run() const {
    at_most(push_constant_bytes_of(test_), limits_.maxPushConstantsSize, "maxPushConstantsSize");
    for (const Pipeline& pipeline : test_.pipelines) {
      check_descriptor_counts(pipeline);
      for (const Binding& binding : pipeline.bindings) {
        for (const Descriptor& descriptor : binding.descriptors)
          check_descriptor(binding, descriptor);
      }
      if (!pipeline.is_compute()) {
        check_vertex_input(pipeline);
        check_framebuffer(pipeline);
      }
      // Lockstep's compilers refuse what their chips cannot run, which saves reading each shader.
      if (device_.is_lockstep() || pipeline.variant_of) continue;
      for (const script::ShaderStage& stage : pipeline.stages) check_shader(pipeline, stage);
    }
    for (const script::Command& command : test_.commands) {
      const auto* dispatch = std::get_if<script::Dispatch>(&command.action);
      for (size_t axis = 0; dispatch != nullptr && axis < dispatch->groups.size(); ++axis) {
        at_most(dispatch->groups[axis], limits_.maxComputeWorkGroupCount[axis],
                "maxComputeWorkGroupCount");
      }
    }
  }

 private:
  void need_for_buffers(VkFormat format, VkFormatFeatureFlags feature, const char* use) const {
    if ((device_.format_properties(format).bufferFeatures & feature) == 0)
      unsupported("the device lacks {} {}", script::find_format(format)->name, use);
  }

  void need_for_images(VkFormat format, VkFormatFeatureFlags feature, const char* use) const {
    if ((device_.format_properties(format).optimalTilingFeatures & feature) == 0)
      unsupported("the device lacks {} of {} images", use, script::find_format(format)->name);
  }

  // Every stage of a pipeline sees all its descriptors.
  void check_descriptor_counts(const Pipeline& pipeline) const {
    std::map<VkDescriptorType, uint64_t> counts;
    uint64_t resources = pipeline.framebuffer.colours.size();
    for (const Binding& binding : pipeline.bindings) {
      at_most(binding.set + 1, limits_.maxBoundDescriptorSets, "maxBoundDescriptorSets");
      counts[binding.type] += binding.descriptors.size();
      if (binding.type != VK_DESCRIPTOR_TYPE_SAMPLER) resources += binding.descriptors.size();
    }
    const uint64_t combined = counts[VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER];
    const uint64_t dynamic_uniform = counts[VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC];
    const uint64_t dynamic_storage = counts[VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC];
    at_most(counts[VK_DESCRIPTOR_TYPE_SAMPLER] + combined, limits_.maxPerStageDescriptorSamplers,
            "maxPerStageDescriptorSamplers");
    at_most(counts[VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER] + dynamic_uniform,
            limits_.maxPerStageDescriptorUniformBuffers, "maxPerStageDescriptorUniformBuffers");
    at_most(counts[VK_DESCRIPTOR_TYPE_STORAGE_BUFFER] + dynamic_storage,
            limits_.maxPerStageDescriptorStorageBuffers, "maxPerStageDescriptorStorageBuffers");
    at_most(counts[VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE] + combined +
                counts[VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER],
            limits_.maxPerStageDescriptorSampledImages, "maxPerStageDescriptorSampledImages");
    at_most(
        counts[VK_DESCRIPTOR_TYPE_STORAGE_IMAGE] + counts[VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER],
        limits_.maxPerStageDescriptorStorageImages, "maxPerStageDescriptorStorageImages");
    at_most(counts[VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT],
            limits_.maxPerStageDescriptorInputAttachments, "maxPerStageDescriptorInputAttachments");
    at_most(dynamic_uniform, limits_.maxDescriptorSetUniformBuffersDynamic,
            "maxDescriptorSetUniformBuffersDynamic");
    at_most(dynamic_storage, limits_.maxDescriptorSetStorageBuffersDynamic,
            "maxDescriptorSetStorageBuffersDynamic");
    at_most(resources, limits_.maxPerStageResources, "maxPerStageResources");
  }

  void check_descriptor(const Binding& binding, const Descriptor& descriptor) const {
    if (!descriptor.resource) return;
    const VkFormat format = test_[descriptor.resource].type.format;
    if (binding.is_image()) {
      if (descriptor.sampler) check_filter(format, test_[descriptor.sampler].info);
      return;
    }
    const bool is_storage = binding.is_writable();
    VkDeviceSize alignment = limits_.minTexelBufferOffsetAlignment;
    if (binding.type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER ||
        binding.type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER) {
      need_for_buffers(format,
                       is_storage ? VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT
                                  : VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT,
                       "texel buffers");
      at_most(test_.bytes_in(descriptor) / script::find_format(format)->planes[0].texel_bytes,
              limits_.maxTexelBufferElements, "maxTexelBufferElements");
    } else if (is_storage) {
      alignment = limits_.minStorageBufferOffsetAlignment;
      at_most(test_.bytes_in(descriptor), limits_.maxStorageBufferRange, "maxStorageBufferRange");
    } else {
      alignment = limits_.minUniformBufferOffsetAlignment;
      at_most(test_.bytes_in(descriptor), limits_.maxUniformBufferRange, "maxUniformBufferRange");
    }
    if (descriptor.offset % alignment != 0 || descriptor.dynamic_offset % alignment != 0)
      unsupported("the device needs buffer offsets that are multiples of {}", alignment);
  }

  // A depth comparison may be filtered in any format.
  void check_filter(VkFormat format, const VkSamplerCreateInfo& sampler) const {
    if (filters(sampler) && sampler.compareEnable == VK_FALSE)
      need_for_images(format, VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT,
                      "linear filtering");
  }

  void check_vertex_input(const Pipeline& pipeline) const {
    at_most(pipeline.attributes.size(), limits_.maxVertexInputBindings, "maxVertexInputBindings");
    for (const script::VertexAttribute& attribute : pipeline.attributes) {
      need_for_buffers(attribute.format, VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT, "vertex attributes");
      at_most(uint64_t{attribute.location} + 1, limits_.maxVertexInputAttributes,
              "maxVertexInputAttributes");
      at_most(attribute.offset, limits_.maxVertexInputAttributeOffset,
              "maxVertexInputAttributeOffset");
      at_most(attribute.stride, limits_.maxVertexInputBindingStride, "maxVertexInputBindingStride");
    }
  }

  void check_framebuffer(const Pipeline& pipeline) const {
    const script::Framebuffer& framebuffer = pipeline.framebuffer;
    at_most(framebuffer.width, limits_.maxFramebufferWidth, "maxFramebufferWidth");
    at_most(framebuffer.height, limits_.maxFramebufferHeight, "maxFramebufferHeight");
    for (const script::Attachment& colour : framebuffer.colours) {
      at_most(uint64_t{colour.location} + 1, limits_.maxColorAttachments, "maxColorAttachments");
      if (pipeline.state.blend_at(colour.location).blendEnable != VK_FALSE)
        need_for_images(test_[colour.resource].type.format,
                        VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT, "blending");
    }
    const float width = pipeline.state.line_width;
    if (width < limits_.lineWidthRange[0] || width > limits_.lineWidthRange[1])
      unsupported("the device lacks lines of width {}", width);
    const VkViewport area = viewport_of(pipeline);
    const auto [least, most] =
        std::minmax({area.x, area.y, area.x + area.width, area.y + area.height});
    if (least < limits_.viewportBoundsRange[0] || most > limits_.viewportBoundsRange[1] ||
        area.width > static_cast<float>(limits_.maxViewportDimensions[0]) ||
        std::abs(area.height) > static_cast<float>(limits_.maxViewportDimensions[1]))
      unsupported("the device lacks viewports as large as the test's");
  }

  void check_atomics(const Pipeline& pipeline, const script::Shader& shader) const {
    const auto slots = slots_with_atomics(shader.spirv);
    for (const Binding& binding : pipeline.bindings) {
      if (!slots.contains({binding.set, binding.binding}) || binding.is_empty()) continue;
      const VkFormat format = test_[binding.descriptors[0].resource].type.format;
      if (binding.is_image()) {
        need_for_images(format, VK_FORMAT_FEATURE_STORAGE_IMAGE_ATOMIC_BIT, "atomics");
      } else {
        need_for_buffers(format, VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_ATOMIC_BIT, "atomics");
      }
    }
  }

  void check_shader(const Pipeline& pipeline, const script::ShaderStage& stage) const {
    check_atomics(pipeline, test_[stage.shader]);
    // A shader that the front end refuses can still run on a reference.
    auto shader = script::reflect(test_, stage);
    if (!shader) return;
    if (stage.stage == isa::Stage::kCompute) {
      uint64_t invocations = 1;
      for (size_t axis = 0; axis < shader->workgroup_size.size(); ++axis) {
        at_most(shader->workgroup_size[axis], limits_.maxComputeWorkGroupSize[axis],
                "maxComputeWorkGroupSize");
        invocations *= shader->workgroup_size[axis];
      }
      at_most(invocations, limits_.maxComputeWorkGroupInvocations,
              "maxComputeWorkGroupInvocations");
      at_most(shader->shared_bytes, limits_.maxComputeSharedMemorySize,
              "maxComputeSharedMemorySize");
      return;
    }
    const bool is_vertex = isa::precedes_rasterizer(stage.stage);
    if (stage.stage == isa::Stage::kVertex) {
      at_most(uint64_t{locations_of(shader->outputs)} * kComponentsInALocation,
              limits_.maxVertexOutputComponents, "maxVertexOutputComponents");
    } else if (!is_vertex) {
      at_most(uint64_t{locations_of(shader->inputs)} * kComponentsInALocation,
              limits_.maxFragmentInputComponents, "maxFragmentInputComponents");
    }
    const char* feature = is_vertex ? "vertexPipelineStoresAndAtomics" : "fragmentStoresAndAtomics";
    const auto is_written = [](const frontend::Binding& binding) { return binding.usage.written; };
    if (std::ranges::any_of(shader->bindings, is_written) && !device_.features().has(feature))
      unsupported("the device lacks {}", feature);
  }

  const script::Test& test_;
  const Device& device_;
  const VkPhysicalDeviceLimits& limits_;
};

}  // namespace

void check_limits(const script::Test& test, const Device& device) { Checker(test, device).run(); }

}  // namespace lockstep::harness::runner
