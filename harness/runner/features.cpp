#include "harness/runner/features.h"

#include <algorithm>

#include "harness/runner/instance.h"

namespace lockstep::harness::runner {
namespace {

constexpr uint32_t kNever = 99;

struct FeatureStructure {
  VkStructureType type;
  std::string_view extension;
  uint32_t core_since;     // N of Vulkan 1.N.
  std::string_view names;  // Of its flags, in order.
};

// clang-format off
constexpr FeatureStructure kStructures[] = {
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
     "", 0,
     "robustBufferAccess fullDrawIndexUint32 imageCubeArray independentBlend geometryShader "
     "tessellationShader sampleRateShading dualSrcBlend logicOp multiDrawIndirect "
     "drawIndirectFirstInstance depthClamp depthBiasClamp fillModeNonSolid depthBounds "
     "wideLines largePoints alphaToOne multiViewport samplerAnisotropy textureCompressionETC2 "
     "textureCompressionASTC_LDR textureCompressionBC occlusionQueryPrecise "
     "pipelineStatisticsQuery vertexPipelineStoresAndAtomics fragmentStoresAndAtomics "
     "shaderTessellationAndGeometryPointSize shaderImageGatherExtended "
     "shaderStorageImageExtendedFormats shaderStorageImageMultisample "
     "shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat "
     "shaderUniformBufferArrayDynamicIndexing shaderSampledImageArrayDynamicIndexing "
     "shaderStorageBufferArrayDynamicIndexing shaderStorageImageArrayDynamicIndexing "
     "shaderClipDistance shaderCullDistance shaderFloat64 shaderInt64 shaderInt16 "
     "shaderResourceResidency shaderResourceMinLod sparseBinding sparseResidencyBuffer "
     "sparseResidencyImage2D sparseResidencyImage3D sparseResidency2Samples "
     "sparseResidency4Samples sparseResidency8Samples sparseResidency16Samples "
     "sparseResidencyAliased variableMultisampleRate inheritedQueries"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES,
     "VK_KHR_16bit_storage", 1,
     "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 "
     "storageInputOutput16"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VARIABLE_POINTERS_FEATURES,
     "VK_KHR_variable_pointers", 1,
     "variablePointersStorageBuffer variablePointers"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTIVIEW_FEATURES,
     "VK_KHR_multiview", 1,
     "multiview multiviewGeometryShader multiviewTessellationShader"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_DRAW_PARAMETERS_FEATURES,
     "VK_KHR_shader_draw_parameters", 1,
     "shaderDrawParameters"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES,
     "VK_KHR_8bit_storage", 2,
     "storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES,
     "VK_KHR_shader_float16_int8", 2,
     "shaderFloat16 shaderInt8"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_INT64_FEATURES,
     "VK_KHR_shader_atomic_int64", 2,
     "shaderBufferInt64Atomics shaderSharedInt64Atomics"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_FEATURES,
     "VK_EXT_descriptor_indexing", 2,
     "shaderInputAttachmentArrayDynamicIndexing shaderUniformTexelBufferArrayDynamicIndexing "
     "shaderStorageTexelBufferArrayDynamicIndexing shaderUniformBufferArrayNonUniformIndexing "
     "shaderSampledImageArrayNonUniformIndexing shaderStorageBufferArrayNonUniformIndexing "
     "shaderStorageImageArrayNonUniformIndexing shaderInputAttachmentArrayNonUniformIndexing "
     "shaderUniformTexelBufferArrayNonUniformIndexing "
     "shaderStorageTexelBufferArrayNonUniformIndexing "
     "descriptorBindingUniformBufferUpdateAfterBind "
     "descriptorBindingSampledImageUpdateAfterBind "
     "descriptorBindingStorageImageUpdateAfterBind "
     "descriptorBindingStorageBufferUpdateAfterBind "
     "descriptorBindingUniformTexelBufferUpdateAfterBind "
     "descriptorBindingStorageTexelBufferUpdateAfterBind "
     "descriptorBindingUpdateUnusedWhilePending descriptorBindingPartiallyBound "
     "descriptorBindingVariableDescriptorCount runtimeDescriptorArray"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SCALAR_BLOCK_LAYOUT_FEATURES,
     "VK_EXT_scalar_block_layout", 2,
     "scalarBlockLayout"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES,
     "VK_KHR_uniform_buffer_standard_layout", 2,
     "uniformBufferStandardLayout"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES,
     "VK_KHR_shader_subgroup_extended_types", 2,
     "shaderSubgroupExtendedTypes"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES,
     "VK_KHR_vulkan_memory_model", 2,
     "vulkanMemoryModel vulkanMemoryModelDeviceScope "
     "vulkanMemoryModelAvailabilityVisibilityChains"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES,
     "VK_KHR_buffer_device_address", 2,
     "bufferDeviceAddress bufferDeviceAddressCaptureReplay bufferDeviceAddressMultiDevice"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES,
     "VK_EXT_subgroup_size_control", 3,
     "subgroupSizeControl computeFullSubgroups"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_DEMOTE_TO_HELPER_INVOCATION_FEATURES,
     "VK_EXT_shader_demote_to_helper_invocation", 3,
     "shaderDemoteToHelperInvocation"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_TERMINATE_INVOCATION_FEATURES,
     "VK_KHR_shader_terminate_invocation", 3,
     "shaderTerminateInvocation"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES,
     "VK_KHR_zero_initialize_workgroup_memory", 3,
     "shaderZeroInitializeWorkgroupMemory"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES,
     "VK_KHR_shader_integer_dot_product", 3,
     "shaderIntegerDotProduct"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_FEATURES,
     "VK_KHR_maintenance4", 3,
     "maintenance4"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_ROBUSTNESS_FEATURES,
     "VK_EXT_image_robustness", 3,
     "robustImageAccess"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR,
     "VK_KHR_shader_subgroup_uniform_control_flow", kNever,
     "shaderSubgroupUniformControlFlow"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR,
     "VK_KHR_workgroup_memory_explicit_layout", kNever,
     "workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout "
     "workgroupMemoryExplicitLayout8BitAccess workgroupMemoryExplicitLayout16BitAccess"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT,
     "VK_EXT_shader_atomic_float", kNever,
     "shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd shaderBufferFloat64Atomics "
     "shaderBufferFloat64AtomicAdd shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd "
     "shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd shaderImageFloat32Atomics "
     "shaderImageFloat32AtomicAdd sparseImageFloat32Atomics sparseImageFloat32AtomicAdd"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR,
     "VK_KHR_shader_clock", kNever,
     "shaderSubgroupClock shaderDeviceClock"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_INDEX_TYPE_UINT8_FEATURES_EXT,
     "VK_EXT_index_type_uint8", kNever,
     "indexTypeUint8"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRIMITIVE_TOPOLOGY_LIST_RESTART_FEATURES_EXT,
     "VK_EXT_primitive_topology_list_restart", kNever,
     "primitiveTopologyListRestart primitiveTopologyPatchListRestart"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DEPTH_CLAMP_ZERO_ONE_FEATURES_EXT,
     "VK_EXT_depth_clamp_zero_one", kNever,
     "depthClampZeroOne"},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
     "VK_KHR_pipeline_executable_properties", kNever,
     "pipelineExecutableInfo"},
};

