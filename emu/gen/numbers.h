// Values in the types that the execution unit computes in, and conversions between them.
#pragma once

#include "emu/lanes/ir/builder.h"
#include "isa/gen/opcodes.h"

namespace lockstep::emu::gen {

// Narrow integers are computed as :d, and halves as :f.
struct Number {
  lanes::Pair bits;
  isa::gen::Type type = isa::gen::Type::kD;

  bool is_wide() const { return size_of(type) == 8; }
};

// `bits` are as Regions::read gives them.
Number promote(lanes::Builder& builder, lanes::Pair bits, isa::gen::Type type);

// Floats saturate to an integer's range whether asked to or not. Bits above a narrow integer are
// left over.
lanes::Pair convert(lanes::Builder& builder, Number number, isa::gen::Type to, bool saturate,
                    Rounding rounding);

Number zero(lanes::Builder& builder, isa::gen::Type type);
Number negate(lanes::Builder& builder, Number number);
Number absolute(lanes::Builder& builder, Number number);
Number select(lanes::Builder& builder, lanes::Mask condition, Number if_set, Number if_clear);

// Both have the type of `a`.
lanes::Mask compare(lanes::Builder& builder, isa::gen::Condition condition, Number a, Number b);

}  // namespace lockstep::emu::gen
