// What the shared compiler asks of each target.
#pragma once

#include "compiler/common/discards.h"
#include "compiler/compiler.h"
#include "compiler/opt/capabilities.h"

namespace lockstep::compiler {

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
};

struct Backend {
  opt::Capabilities (*capabilities)(const ir::ShaderInfo& info, const PipelineState& state);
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
};

// Each is defined in its target's folder.
Backend adreno_backend();
Backend gcn_backend();
Backend gen_backend();

}  // namespace lockstep::compiler
