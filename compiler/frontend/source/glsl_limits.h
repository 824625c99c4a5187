#pragma once

#include "compiler/frontend/source/source.h"

namespace lockstep::compiler::frontend {

// glslang cannot be interrupted, and has no limits of its own. This throws for text that would take
// it exponential time or overflow its stack. `preamble` comes before the text.
void check_glsl_limits(std::string_view preamble, std::string_view text,
                       const SourceOptions& options, bool is_hlsl);

}  // namespace lockstep::compiler::frontend
