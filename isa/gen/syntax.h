// One line of IGA's syntax, written and read.
#pragma once

#include <string>

#include "isa/common/assembler.h"
#include "isa/gen/codec.h"

namespace lockstep::isa::gen {

inline constexpr std::string_view kComponents = "xyzw";
// Gen12 writes a send's shared function after its mnemonic.
inline constexpr std::array<std::string_view, 16> kSfidNames{
    "null", "sf1",  "smpl", "gtwy", "dc2", "rc",  "urb",  "ts",
    "vme",  "dcro", "dc0",  "pixi", "dc1", "cre", "sf14", "sf15"};
inline constexpr std::array<std::string_view, 4> kTokenSuffixes{"", ".dst", ".src", ""};

// In columns, and with a comment for whatever `stored` has that IGA's text loses. Branch targets
// that have no label in `listing` are printed as distances.
std::string print_line(const Located& at, Bits stored, const Listing& listing, const Model& model);

void parse_line(const Model& model, Statement& statement, Code& code);

}  // namespace lockstep::isa::gen
