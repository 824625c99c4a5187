#include "harness/runner/features.h"

#include <algorithm>

#include "harness/registry/registry.h"
#include "harness/runner/instance.h"

namespace lockstep::harness::runner {
namespace {

using registry::FeatureStructure;

constexpr std::string_view kFloatControls =
    "shaderSignedZeroInfNanPreserveFloat16 shaderSignedZeroInfNanPreserveFloat32 "
    "shaderSignedZeroInfNanPreserveFloat64 shaderDenormPreserveFloat16 "
    "shaderDenormPreserveFloat32 shaderDenormPreserveFloat64 shaderDenormFlushToZeroFloat16 "
    "shaderDenormFlushToZeroFloat32 shaderDenormFlushToZeroFloat64 "
    "shaderRoundingModeRTEFloat16 shaderRoundingModeRTEFloat32 shaderRoundingModeRTEFloat64 "
    "shaderRoundingModeRTZFloat16 shaderRoundingModeRTZFloat32 shaderRoundingModeRTZFloat64";

constexpr std::string_view kUsualExtensions =
    "VK_KHR_16bit_storage VK_KHR_8bit_storage VK_KHR_buffer_device_address VK_KHR_maintenance1 "
    "VK_KHR_maintenance3 VK_KHR_maintenance4 VK_KHR_multiview "
    "VK_KHR_pipeline_executable_properties VK_KHR_relaxed_block_layout "
    "VK_KHR_sampler_mirror_clamp_to_edge VK_KHR_shader_atomic_int64 VK_KHR_shader_clock "
    "VK_KHR_shader_draw_parameters VK_KHR_shader_float16_int8 VK_KHR_shader_float_controls "
    "VK_KHR_shader_integer_dot_product VK_KHR_shader_non_semantic_info "
    "VK_KHR_shader_subgroup_extended_types VK_KHR_shader_subgroup_uniform_control_flow "
    "VK_KHR_shader_terminate_invocation VK_KHR_spirv_1_4 VK_KHR_storage_buffer_storage_class "
    "VK_KHR_uniform_buffer_standard_layout VK_KHR_variable_pointers VK_KHR_vulkan_memory_model "
    "VK_KHR_workgroup_memory_explicit_layout VK_KHR_zero_initialize_workgroup_memory "
    "VK_EXT_depth_clamp_zero_one VK_EXT_descriptor_indexing VK_EXT_image_robustness "
    "VK_EXT_index_type_uint8 VK_EXT_primitive_topology_list_restart VK_EXT_scalar_block_layout "
    "VK_EXT_shader_atomic_float VK_EXT_shader_demote_to_helper_invocation "
    "VK_EXT_shader_stencil_export VK_EXT_shader_subgroup_ballot VK_EXT_shader_subgroup_vote "
    "VK_EXT_shader_viewport_index_layer VK_EXT_subgroup_size_control";

// Calls `visit` with each name and its index.
template <class Visit>
void for_each_name(std::string_view names, Visit visit) {
  size_t index = 0;
  for (const std::string_view name : registry::names_in(names)) visit(name, index++);
}

std::string_view without_structure(std::string_view name) {
  return name.substr(name.rfind('.') + 1);
}

void chain(std::vector<FeatureBlock>& blocks) {
  for (size_t i = 0; i < blocks.size(); ++i)
    blocks[i].pNext = i + 1 < blocks.size() ? &blocks[i + 1] : nullptr;
}

const FeatureStructure& structure_of(const FeatureBlock& block) {
  return *std::ranges::find(registry::feature_structures(), block.sType, &FeatureStructure::type);
}

// From Vulkan 1.2 on, these repeat the structures that the core took in, and add flags of their
// own. A device takes one form or the other.
bool sums_up_a_version(VkStructureType type) {
  return type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES ||
         type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES ||
         type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES;
}

}  // namespace

Features::Features(VkPhysicalDevice device, uint32_t api_version)
    : minor_version_(VK_API_VERSION_MINOR(std::min(api_version, kInstanceVersion))) {
  for (const auto& extension : enumerate<VkExtensionProperties>([&](auto* count, auto* list) {
         vkEnumerateDeviceExtensionProperties(device, nullptr, count, list);
       })) {
    extensions_.insert(extension.extensionName);
  }
  for (const FeatureStructure& structure : registry::feature_structures()) {
    const bool is_core = structure.core_since <= minor_version_;
    const bool is_summed_up = is_core && minor_version_ >= 2 && structure.core_since != 0 &&
                              !sums_up_a_version(structure.type);
    if ((is_core || has_extension(std::string(structure.extension))) && !is_summed_up &&
        std::ranges::count(blocks_, structure.type, &FeatureBlock::sType) == 0)
      blocks_.push_back({.sType = structure.type});
  }
  chain(blocks_);
  vkGetPhysicalDeviceFeatures2(device,
                               reinterpret_cast<VkPhysicalDeviceFeatures2*>(blocks_.data()));
  const std::vector<std::string_view> usual = registry::names_in(kUsualExtensions);
  for (const FeatureBlock& block : blocks_) {
    const std::string_view extension = structure_of(block).extension;
    const bool is_core = structure_of(block).core_since <= minor_version_;
    for_each_name(structure_of(block).flags, [&](std::string_view name, size_t i) {
      if (block.flags[i] != VK_FALSE) names_.emplace(name);
      std::string_view& owner = owners_.try_emplace(name, extension).first->second;
      if (is_core || std::ranges::count(usual, extension) != 0) owner = {};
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
  if (minor_version_ >= 1) query(&subgroups);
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
  if (subgroups.quadOperationsInAllStages != VK_FALSE) names_.emplace("quadOperationsInAllStages");
  const VkBool32* flags = &floats.shaderSignedZeroInfNanPreserveFloat16;
  for_each_name(kFloatControls, [&](std::string_view name, size_t i) {
    if (flags[i] != VK_FALSE) names_.emplace(name);
  });
}

bool Features::has(std::string_view name) const {
  return names_.contains(name) || names_.contains(without_structure(name));
}

bool Features::provides(const std::string& extension) const {
  const registry::Extension* known = registry::find_extension(extension);
  return has_extension(extension) || (known != nullptr && known->core_since <= minor_version_);
}

void Features::add_extension(std::string_view name, std::set<std::string>& names) const {
  if (!has_extension(std::string(name)) || !names.emplace(name).second) return;
  if (const registry::Extension* known = registry::find_extension(name)) {
    for (const std::string_view other : registry::names_in(known->dependencies))
      add_extension(other, names);
  }
}

std::set<std::string> Features::extensions_for(const script::Requirements& needs) const {
  std::set<std::string> names;
  for (const std::string_view name : registry::names_in(kUsualExtensions))
    add_extension(name, names);
  for (const std::string& name : needs.extensions) add_extension(name, names);
  for (const std::string& feature : needs.features) {
    const auto owner = owners_.find(without_structure(feature));
    if (owner != owners_.end()) add_extension(owner->second, names);
  }
  return names;
}

std::vector<FeatureBlock> Features::to_enable(const std::set<std::string>& extensions,
                                              bool robust) const {
  std::vector<FeatureBlock> blocks;
  for (FeatureBlock block : blocks_) {
    const auto enables_it = [&](const FeatureStructure& structure) {
      return structure.type == block.sType &&
             (structure.core_since <= minor_version_ ||
              extensions.contains(std::string(structure.extension)));
    };
    if (std::ranges::none_of(registry::feature_structures(), enables_it)) continue;
    for_each_name(structure_of(block).flags, [&](std::string_view name, size_t i) {
      const bool is_for_tools = name.ends_with("CaptureReplay") || name.ends_with("MultiDevice") ||
                                name == "protectedMemory";
      if (is_for_tools || (name.starts_with("robust") && !robust)) block.flags[i] = VK_FALSE;
    });
    blocks.push_back(block);
  }
  chain(blocks);
  return blocks;
}

}  // namespace lockstep::harness::runner
