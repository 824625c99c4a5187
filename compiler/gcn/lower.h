// This target's rewrites of the shared IR.
#pragma once

#include "compiler/backend.h"

namespace lockstep::compiler::gcn {

// The immediates of kTargetPure and kTargetEffect.
enum class TargetOp : uint8_t {
  kEndHelpers,       // Helper lanes run from the start up to here, if a shader has this.
  kKeepHelpers,      // In its place, if nothing minds them: they then run to the end.
  kFetchAttributes,  // In a merged program: EXEC now has the lanes of the vertex shader.
  kCubeFace,         // Each of these four takes x, y and z.
  kCubeS,
  kCubeT,
  kCubeMajor,       // Twice the major axis.
  kDescriptorWord,  // descriptor, constant word
  kPacked,          // See pack_halves.h.
};

opt::Capabilities capabilities(isa::Target target, const ir::ShaderInfo& info,
                               const PipelineState& state);
bool needs_guard(const AccessAfterDiscard& access);

// Runs the two passes below.
void lower(ir::Shader& shader, const StageContext& context);

// Gives image operations the operands that the chip takes: a y in one dimension; for a cube s, t
// and in z the face; a rounded layer; all offsets in kOffsetX. Answers queries from descriptors.
// Afterwards kFragCoordW stands for clip-space w, which is what the chip gives.
void lower_resources(ir::Shader& shader, const StageContext& context);

// Decides how long helper lanes run, and keeps them from storing. Afterwards a terminate is outside
// all control flow, and a demote or is_helper comes before kEndHelpers.
void lower_helpers(ir::Shader& shader);

}  // namespace lockstep::compiler::gcn
