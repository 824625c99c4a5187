#include "harness/runner/pipelines.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "harness/script/shaders/spirv.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::harness::runner {
namespace {

// Every device has this many. A shader may declare more of them than its script sets.
constexpr size_t kUsualPushConstantBytes = 128;

// What extensions add to the rasterization state. Each is chained only where it changes something.
class RasterizationChain {
 public:
  explicit RasterizationChain(const script::FixedState& state) {
    clip_.depthClipEnable = state.depth_clamp;
    vertex_.provokingVertexMode = state.provoking_vertex;
    lines_.lineRasterizationMode = state.line_mode;
    if (state.inverts_depth_clip != VK_FALSE) clip_.pNext = std::exchange(first_, &clip_);
    if (state.provoking_vertex != VK_PROVOKING_VERTEX_MODE_FIRST_VERTEX_EXT)
      vertex_.pNext = std::exchange(first_, &vertex_);
    if (state.line_mode != VK_LINE_RASTERIZATION_MODE_DEFAULT_EXT)
      lines_.pNext = std::exchange(first_, &lines_);
  }

  const void* first() const { return first_; }

 private:
  const void* first_ = nullptr;
  VkPipelineRasterizationDepthClipStateCreateInfoEXT clip_{
      VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT};
  VkPipelineRasterizationProvokingVertexStateCreateInfoEXT vertex_{
      VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT};
  VkPipelineRasterizationLineStateCreateInfoEXT lines_{
      VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT};
};

VkPipelineRasterizationStateCreateInfo rasterization_of(const script::FixedState& state,
                                                        const RasterizationChain& chain) {
  return {.sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
          .pNext = chain.first(),
          .depthClampEnable = state.depth_clamp,
          .rasterizerDiscardEnable = state.rasterizer_discard,
          .polygonMode = state.polygon_mode,
          .cullMode = state.cull_mode,
          .frontFace = state.front_face,
          .depthBiasEnable = state.depth_bias,
          .depthBiasConstantFactor = state.depth_bias_constant,
          .depthBiasClamp = state.depth_bias_clamp,
          .depthBiasSlopeFactor = state.depth_bias_slope,
          .lineWidth = state.line_width};
}

VkPipelineDepthStencilStateCreateInfo depth_stencil_of(const script::FixedState& state) {
  return {.sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
          .depthTestEnable = state.depth_test,
          .depthWriteEnable = state.depth_write,
          .depthCompareOp = state.depth_compare,
          .depthBoundsTestEnable = state.depth_bounds_test,
          .stencilTestEnable = state.stencil_test,
          .front = state.front,
          .back = state.back,
          .minDepthBounds = state.min_depth_bounds,
          .maxDepthBounds = state.max_depth_bounds};
}

bool has_first_group(const script::Test& test) {
  return std::ranges::any_of(test.commands, [](const script::Command& command) {
    const auto* dispatch = std::get_if<script::Dispatch>(&command.action);
    return dispatch != nullptr && std::ranges::max(dispatch->first_group) != 0;
  });
}

// ANV says that subgroups have 32 invocations, and then fills only 8 or 16 of them if it likes. A
// shader that numbers its invocations by gl_SubgroupID counts on their being full.
bool needs_reported_subgroup_size(const Device& device, const script::ShaderStage& stage,
                                  const std::vector<uint32_t>& spirv) {
  const Features& features = device.features();
  return !device.is_lockstep() && stage.flags == 0 && features.has("subgroupSizeControl") &&
         features.min_subgroup_size != features.subgroup_size &&
         (features.sized_subgroup_stages & to_vulkan(stage.stage)) != 0 &&
         script::declares_built_in(spirv, spv::BuiltInSubgroupId);
}

}  // namespace

uint32_t push_constant_bytes_of(const script::Test& test) {
  size_t bytes = kUsualPushConstantBytes;
  for (const script::Command& command : test.commands) {
    if (const auto* draw = std::get_if<script::Draw>(&command.action))
      bytes = std::max(bytes, draw->push_constants.size());
    if (const auto* run = std::get_if<script::Dispatch>(&command.action))
      bytes = std::max(bytes, run->push_constants.size());
  }
  return align_up(bytes, sizeof(uint32_t));
}

