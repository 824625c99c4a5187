// The limits, queues and memory that each device reports.
#include <cstddef>
#include <cstring>

#include "harness/driver/api/instance.h"
#include "harness/driver/sync/history.h"

namespace lockstep::harness::driver {
namespace {

constexpr VkShaderStageFlags kStages =
    VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT | VK_SHADER_STAGE_COMPUTE_BIT;
constexpr VkShaderStageFlags kChainedStages = VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT |
                                              VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT |
                                              VK_SHADER_STAGE_GEOMETRY_BIT;
constexpr uint32_t kMaxElements = 1 << 27;
constexpr uint32_t kMaxInlineBlocks = 8;

VkPhysicalDeviceLimits limits_of(const PhysicalDevice& device) {
  const ChipTraits& chip = device.traits;
  const VkSampleCountFlags samples = device.sample_counts();
  return {
      .maxImageDimension1D = kMaxImageSize,
      .maxImageDimension2D = kMaxImageSize,
      .maxImageDimension3D = kMaxImageLayers,
      .maxImageDimensionCube = kMaxImageSize,
      .maxImageArrayLayers = kMaxImageLayers,
      .maxTexelBufferElements = kMaxElements,
      .maxUniformBufferRange = chip.max_uniform_buffer_bytes,
      .maxStorageBufferRange = chip.max_storage_buffer_bytes,
      .maxPushConstantsSize = kMaxPushConstantBytes,
      .maxMemoryAllocationCount = 1 << 14,
      .maxSamplerAllocationCount = kMaxSetDescriptors,
      .bufferImageGranularity = 1,
      .maxBoundDescriptorSets = chip.max_sets,
      .maxPerStageDescriptorSamplers = kMaxSetDescriptors,
      .maxPerStageDescriptorUniformBuffers = kMaxSetDescriptors,
      .maxPerStageDescriptorStorageBuffers = kMaxSetDescriptors,
      .maxPerStageDescriptorSampledImages = kMaxSetDescriptors,
      .maxPerStageDescriptorStorageImages = kMaxSetDescriptors,
      .maxPerStageDescriptorInputAttachments = compiler::kMaxColorAttachments,
      .maxPerStageResources = kMaxSetDescriptors,
      .maxDescriptorSetSamplers = kMaxSetDescriptors,
      .maxDescriptorSetUniformBuffers = kMaxSetDescriptors,
      .maxDescriptorSetUniformBuffersDynamic = kMaxDynamicBuffers / 2,
      .maxDescriptorSetStorageBuffers = kMaxSetDescriptors,
      .maxDescriptorSetStorageBuffersDynamic = kMaxDynamicBuffers / 2,
      .maxDescriptorSetSampledImages = kMaxSetDescriptors,
      .maxDescriptorSetStorageImages = kMaxSetDescriptors,
      .maxDescriptorSetInputAttachments = compiler::kMaxColorAttachments,
      .maxVertexInputAttributes = chip.max_vertex_attributes,
      .maxVertexInputBindings = kMaxVertexBindings,
      .maxVertexInputAttributeOffset = 2047,
      .maxVertexInputBindingStride = 2048,
      .maxVertexOutputComponents = chip.max_varying_components,
      .maxTessellationGenerationLevel = isa::kMaxTessellationLevel,
      .maxTessellationPatchSize = isa::kMaxPatchVertices,
      .maxTessellationControlPerVertexInputComponents = chip.max_varying_components,
      .maxTessellationControlPerVertexOutputComponents = chip.max_varying_components,
      .maxTessellationControlPerPatchOutputComponents = 120,
      .maxTessellationControlTotalOutputComponents = 2048,
      .maxTessellationEvaluationInputComponents = chip.max_varying_components,
      .maxTessellationEvaluationOutputComponents = chip.max_varying_components,
      .maxGeometryShaderInvocations = 32,
      .maxGeometryInputComponents = 64,
      .maxGeometryOutputComponents = chip.max_varying_components,
      .maxGeometryOutputVertices = 256,
      .maxGeometryTotalOutputComponents = 1024,
      .maxFragmentInputComponents = chip.max_varying_components,
      .maxFragmentOutputAttachments = compiler::kMaxColorAttachments,
      .maxFragmentDualSrcAttachments = 1,
      .maxFragmentCombinedOutputResources = kMaxSetDescriptors,
      .maxComputeSharedMemorySize = chip.max_shared_bytes,
      .maxComputeWorkGroupCount = {kMaxWorkgroups, kMaxWorkgroups, kMaxWorkgroups},
      .maxComputeWorkGroupInvocations = kMaxWorkgroupInvocations,
      .maxComputeWorkGroupSize = {kMaxWorkgroupInvocations, kMaxWorkgroupInvocations,
                                  kMaxWorkgroupInvocations},
      .subPixelPrecisionBits = emu::raster::kSubpixelBits,
      .subTexelPrecisionBits = 8,
      .mipmapPrecisionBits = 8,
      .maxDrawIndexedIndexValue = UINT32_MAX,
      .maxDrawIndirectCount = UINT32_MAX,
      .maxSamplerLodBias = 15,
      .maxSamplerAnisotropy = kMaxAnisotropy,
      .maxViewports = emu::raster::kMaxViewports,
      .maxViewportDimensions = {kMaxImageSize, kMaxImageSize},
      .viewportBoundsRange = {-2.0f * kMaxImageSize, 2.0f * kMaxImageSize - 1},
      .viewportSubPixelBits = emu::raster::kSubpixelBits,
      .minMemoryMapAlignment = 4096,
      .minTexelBufferOffsetAlignment = chip.buffer_alignment,
      .minUniformBufferOffsetAlignment = chip.buffer_alignment,
      .minStorageBufferOffsetAlignment = chip.buffer_alignment,
      .minTexelOffset = -8,
      .maxTexelOffset = 7,
      .minTexelGatherOffset = -32,
      .maxTexelGatherOffset = 31,
      .minInterpolationOffset = -0.5f,
      .maxInterpolationOffset = 0.4375f,
      .subPixelInterpolationOffsetBits = 4,
      .maxFramebufferWidth = emu::raster::kMaxFramebufferSize,
      .maxFramebufferHeight = emu::raster::kMaxFramebufferSize,
      .maxFramebufferLayers = kMaxImageLayers,
      .framebufferColorSampleCounts = samples,
      .framebufferDepthSampleCounts = samples,
      .framebufferStencilSampleCounts = samples,
      .framebufferNoAttachmentsSampleCounts = samples,
      .maxColorAttachments = compiler::kMaxColorAttachments,
      .sampledImageColorSampleCounts = samples,
      .sampledImageIntegerSampleCounts = samples,
      .sampledImageDepthSampleCounts = samples,
      .sampledImageStencilSampleCounts = samples,
      .storageImageSampleCounts = chip.multisampled_storage ? samples : 1,
      .maxSampleMaskWords = 1,
      .timestampComputeAndGraphics = true,
      .timestampPeriod = 1,
      .maxClipDistances = 8,
      .maxCullDistances = 8,
      .maxCombinedClipAndCullDistances = 8,
      .discreteQueuePriorities = 2,
      .pointSizeRange = {1, emu::raster::kMaxPointSize},
      .lineWidthRange = {1, 64},
      .pointSizeGranularity = 0.125f,
      .lineWidthGranularity = 0.125f,
      .strictLines = true,
      .standardSampleLocations = true,
      .optimalBufferCopyOffsetAlignment = 1,
      .optimalBufferCopyRowPitchAlignment = 1,
      .nonCoherentAtomSize = 64,
  };
}

void GetPhysicalDeviceProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties* out) {
  *out = properties_of(*from(device));
}

struct Properties {
  VkPhysicalDeviceVulkan11Properties v11;
  VkPhysicalDeviceVulkan12Properties v12;
  VkPhysicalDeviceVulkan13Properties v13;
  VkPhysicalDeviceShaderCorePropertiesAMD core{
      .shaderEngineCount = 4,
      .shaderArraysPerEngineCount = 1,
      .computeUnitsPerShaderArray = 16,
      .simdPerComputeUnit = 4,
      .wavefrontsPerSimd = 10,
      .wavefrontSize = 64,
      .sgprsPerSimd = 800,
      .minSgprAllocation = 16,
      .maxSgprAllocation = 102,
      .sgprAllocationGranularity = 16,
      .vgprsPerSimd = 256,
      .minVgprAllocation = 4,
      .maxVgprAllocation = 256,
      .vgprAllocationGranularity = 4,
  };
  uint32_t max_push_descriptors = 32;
  uint32_t max_divisor = UINT32_MAX;
  uint32_t max_multi_draws = 2048;
  uint32_t line_subpixel_bits = emu::raster::kSubpixelBits;
  VkPhysicalDeviceRobustness2PropertiesEXT robustness{.robustStorageBufferAccessSizeAlignment = 4,
                                                      .robustUniformBufferAccessSizeAlignment = 16};
  VkPhysicalDeviceProvokingVertexPropertiesEXT provoking{.provokingVertexModePerPipeline = true};
  VkPhysicalDeviceTransformFeedbackPropertiesEXT feedback{
      .maxTransformFeedbackStreams = isa::kStreams,
      .maxTransformFeedbackBuffers = isa::kFeedbackBuffers,
      .maxTransformFeedbackBufferSize = kMaxAllocationBytes,
      .maxTransformFeedbackStreamDataSize = 512,
      .maxTransformFeedbackBufferDataSize = 512,
      .maxTransformFeedbackBufferDataStride = 512,
      .transformFeedbackQueries = true,
      .transformFeedbackDraw = true};
  VkBool32 any_dynamic_topology = false;
  uint32_t max_custom_borders = kBorderColors - isa::kStandardBorders;
  // Stages are compiled when they are linked.
  VkPhysicalDeviceGraphicsPipelineLibraryPropertiesEXT libraries{
      .graphicsPipelineLibraryIndependentInterpolationDecoration = true};
};

VkPhysicalDeviceVulkan11Properties vulkan11_properties(const PhysicalDevice& device) {
  return {
      .deviceUUID = {'L', 'o', 'c', 'k', 's', 't', 'e', 'p', static_cast<uint8_t>(device.target)},
      .driverUUID = {'L', 'o', 'c', 'k', 's', 't', 'e', 'p'},
      .subgroupSize = device.traits.subgroup_size,
      .subgroupSupportedStages = kStages | (device.traits.chains_stages ? kChainedStages : 0),
      .subgroupSupportedOperations = 2 * VK_SUBGROUP_FEATURE_QUAD_BIT - 1,
      .subgroupQuadOperationsInAllStages = device.traits.quads_in_all_stages,
      .pointClippingBehavior = VK_POINT_CLIPPING_BEHAVIOR_ALL_CLIP_PLANES,
      .maxMultiviewViewCount = 16,
      .maxMultiviewInstanceIndex = INT32_MAX,
      .maxPerSetDescriptors = kMaxSetDescriptors,
      .maxMemoryAllocationSize = kMaxAllocationBytes,
  };
}

VkPhysicalDeviceVulkan12Properties vulkan12_properties(const PhysicalDevice& device) {
  const ChipTraits& chip = device.traits;
  constexpr VkResolveModeFlags kResolves =
      VK_RESOLVE_MODE_SAMPLE_ZERO_BIT | VK_RESOLVE_MODE_MIN_BIT | VK_RESOLVE_MODE_MAX_BIT;
  const VkShaderFloatControlsIndependence independence =
      chip.halves_share_mode_with_doubles ? VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY
                                          : VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL;
  VkPhysicalDeviceVulkan12Properties properties{
      .driverID = chip.driver_id,
      .denormBehaviorIndependence = independence,
      .roundingModeIndependence = independence,
      .shaderSignedZeroInfNanPreserveFloat16 = true,
      .shaderSignedZeroInfNanPreserveFloat32 = true,
      .shaderSignedZeroInfNanPreserveFloat64 = chip.float64,
      .shaderDenormPreserveFloat16 = chip.preserves_denormals[0],
      .shaderDenormPreserveFloat32 = chip.preserves_denormals[1],
      .shaderDenormPreserveFloat64 = chip.preserves_denormals[2],
      .shaderDenormFlushToZeroFloat16 = chip.flushes_denormals[0],
      .shaderDenormFlushToZeroFloat32 = chip.flushes_denormals[1],
      .shaderDenormFlushToZeroFloat64 = chip.flushes_denormals[2],
      .shaderRoundingModeRTEFloat16 = true,
      .shaderRoundingModeRTEFloat32 = true,
      .shaderRoundingModeRTEFloat64 = chip.float64,
      .shaderRoundingModeRTZFloat16 = chip.rounds_toward_zero[0],
      .shaderRoundingModeRTZFloat32 = chip.rounds_toward_zero[1],
      .shaderRoundingModeRTZFloat64 = chip.rounds_toward_zero[2],
      .maxUpdateAfterBindDescriptorsInAllPools = kMaxSetDescriptors,
      .maxPerStageDescriptorUpdateAfterBindSamplers = kMaxSetDescriptors,
      .maxPerStageDescriptorUpdateAfterBindUniformBuffers = kMaxSetDescriptors,
      .maxPerStageDescriptorUpdateAfterBindStorageBuffers = kMaxSetDescriptors,
      .maxPerStageDescriptorUpdateAfterBindSampledImages = kMaxSetDescriptors,
      .maxPerStageDescriptorUpdateAfterBindStorageImages = kMaxSetDescriptors,
      .maxPerStageDescriptorUpdateAfterBindInputAttachments = kMaxSetDescriptors,
      .maxPerStageUpdateAfterBindResources = kMaxSetDescriptors,
      .maxDescriptorSetUpdateAfterBindSamplers = kMaxSetDescriptors,
      .maxDescriptorSetUpdateAfterBindUniformBuffers = kMaxSetDescriptors,
      .maxDescriptorSetUpdateAfterBindUniformBuffersDynamic = kMaxDynamicBuffers / 2,
      .maxDescriptorSetUpdateAfterBindStorageBuffers = kMaxSetDescriptors,
      .maxDescriptorSetUpdateAfterBindStorageBuffersDynamic = kMaxDynamicBuffers / 2,
      .maxDescriptorSetUpdateAfterBindSampledImages = kMaxSetDescriptors,
      .maxDescriptorSetUpdateAfterBindStorageImages = kMaxSetDescriptors,
      .maxDescriptorSetUpdateAfterBindInputAttachments = kMaxSetDescriptors,
      .supportedDepthResolveModes = kResolves | VK_RESOLVE_MODE_AVERAGE_BIT,
      .supportedStencilResolveModes = kResolves,
      .independentResolveNone = true,
      .independentResolve = true,
      .filterMinmaxSingleComponentFormats = true,
      .filterMinmaxImageComponentMapping = true,
      .maxTimelineSemaphoreValueDifference = UINT64_MAX,
      .framebufferIntegerColorSampleCounts = device.sample_counts(),
  };
  copy_text("Lockstep", properties.driverName);
  copy_text(LOCKSTEP_VERSION, properties.driverInfo);
  return properties;
}

VkPhysicalDeviceVulkan13Properties vulkan13_properties(const ChipTraits& chip) {
  return {
      .minSubgroupSize = chip.min_subgroup_size,
      .maxSubgroupSize = chip.max_subgroup_size,
      .maxComputeWorkgroupSubgroups = chip.max_workgroup_subgroups,
      .requiredSubgroupSizeStages = VK_SHADER_STAGE_COMPUTE_BIT,
      .maxInlineUniformBlockSize = kMaxInlineBytes,
      .maxPerStageDescriptorInlineUniformBlocks = kMaxInlineBlocks,
      .maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks = kMaxInlineBlocks,
      .maxDescriptorSetInlineUniformBlocks = kMaxInlineBlocks,
      .maxDescriptorSetUpdateAfterBindInlineUniformBlocks = kMaxInlineBlocks,
      .maxInlineUniformTotalSize = kMaxInlineBytes * kMaxInlineBlocks,
      .storageTexelBufferOffsetAlignmentBytes = chip.buffer_alignment,
      .uniformTexelBufferOffsetAlignmentBytes = chip.buffer_alignment,
      .maxBufferSize = kMaxAllocationBytes,
  };
}

// Each structure of properties is a run of the members of `Properties`.
struct Run {
  VkStructureType type;
  size_t offset;
  size_t bytes;
};

#define EXTENSION_RUN(type, suffix, first, last)                                               \
  {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type##_PROPERTIES##suffix, offsetof(Properties, first), \
   offsetof(Properties, last) + sizeof(Properties{}.last) - offsetof(Properties, first)}
#define RUN(type, first, last) EXTENSION_RUN(type, , first, last)

constexpr Run kRuns[] = {
    RUN(VULKAN_1_1, v11.deviceUUID, v11.maxMemoryAllocationSize),
    RUN(ID, v11.deviceUUID, v11.deviceLUIDValid),
    RUN(SUBGROUP, v11.subgroupSize, v11.subgroupQuadOperationsInAllStages),
    RUN(POINT_CLIPPING, v11.pointClippingBehavior, v11.pointClippingBehavior),
    RUN(MULTIVIEW, v11.maxMultiviewViewCount, v11.maxMultiviewInstanceIndex),
    RUN(PROTECTED_MEMORY, v11.protectedNoFault, v11.protectedNoFault),
    RUN(MAINTENANCE_3, v11.maxPerSetDescriptors, v11.maxMemoryAllocationSize),
    RUN(VULKAN_1_2, v12.driverID, v12.framebufferIntegerColorSampleCounts),
    RUN(DRIVER, v12.driverID, v12.conformanceVersion),
    RUN(FLOAT_CONTROLS, v12.denormBehaviorIndependence, v12.shaderRoundingModeRTZFloat64),
    RUN(DESCRIPTOR_INDEXING, v12.maxUpdateAfterBindDescriptorsInAllPools,
        v12.maxDescriptorSetUpdateAfterBindInputAttachments),
    RUN(DEPTH_STENCIL_RESOLVE, v12.supportedDepthResolveModes, v12.independentResolve),
    RUN(SAMPLER_FILTER_MINMAX, v12.filterMinmaxSingleComponentFormats,
        v12.filterMinmaxImageComponentMapping),
    RUN(TIMELINE_SEMAPHORE, v12.maxTimelineSemaphoreValueDifference,
        v12.maxTimelineSemaphoreValueDifference),
    RUN(VULKAN_1_3, v13.minSubgroupSize, v13.maxBufferSize),
    RUN(SUBGROUP_SIZE_CONTROL, v13.minSubgroupSize, v13.requiredSubgroupSizeStages),
    RUN(INLINE_UNIFORM_BLOCK, v13.maxInlineUniformBlockSize,
        v13.maxDescriptorSetUpdateAfterBindInlineUniformBlocks),
    RUN(SHADER_INTEGER_DOT_PRODUCT, v13.integerDotProduct8BitUnsignedAccelerated,
        v13.integerDotProductAccumulatingSaturating64BitMixedSignednessAccelerated),
    RUN(TEXEL_BUFFER_ALIGNMENT, v13.storageTexelBufferOffsetAlignmentBytes,
        v13.uniformTexelBufferOffsetSingleTexelAlignment),
    RUN(MAINTENANCE_4, v13.maxBufferSize, v13.maxBufferSize),
    EXTENSION_RUN(SHADER_CORE, _AMD, core.shaderEngineCount, core.vgprAllocationGranularity),
    EXTENSION_RUN(PUSH_DESCRIPTOR, _KHR, max_push_descriptors, max_push_descriptors),
    EXTENSION_RUN(VERTEX_ATTRIBUTE_DIVISOR, _EXT, max_divisor, max_divisor),
    EXTENSION_RUN(MULTI_DRAW, _EXT, max_multi_draws, max_multi_draws),
    EXTENSION_RUN(LINE_RASTERIZATION, _EXT, line_subpixel_bits, line_subpixel_bits),
    EXTENSION_RUN(ROBUSTNESS_2, _EXT, robustness.robustStorageBufferAccessSizeAlignment,
                  robustness.robustUniformBufferAccessSizeAlignment),
    EXTENSION_RUN(PROVOKING_VERTEX, _EXT, provoking.provokingVertexModePerPipeline,
                  provoking.transformFeedbackPreservesTriangleFanProvokingVertex),
    EXTENSION_RUN(EXTENDED_DYNAMIC_STATE_3, _EXT, any_dynamic_topology, any_dynamic_topology),
    EXTENSION_RUN(TRANSFORM_FEEDBACK, _EXT, feedback.maxTransformFeedbackStreams,
                  feedback.transformFeedbackDraw),
    EXTENSION_RUN(CUSTOM_BORDER_COLOR, _EXT, max_custom_borders, max_custom_borders),
    EXTENSION_RUN(GRAPHICS_PIPELINE_LIBRARY, _EXT, libraries.graphicsPipelineLibraryFastLinking,
                  libraries.graphicsPipelineLibraryIndependentInterpolationDecoration),
};

void GetPhysicalDeviceProperties2(VkPhysicalDevice handle, VkPhysicalDeviceProperties2* out) {
  const PhysicalDevice& device = *from(handle);
  GetPhysicalDeviceProperties(handle, &out->properties);
  const Properties all{vulkan11_properties(device), vulkan12_properties(device),
                       vulkan13_properties(device.traits)};
  for (auto* link = static_cast<VkBaseOutStructure*>(out->pNext); link; link = link->pNext) {
    const Run* run = std::ranges::find(kRuns, link->sType, &Run::type);
    if (run == std::end(kRuns)) continue;
    std::memcpy(link + 1, reinterpret_cast<const char*>(&all) + run->offset, run->bytes);
  }
}

std::vector<VkQueueFamilyProperties> queue_families(VkPhysicalDevice device) {
  constexpr VkQueueFlags kCompute = VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT;
  std::vector<VkQueueFamilyProperties> all{{VK_QUEUE_GRAPHICS_BIT | kCompute, 1, 64, {1, 1, 1}}};
  if (from(device)->traits.has_compute_queues)
    all.push_back({kCompute, sync::kMaxQueues - 1, 64, {1, 1, 1}});
  return all;
}

void GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice device, uint32_t* count,
                                            VkQueueFamilyProperties* out) {
  const auto all = queue_families(device);
  enumerate(all.size(), count, out, [&](size_t i, auto& item) { item = all[i]; });
}

