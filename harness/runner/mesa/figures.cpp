#include "harness/runner/mesa/figures.h"

#include <algorithm>

#include "harness/protocol/stages.h"

namespace lockstep::harness::runner {
namespace {

// Turnip's, RADV's and ANV's names, of which ANV's have changed since 25.0.
constexpr std::pair<std::string_view, const char*> kNames[] = {{"Max Waves Per Core", "waves"},
                                                               {"Registers used", "registers"},
                                                               {"STP Count", "spills"},
                                                               {"LDP Count", "fills"},
                                                               {"VGPRs", "registers"},
                                                               {"SGPRs", "scalar_registers"},
                                                               {"Spilled VGPRs", "spills"},
                                                               {"Spilled SGPRs", "scalar_spills"},
                                                               {"Max live registers", "registers"},
                                                               {"Spill Count", "spills"},
                                                               {"Fill Count", "fills"},
                                                               {"Spills", "spills"},
                                                               {"Fills", "fills"}};

}  // namespace

std::vector<protocol::Statistic> with_mesa_figures(const protocol::Event& compiled,
                                                   script::PipelineId pipeline,
                                                   std::span<const Executable> executables) {
  std::vector figures(compiled.statistics, compiled.statistics + compiled.statistic_count);
  const auto name_of = [](const protocol::Statistic& each) { return std::string_view(each.name); };
  const auto size = std::ranges::find(figures, "subgroup_size", name_of);
  if (size == figures.end()) return figures;
  // A stage may have an executable for each width, or a second one for binning.
  const Executable* chosen = nullptr;
  for (const Executable& each : executables) {
    if (each.pipeline != pipeline || protocol::to_vulkan(each.stage) != compiled.stage) continue;
    if (chosen == nullptr ||
        (chosen->subgroup_size != size->value && each.subgroup_size == size->value))
      chosen = &each;
  }
  if (chosen == nullptr) return figures;
  for (const auto& [theirs, ours] : kNames) {
    const auto found = std::ranges::find(chosen->statistics, theirs, &Statistic::name);
    if (found == chosen->statistics.end()) continue;
    std::erase_if(figures, [&, ours = ours](const auto& each) { return name_of(each) == ours; });
    figures.push_back({ours, found->value});
  }
  return figures;
}

}  // namespace lockstep::harness::runner
