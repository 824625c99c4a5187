// Gen's stages before the rasterizer, which pass everything through entries of the URB.
#pragma once

#include "compiler/common/stage_io.h"
#include "isa/gen/launch.h"

namespace lockstep::compiler::gen {

// The immediates of two kTargetEffects. Each takes a handle and a slot. A write then takes a mask
// of components, or 0 for none, and its words from the slot's first.
inline constexpr uint64_t kUrbRead = 1;
inline constexpr uint64_t kUrbWrite = 2;

// A stage that the lowering has made write all its own outputs has these two left. The thread ends
// by writing the one to the first word of the other.
inline constexpr ir::Slot kLastWord{0, 0};
inline constexpr ir::Slot kLastHandle{0, 1};

// The immediate of launch_vector is a GRF of the payload, and that of launch_scalar a dword.
void lower_stage_io(ir::Shader& shader, const StageContext& context);
bool writes_own_outputs(const ir::ShaderInfo& info, const StageContext& context);

// The URB slot of a varying's location, which both stages work out alike.
unsigned urb_slot(unsigned location, const StageContext& context);
// The word of an output in the entry of a vertex that goes to the rasterizer.
unsigned vue_word(ir::Slot slot, const StageContext& context);

// The launch state of a stage before the rasterizer, but for its constants and vertex elements.
isa::gen::VertexState start_vertex_state(const ir::ShaderInfo& info, const StageContext& context);

}  // namespace lockstep::compiler::gen
