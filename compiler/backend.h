// What the shared compiler asks of each target.
#pragma once

#include "compiler/common/discards.h"
#include "compiler/compiler.h"
#include "compiler/opt/capabilities.h"

namespace lockstep::compiler {

struct StageLinks;

struct StageContext {
  isa::Target target;
  const PipelineLayout& layout;
  const PipelineState& state;
  const Options& options;
  // The slots that pass from the vertex to the fragment stage, as both see them: for each location,
  // a mask of components. User locations are packed from 0, with flat ones in locations of their
  // own. Clip and cull distances are here if the fragment stage reads them.
  std::array<uint8_t, ir::kLocationCount> varyings{};
  uint64_t flat_locations = 0;
  bool has_distances = false;  // The vertex stage writes clip or cull distances.
  // The stage's place in a chain of several before the rasterizer; null if there is no such chain.
  const StageLinks* links = nullptr;
};

struct Backend {
  opt::Capabilities (*capabilities)(isa::Target target, const ir::ShaderInfo& info,
                                    const PipelineState& state);
  // The target's own rewrites, with an opt::Rewriter. They run after linking and before the shared
  // lowerings and the last optimizations, so they may use any operation.
  void (*lower)(ir::Shader& shader, const StageContext& context);
  // Takes lowered IR without dead code, with divergence marked. The caller fills in what
  // comes from ir::ShaderInfo.
  CompiledStage (*generate)(const ir::Shader& shader, const StageContext& context);
  DiscardPolicy discards;
  // Whether (A * B) * v is better done as A * (B * v). Not if uniform work is done once a draw.
  bool regroups_products = true;
  // Whether the chip's driver in Mesa computes RelaxedPrecision in 16 bits.
  bool narrows_relaxed = false;

  // Turns what passes between the stages before the rasterizer into the chip's own accesses, and
  // adds the stores of transform feedback if those are the shader's job. See common/stage_io.h.
  void (*lower_stage_io)(ir::Shader& shader, const StageContext& context) = nullptr;
  // For a chip that runs a control or geometry shader in one program with the stage before it.
  // Both shaders are lowered.
  void (*merge_stages)(const ir::Shader& first, ir::Shader& second) = nullptr;
  // For a chip with a copy stage. It takes the geometry shader as it is after linking.
  ir::Shader (*make_copy_shader)(const ir::Shader& geometry) = nullptr;
  // Whether fragments get the primitive's id without a shader that exports it.
  bool rasterizes_primitive_id = true;
};

// Each is defined in its target's folder.
Backend adreno_backend();
Backend gcn_backend();
Backend gen_backend();

}  // namespace lockstep::compiler
