// Where a shader meets the fixed-function hardware: what launch state puts in registers, and takes
// from them.
#pragma once

#include <variant>

#include "emu/adreno/wave.h"
#include "emu/launch/linkage.h"

namespace lockstep::emu::adreno {

using StageState = std::variant<ComputeState, VertexState, FragmentState>;

inline isa::Stage stage_of(const StageState& state) {
  if (std::holds_alternative<ComputeState>(state)) return isa::Stage::kCompute;
  const auto* vertex = std::get_if<VertexState>(&state);
  return vertex != nullptr ? vertex->stage : isa::Stage::kFragment;
}

inline const ShaderControl& control_of(const StageState& state) {
  return std::visit([](const auto& stage) -> const ShaderControl& { return stage.control; }, state);
}

// Appends the components in `mask` of a register that launch state names, if it names one.
inline void add_uses(std::vector<Use>& uses, RegisterId first, unsigned mask, bool half = false) {
  if (first == kNoRegister) return;
  for_each_bit(mask, [&](unsigned n) { uses.push_back({static_cast<uint8_t>(first + n), half}); });
}

void build_prologue(Wave& wave, const StageState& state);

// There is no export instruction: `end` hands these registers over.
std::vector<Use> outputs_of(const StageState& state);
void build_epilogue(Wave& wave, const StageState& state);

// chain.cpp has the stages that work on whole primitives.
std::shared_ptr<const Linkage> make_linkage(const VertexState& state);
void load_chain_inputs(Wave& wave, const VertexState& state);
// The registers that chmask hands to the next stage, which is not given them again.
std::vector<Use> chained_registers(const VertexState& state);
void check_chained_registers(Wave& wave, const VertexState& state);
void emit_kept_vertex(Wave& wave, const VertexState& state);

}  // namespace lockstep::emu::adreno
