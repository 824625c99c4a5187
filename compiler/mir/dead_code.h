#pragma once

#include "compiler/mir/mir.h"

namespace lockstep::compiler::mir {

// Removes instructions whose results nothing reads, so that selection may compute a value and then
// fold it into all of its users. One without results stays, as does one with `writes` or with flags
// other than kRemat.
void remove_dead_code(Program& program);

}  // namespace lockstep::compiler::mir
