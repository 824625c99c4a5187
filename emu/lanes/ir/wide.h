// 64-bit integers and doubles, as pairs of words.
#pragma once

#include "emu/lanes/ir/builder.h"

namespace lockstep::emu::lanes {

Pair wide(Builder& builder, WideOp op, Pair a, Pair b = {}, Pair c = {});

// Float comparisons are of doubles.
Mask compare_wide(Builder& builder, Compare compare, Pair a, Pair b);

}  // namespace lockstep::emu::lanes
