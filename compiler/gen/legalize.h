// From allocated machine IR to bytes.
#pragma once

#include "compiler/compiler.h"
#include "compiler/mir/mir.h"

namespace lockstep::compiler::gen {

// Splits instructions to fit the region and type limits, sets JIP and UIP, applies the chip's
// workarounds, and encodes with compaction. Fills in the code, the lines and the instruction
// counts.
void legalize_and_encode(const mir::Program& program, const Options& options, CompiledStage& stage);

}  // namespace lockstep::compiler::gen
