#include "harness/runner/needs.h"

#include <algorithm>
#include <map>

#include "compiler/frontend/reflect.h"
#include "harness/script/shaders/spirv.h"

namespace lockstep::harness::runner {
namespace {

using script::Requirements;

// SPIR-V's capabilities and extensions, with the Vulkan feature or extension that each needs.
constexpr std::pair<std::string_view, const char*> kShaderNeeds[] = {
    {"Float16", "shaderFloat16"},
    {"Float64", "shaderFloat64"},
    {"Int8", "shaderInt8"},
    {"Int16", "shaderInt16"},
    {"Int64", "shaderInt64"},
    {"Int64Atomics", "shaderBufferInt64Atomics"},
    {"ClipDistance", "shaderClipDistance"},
    {"CullDistance", "shaderCullDistance"},
    {"ImageCubeArray", "imageCubeArray"},
    {"SampledCubeArray", "imageCubeArray"},
    {"ImageGatherExtended", "shaderImageGatherExtended"},
    {"StorageImageMultisample", "shaderStorageImageMultisample"},
    {"SampleRateShading", "sampleRateShading"},
    {"InterpolationFunction", "sampleRateShading"},
    {"SparseResidency", "shaderResourceResidency"},
    {"StorageImageReadWithoutFormat", "shaderStorageImageReadWithoutFormat"},
    {"ImageMSArray", "shaderStorageImageMultisample"},
    {"Int64ImageEXT", "shaderImageInt64Atomics"},
    {"ShaderLayer", "shaderOutputLayer"},
    {"ShaderViewportIndex", "shaderOutputViewportIndex"},
    {"StorageImageWriteWithoutFormat", "shaderStorageImageWriteWithoutFormat"},
    {"MinLod", "shaderResourceMinLod"},
    {"MultiViewport", "multiViewport"},
    {"MultiView", "multiview"},
    {"DrawParameters", "shaderDrawParameters"},
    {"StorageBuffer16BitAccess", "storageBuffer16BitAccess"},
    {"StorageUniformBufferBlock16", "storageBuffer16BitAccess"},
    {"UniformAndStorageBuffer16BitAccess", "uniformAndStorageBuffer16BitAccess"},
    {"StorageUniform16", "uniformAndStorageBuffer16BitAccess"},
    {"StoragePushConstant16", "storagePushConstant16"},
    {"StorageInputOutput16", "storageInputOutput16"},
    {"StorageBuffer8BitAccess", "storageBuffer8BitAccess"},
    {"UniformAndStorageBuffer8BitAccess", "uniformAndStorageBuffer8BitAccess"},
    {"StoragePushConstant8", "storagePushConstant8"},
    {"VariablePointers", "variablePointers"},
    {"VariablePointersStorageBuffer", "variablePointersStorageBuffer"},
    {"PhysicalStorageBufferAddresses", "bufferDeviceAddress"},
    {"VulkanMemoryModel", "vulkanMemoryModel"},
    {"VulkanMemoryModelDeviceScope", "vulkanMemoryModelDeviceScope"},
    {"DemoteToHelperInvocation", "shaderDemoteToHelperInvocation"},
    {"RuntimeDescriptorArray", "runtimeDescriptorArray"},
    {"ShaderNonUniform", "VK_EXT_descriptor_indexing"},
    {"DotProduct", "shaderIntegerDotProduct"},
    {"GroupNonUniform", "SubgroupSupportedOperations.basic"},
    {"GroupNonUniformVote", "SubgroupSupportedOperations.vote"},
    {"GroupNonUniformArithmetic", "SubgroupSupportedOperations.arithmetic"},
    {"GroupNonUniformBallot", "SubgroupSupportedOperations.ballot"},
    {"GroupNonUniformShuffle", "SubgroupSupportedOperations.shuffle"},
    {"GroupNonUniformShuffleRelative", "SubgroupSupportedOperations.shuffleRelative"},
    {"GroupNonUniformClustered", "SubgroupSupportedOperations.clustered"},
    {"GroupNonUniformQuad", "SubgroupSupportedOperations.quad"},
    {"SPV_KHR_subgroup_uniform_control_flow", "shaderSubgroupUniformControlFlow"},
    {"SPV_KHR_terminate_invocation", "shaderTerminateInvocation"},
    {"SPV_KHR_workgroup_memory_explicit_layout", "workgroupMemoryExplicitLayout"},
    {"SPV_KHR_shader_ballot", "VK_EXT_shader_subgroup_ballot"},
    {"SPV_KHR_subgroup_vote", "VK_EXT_shader_subgroup_vote"},
    {"SPV_KHR_shader_clock", "shaderSubgroupClock"},
    {"SPV_EXT_shader_atomic_float_add", "VK_EXT_shader_atomic_float"},
    {"SPV_EXT_shader_atomic_float_min_max", "VK_EXT_shader_atomic_float2"},
    {"SPV_EXT_fragment_shader_interlock", "VK_EXT_fragment_shader_interlock"},
    {"SPV_KHR_fragment_shader_barycentric", "fragmentShaderBarycentric"},
    {"SPV_KHR_post_depth_coverage", "VK_EXT_post_depth_coverage"},
    {"SPV_EXT_shader_stencil_export", "VK_EXT_shader_stencil_export"},
    {"SPV_EXT_shader_viewport_index_layer", "VK_EXT_shader_viewport_index_layer"},
};

void add(Requirements& needs, const std::string& name) {
  (name.starts_with("VK_") ? needs.extensions : needs.features).push_back(name);
}

// Each of these execution modes needs the property for its width of float.
void add_float_controls(Requirements& needs, const std::vector<uint32_t>& words) {
  constexpr const char* kProperties[] = {"DenormPreserve", "DenormFlushToZero",
                                         "SignedZeroInfNanPreserve", "RoundingModeRTE",
                                         "RoundingModeRTZ"};
  for (const script::SpirvInstruction in : script::instructions_of(words)) {
    if (in.op() != spv::OpExecutionMode) continue;
    const uint32_t index = in[2] - spv::ExecutionModeDenormPreserve;
    if (index < std::size(kProperties))
      add(needs, fmt::format("shader{}Float{}", kProperties[index], in[3]));
  }
}

// Each operation has a feature for each kind of memory and width of float.
void add_float_atomics(Requirements& needs, const std::vector<uint32_t>& words) {
  std::map<uint32_t, uint32_t> widths;
  std::map<uint32_t, uint32_t> storages;  // Of pointers and of their types.
  for (const script::SpirvInstruction in : script::instructions_of(words)) {
    const spv::Op op = in.op();
    if (op == spv::OpTypeFloat) widths[in[1]] = in[2];
    if (op == spv::OpTypePointer) storages[in[1]] = in[2];
    if (op >= spv::OpVariable && op <= spv::OpPtrAccessChain && storages.contains(in[1]))
      storages.emplace(in[2], storages[in[1]]);
    if (op != spv::OpAtomicFAddEXT && op != spv::OpAtomicFMinEXT && op != spv::OpAtomicFMaxEXT)
      continue;
    const uint32_t storage = storages[in[3]];
    add(needs, fmt::format("shader{}Float{}Atomic{}",
                           storage == spv::StorageClassWorkgroup ? "Shared"
                           : storage == spv::StorageClassImage   ? "Image"
                                                                 : "Buffer",
                           widths[in[1]], op == spv::OpAtomicFAddEXT ? "Add" : "MinMax"));
  }
}

void add_shader(Requirements& needs, const script::Shader& shader) {
  constexpr uint32_t kVulkanMinorForSpirv[] = {0, 1, 1, 1, 1, 2, 3};
  constexpr unsigned kSpirvByExtension = 4;
  const auto module = compiler::frontend::describe_module(shader.spirv).value();
  needs.api_version = std::max(
      needs.api_version, VK_MAKE_API_VERSION(0, 1, kVulkanMinorForSpirv[module.spirv_minor], 0));
  if (module.spirv_minor == kSpirvByExtension) add(needs, "VK_KHR_spirv_1_4");
  for (const auto& [used, needed] : kShaderNeeds) {
    if (std::ranges::count(module.capabilities, used) != 0 ||
        std::ranges::count(module.extensions, used) != 0)
      add(needs, needed);
  }
  // Each way to index descriptors has a feature of the capability's name.
  for (const std::string& capability : module.capabilities) {
    if (capability.ends_with("Indexing")) add(needs, "shader" + capability);
  }
  add_float_controls(needs, shader.spirv);
  add_float_atomics(needs, shader.spirv);
}

void add_subgroup_stage(Requirements& needs, isa::Stage stage, const std::vector<uint32_t>& words) {
  bool uses_subgroups = false;
  bool uses_quads = false;
  for (const script::SpirvInstruction in : script::instructions_of(words)) {
    const spv::Op op = in.op();
    uses_subgroups |= op >= spv::OpGroupNonUniformElect && op <= spv::OpGroupNonUniformQuadSwap;
    uses_quads |= op == spv::OpGroupNonUniformQuadBroadcast || op == spv::OpGroupNonUniformQuadSwap;
  }
  const std::string_view name = stage == isa::Stage::kControl      ? "tessellationControl"
                                : stage == isa::Stage::kEvaluation ? "tessellationEvaluation"
                                                                   : isa::name(stage);
  if (uses_subgroups) add(needs, fmt::format("SubgroupSupportedStages.{}", name));
  if (uses_quads && isa::precedes_rasterizer(stage)) add(needs, "quadOperationsInAllStages");
}

bool is_list(VkPrimitiveTopology topology) {
  return topology == VK_PRIMITIVE_TOPOLOGY_POINT_LIST ||
         topology == VK_PRIMITIVE_TOPOLOGY_LINE_LIST ||
         topology == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
}

void add_pipeline(Requirements& needs, const script::Test& test, const script::Pipeline& pipeline) {
  const auto add_if = [&](bool used, const char* name) {
    if (used) add(needs, name);
  };
  const script::FixedState& state = pipeline.state;
  const VkPipelineColorBlendAttachmentState& blend = state.blend_at(0);
  const VkBlendFactor last_factor =
      std::max({blend.srcColorBlendFactor, blend.dstColorBlendFactor, blend.srcAlphaBlendFactor,
                blend.dstAlphaBlendFactor});
  add_if(state.polygon_mode != VK_POLYGON_MODE_FILL, "fillModeNonSolid");
  add_if(state.line_width != 1, "wideLines");
  add_if(state.logic_op_enable != VK_FALSE, "logicOp");
  add_if(state.depth_clamp != VK_FALSE, "depthClamp");
  add_if(state.depth_bias_clamp != 0, "depthBiasClamp");
  add_if(state.depth_bounds_test != VK_FALSE, "depthBounds");
  add_if(last_factor >= VK_BLEND_FACTOR_SRC1_COLOR, "dualSrcBlend");
  add_if(std::max(blend.colorBlendOp, blend.alphaBlendOp) > VK_BLEND_OP_MAX,
         "VK_EXT_blend_operation_advanced");
  add_if(state.primitive_restart != VK_FALSE && is_list(state.topology),
         "primitiveTopologyListRestart");
  add_if(state.blends_differ != VK_FALSE && pipeline.framebuffer.colours.size() > 1,
         "independentBlend");
  add_if(state.depth_from_minus_one != VK_FALSE, "depthClipControl");
  add_if(state.inverts_depth_clip != VK_FALSE, "depthClipEnable");
  add_if(state.provoking_vertex != VK_PROVOKING_VERTEX_MODE_FIRST_VERTEX_EXT,
         "provokingVertexLast");
  add_if(state.line_mode == VK_LINE_RASTERIZATION_MODE_RECTANGULAR_EXT, "rectangularLines");
  add_if(state.line_mode == VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT, "bresenhamLines");
  add_if(state.sample_shading != VK_FALSE, "sampleRateShading");
  add_if(state.alpha_to_one != VK_FALSE, "alphaToOne");
  add_if(pipeline.framebuffer.view_mask != 0, "multiview");
  for (const script::Binding& binding : pipeline.bindings) {
    for (const script::Descriptor& each : binding.descriptors) {
      add_if(each.sampler && !each.resource && test[each.sampler].has_custom_border(),
             "customBorderColorWithoutFormat");
    }
  }
  for (const script::VertexAttribute& attribute : pipeline.attributes) {
    add_if(attribute.divisor > 1, "vertexAttributeInstanceRateDivisor");
    add_if(attribute.divisor == 0, "vertexAttributeInstanceRateZeroDivisor");
  }
  for (const script::ShaderStage& stage : pipeline.stages) {
    add_subgroup_stage(needs, stage.stage, test[stage.shader].spirv);
    add_if(stage.stage == isa::Stage::kGeometry, "geometryShader");
    add_if(stage.stage == isa::Stage::kControl, "tessellationShader");
    add_if(stage.subgroup_size != 0 || stage.flags != 0, "subgroupSizeControl");
    add_if((stage.flags & VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT) != 0,
           "computeFullSubgroups");
  }
}

}  // namespace

Requirements requirements_of(const script::Test& test) {
  Requirements needs = test.requirements;
  // A test without a geometry stage asks for the feature to read gl_Layer or gl_PrimitiveID in a
  // fragment shader, and Lockstep's devices give those without it.
  std::erase(needs.features, "geometryShader");
  for (const script::Shader& shader : test.shaders) add_shader(needs, shader);
  for (const script::Pipeline& pipeline : test.pipelines) {
    if (!pipeline.variant_of) add_pipeline(needs, test, pipeline);
  }
  for (const script::Sampler& sampler : test.samplers) {
    if (sampler.has_custom_border()) add(needs, "customBorderColors");
    if (sampler.info.flags != 0) add(needs, "nonSeamlessCubeMap");
    if (sampler.info.anisotropyEnable != VK_FALSE) add(needs, "samplerAnisotropy");
    if (sampler.reduction != VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE)
      add(needs, "samplerFilterMinmax");
    if (std::max({sampler.info.addressModeU, sampler.info.addressModeV,
                  sampler.info.addressModeW}) == VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE) {
      add(needs, "VK_KHR_sampler_mirror_clamp_to_edge");
    }
  }
  for (const script::Command& command : test.commands) {
    const auto* draw = std::get_if<script::Draw>(&command.action);
    if (draw != nullptr && draw->indices && test[draw->indices].type.stride == 1)
      add(needs, "indexTypeUint8");
    if (draw != nullptr && draw->draw_index != 0) add(needs, "multiDrawIndirect");
  }
  return needs;
}

}  // namespace lockstep::harness::runner
