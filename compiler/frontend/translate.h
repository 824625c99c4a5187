// SPIR-V to the shared IR.
#pragma once

#include "compiler/ir/ir.h"
#include "compiler/pipeline.h"

namespace lockstep::compiler::frontend {

// Of control flow and calls together. SPIR-V's own limit on control flow is the same.
inline constexpr uint32_t kMaxNesting = 1023;
// Several passes take time that grows with a power of this.
inline constexpr uint32_t kMaxLoopNesting = 128;
inline constexpr uint32_t kMaxTypeNesting = 255;
// Instructions and scalars, after inlining.
inline constexpr uint32_t kMaxInlinedSize = 1U << 22;

struct TranslateOptions {
  // (A * B) * v becomes A * (B * v), unless either product is precise. This is no pass over the IR,
  // where nothing but a hundred scalar multiplications is left of the matrices.
  bool regroups_products = false;
  // Arithmetic that is decorated RelaxedPrecision is done in 16 bits.
  bool narrows_relaxed = false;
  // A vertex or evaluation shader gives the primitive's id as an output, for a fragment shader.
  bool forwards_primitive_id = false;
};

// An empty name stands for the stage's first entry point. The result still needs opt::build_ssa.
// Throws an error that names what is malformed or unsupported.
ir::Shader translate(const StageSource& source, TranslateOptions options = {});

}  // namespace lockstep::compiler::frontend
