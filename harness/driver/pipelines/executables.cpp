// VK_KHR_pipeline_executable_properties: each stage's statistics and code.
#include <cstring>

#include "emu/check.h"
#include "emu/timing/estimate.h"
#include "harness/driver/pipelines/pipeline.h"
#include "isa/isa.h"

namespace lockstep::harness::driver {
namespace {

struct Figure {
  const char* name;
  const char* description;
  uint64_t value;
};

std::vector<Figure> figures_of(isa::Target target, const PipelineStage& stage,
                               bool with_estimates) {
  const compiler::Statistics& counted = stage.compiled.statistics;
  std::vector<Figure> figures{
      {"instructions", "Instructions in the code", counted.instructions},
      {"nops", "Idle cycles or wait states that the code asks for", counted.nops},
      {"syncs", "Waits for the results of earlier instructions", counted.syncs},
      {"registers", "Vector registers, in the target's unit", counted.registers},
      {"scalar_registers", "Scalar or shared registers", counted.scalar_registers},
      {"spills", "Stores of spilled values", counted.spills},
      {"fills", "Loads of spilled values", counted.reloads},
      {"scratch_bytes", "Private memory for each invocation", counted.scratch_bytes},
      {"shared_bytes", "Shared memory for each workgroup", counted.shared_bytes},
      {"subgroup_size", "Invocations in a wave", counted.subgroup_size},
      {"waves", "Waves that fit at once", counted.waves}};
  if (!with_estimates) return figures;
  auto description = emu::describe_timing(target, stage.code());
  if (!description) return figures;
  const emu::timing::Estimate estimate = emu::timing::estimate(description.value());
  figures.insert(
      figures.end(),
      {{"moves", "Copies between registers", estimate.moves},
       {"sends", "Instructions for memory, textures and exports", estimate.sends},
       {"loops", "Loops in the code", estimate.loops},
       {"estimated_cycles", "Of one wave alone, ten times round each loop", estimate.cycles}});
  return figures;
}

const PipelineStage& stage_of(const VkPipelineExecutableInfoKHR& info) {
  return from(info.pipeline)->stages.at(info.executableIndex);
}

VkResult GetPipelineExecutablePropertiesKHR(VkDevice, const VkPipelineInfoKHR* info,
                                            uint32_t* count,
                                            VkPipelineExecutablePropertiesKHR* out) {
  const Pipeline& pipeline = *from(info->pipeline);
  return enumerate(pipeline.stages.size(), count, out, [&](size_t index, auto& item) {
    const PipelineStage& stage = pipeline.stages[index];
    item.stages =
        to_stage_bit(stage.stage() == isa::Stage::kCopy ? isa::Stage::kGeometry : stage.stage());
    if (const PipelineStage* first = pipeline.merged_into(stage.stage()))
      item.stages |= to_stage_bit(first->stage());
    copy_text(isa::name(stage.stage()), item.name);
    copy_text(fmt::format("The {} shader for {}", item.name, isa::name(pipeline.target)),
              item.description);
    item.subgroupSize = stage.compiled.statistics.subgroup_size;
  });
}

VkResult GetPipelineExecutableStatisticsKHR(VkDevice, const VkPipelineExecutableInfoKHR* info,
                                            uint32_t* count,
                                            VkPipelineExecutableStatisticKHR* out) {
  const auto figures = figures_of(from(info->pipeline)->target, stage_of(*info), true);
  return enumerate(figures.size(), count, out, [&](size_t index, auto& item) {
    copy_text(figures[index].name, item.name);
    copy_text(figures[index].description, item.description);
    item.format = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR;
    item.value.u64 = figures[index].value;
  });
}

// Returns whether all of it fitted.
bool give(std::span<const uint8_t> data, VkPipelineExecutableInternalRepresentationKHR& item) {
  item.dataSize = item.pData == nullptr ? data.size() : std::min(item.dataSize, data.size());
  if (item.pData != nullptr && item.dataSize != 0) {
    std::memcpy(item.pData, data.data(), item.dataSize);
    if (item.isText) static_cast<char*>(item.pData)[item.dataSize - 1] = '\0';
  }
  return item.dataSize == data.size();
}

VkResult GetPipelineExecutableInternalRepresentationsKHR(
    VkDevice, const VkPipelineExecutableInfoKHR* info, uint32_t* count,
    VkPipelineExecutableInternalRepresentationKHR* out) {
  const isa::CodeView code = stage_of(*info).code();
  bool whole = true;
  const VkResult result = enumerate(2, count, out, [&](size_t index, auto& item) {
    item.isText = index == 0;
    copy_text(item.isText ? "Assembly" : "Machine code", item.name);
    copy_text(item.isText ? "The code as text" : "The code's bytes", item.description);
    if (!item.isText) {
      whole &= give(code, item);
      return;
    }
    auto listing = isa::disassemble(from(info->pipeline)->target, code);
    const std::string text = listing ? isa::to_text(listing.value()) : listing.error().what();
    whole &= give({reinterpret_cast<const uint8_t*>(text.c_str()), text.size() + 1}, item);
  });
  return whole ? result : VK_INCOMPLETE;
}

}  // namespace

std::vector<protocol::Statistic> statistics_of(isa::Target target, const PipelineStage& stage,
                                               bool with_estimates) {
  std::vector<protocol::Statistic> statistics;
  for (const Figure& figure : figures_of(target, stage, with_estimates)) {
    statistics.push_back({figure.name, figure.value});
  }
  return statistics;
}

EntryPoints executables_entry_points() {
  static const EntryPoint table[] = {
      LOCKSTEP_ENTRY(GetPipelineExecutablePropertiesKHR),
      LOCKSTEP_ENTRY(GetPipelineExecutableStatisticsKHR),
      LOCKSTEP_ENTRY(GetPipelineExecutableInternalRepresentationsKHR),
  };
  return table;
}

}  // namespace lockstep::harness::driver
