#include "harness/driver/pipelines/description.h"

#include <cstring>

#include "harness/driver/pipelines/device_index.h"
#include "harness/driver/pipelines/pipeline.h"
#include "harness/driver/resources/descriptors.h"

namespace lockstep::harness::driver {
namespace {

compiler::StageSource to_source(const VkPipelineShaderStageCreateInfo& info,
                                VkPipelineCreateFlags flags, Description& description) {
  std::vector<Code>& modules = description.modules;
  if (!protocol::from_vulkan(info.stage)) unsupported("the shader stage {:#x}", +info.stage);
  const auto* given = find_in_chain<VkShaderModuleCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  if (!info.module && given == nullptr) invalid("a stage has no shader module");
  modules.push_back(info.module ? from(info.module)->words : copy_code(*given));
  if ((flags & VK_PIPELINE_CREATE_VIEW_INDEX_FROM_DEVICE_INDEX_BIT) != 0)
    modules.back() =
        std::make_shared<std::vector<uint32_t>>(with_device_index_as_view(*modules.back()));
  compiler::StageSource source{to_stage(info.stage), *modules.back(), info.pName};
  description.notes.push_back(
      {source.stage, info.flags, info.module ? from(info.module)->debug_name : ""});
  const VkSpecializationInfo* constants = info.pSpecializationInfo;
  if (constants == nullptr) return source;
  for (const auto& entry : std::span(constants->pMapEntries, constants->mapEntryCount)) {
    if (entry.offset > constants->dataSize || entry.size > constants->dataSize - entry.offset) {
      invalid("specialization constant {} lies outside its data", entry.constantID);
    }
    // An entry for a constant that the shader lacks may have any size.
    uint64_t value = 0;
    std::memcpy(&value, static_cast<const uint8_t*>(constants->pData) + entry.offset,
                std::min(entry.size, sizeof value));
    source.specializations.push_back({entry.constantID, value});
  }
  return source;
}

// The layouts of libraries may each lack sets, and together have all.
void merge(const compiler::PipelineLayout& other, compiler::PipelineLayout& layout) {
  layout.push_constant_bytes = std::max(layout.push_constant_bytes, other.push_constant_bytes);
  layout.sets.resize(std::max(layout.sets.size(), other.sets.size()));
  layout.dynamic_buffers = 0;
  for (size_t i = 0; i < layout.sets.size(); ++i) {
    if (layout.sets[i].empty() && i < other.sets.size()) layout.sets[i] = other.sets[i];
    for (compiler::BindingLayout& binding : layout.sets[i]) {
      if (!binding.is_dynamic()) continue;
      binding.dynamic_index = layout.dynamic_buffers;
      layout.dynamic_buffers += binding.count;
    }
  }
}

void link(const Description& library, Description& description) {
  std::ranges::copy(library.source.stages, std::back_inserter(description.source.stages));
  std::ranges::copy(library.modules, std::back_inserter(description.modules));
  std::ranges::copy(library.notes, std::back_inserter(description.notes));
  merge(library.source.layout, description.source.layout);
}

Parts own_parts(const VkGraphicsPipelineCreateInfo& info, bool has_libraries) {
  if (const auto* named = find_in_chain<VkGraphicsPipelineLibraryCreateInfoEXT>(
          info.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT))
    return named->flags;
  return has_libraries || (info.flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0 ? 0 : kAllParts;
}

}  // namespace

Code copy_code(const VkShaderModuleCreateInfo& info) {
  return std::make_shared<std::vector<uint32_t>>(info.pCode, info.pCode + info.codeSize / 4);
}

Description describe(const VkComputePipelineCreateInfo& info, FixedFunctions& /*unused*/) {
  Description description{{.layout = from(info.layout)->layout}};
  description.source.stages.push_back(to_source(info.stage, info.flags, description));
  const auto* required = find_in_chain<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
      info.stage.pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
  if (required != nullptr)
    description.source.state.required_subgroup_size = required->requiredSubgroupSize;
  return description;
}

Description describe(const VkGraphicsPipelineCreateInfo& info, FixedFunctions& fixed) {
  Description description;
  compiler::Pipeline& source = description.source;
  const auto* linked = find_in_chain<VkPipelineLibraryCreateInfoKHR>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
  const size_t libraries = linked != nullptr ? linked->libraryCount : 0;
  const Parts parts = own_parts(info, libraries != 0);
  const bool has_stages = (parts & (kPreRasterization | kFragmentShader)) != 0;
  if ((has_stages || libraries != 0) && info.layout) source.layout = from(info.layout)->layout;
  for (size_t i = 0; i < libraries; ++i) {
    const Pipeline& library = *from(linked->pLibraries[i]);
    link(library.description, description);
    fixed.link(library.graphics);
  }
  fixed.read(info, parts);
  for (const auto& stage : std::span(info.pStages, has_stages ? info.stageCount : 0)) {
    const bool is_fragment = stage.stage == VK_SHADER_STAGE_FRAGMENT_BIT;
    if ((parts & (is_fragment ? kFragmentShader : kPreRasterization)) != 0)
      source.stages.push_back(to_source(stage, info.flags, description));
  }
  const bool tessellates =
      std::ranges::count(source.stages, isa::Stage::kControl, &compiler::StageSource::stage) != 0;
  if (tessellates && (parts & kPreRasterization) != 0) fixed.read(info.pTessellationState);
  if ((info.flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0) return description;
  std::ranges::sort(source.stages, {}, [](const auto& each) { return isa::rank(each.stage); });
  if (source.stages.empty() || source.stages[0].stage != isa::Stage::kVertex)
    invalid("a graphics pipeline has no vertex shader");
  if (fixed.always_discards() && source.stages.back().stage == isa::Stage::kFragment)
    source.stages.pop_back();
  fixed.describe(fixed.state, source.state);
  return description;
}

}  // namespace lockstep::harness::driver