VkViewport viewport_of(const script::Pipeline& pipeline) {
  if (pipeline.state.viewport.width != 0) return pipeline.state.viewport;
  return {.width = static_cast<float>(pipeline.framebuffer.width),
          .height = static_cast<float>(pipeline.framebuffer.height),
          .maxDepth = 1};
}

// A stage's create info, with all that it points to.
struct Pipelines::StageInfo {
  VkPipelineShaderStageCreateInfo info{VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO};
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroup{
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO};
  VkSpecializationInfo specialization{};
  std::vector<VkSpecializationMapEntry> entries;
  std::vector<uint64_t> constants;
};

Pipelines::Pipelines(Session& session, Storage& storage, const script::Test& test,
                     const ExecuteOptions& options)
    : session_(session),
      storage_(storage),
      test_(test),
      options_(options),
      push_constant_bytes_(push_constant_bytes_of(test)),
      modules_(test.shaders.size()),
      built_(test.pipelines.size()) {}

uint32_t Pipelines::subgroup_size_of(const script::ShaderStage& stage) const {
  const Features& features = session_.device.features();
  const uint32_t size =
      stage.subgroup_size == script::kSmallestSubgroup  ? features.min_subgroup_size
      : stage.subgroup_size == script::kLargestSubgroup ? features.max_subgroup_size
                                                        : stage.subgroup_size;
  if (size < features.min_subgroup_size || size > features.max_subgroup_size ||
      !std::has_single_bit(size) ||
      (features.sized_subgroup_stages & to_vulkan(stage.stage)) == 0) {
    unsupported("the device lacks a required subgroup size of {} in {} shaders", size,
                isa::name(stage.stage));
  }
  return size;
}

void Pipelines::fill_stage(const script::ShaderStage& stage, StageInfo& out) {
  VkShaderModule& module = modules_[stage.shader.index];
  if (module == VK_NULL_HANDLE) {
    const std::vector<uint32_t>& words = test_[stage.shader].spirv;
    const VkShaderModuleCreateInfo info{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                        .codeSize = words.size() * sizeof(uint32_t),
                                        .pCode = words.data()};
    module = session_.create(session_.vk.vkCreateShaderModule, session_.vk.vkDestroyShaderModule,
                             info, "vkCreateShaderModule");
  }
  for (const script::Specialization& constant : stage.specializations) {
    out.entries.push_back({constant.id,
                           static_cast<uint32_t>(out.constants.size() * sizeof(uint64_t)),
                           constant.bytes});
    out.constants.push_back(constant.bits);
  }
  out.specialization = {static_cast<uint32_t>(out.entries.size()), out.entries.data(),
                        out.constants.size() * sizeof(uint64_t), out.constants.data()};
  out.info.flags = stage.flags;
  out.info.stage = to_vulkan(stage.stage);
  out.info.module = module;
  out.info.pName = stage.entry_point.c_str();
  if (!out.entries.empty()) out.info.pSpecializationInfo = &out.specialization;
  if (stage.subgroup_size != 0) {
    out.subgroup.requiredSubgroupSize = subgroup_size_of(stage);
    out.info.pNext = &out.subgroup;
  } else if (needs_reported_subgroup_size(session_.device, stage, test_[stage.shader].spirv)) {
    out.subgroup.requiredSubgroupSize = session_.device.features().subgroup_size;
    out.info.pNext = &out.subgroup;
  }
}

