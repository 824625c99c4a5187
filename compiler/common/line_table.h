#pragma once

#include "compiler/compiler.h"

namespace lockstep::compiler {

// Notes that the instruction at `offset`, which follows all earlier ones, came from `line`.
inline void note_line(CompiledStage& compiled, uint32_t offset, uint32_t line) {
  if (compiled.lines.empty() || compiled.lines.back().line != line) {
    compiled.lines.push_back({offset, line});
  }
}

}  // namespace lockstep::compiler
