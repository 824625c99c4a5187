#pragma once

#include "harness/driver/pipelines/description.h"
#include "harness/driver/resources/address_space.h"
#include "harness/protocol/extension.h"
#include "harness/referee/referee.h"

namespace lockstep::harness::driver {

namespace watch {
struct Source;
}

struct PipelineStage {
  compiler::CompiledStage compiled;
  std::optional<isa::Code> override;

  // Made at the first launch.
  OwnedBlock uploaded;
  OwnedBlock constants;
  std::shared_ptr<const emu::Shader> shader;

  isa::Stage stage() const { return compiled.info.stage; }
  isa::CodeView code() const { return override ? *override : compiled.code; }
  std::vector<protocol::SourceLine> lines() const;
};

struct Pipeline : Object {
  isa::Target target = isa::Target::kAdreno;
  uint64_t tag = 0;
  compiler::PipelineLayout layout;
  std::vector<PipelineStage> stages;  // The chip's, in the order in which they run.
  // The API's stages whose code is the first part of the next stage's.
  std::vector<PipelineStage> merged;
  FixedFunctions graphics;
  std::shared_ptr<referee::Pipeline> referee;
  std::shared_ptr<watch::Source> source;

  Description description;
  std::vector<std::pair<compiler::PipelineState, std::unique_ptr<Pipeline>>> variants;

  PipelineStage* find(isa::Stage stage);
  const PipelineStage* merged_into(isa::Stage stage) const;
};

// The pipeline whose code suits the state of a draw. It is compiled when it is first needed.
Pipeline& variant_of(Pipeline& pipeline, Device& device, const GraphicsState& current);

// Named as VK_KHR_pipeline_executable_properties shows them. Estimates cost a decode of the code.
std::vector<protocol::Statistic> statistics_of(isa::Target target, const PipelineStage& stage,
                                               bool with_estimates);

}  // namespace lockstep::harness::driver