VkResult Pipelines::create_graphics(const script::Pipeline& pipeline,
                                    VkGraphicsPipelineCreateInfo info, BuiltPipeline& built) {
  std::vector<VkVertexInputBindingDescription> bindings;
  std::vector<VkVertexInputAttributeDescription> attributes;
  std::vector<VkVertexInputBindingDivisorDescriptionEXT> divisors;
  for (const script::VertexAttribute& attribute : pipeline.attributes) {
    const auto index = static_cast<uint32_t>(bindings.size());
    bindings.push_back({index, attribute.stride, attribute.rate});
    attributes.push_back({attribute.location, index, attribute.format, attribute.offset});
    if (attribute.divisor != 1) divisors.push_back({index, attribute.divisor});
  }
  const VkPipelineVertexInputDivisorStateCreateInfoEXT divided{
      VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_EXT, nullptr,
      static_cast<uint32_t>(divisors.size()), divisors.data()};
  const auto count = static_cast<uint32_t>(bindings.size());
  const VkPipelineVertexInputStateCreateInfo input{
      VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
      divisors.empty() ? nullptr : &divided,
      0,
      count,
      bindings.data(),
      count,
      attributes.data()};
  const script::FixedState& state = pipeline.state;
  const script::Framebuffer& framebuffer = pipeline.framebuffer;
  const VkPipelineInputAssemblyStateCreateInfo assembly{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
      .topology = state.topology,
      .primitiveRestartEnable = state.primitive_restart};
  const VkViewport area = viewport_of(pipeline);
  const VkRect2D scissor = state.has_scissor != VK_FALSE
                               ? state.scissor
                               : VkRect2D{{}, {framebuffer.width, framebuffer.height}};
  const VkPipelineViewportDepthClipControlCreateInfoEXT from_minus_one{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT, nullptr, VK_TRUE};
  const VkPipelineViewportStateCreateInfo viewport{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
      .pNext = state.depth_from_minus_one != VK_FALSE ? &from_minus_one : nullptr,
      .viewportCount = 1,
      .pViewports = &area,
      .scissorCount = 1,
      .pScissors = &scissor};
  const RasterizationChain chain(state);
  const VkPipelineRasterizationStateCreateInfo rasterization = rasterization_of(state, chain);
  const VkPipelineMultisampleStateCreateInfo multisample{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
      .rasterizationSamples = static_cast<VkSampleCountFlagBits>(test_.samples_of(framebuffer)),
      .sampleShadingEnable = state.sample_shading,
      .minSampleShading = 1,
      .pSampleMask = &state.sample_mask,
      .alphaToCoverageEnable = state.alpha_to_coverage,
      .alphaToOneEnable = state.alpha_to_one};
  const VkPipelineDepthStencilStateCreateInfo depth_stencil = depth_stencil_of(state);

  built.target = create_render_target(session_, storage_, test_, framebuffer);
  std::vector blends(built.target.colour_locations, state.blend);
  for (const script::Attachment& colour : framebuffer.colours) {
    blends[colour.location] = state.blend_at(colour.location);
    blends[colour.location].colorWriteMask &= colour.write_mask;
  }
  VkPipelineColorBlendStateCreateInfo blend{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
      .logicOpEnable = state.logic_op_enable,
      .logicOp = state.logic_op,
      .attachmentCount = built.target.colour_locations,
      .pAttachments = blends.data()};
  std::ranges::copy(state.blend_constants, blend.blendConstants);
  info.pVertexInputState = &input;
  info.pInputAssemblyState = &assembly;
  const VkPipelineTessellationStateCreateInfo tessellation{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO,
      .patchControlPoints = state.patch_control_points};
  if (state.topology == VK_PRIMITIVE_TOPOLOGY_PATCH_LIST) info.pTessellationState = &tessellation;
  info.pViewportState = &viewport;
  info.pRasterizationState = &rasterization;
  info.pMultisampleState = &multisample;
  info.pDepthStencilState = &depth_stencil;
  info.pColorBlendState = &blend;
  info.renderPass = built.target.render_pass;
  return session_.vk.vkCreateGraphicsPipelines(session_.context.device, VK_NULL_HANDLE, 1, &info,
                                               nullptr, &built.pipeline);
}

