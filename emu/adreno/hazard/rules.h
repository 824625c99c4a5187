// The Adreno hazard rules. docs/hazards-adreno.md lists them.
#pragma once

#include <optional>

#include "emu/adreno/program.h"
#include "emu/hazard/rules.h"

namespace lockstep::emu::adreno {

// What the rules need of the launch state.
struct LaunchFacts {
  isa::Stage stage = isa::Stage::kCompute;
  ShaderControl control;
  unsigned workgroup_waves = 0;
  std::vector<Use> outputs;
  std::vector<Use> prefetched;
  bool pix_lod_enable = false;
  bool lod_pix_mask = false;
  bool prefetch_ends_quads = false;
};

// Without launch state, the rules that need it are left out.
std::unique_ptr<const hazard::Rules> make_rules(std::shared_ptr<const Program> program,
                                                std::optional<LaunchFacts> launch = {});

// The rules that look at instructions one or two at a time.
void check_form(const Program& program, const std::optional<LaunchFacts>& launch,
                hazard::Findings& findings);

}  // namespace lockstep::emu::adreno
