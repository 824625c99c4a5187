#pragma once

#include "compiler/backend.h"

namespace lockstep::compiler::adreno {

opt::Capabilities capabilities(isa::Target target, const ir::ShaderInfo& info,
                               const PipelineState& state);

bool needs_guard(const AccessAfterDiscard& access);

// Rewrites what the chip has no instruction for and the shared lowerings leave. A kTargetPure that
// it makes is the word of the parameters that its immediate names.
void lower_stage_io(ir::Shader& shader, const StageContext& context);
void lower(ir::Shader& shader, const StageContext& context);

}  // namespace lockstep::compiler::adreno
