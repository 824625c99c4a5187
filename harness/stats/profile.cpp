#include "harness/stats/profile.h"

#include <sstream>

#include "harness/gate/artifacts.h"
#include "harness/stats/shader_profile.h"

namespace lockstep::harness::stats {
namespace {

// The compiler adds some stages itself.
ShaderProfile::Source source_of(const script::Test& test, const runner::Finding& finding) {
  for (const script::ShaderStage& stage : test[finding.pipeline].stages) {
    if (stage.stage != finding.stage) continue;
    const script::Shader& shader = test[stage.shader];
    return {shader.file, shader.has_source_lines() ? shader.source : "", shader.first_line};
  }
  return {};
}

}  // namespace

Profile profile(const script::Test& test, isa::Target target, runner::Device& device,
                runner::ExecuteOptions options) {
  std::ostringstream trace;
  Timeline timeline(trace);
  std::map<std::pair<script::PipelineId, isa::Stage>, ShaderProfile> shaders;
  options.timing = true;
  options.detail_observer = [&](const runner::Finding& finding, const protocol::Event& event) {
    if (finding.kind == protocol::EventKind::kCompiled) {
      shaders.try_emplace({finding.pipeline, *finding.stage},
                          gate::shader_name(test, finding.pipeline, *finding.stage), target,
                          events::compiled_shader(event), source_of(test, finding));
    } else if (finding.kind == protocol::EventKind::kExecuted) {
      shaders.at({finding.pipeline, *finding.stage}).add(events::shader_run(event), timeline);
    }
  };
  Profile result{runner::execute(test, device, options)};
  for (const auto& [key, shader] : shaders) {
    if (shader.launches() != 0) result.text += shader.text();
  }
  timeline.finish();
  result.timeline = std::move(trace).str();
  return result;
}

}  // namespace lockstep::harness::stats
