// The names of features and extensions that scripts require. A misspelt one is an error: no device
// has it, so the test would be skipped everywhere, for ever.
#pragma once

#include "harness/script/tokens.h"

namespace lockstep::harness::script {

// A feature or a property, with or without Amber's "Structure." before it.
std::string read_feature(Tokens& tokens);

// New extensions come too often to list, so only a slip from a known name is refused.
std::string read_extension(Tokens& tokens);

}  // namespace lockstep::harness::script
