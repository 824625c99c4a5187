// The passes over the shared IR. Each has a file of its name. Those that return a bool say whether
// they changed the shader, and cost one scan if they did not.
#pragma once

#include "compiler/ir/ir.h"
#include "compiler/opt/capabilities.h"
#include "compiler/pipeline.h"

namespace lockstep::compiler::opt {

// Turns variables, and values that are used outside their scope, into phis.
void build_ssa(ir::Shader& shader);

// Moves the private arrays that are tables of constants to ShaderInfo::constants.
bool extract_constants(ir::Shader& shader);

// Private arrays become SSA values if every index is constant; with `by_selects`, small ones too.
bool promote_arrays(ir::Shader& shader, bool by_selects);

// Folds constants, numbers values, applies the algebraic rules and removes branches on constants.
// With `capabilities` it makes only what the target has.
void simplify(ir::Shader& shader, const Capabilities* capabilities);

// Removes instructions, branches and loops that no effect depends on.
void remove_dead_code(ir::Shader& shader);

// If a shader writes no buffer or image, marks its loads from them as read-only.
void infer_read_only(ir::Shader& shader);

// Unrolls the innermost loops that are short and of known length, and those that run once.
bool unroll_loops(ir::Shader& shader);

// Turns small ifs into selects.
bool convert_ifs(ir::Shader& shader);

// Moves a loop's first test to its end, if the first turn is sure to pass it. Unrolls in part
// the short ones that read memory.
bool rotate_loops(ir::Shader& shader);

// Replaces a load by what an earlier access left or found in the same place.
bool forward_stores(ir::Shader& shader, const PipelineState& state);

// Moves what does not change in a loop out of it.
bool hoist_invariants(ir::Shader& shader);

// Leaves dead code.
void fuse_multiply_adds(ir::Shader& shader, const Capabilities& capabilities);

// Joins neighbouring loads and stores, and trims unused components. Needs divergence.
bool merge_accesses(ir::Shader& shader, const Capabilities& capabilities,
                    const PipelineState& state);

// Sets or clears kDivergent on every instruction.
void analyze_divergence(ir::Shader& shader);

// Leaves only operations that the target has.
void lower(ir::Shader& shader, const Capabilities& capabilities, const PipelineState& state);

// Throws an internal error for an instruction that `lower` would have removed. It is in lower.cpp.
void validate_lowered(const ir::Shader& shader, const Capabilities& capabilities);

// Makes the index of every descriptor uniform, unless the target takes divergent ones.
bool lower_descriptors(ir::Shader& shader, const Capabilities& capabilities);

struct Varyings {
  std::array<uint8_t, ir::kLocationCount> components{};
  uint64_t flat_locations = 0;
};

// Drops the colour components that no attachment keeps. It and the next are in link/varyings.cpp.
void trim_colors(ir::Shader& fragment, const PipelineState& state);

// Drops outputs that nothing reads, forwards constant and repeated ones, and packs the rest.
// `vertex` is the last stage before the rasterizer, and either may be null. The fragment shader
// should have no dead code. With `forwards_id`, it takes the primitive's id from that stage.
Varyings link_varyings(ir::Shader* vertex, ir::Shader* fragment, const PipelineState& state,
                       bool forwards_id = false);

}  // namespace lockstep::compiler::opt
