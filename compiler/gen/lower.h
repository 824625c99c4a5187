// This target's rewrites of the shared IR.
#pragma once

#include "compiler/backend.h"

namespace lockstep::compiler::gen {

// The immediate of a kTargetEffect: whether the lane was terminated. stage_io.h has the others.
inline constexpr uint64_t kIsTerminated = 0;

// The second part of a storage image's descriptor: see program.h.
inline constexpr ir::DescriptorUse kIntegerView = ir::DescriptorUse::kSampler;

opt::Capabilities capabilities(isa::Target target, const ir::ShaderInfo& info,
                               const PipelineState& state);
bool needs_guard(const AccessAfterDiscard& access);

// Runs the passes below.
void lower(ir::Shader& shader, const StageContext& context);

// Cube coordinates and gradients, the formats that typed reads lack, and positions under sample
// shading.
void lower_resources(ir::Shader& shader, const StageContext& context);

void lower_alpha_to_coverage(ir::Shader& shader, const PipelineState& state);

// Gives each loop that terminated lanes could keep going one more break, before its back edge.
void lower_helpers(ir::Shader& shader);

}  // namespace lockstep::compiler::gen
