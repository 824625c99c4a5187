#pragma once

#include <optional>

#include "compiler/mir/liveness.h"

namespace lockstep::compiler::regalloc::ssa {

// Gives each operand in a register file its `reg`, within `limits` bytes, adding copies where it
// has to move a value. Liveness must be measured, and constraints isolated. If alignment and fixed
// registers leave a file no room, it returns that file, and the program may be allocated again.
std::optional<mir::File> assign(mir::Program& program, const mir::Target& target,
                                const mir::Liveness& liveness, const mir::FileBytes& limits);

}  // namespace lockstep::compiler::regalloc::ssa
