// One line of IGA's syntax, written and read.
#pragma once

#include <string>

#include "isa/common/assembler.h"
#include "isa/gen/codec.h"

namespace lockstep::isa::gen {

inline constexpr std::string_view kComponents = "xyzw";

// In columns, and with a comment for whatever `stored` has that IGA's text loses. Branch targets
// that have no label in `listing` are printed as distances.
std::string print_line(const Located& at, Bits stored, const Listing& listing);

void parse_line(Statement& statement, Code& code);

}  // namespace lockstep::isa::gen