const BuiltPipeline& Pipelines::get(script::PipelineId id) {
  BuiltPipeline& built = built_[id.index];
  if (built.pipeline != VK_NULL_HANDLE) return built;
  const script::Pipeline& pipeline = test_[id];
  built.descriptors = create_descriptors(session_, storage_, test_, pipeline, push_constant_bytes_);
  if (pipeline.variant_of) {
    const BuiltPipeline& original = get(pipeline.variant_of);
    built.pipeline = original.pipeline;
    built.target = original.target;
    return built;
  }

  std::vector<StageInfo> stage_infos(pipeline.stages.size());
  std::vector<VkPipelineShaderStageCreateInfo> stages;
  for (size_t i = 0; i < stage_infos.size(); ++i) {
    fill_stage(pipeline.stages[i], stage_infos[i]);
    stages.push_back(stage_infos[i].info);
  }
  std::vector<protocol::CodeOverride> overrides;
  for (const CodeOverride& each : options_.overrides) {
    if (each.pipeline == id)
      overrides.push_back(
          {to_vulkan(each.stage), each.code.data(), static_cast<uint32_t>(each.code.size())});
  }
  // A tag of zero is left to mean no pipeline.
  const protocol::PipelineOptions ours{.tag = id.index + 1,
                                       .override_count = static_cast<uint32_t>(overrides.size()),
                                       .overrides = overrides.data()};
  const void* next =
      session_.context.set_options != nullptr && !session_.device.on_shim() ? &ours : nullptr;
  const bool keeps_code = (session_.device.on_shim() ? options_.estimates : options_.keep_code) &&
                          session_.device.features().has("pipelineExecutableInfo");
  VkPipelineCreateFlags flags =
      keeps_code ? VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |
                       (session_.device.on_shim()
                            ? 0
                            : VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR)
                 : 0;

  if (pipeline.is_compute()) {
    if (has_first_group(test_)) flags |= VK_PIPELINE_CREATE_DISPATCH_BASE_BIT;
    const VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, next,
                                           flags, stages[0], built.descriptors.layout};
    check(session_.vk.vkCreateComputePipelines(session_.context.device, VK_NULL_HANDLE, 1, &info,
                                               nullptr, &built.pipeline),
          "vkCreateComputePipelines");
  } else {
    const VkGraphicsPipelineCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = next,
        .flags = flags,
        .stageCount = static_cast<uint32_t>(stages.size()),
        .pStages = stages.data(),
        .layout = built.descriptors.layout};
    check(create_graphics(pipeline, info, built), "vkCreateGraphicsPipelines");
  }
  session_.own(built.pipeline, session_.vk.vkDestroyPipeline);
  if (keeps_code) read_executables(id, built.pipeline);
  return built;
}

void Pipelines::read_executables(script::PipelineId id, VkPipeline pipeline) {
  const VolkDeviceTable& vk = session_.vk;
  VkDevice device = session_.context.device;
  const VkPipelineInfoKHR whole{.sType = VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, .pipeline = pipeline};
  const auto parts = enumerate(
      [&](auto* count, auto* list) {
        vk.vkGetPipelineExecutablePropertiesKHR(device, &whole, count, list);
      },
      VkPipelineExecutablePropertiesKHR{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR});
  for (uint32_t index = 0; index < parts.size(); ++index) {
    const auto stage = from_vulkan(parts[index].stages);
    if (!stage) continue;
    Executable& executable = executables_.emplace_back(
        Executable{.pipeline = id, .stage = *stage, .subgroup_size = parts[index].subgroupSize});
    const VkPipelineExecutableInfoKHR part{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr,
                                           pipeline, index};
    for (const auto& statistic : enumerate(
             [&](auto* count, auto* list) {
               vk.vkGetPipelineExecutableStatisticsKHR(device, &part, count, list);
             },
             VkPipelineExecutableStatisticKHR{
                 VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR})) {
      if (statistic.format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR)
        executable.statistics.push_back({statistic.name, statistic.value.u64});
    }
    if (session_.device.on_shim()) continue;  // The shim gives the code.

    const auto query_forms = [&](auto* count, auto* list) {
      vk.vkGetPipelineExecutableInternalRepresentationsKHR(device, &part, count, list);
    };
    auto forms = enumerate(query_forms,
                           VkPipelineExecutableInternalRepresentationKHR{
                               VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR});
    for (auto& form : forms) {
      if (std::string_view(form.name) == "Assembly") {
        executable.assembly.resize(form.dataSize);
        form.pData = executable.assembly.data();
      } else if (std::string_view(form.name) == "Machine code") {
        executable.code.resize(form.dataSize);
        form.pData = executable.code.data();
      }
    }
    auto count = static_cast<uint32_t>(forms.size());
    query_forms(&count, forms.data());
    executable.assembly.resize(std::strlen(executable.assembly.c_str()));
  }
}

}  // namespace lockstep::harness::runner
