#pragma once

#include "emu/hazard/rules.h"
#include "emu/timing/model.h"
#include "isa/common/listing.h"
#include "isa/common/target.h"
#include "support/error.h"

namespace lockstep::emu {

// The static hazard check of raw code, whoever made it, and of every program in it. Rules that need
// launch state are left out. Bytes that cannot be read as a program leave it undecided.
Result<hazard::Verdict> check(isa::Target target, isa::CodeView code);

// What the timing model makes of raw code; timing/estimate.h takes it from there.
Result<timing::Description> describe_timing(isa::Target target, isa::CodeView code);

}  // namespace lockstep::emu
