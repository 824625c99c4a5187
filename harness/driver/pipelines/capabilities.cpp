#include "harness/driver/pipelines/capabilities.h"

#include <spirv/unified1/spirv.hpp11>

namespace lockstep::harness::driver {
namespace {

struct Need {
  spv::Capability capability;
  const char* feature;
  VkBool32 (*is_in)(const Features&);
};

#define NEED(capability, group, feature) \
  {spv::Capability::capability, #feature, [](const Features& all) { return all.group.feature; }}

// Geometry and Tessellation are left out: those stages are refused where a pipeline names them, and
// a fragment shader may declare either only to read PrimitiveId.
constexpr Need kNeeds[] = {
    NEED(Float64, v10, shaderFloat64),
    NEED(Int64, v10, shaderInt64),
    NEED(Int16, v10, shaderInt16),
    NEED(ImageGatherExtended, v10, shaderImageGatherExtended),
    NEED(StorageImageMultisample, v10, shaderStorageImageMultisample),
    NEED(ImageMSArray, v10, shaderStorageImageMultisample),
    NEED(ClipDistance, v10, shaderClipDistance),
    NEED(CullDistance, v10, shaderCullDistance),
    NEED(ImageCubeArray, v10, imageCubeArray),
    NEED(SampledCubeArray, v10, imageCubeArray),
    NEED(SampleRateShading, v10, sampleRateShading),
    NEED(InterpolationFunction, v10, sampleRateShading),
    NEED(SparseResidency, v10, shaderResourceResidency),
    NEED(MinLod, v10, shaderResourceMinLod),
    NEED(MultiViewport, v10, multiViewport),
    NEED(StorageImageReadWithoutFormat, v10, shaderStorageImageReadWithoutFormat),
    NEED(UniformBufferArrayDynamicIndexing, v10, shaderUniformBufferArrayDynamicIndexing),
    NEED(SampledImageArrayDynamicIndexing, v10, shaderSampledImageArrayDynamicIndexing),
    NEED(StorageBufferArrayDynamicIndexing, v10, shaderStorageBufferArrayDynamicIndexing),
    NEED(StorageImageArrayDynamicIndexing, v10, shaderStorageImageArrayDynamicIndexing),
    NEED(DrawParameters, v11, shaderDrawParameters),
    NEED(MultiView, v11, multiview),
    NEED(VariablePointersStorageBuffer, v11, variablePointersStorageBuffer),
    NEED(VariablePointers, v11, variablePointers),
    NEED(StorageBuffer16BitAccess, v11, storageBuffer16BitAccess),
    NEED(UniformAndStorageBuffer16BitAccess, v11, uniformAndStorageBuffer16BitAccess),
    NEED(StoragePushConstant16, v11, storagePushConstant16),
    NEED(StorageInputOutput16, v11, storageInputOutput16),
    NEED(StorageBuffer8BitAccess, v12, storageBuffer8BitAccess),
    NEED(UniformAndStorageBuffer8BitAccess, v12, uniformAndStorageBuffer8BitAccess),
    NEED(StoragePushConstant8, v12, storagePushConstant8),
    NEED(RuntimeDescriptorArray, v12, runtimeDescriptorArray),
    NEED(VulkanMemoryModel, v12, vulkanMemoryModel),
    NEED(VulkanMemoryModelDeviceScope, v12, vulkanMemoryModelDeviceScope),
    NEED(Float16, v12, shaderFloat16),
    NEED(Int8, v12, shaderInt8),
    NEED(Int64Atomics, v12, shaderBufferInt64Atomics),
    NEED(PhysicalStorageBufferAddresses, v12, bufferDeviceAddress),
    NEED(ShaderLayer, v12, shaderOutputLayer),
    NEED(ShaderViewportIndex, v12, shaderOutputViewportIndex),
    NEED(InputAttachmentArrayDynamicIndexing, v12, shaderInputAttachmentArrayDynamicIndexing),
    NEED(UniformTexelBufferArrayDynamicIndexing, v12, shaderUniformTexelBufferArrayDynamicIndexing),
    NEED(StorageTexelBufferArrayDynamicIndexing, v12, shaderStorageTexelBufferArrayDynamicIndexing),
    NEED(UniformBufferArrayNonUniformIndexing, v12, shaderUniformBufferArrayNonUniformIndexing),
    NEED(SampledImageArrayNonUniformIndexing, v12, shaderSampledImageArrayNonUniformIndexing),
    NEED(StorageBufferArrayNonUniformIndexing, v12, shaderStorageBufferArrayNonUniformIndexing),
    NEED(StorageImageArrayNonUniformIndexing, v12, shaderStorageImageArrayNonUniformIndexing),
    NEED(InputAttachmentArrayNonUniformIndexing, v12, shaderInputAttachmentArrayNonUniformIndexing),
    NEED(UniformTexelBufferArrayNonUniformIndexing, v12,
         shaderUniformTexelBufferArrayNonUniformIndexing),
    NEED(StorageTexelBufferArrayNonUniformIndexing, v12,
         shaderStorageTexelBufferArrayNonUniformIndexing),
    NEED(DemoteToHelperInvocation, v13, shaderDemoteToHelperInvocation),
    NEED(DotProduct, v13, shaderIntegerDotProduct),
    NEED(WorkgroupMemoryExplicitLayoutKHR, layout, workgroupMemoryExplicitLayout),
    NEED(WorkgroupMemoryExplicitLayout8BitAccessKHR, layout,
         workgroupMemoryExplicitLayout8BitAccess),
    NEED(WorkgroupMemoryExplicitLayout16BitAccessKHR, layout,
         workgroupMemoryExplicitLayout16BitAccess),
};

// A module's capabilities come right after its header, at two words each.
std::vector<spv::Capability> capabilities_of(std::span<const uint32_t> words) {
  constexpr size_t kHeaderWords = 5;
  constexpr uint32_t kDeclaration = 2 << spv::WordCountShift | uint32_t(spv::Op::OpCapability);
  std::vector<spv::Capability> capabilities;
  for (size_t at = kHeaderWords; at + 1 < words.size() && words[at] == kDeclaration; at += 2)
    capabilities.push_back(static_cast<spv::Capability>(words[at + 1]));
  return capabilities;
}

}  // namespace

void check_capabilities(Device& device, const compiler::StageSource& source) {
  const Features offered = features_of(device.physical);
  for (const spv::Capability capability : capabilities_of(source.spirv)) {
    const Need* need = std::ranges::find(kNeeds, capability, &Need::capability);
    if (need == std::end(kNeeds)) continue;
    if (!need->is_in(offered)) {
      unsupported("the {} shader needs {}, which the device lacks", isa::name(source.stage),
                  need->feature);
    }
    // Since Vulkan 1.3, a device that has this one need not be told to enable it.
    if (need->is_in(device.enabled) || capability == spv::Capability::StorageImageReadWithoutFormat)
      continue;
    const std::string message = fmt::format(
        "feature.not-enabled: it needs {}, which the program did not enable in vkCreateDevice",
        need->feature);
    device.report({.kind = protocol::EventKind::kFault,
                   .rule = "feature.not-enabled",
                   .message = message.c_str(),
                   .stage = to_stage_bit(source.stage)});
  }
}

void check_float_controls(const ChipTraits& chip, const compiler::ir::FloatControls& controls) {
  const auto check = [](const char* control, uint8_t widths, const ChipTraits::Widths& offered) {
    for (size_t i = 0; i < offered.size(); ++i) {
      if ((widths & 16 << i) != 0 && !offered[i])
        unsupported("a shader needs shader{}Float{}, which the device lacks", control, 16 << i);
    }
  };
  check("DenormPreserve", controls.preserve_denormals, chip.preserves_denormals);
  check("DenormFlushToZero", controls.flush_denormals, chip.flushes_denormals);
  check("RoundingModeRTZ", controls.round_toward_zero, chip.rounds_toward_zero);
}

}  // namespace lockstep::harness::driver
