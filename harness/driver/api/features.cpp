// The extensions and features that each device offers, and those that a program enables. What
// structures and commands belong to them comes from Vulkan's registry.
#include "harness/driver/api/instance.h"
#include "harness/protocol/extension.h"
#include "harness/registry/registry.h"

namespace lockstep::harness::driver {
namespace {

// Extensions and features, parted by spaces, for the chips that have a trait.
struct Offer {
  std::string_view names;
  bool ChipTraits::* trait = nullptr;
};

// clang-format off
constexpr Offer kOffers[] = {
    // Vulkan 1.0.
    {"robustBufferAccess fullDrawIndexUint32 imageCubeArray independentBlend sampleRateShading "
     "dualSrcBlend logicOp multiDrawIndirect drawIndirectFirstInstance depthClamp depthBiasClamp "
     "fillModeNonSolid wideLines largePoints alphaToOne samplerAnisotropy textureCompressionBC "
     "occlusionQueryPrecise pipelineStatisticsQuery "
     "vertexPipelineStoresAndAtomics "
     "fragmentStoresAndAtomics shaderImageGatherExtended shaderStorageImageExtendedFormats "
     "shaderStorageImageWriteWithoutFormat shaderUniformBufferArrayDynamicIndexing "
     "shaderSampledImageArrayDynamicIndexing shaderStorageBufferArrayDynamicIndexing "
     "shaderStorageImageArrayDynamicIndexing shaderClipDistance shaderCullDistance shaderInt64 "
     "shaderInt16 variableMultisampleRate inheritedQueries"},
    {"geometryShader tessellationShader shaderTessellationAndGeometryPointSize",
     &ChipTraits::chains_stages},
    {"multiViewport"},
    {"depthBounds", &ChipTraits::depth_bounds},
    {"shaderFloat64", &ChipTraits::float64},
    {"shaderResourceMinLod", &ChipTraits::min_lod},
    {"shaderStorageImageMultisample", &ChipTraits::multisampled_storage},
    {"shaderStorageImageReadWithoutFormat", &ChipTraits::reads_without_format},
    {"textureCompressionETC2", &ChipTraits::etc2},
    {"textureCompressionASTC_LDR", &ChipTraits::astc},

    // Vulkan 1.1.
    {"VK_KHR_16bit_storage storageBuffer16BitAccess"},
    {"uniformAndStorageBuffer16BitAccess storagePushConstant16", &ChipTraits::narrow_uniforms},
    {"storageInputOutput16", &ChipTraits::narrow_varyings},
    {"VK_KHR_multiview multiview"},
    {"multiviewGeometryShader multiviewTessellationShader", &ChipTraits::chains_stages},
    {"VK_KHR_shader_draw_parameters shaderDrawParameters"},
    {"VK_KHR_variable_pointers variablePointersStorageBuffer variablePointers"},
    {"VK_KHR_bind_memory2 VK_KHR_dedicated_allocation VK_KHR_descriptor_update_template "
     "VK_KHR_device_group VK_KHR_external_fence VK_KHR_external_memory VK_KHR_external_semaphore "
     "VK_KHR_get_memory_requirements2 VK_KHR_maintenance1 VK_KHR_maintenance2 VK_KHR_maintenance3 "
     "VK_KHR_relaxed_block_layout VK_KHR_storage_buffer_storage_class"},

    // Vulkan 1.2.
    {"VK_EXT_descriptor_indexing descriptorIndexing runtimeDescriptorArray "
     "shaderInputAttachmentArrayDynamicIndexing shaderUniformTexelBufferArrayDynamicIndexing "
     "shaderStorageTexelBufferArrayDynamicIndexing shaderUniformBufferArrayNonUniformIndexing "
     "shaderSampledImageArrayNonUniformIndexing shaderStorageBufferArrayNonUniformIndexing "
     "shaderStorageImageArrayNonUniformIndexing shaderInputAttachmentArrayNonUniformIndexing "
     "shaderUniformTexelBufferArrayNonUniformIndexing "
     "shaderStorageTexelBufferArrayNonUniformIndexing "
     "descriptorBindingUniformBufferUpdateAfterBind descriptorBindingSampledImageUpdateAfterBind "
     "descriptorBindingStorageImageUpdateAfterBind descriptorBindingStorageBufferUpdateAfterBind "
     "descriptorBindingUniformTexelBufferUpdateAfterBind "
     "descriptorBindingStorageTexelBufferUpdateAfterBind descriptorBindingPartiallyBound "
     "descriptorBindingUpdateUnusedWhilePending descriptorBindingVariableDescriptorCount"},
    {"VK_EXT_host_query_reset hostQueryReset"},
    {"VK_EXT_sampler_filter_minmax samplerFilterMinmax"},
    {"VK_EXT_scalar_block_layout scalarBlockLayout"},
    {"VK_EXT_shader_viewport_index_layer shaderOutputLayer shaderOutputViewportIndex"},
    {"VK_KHR_8bit_storage storageBuffer8BitAccess", &ChipTraits::storage_8bit},
    {"uniformAndStorageBuffer8BitAccess storagePushConstant8", &ChipTraits::narrow_uniforms},
    {"VK_KHR_buffer_device_address bufferDeviceAddress"},
    {"VK_KHR_draw_indirect_count drawIndirectCount"},
    {"VK_KHR_imageless_framebuffer imagelessFramebuffer"},
    {"VK_KHR_sampler_mirror_clamp_to_edge samplerMirrorClampToEdge"},
    {"VK_KHR_separate_depth_stencil_layouts separateDepthStencilLayouts"},
    {"VK_KHR_shader_atomic_int64 shaderBufferInt64Atomics shaderSharedInt64Atomics",
     &ChipTraits::int64_atomics},
    {"VK_KHR_shader_float16_int8 shaderFloat16 shaderInt8"},
    {"VK_KHR_shader_subgroup_extended_types shaderSubgroupExtendedTypes"},
    {"VK_KHR_timeline_semaphore timelineSemaphore"},
    {"VK_KHR_uniform_buffer_standard_layout uniformBufferStandardLayout"},
    {"VK_KHR_vulkan_memory_model vulkanMemoryModel vulkanMemoryModelDeviceScope "
     "vulkanMemoryModelAvailabilityVisibilityChains"},
    {"subgroupBroadcastDynamicId VK_EXT_separate_stencil_usage VK_KHR_create_renderpass2 "
     "VK_KHR_depth_stencil_resolve VK_KHR_driver_properties VK_KHR_image_format_list "
     "VK_KHR_shader_float_controls VK_KHR_spirv_1_4"},

    // Vulkan 1.3.
    {"VK_EXT_4444_formats formatA4R4G4B4 formatA4B4G4R4"},
    {"VK_EXT_extended_dynamic_state extendedDynamicState"},
    {"VK_EXT_extended_dynamic_state2 extendedDynamicState2 extendedDynamicState2LogicOp "
     "extendedDynamicState2PatchControlPoints"},
    {"VK_EXT_image_robustness robustImageAccess"},
    {"VK_EXT_inline_uniform_block inlineUniformBlock "
     "descriptorBindingInlineUniformBlockUpdateAfterBind"},
    {"VK_EXT_pipeline_creation_cache_control pipelineCreationCacheControl"},
    {"VK_EXT_private_data privateData"},
    {"VK_EXT_shader_demote_to_helper_invocation shaderDemoteToHelperInvocation"},
    {"VK_EXT_subgroup_size_control subgroupSizeControl computeFullSubgroups"},
    {"VK_EXT_texel_buffer_alignment texelBufferAlignment"},
    {"VK_KHR_dynamic_rendering dynamicRendering"},
    {"VK_KHR_maintenance4 maintenance4"},
    {"VK_KHR_shader_integer_dot_product shaderIntegerDotProduct"},
    {"VK_KHR_shader_terminate_invocation shaderTerminateInvocation"},
    {"VK_KHR_synchronization2 synchronization2"},
    {"VK_KHR_zero_initialize_workgroup_memory shaderZeroInitializeWorkgroupMemory"},
    {"VK_EXT_pipeline_creation_feedback VK_EXT_tooling_info VK_KHR_copy_commands2 "
     "VK_KHR_format_feature_flags2 VK_KHR_shader_non_semantic_info"},

    // The rest.
    {"VK_AMD_draw_indirect_count"},
    {"VK_AMD_shader_core_properties", &ChipTraits::has_amd_core},
    {"VK_EXT_attachment_feedback_loop_layout attachmentFeedbackLoopLayout"},
    {"VK_EXT_border_color_swizzle borderColorSwizzle borderColorSwizzleFromImage"},
    {"VK_EXT_color_write_enable colorWriteEnable"},
    {"VK_EXT_conditional_rendering conditionalRendering inheritedConditionalRendering"},
    {"VK_EXT_custom_border_color customBorderColors"},
    {"customBorderColorWithoutFormat", &ChipTraits::borders_without_format},
    {"VK_EXT_depth_clip_control depthClipControl"},
    {"VK_EXT_depth_clip_enable depthClipEnable"},
    {"VK_EXT_extended_dynamic_state3 extendedDynamicState3AlphaToOneEnable "
     "extendedDynamicState3ColorBlendEnable extendedDynamicState3ColorWriteMask "
     "extendedDynamicState3DepthClampEnable extendedDynamicState3DepthClipEnable "
     "extendedDynamicState3DepthClipNegativeOneToOne extendedDynamicState3LineRasterizationMode "
     "extendedDynamicState3LogicOpEnable extendedDynamicState3PolygonMode "
     "extendedDynamicState3ProvokingVertexMode extendedDynamicState3SampleMask "
     "extendedDynamicState3AlphaToCoverageEnable extendedDynamicState3ColorBlendEquation "
     "extendedDynamicState3RasterizationSamples extendedDynamicState3TessellationDomainOrigin"},
    {"VK_EXT_graphics_pipeline_library graphicsPipelineLibrary VK_KHR_pipeline_library"},
    {"VK_EXT_image_2d_view_of_3d image2DViewOf3D sampler2DViewOf3D"},
    {"VK_EXT_index_type_uint8 indexTypeUint8"},
    {"VK_EXT_line_rasterization rectangularLines bresenhamLines"},
    {"VK_EXT_load_store_op_none"},
    {"VK_EXT_multi_draw multiDraw"},
    {"VK_EXT_mutable_descriptor_type VK_VALVE_mutable_descriptor_type mutableDescriptorType"},
    {"VK_EXT_non_seamless_cube_map nonSeamlessCubeMap"},
    {"VK_EXT_primitive_topology_list_restart primitiveTopologyListRestart "
     "primitiveTopologyPatchListRestart"},
    {"VK_EXT_primitives_generated_query primitivesGeneratedQuery "
     "primitivesGeneratedQueryWithRasterizerDiscard primitivesGeneratedQueryWithNonZeroStreams",
     &ChipTraits::chains_stages},
    {"VK_EXT_provoking_vertex provokingVertexLast"},
    {"transformFeedbackPreservesProvokingVertex", &ChipTraits::chains_stages},
    {"VK_EXT_robustness2 robustBufferAccess2 robustImageAccess2 nullDescriptor"},
    {"VK_EXT_shader_atomic_float shaderBufferFloat32Atomics shaderSharedFloat32Atomics "
     "shaderImageFloat32Atomics VK_EXT_shader_atomic_float2 shaderSharedFloat32AtomicMinMax",
     &ChipTraits::float_atomics},
    {"shaderSharedFloat32AtomicAdd", &ChipTraits::shared_float_add},
    {"shaderBufferFloat32AtomicMinMax", &ChipTraits::buffer_float_min_max},
    {"VK_EXT_shader_image_atomic_int64 shaderImageInt64Atomics", &ChipTraits::int64_images},
    {"VK_EXT_shader_stencil_export"},
    {"VK_EXT_shader_subgroup_ballot VK_EXT_shader_subgroup_vote"},
    {"VK_EXT_transform_feedback transformFeedback geometryStreams", &ChipTraits::chains_stages},
    {"VK_EXT_vertex_attribute_divisor vertexAttributeInstanceRateDivisor "
     "vertexAttributeInstanceRateZeroDivisor"},
    {"VK_EXT_vertex_input_dynamic_state vertexInputDynamicState"},
    {"VK_GOOGLE_decorate_string VK_GOOGLE_hlsl_functionality1 VK_GOOGLE_user_type"},
    {"VK_KHR_pipeline_executable_properties pipelineExecutableInfo"},
    {"VK_KHR_push_descriptor"},
    {"VK_KHR_shader_clock shaderSubgroupClock", &ChipTraits::shader_clock},
    {"VK_KHR_shader_subgroup_uniform_control_flow shaderSubgroupUniformControlFlow"},
    {"VK_KHR_swapchain VK_KHR_swapchain_mutable_format VK_KHR_incremental_present"},
    {"VK_KHR_workgroup_memory_explicit_layout workgroupMemoryExplicitLayout "
     "workgroupMemoryExplicitLayoutScalarBlockLayout workgroupMemoryExplicitLayout8BitAccess "
     "workgroupMemoryExplicitLayout16BitAccess"},
    {protocol::kExtensionName},
};
// clang-format on

// The flags that follow sType and pNext. None for a structure that holds no features.
std::vector<std::string_view> flags_of(VkStructureType type) {
  const auto structures = registry::feature_structures();
  const auto found = std::ranges::find(structures, type, &registry::FeatureStructure::type);
  return registry::names_in(found != structures.end() ? found->flags : "");
}

void fill(const PhysicalDevice& device, VkStructureType type, void* flags) {
  std::ranges::transform(flags_of(type), static_cast<VkBool32*>(flags),
                         [&](std::string_view name) { return device.offered.contains(name); });
}

void GetPhysicalDeviceFeatures(VkPhysicalDevice device, VkPhysicalDeviceFeatures* out) {
  fill(*from(device), VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, out);
}

void GetPhysicalDeviceFeatures2(VkPhysicalDevice device, VkPhysicalDeviceFeatures2* out) {
  GetPhysicalDeviceFeatures(device, &out->features);
  for (auto* link = static_cast<VkBaseOutStructure*>(out->pNext); link; link = link->pNext) {
    fill(*from(device), link->sType, link + 1);
  }
}

}  // namespace

Names offered_by(const ChipTraits& chip) {
  Names offered;
  for (const auto& [names, trait] : kOffers) {
    if (trait != nullptr && !(chip.*trait)) continue;
    for (const std::string_view name : registry::names_in(names)) offered.insert(name);
  }
  return offered;
}

Names enable_extensions(const Names& offered, std::span<const char* const> wanted) {
  Names enabled;
  for (const std::string_view name : wanted) {
    const auto found = offered.find(name);
    if (found == offered.end() || !is_extension(name))
      throw Failure{VK_ERROR_EXTENSION_NOT_PRESENT};
    enabled.insert(*found);
  }
  return enabled;
}

Names enable(const PhysicalDevice& device, const VkDeviceCreateInfo& info) {
  Names enabled =
      enable_extensions(device.offered, {info.ppEnabledExtensionNames, info.enabledExtensionCount});
  const auto enable_flags = [&](VkStructureType type, const void* flags) {
    const auto* wanted = static_cast<const VkBool32*>(flags);
    for (const std::string_view name : flags_of(type)) {
      if (*wanted++ == VK_FALSE) continue;
      if (!device.offered.contains(name)) throw Failure{VK_ERROR_FEATURE_NOT_PRESENT};
      enabled.insert(name);
    }
  };
  if (info.pEnabledFeatures != nullptr)
    enable_flags(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, info.pEnabledFeatures);
  for (auto* link = static_cast<const VkBaseInStructure*>(info.pNext); link; link = link->pNext)
    enable_flags(link->sType, link + 1);
  // This extension is older than its feature, and stands for it.
  if (enabled.contains("VK_KHR_shader_draw_parameters")) enabled.insert("shaderDrawParameters");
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
