// The walk over a program that turns it into lane operations, with its control flow.
#pragma once

#include <functional>

#include "emu/adreno/wave.h"

namespace lockstep::emu::adreno {

// `at_end` hands the stage's outputs over.
void translate(Wave& wave, const Program& program, std::span<const Use> outputs,
               const std::function<void()>& at_end);

}  // namespace lockstep::emu::adreno