constexpr std::string_view kFloatControls =
     "shaderSignedZeroInfNanPreserveFloat16 shaderSignedZeroInfNanPreserveFloat32 "
     "shaderSignedZeroInfNanPreserveFloat64 shaderDenormPreserveFloat16 "
     "shaderDenormPreserveFloat32 shaderDenormPreserveFloat64 shaderDenormFlushToZeroFloat16 "
     "shaderDenormFlushToZeroFloat32 shaderDenormFlushToZeroFloat64 "
     "shaderRoundingModeRTEFloat16 shaderRoundingModeRTEFloat32 shaderRoundingModeRTEFloat64 "
     "shaderRoundingModeRTZFloat16 shaderRoundingModeRTZFloat32 shaderRoundingModeRTZFloat64";
// clang-format on

struct PlainExtension {
  std::string_view name;
  uint32_t core_since;
};

// Those that shaders and samplers may use, and that have no feature structure.
constexpr PlainExtension kPlainExtensions[] = {
    {"VK_KHR_storage_buffer_storage_class", 1},
    {"VK_KHR_relaxed_block_layout", 1},
    {"VK_KHR_maintenance1", 1},
    {"VK_KHR_maintenance3", 1},
    {"VK_KHR_spirv_1_4", 2},
    {"VK_KHR_shader_float_controls", 2},
    {"VK_KHR_shader_non_semantic_info", 3},
    {"VK_KHR_sampler_mirror_clamp_to_edge", kNever},
    {"VK_EXT_shader_viewport_index_layer", kNever},
    {"VK_EXT_shader_stencil_export", kNever},
    {"VK_EXT_shader_subgroup_ballot", kNever},
    {"VK_EXT_shader_subgroup_vote", kNever},
};

// Calls `visit` with each word and its index.
template <class Visit>
void for_each_name(std::string_view names, Visit visit) {
  for (size_t index = 0; !names.empty(); ++index) {
    const std::string_view name = names.substr(0, names.find(' '));
    visit(name, index);
    names.remove_prefix(std::min(name.size() + 1, names.size()));
  }
}

