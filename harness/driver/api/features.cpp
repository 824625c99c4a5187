#include "harness/driver/api/features.h"

#include <cstddef>

#include "harness/driver/api/instance.h"

namespace lockstep::harness::driver {
namespace {

VkPhysicalDeviceFeatures vulkan10_features(const ChipTraits& chip) {
  return {
      .robustBufferAccess = true,
      .fullDrawIndexUint32 = true,
      .imageCubeArray = true,
      .independentBlend = true,
      .sampleRateShading = true,
      .dualSrcBlend = true,
      .logicOp = true,
      .multiDrawIndirect = true,
      .drawIndirectFirstInstance = true,
      .depthClamp = true,
      .depthBiasClamp = true,
      .fillModeNonSolid = true,
      .depthBounds = chip.depth_bounds,
      .wideLines = true,
      .largePoints = true,
      .alphaToOne = true,
      .occlusionQueryPrecise = true,
      .vertexPipelineStoresAndAtomics = true,
      .fragmentStoresAndAtomics = true,
      .shaderImageGatherExtended = true,
      .shaderStorageImageExtendedFormats = true,
      .shaderStorageImageMultisample = chip.multisampled_storage,
      .shaderStorageImageReadWithoutFormat = !chip.storage_reads_need_format,
      .shaderStorageImageWriteWithoutFormat = true,
      .shaderUniformBufferArrayDynamicIndexing = true,
      .shaderSampledImageArrayDynamicIndexing = true,
      .shaderStorageBufferArrayDynamicIndexing = true,
      .shaderStorageImageArrayDynamicIndexing = true,
      .shaderClipDistance = true,
      .shaderCullDistance = true,
      .shaderFloat64 = chip.float64,
      .shaderInt64 = true,
      .shaderInt16 = true,
      .shaderResourceMinLod = chip.min_lod,
      .variableMultisampleRate = true,
      .inheritedQueries = true,
  };
}

VkPhysicalDeviceVulkan11Features vulkan11_features(const ChipTraits& chip) {
  return {
      .storageBuffer16BitAccess = true,
      .uniformAndStorageBuffer16BitAccess = chip.narrow_uniforms,
      .storagePushConstant16 = chip.narrow_uniforms,
      .multiview = true,
      .variablePointersStorageBuffer = true,
      .variablePointers = true,
      .shaderDrawParameters = true,
  };
}

VkPhysicalDeviceVulkan12Features vulkan12_features(const ChipTraits& chip) {
  return {
      .samplerMirrorClampToEdge = true,
      .drawIndirectCount = true,
      .storageBuffer8BitAccess = chip.storage_8bit,
      .uniformAndStorageBuffer8BitAccess = chip.storage_8bit && chip.narrow_uniforms,
      .storagePushConstant8 = chip.storage_8bit && chip.narrow_uniforms,
      .shaderBufferInt64Atomics = chip.int64_atomics,
      .shaderFloat16 = true,
      .shaderInt8 = true,
      .descriptorIndexing = true,
      .shaderInputAttachmentArrayDynamicIndexing = true,
      .shaderUniformTexelBufferArrayDynamicIndexing = true,
      .shaderStorageTexelBufferArrayDynamicIndexing = true,
      .shaderUniformBufferArrayNonUniformIndexing = true,
      .shaderSampledImageArrayNonUniformIndexing = true,
      .shaderStorageBufferArrayNonUniformIndexing = true,
      .shaderStorageImageArrayNonUniformIndexing = true,
      .shaderInputAttachmentArrayNonUniformIndexing = true,
      .shaderUniformTexelBufferArrayNonUniformIndexing = true,
      .shaderStorageTexelBufferArrayNonUniformIndexing = true,
      .descriptorBindingUniformBufferUpdateAfterBind = true,
      .descriptorBindingSampledImageUpdateAfterBind = true,
      .descriptorBindingStorageImageUpdateAfterBind = true,
      .descriptorBindingStorageBufferUpdateAfterBind = true,
      .descriptorBindingUniformTexelBufferUpdateAfterBind = true,
      .descriptorBindingStorageTexelBufferUpdateAfterBind = true,
      .descriptorBindingUpdateUnusedWhilePending = true,
      .descriptorBindingPartiallyBound = true,
      .descriptorBindingVariableDescriptorCount = true,
      .runtimeDescriptorArray = true,
      .scalarBlockLayout = true,
      .imagelessFramebuffer = true,
      .uniformBufferStandardLayout = true,
      .shaderSubgroupExtendedTypes = true,
      .separateDepthStencilLayouts = true,
      .hostQueryReset = true,
      .timelineSemaphore = true,
      .bufferDeviceAddress = true,
      .vulkanMemoryModel = true,
      .vulkanMemoryModelDeviceScope = true,
      .vulkanMemoryModelAvailabilityVisibilityChains = true,
      .subgroupBroadcastDynamicId = true,
  };
}

constexpr VkPhysicalDeviceVulkan13Features kVulkan13Features{
    .robustImageAccess = true,
    .inlineUniformBlock = true,
    .descriptorBindingInlineUniformBlockUpdateAfterBind = true,
    .pipelineCreationCacheControl = true,
    .privateData = true,
    .shaderDemoteToHelperInvocation = true,
    .shaderTerminateInvocation = true,
    .subgroupSizeControl = true,
    .computeFullSubgroups = true,
    .synchronization2 = true,
    .shaderZeroInitializeWorkgroupMemory = true,
    .dynamicRendering = true,
    .shaderIntegerDotProduct = true,
    .maintenance4 = true,
};

constexpr VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR kWorkgroupLayoutFeatures{
    .workgroupMemoryExplicitLayout = true,
    .workgroupMemoryExplicitLayoutScalarBlockLayout = true,
    .workgroupMemoryExplicitLayout8BitAccess = true,
    .workgroupMemoryExplicitLayout16BitAccess = true,
};

// Each structure of features is a run of the flags in `Features`.
struct Run {
  VkStructureType type;
  size_t offset;
  size_t count;
};

#define RUN(type, first, last)                                          \
  {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, offsetof(Features, first), \
   (offsetof(Features, last) - offsetof(Features, first)) / sizeof(VkBool32) + 1}
#define ONE(type, flag) RUN(type, flag, flag)

constexpr Run kRuns[] = {
    RUN(FEATURES_2, v10.robustBufferAccess, v10.inheritedQueries),
    RUN(VULKAN_1_1_FEATURES, v11.storageBuffer16BitAccess, v11.shaderDrawParameters),
    RUN(16BIT_STORAGE_FEATURES, v11.storageBuffer16BitAccess, v11.storageInputOutput16),
    RUN(MULTIVIEW_FEATURES, v11.multiview, v11.multiviewTessellationShader),
    RUN(VARIABLE_POINTERS_FEATURES, v11.variablePointersStorageBuffer, v11.variablePointers),
    ONE(PROTECTED_MEMORY_FEATURES, v11.protectedMemory),
    ONE(SAMPLER_YCBCR_CONVERSION_FEATURES, v11.samplerYcbcrConversion),
    ONE(SHADER_DRAW_PARAMETERS_FEATURES, v11.shaderDrawParameters),
    RUN(VULKAN_1_2_FEATURES, v12.samplerMirrorClampToEdge, v12.subgroupBroadcastDynamicId),
    RUN(8BIT_STORAGE_FEATURES, v12.storageBuffer8BitAccess, v12.storagePushConstant8),
    RUN(SHADER_ATOMIC_INT64_FEATURES, v12.shaderBufferInt64Atomics, v12.shaderSharedInt64Atomics),
    RUN(SHADER_FLOAT16_INT8_FEATURES, v12.shaderFloat16, v12.shaderInt8),
    RUN(DESCRIPTOR_INDEXING_FEATURES, v12.shaderInputAttachmentArrayDynamicIndexing,
        v12.runtimeDescriptorArray),
    ONE(SCALAR_BLOCK_LAYOUT_FEATURES, v12.scalarBlockLayout),
    ONE(IMAGELESS_FRAMEBUFFER_FEATURES, v12.imagelessFramebuffer),
    ONE(UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES, v12.uniformBufferStandardLayout),
    ONE(SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES, v12.shaderSubgroupExtendedTypes),
    ONE(SEPARATE_DEPTH_STENCIL_LAYOUTS_FEATURES, v12.separateDepthStencilLayouts),
    ONE(HOST_QUERY_RESET_FEATURES, v12.hostQueryReset),
    ONE(TIMELINE_SEMAPHORE_FEATURES, v12.timelineSemaphore),
    RUN(BUFFER_DEVICE_ADDRESS_FEATURES, v12.bufferDeviceAddress,
        v12.bufferDeviceAddressMultiDevice),
    RUN(VULKAN_MEMORY_MODEL_FEATURES, v12.vulkanMemoryModel,
        v12.vulkanMemoryModelAvailabilityVisibilityChains),
    RUN(VULKAN_1_3_FEATURES, v13.robustImageAccess, v13.maintenance4),
    ONE(IMAGE_ROBUSTNESS_FEATURES, v13.robustImageAccess),
    RUN(INLINE_UNIFORM_BLOCK_FEATURES, v13.inlineUniformBlock,
        v13.descriptorBindingInlineUniformBlockUpdateAfterBind),
    ONE(PIPELINE_CREATION_CACHE_CONTROL_FEATURES, v13.pipelineCreationCacheControl),
    ONE(PRIVATE_DATA_FEATURES, v13.privateData),
    ONE(SHADER_DEMOTE_TO_HELPER_INVOCATION_FEATURES, v13.shaderDemoteToHelperInvocation),
    ONE(SHADER_TERMINATE_INVOCATION_FEATURES, v13.shaderTerminateInvocation),
    RUN(SUBGROUP_SIZE_CONTROL_FEATURES, v13.subgroupSizeControl, v13.computeFullSubgroups),
    ONE(SYNCHRONIZATION_2_FEATURES, v13.synchronization2),
    ONE(TEXTURE_COMPRESSION_ASTC_HDR_FEATURES, v13.textureCompressionASTC_HDR),
    ONE(ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES, v13.shaderZeroInitializeWorkgroupMemory),
    ONE(DYNAMIC_RENDERING_FEATURES, v13.dynamicRendering),
    ONE(SHADER_INTEGER_DOT_PRODUCT_FEATURES, v13.shaderIntegerDotProduct),
    ONE(MAINTENANCE_4_FEATURES, v13.maintenance4),
    RUN(WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR, layout.workgroupMemoryExplicitLayout,
        layout.workgroupMemoryExplicitLayout16BitAccess),
    ONE(EXTENDED_DYNAMIC_STATE_FEATURES_EXT, present),
    ONE(INDEX_TYPE_UINT8_FEATURES_EXT, present),
    ONE(PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR, present),
    ONE(SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR, present),
    RUN(PRIMITIVE_TOPOLOGY_LIST_RESTART_FEATURES_EXT, list_restart[0], list_restart[1]),
};

// Empty for a structure that holds no features.
std::span<VkBool32> flags_for(Features& features, VkStructureType type) {
  const Run* run = std::ranges::find(kRuns, type, &Run::type);
  if (run == std::end(kRuns)) return {};
  auto* first = reinterpret_cast<char*>(&features) + run->offset;
  return {reinterpret_cast<VkBool32*>(first), run->count};
}

void GetPhysicalDeviceFeatures(VkPhysicalDevice device, VkPhysicalDeviceFeatures* out) {
  *out = vulkan10_features(from(device)->traits);
}

void GetPhysicalDeviceFeatures2(VkPhysicalDevice device, VkPhysicalDeviceFeatures2* out) {
  Features features = features_of(*from(device));
  out->features = features.v10;
  for (auto* link = static_cast<VkBaseOutStructure*>(out->pNext); link; link = link->pNext) {
    std::ranges::copy(flags_for(features, link->sType), reinterpret_cast<VkBool32*>(link + 1));
  }
}

}  // namespace

Features features_of(const PhysicalDevice& device) {
  return {vulkan10_features(device.traits), vulkan11_features(device.traits),
          vulkan12_features(device.traits), kVulkan13Features, kWorkgroupLayoutFeatures};
}

Features enable_features(const PhysicalDevice& device, const VkDeviceCreateInfo& info) {
  Features offered = features_of(device);
  Features enabled{};
  const auto enable = [&](VkStructureType type, const void* wanted) {
    const std::span<VkBool32> flags = flags_for(enabled, type);
    for (size_t i = 0; i < flags.size(); ++i) {
      if (!static_cast<const VkBool32*>(wanted)[i]) continue;
      if (!flags_for(offered, type)[i]) throw Failure{VK_ERROR_FEATURE_NOT_PRESENT};
      flags[i] = true;
    }
  };
  if (info.pEnabledFeatures != nullptr)
    enable(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, info.pEnabledFeatures);
  for (auto* link = static_cast<const VkBaseInStructure*>(info.pNext); link; link = link->pNext)
    enable(link->sType, link + 1);
  // This extension is older than its feature, and stands for it.
  for (const std::string_view name :
       std::span(info.ppEnabledExtensionNames, info.enabledExtensionCount)) {
    enabled.v11.shaderDrawParameters |= name == VK_KHR_SHADER_DRAW_PARAMETERS_EXTENSION_NAME;
  }
  return enabled;
}

EntryPoints features_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY(GetPhysicalDeviceFeatures),
      LOCKSTEP_ENTRY(GetPhysicalDeviceFeatures2),
  };
  return table;
}

}  // namespace lockstep::harness::driver
