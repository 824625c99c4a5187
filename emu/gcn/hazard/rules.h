// The hazard rules of the family. docs/hazards-gcn.md lists them.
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

// The same for code that is entered at the offset `entry`. Unless it `starts_wave`, as a kernel
// does and a function does not, the rules about what a wave must have done before are left out too.
std::unique_ptr<const hazard::Rules> make_rules(std::shared_ptr<const Program> program,
                                                uint32_t entry, bool starts_wave);

}  // namespace lockstep::emu::gcn