void chain(std::vector<FeatureBlock>& blocks) {
  for (size_t i = 0; i < blocks.size(); ++i)
    blocks[i].pNext = i + 1 < blocks.size() ? &blocks[i + 1] : nullptr;
}

const FeatureStructure& structure_of(const FeatureBlock& block) {
  return *std::ranges::find(kStructures, block.sType, &FeatureStructure::type);
}

}  // namespace

Features::Features(VkPhysicalDevice device, uint32_t api_version) : api_version_(api_version) {
  for (const auto& extension : enumerate<VkExtensionProperties>([&](auto* count, auto* list) {
         vkEnumerateDeviceExtensionProperties(device, nullptr, count, list);
       })) {
    extensions_.insert(extension.extensionName);
  }
  for (const FeatureStructure& structure : kStructures) {
    if (provides(std::string(structure.extension))) blocks_.push_back({.sType = structure.type});
  }
  chain(blocks_);
  vkGetPhysicalDeviceFeatures2(device,
                               reinterpret_cast<VkPhysicalDeviceFeatures2*>(blocks_.data()));
  for (const FeatureBlock& block : blocks_) {
    for_each_name(structure_of(block).names, [&](std::string_view name, size_t i) {
      if (block.flags[i] != VK_FALSE) names_.emplace(name);
    });
  }
  read_properties(device);
}

void Features::read_properties(VkPhysicalDevice device) {
  VkPhysicalDeviceFloatControlsProperties floats{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES};
  VkPhysicalDeviceSubgroupSizeControlProperties sizes{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
  VkPhysicalDeviceSubgroupProperties subgroups{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  const auto query = [&](void* structure) {
    VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                           structure};
    vkGetPhysicalDeviceProperties2(device, &properties);
  };
  if (api_version_ >= VK_API_VERSION_1_1) query(&subgroups);
  if (provides("VK_KHR_shader_float_controls")) query(&floats);
  if (provides("VK_EXT_subgroup_size_control")) query(&sizes);
  subgroup_size = subgroups.subgroupSize;
  min_subgroup_size = sizes.minSubgroupSize;
  max_subgroup_size = sizes.maxSubgroupSize;
  sized_subgroup_stages = sizes.requiredSubgroupSizeStages;

  const auto add_bits = [&](const std::string& prefix, uint32_t bits, std::string_view names) {
    for_each_name(names, [&](std::string_view name, size_t i) {
      if ((bits >> i & 1) != 0) names_.insert(prefix + std::string(name));
    });
  };
  add_bits("SubgroupSupportedOperations.", subgroups.supportedOperations,
           "basic vote arithmetic ballot shuffle shuffleRelative clustered quad");
  add_bits("SubgroupSupportedStages.", subgroups.supportedStages,
           "vertex tessellationControl tessellationEvaluation geometry fragment compute");
  const VkBool32* flags = &floats.shaderSignedZeroInfNanPreserveFloat16;
  for_each_name(kFloatControls, [&](std::string_view name, size_t i) {
    if (flags[i] != VK_FALSE) names_.emplace(name);
  });
}

bool Features::has(std::string_view name) const {
  return names_.contains(name) || names_.contains(name.substr(name.rfind('.') + 1));
}

bool Features::provides(const std::string& extension) const {
  uint32_t core_since = kNever;
  for (const FeatureStructure& structure : kStructures) {
    if (structure.extension == extension) core_since = structure.core_since;
  }
  for (const PlainExtension& plain : kPlainExtensions) {
    if (plain.name == extension) core_since = plain.core_since;
  }
  return has_extension(extension) || VK_API_VERSION_MINOR(api_version_) >= core_since;
}

std::vector<FeatureBlock> Features::to_enable(bool robust) const {
  std::vector<FeatureBlock> blocks = blocks_;
  for (FeatureBlock& block : blocks) {
    for_each_name(structure_of(block).names, [&](std::string_view name, size_t i) {
      const bool is_for_tools = name.ends_with("CaptureReplay") || name.ends_with("MultiDevice");
      if (is_for_tools || (name.starts_with("robust") && !robust)) block.flags[i] = VK_FALSE;
    });
  }
  chain(blocks);
  return blocks;
}

std::set<std::string> Features::usual_extensions() const {
  std::set<std::string> names;
  const auto add = [&](std::string_view name) {
    if (has_extension(std::string(name))) names.emplace(name);
  };
  for (const FeatureStructure& structure : kStructures) add(structure.extension);
  for (const PlainExtension& plain : kPlainExtensions) add(plain.name);
  return names;
}

}  // namespace lockstep::harness::runner
