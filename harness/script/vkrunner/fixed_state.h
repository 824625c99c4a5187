// The commands that set one member of a pipeline's fixed state.
#pragma once

#include "harness/script/common.h"

namespace lockstep::harness::script::vkrunner {

// Returns false, and takes no token, if the statement is some other command.
bool read_state(Tokens& tokens, FixedState& state);

}  // namespace lockstep::harness::script::vkrunner
