// The SSA allocator: it spills first, and then moves a value whenever that is in the way.
#pragma once

#include "compiler/mir/liveness.h"

namespace lockstep::compiler::regalloc::ssa {

// As regalloc::allocate.
void allocate(mir::Program& program, const mir::Target& target, const mir::Liveness& liveness,
              bool spill_all);

}  // namespace lockstep::compiler::regalloc::ssa
