#include "harness/events/records.h"

#include <algorithm>
#include <span>

#include "harness/protocol/stages.h"

namespace lockstep::harness::events {
namespace {

std::vector<Figure> figures_of(protocol::Array<protocol::Statistic> statistics) {
  std::vector<Figure> figures;
  for (const auto& [name, value] : statistics) figures.push_back({name, value});
  return figures;
}

}  // namespace

uint64_t ShaderRun::count(std::string_view name) const {
  const auto found = std::ranges::find(counts, name, &Figure::name);
  return found != counts.end() ? found->value : 0;
}

CompiledShader compiled_shader(const protocol::Event& event) {
  return {protocol::from_vulkan(event.stage).value(),
          {event.code.begin(), event.code.end()},
          {event.lines.begin(), event.lines.end()},
          figures_of({event.statistics, event.statistic_count})};
}

ShaderRun shader_run(const protocol::Event& event) {
  const protocol::Profile& profile = event.profile;
  ShaderRun run{protocol::from_vulkan(event.stage).value(),
                figures_of({event.statistics, event.statistic_count}),
                figures_of(profile.busy),
                figures_of(profile.stalls),
                profile.limit,
                {},
                {profile.timeline.begin(), profile.timeline.end()}};
  for (const protocol::Profile::Instruction& each : profile.instructions) {
    if (each.executions != 0 || std::ranges::max(each.stalls) != 0)
      run.instructions.push_back(each);
  }
  return run;
}

}  // namespace lockstep::harness::events
