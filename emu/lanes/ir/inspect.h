// Looking into a draft. With LOCKSTEP_DEBUG_LANES set, each is printed to standard error and
// validated after every pass. Otherwise it is validated once, after the last.
#pragma once

#include "emu/lanes/ir/draft.h"

namespace lockstep::emu::lanes {

std::string to_text(const Draft& draft);

// Throws an internal error unless each result is made once, and before its uses in the same block;
// masks and words each stand where they are meant to; and only results and registers are written.
void validate(const Draft& draft, std::string_view after_pass);

}  // namespace lockstep::emu::lanes
