// A module's lines are always those of the text as it stands, so that tools can quote them. What a
// #line directive calls them matters only to messages.
#pragma once

#include <optional>

#include "compiler/frontend/source/source.h"

namespace lockstep::compiler::frontend {

// glslang garbles each word of a module's strings that has a byte past ASCII, so it is given file
// names with such bytes spelt out.
std::string ascii_name(std::string_view path);

// Gives each #line a made-up file name, from which `line_shift` recovers the true lines. glslang
// still obeys the directive, so __LINE__ keeps its meaning.
std::string mark_line_directives(std::string_view text);

// What to add to a line in a file of that name, to get the line in the script. None for a file that
// is included.
std::optional<int64_t> line_shift(std::string_view name, const SourceOptions& options);

}  // namespace lockstep::compiler::frontend
