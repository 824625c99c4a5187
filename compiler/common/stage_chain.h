// Links a pipeline's stages in pairs, from the last to the first.
#pragma once

#include "compiler/common/stage_io.h"
#include "compiler/opt/passes.h"

namespace lockstep::compiler {

class StageChain {
 public:
  // The shaders are in the order of a draw, with no dead code. Throws if they make no pipeline.
  StageChain(std::span<ir::Shader* const> shaders, const PipelineState& state,
             const Backend& backend);

  // The geometry shader, if there is one and the chip needs a copy stage behind it.
  const ir::Shader* copied() const { return copied_; }
  // Adds what linking has settled for one stage.
  StageContext context(StageContext common, const ir::ShaderInfo& info) const;

 private:
  opt::Varyings varyings_;
  bool has_distances_ = false;
  const ir::Shader* copied_ = nullptr;
  std::vector<StageLinks> links_;  // By stage. A lone vertex shader without feedback needs none.
};

}  // namespace lockstep::compiler
