// gfx9's stages before the rasterizer: two merged pairs, rings in memory, and a copy stage.
#pragma once

#include "compiler/common/stage_io.h"
#include "isa/gcn/launch.h"

namespace lockstep::compiler::gcn {

// The immediates of launch_scalar. Those of launch_vector are the numbers of VGPRs.
enum LaunchScalar : uint8_t {
  kWaveInfo,
  kOffchipOffset,
  kLevelOffset,
  kGsvsOffset,
  kStreamoutConfig,
  kStreamoutIndex,
  kStreamoutOffset0,
};

void lower_stage_io(ir::Shader& shader, const StageContext& context);
void merge_stages(const ir::Shader& first, ir::Shader& second);
ir::Shader make_copy_shader(const ir::Shader& geometry);

// The launch state of a stage before the rasterizer, but for its registers and exports.
isa::gcn::VertexState start_vertex_state(const ir::ShaderInfo& info, const StageContext& context);
// Where the inputs of a vertex or evaluation shader start, if it is merged into `consumer`.
unsigned first_source_vgpr(std::optional<isa::Stage> consumer);
// Counted from the first system SGPR.
unsigned sgpr_of(LaunchScalar word, const isa::gcn::VertexState& state);
// The system SGPRs of a program that is not merged, without the scratch offset.
unsigned system_sgpr_count(const isa::gcn::VertexState& state);

}  // namespace lockstep::compiler::gcn