void GetPhysicalDeviceQueueFamilyProperties2(VkPhysicalDevice device, uint32_t* count,
                                             VkQueueFamilyProperties2* out) {
  const auto all = queue_families(device);
  enumerate(all.size(), count, out,
            [&](size_t i, auto& item) { item.queueFamilyProperties = all[i]; });
}

void GetPhysicalDeviceMemoryProperties(VkPhysicalDevice device,
                                       VkPhysicalDeviceMemoryProperties* out) {
  constexpr VkMemoryPropertyFlags kMapped =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  constexpr VkMemoryPropertyFlags kCached = kMapped | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  const uint32_t count = from(device)->memory_types();
  *out = {
      count,
      {{(count == 1 ? kCached : kMapped) | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0}, {kCached, 1}},
      count,
      {{kMemoryBytes, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}, {kMemoryBytes}}};
}

void GetPhysicalDeviceMemoryProperties2(VkPhysicalDevice device,
                                        VkPhysicalDeviceMemoryProperties2* out) {
  GetPhysicalDeviceMemoryProperties(device, &out->memoryProperties);
}

// No handle can be imported or exported.
template <class Info, class Out>
void no_external_handles(VkPhysicalDevice, const Info*, Out* out) {
  *out = {out->sType, out->pNext};
}

