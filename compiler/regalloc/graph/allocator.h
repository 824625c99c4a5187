// The graph allocator: each value has one place for its whole life, or none.
#pragma once

#include "compiler/mir/liveness.h"

namespace lockstep::compiler::regalloc::graph {

// As regalloc::allocate.
void allocate(mir::Program& program, const mir::Target& target, const mir::Liveness& liveness,
              bool spill_all);

}  // namespace lockstep::compiler::regalloc::graph
