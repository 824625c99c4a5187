#pragma once

#include "compiler/mir/liveness.h"

namespace lockstep::compiler::regalloc::ssa {

// Brings a file's pressure down to `limit` bytes, and that of its narrow values to `narrow_limit`.
// With `everything`, no value stays in a register from one instruction to the next.
struct SpillRequest {
  mir::File file = 0;
  uint32_t limit = 0;
  uint32_t narrow_limit = 0;
  bool everything = false;
};
void spill(mir::Program& program, const mir::Target& target, const mir::Liveness& liveness,
           const SpillRequest& request);

}  // namespace lockstep::compiler::regalloc::ssa
