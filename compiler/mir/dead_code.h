#pragma once

#include "compiler/mir/mir.h"

namespace lockstep::compiler::mir {

// Removes instructions whose results nothing reads, so that selection may compute a value and then
// fold it into all of its users. One with flags other than kRemat, or with `writes`, stays.
void remove_dead_code(Program& program);

}  // namespace lockstep::compiler::mir
