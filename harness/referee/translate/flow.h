// Translates a whole stage: its control flow, with every call inlined.
#pragma once

#include "harness/referee/translate/instructions.h"

namespace lockstep::harness::referee {

void translate(emu::lanes::Builder& builder, const Job& job);

}  // namespace lockstep::harness::referee
