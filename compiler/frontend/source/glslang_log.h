#pragma once

#include "compiler/frontend/source/source.h"

namespace lockstep::compiler::frontend {

// Throws the first errors of glslang's log for `text`, each starting with "file:line: ".
[[noreturn]] void throw_errors(std::string_view log, std::string_view text,
                               const SourceOptions& options);

}  // namespace lockstep::compiler::frontend
