// List scheduling within blocks, to fill the time between a result and its first use.
#pragma once

#include "compiler/mir/liveness.h"
#include "compiler/options.h"

namespace lockstep::compiler::schedule {

// Never raises a file's pressure past both what the program had and what the target finds
// comfortable. Needs measured liveness, which must be measured again if this returns true.
bool before_allocation(mir::Program& program, const mir::Target& target,
                       const mir::Liveness& liveness);

// Works on registers, once copies are lowered.
void after_allocation(mir::Program& program, const mir::Target& target, const Options& options);

}  // namespace lockstep::compiler::schedule