VkResult GetPhysicalDeviceToolProperties(VkPhysicalDevice, uint32_t* count,
                                         VkPhysicalDeviceToolProperties*) {
  *count = 0;
  return VK_SUCCESS;
}

}  // namespace

VkPhysicalDeviceProperties properties_of(const PhysicalDevice& device) {
  VkPhysicalDeviceProperties properties{.apiVersion = kApiVersion,
                                        .driverVersion = LOCKSTEP_DRIVER_VERSION,
                                        .vendorID = model_of(device.target).vendor_id,
                                        .deviceID = model_of(device.target).device_id,
                                        .deviceType = device.traits.is_discrete
                                                          ? VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU
                                                          : VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
                                        .limits = limits_of(device)};
  copy_text(fmt::format("Lockstep {} ({})", isa::name(device.target), model_of(device.target).chip),
            properties.deviceName);
  std::memcpy(properties.pipelineCacheUUID, properties.deviceName, VK_UUID_SIZE);
  return properties;
}

EntryPoints properties_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY(GetPhysicalDeviceProperties),
      LOCKSTEP_ENTRY(GetPhysicalDeviceProperties2),
      LOCKSTEP_ENTRY(GetPhysicalDeviceQueueFamilyProperties),
      LOCKSTEP_ENTRY(GetPhysicalDeviceQueueFamilyProperties2),
      LOCKSTEP_ENTRY(GetPhysicalDeviceMemoryProperties),
      LOCKSTEP_ENTRY(GetPhysicalDeviceMemoryProperties2),
      LOCKSTEP_ENTRY_AS(GetPhysicalDeviceExternalBufferProperties, no_external_handles),
      LOCKSTEP_ENTRY_AS(GetPhysicalDeviceExternalFenceProperties, no_external_handles),
      LOCKSTEP_ENTRY_AS(GetPhysicalDeviceExternalSemaphoreProperties, no_external_handles),
      LOCKSTEP_ENTRY(GetPhysicalDeviceToolProperties),
  };
  return table;
}

}  // namespace lockstep::harness::driver
