#pragma once

#include "compiler/frontend/source/source.h"

namespace lockstep::compiler::frontend {

inline constexpr size_t kMaxIncludeDepth = 32;
inline constexpr size_t kMaxIncludes = 4096;

// The path of an included file, if it exists. `includer` is empty for a name in angle brackets.
std::optional<std::string> find_include(const std::string& name, std::string_view includer,
                                        const SourceOptions& options);

}  // namespace lockstep::compiler::frontend
