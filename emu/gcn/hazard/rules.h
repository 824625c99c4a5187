// The hazard rules of gfx900. docs/hazards-gcn.md lists them.
#pragma once

#include "emu/gcn/program.h"
#include "emu/hazard/rules.h"
#include "isa/common/target.h"
#include "isa/gcn/launch.h"

namespace lockstep::emu::gcn {

// What the rules ask of launch state.
struct LaunchFacts {
  isa::Stage stage = isa::Stage::kCompute;
  ProgramState program;
};

// Without launch state, the rules that need it are left out.
std::unique_ptr<const hazard::Rules> make_rules(std::shared_ptr<const Program> program,
                                                const std::optional<LaunchFacts>& launch = {});

}  // namespace lockstep::emu::gcn
