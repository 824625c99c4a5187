#pragma once

#include "emu/lanes/ir/builder.h"

namespace lockstep::emu::lanes {

struct Division {
  Value quotient;
  Value remainder;
};

// Of unsigned words, in any float mode. Both results are unspecified where the divisor is zero.
Division divide(Builder& builder, Value dividend, Value divisor);

}  // namespace lockstep::emu::lanes
