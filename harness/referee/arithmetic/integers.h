// Integers of any width, with marks where SPIR-V leaves a result undefined.
#pragma once

#include "harness/referee/emitter.h"

namespace lockstep::harness::referee {

// To another width. It is also how an operand of any width becomes a word.
Scalar resize(Emitter& e, const Scalar& x, unsigned bits, bool is_signed);

// kAdd, kSub, kMul, kAnd, kAndNot, kOr or kXor.
Scalar combine(Emitter& e, Op op, const Scalar& x, const Scalar& y);
Scalar compare(Emitter& e, Compare how, const Scalar& x, const Scalar& y);
// kMinU, kMinS, kMaxU or kMaxS.
Scalar extreme(Emitter& e, Op op, const Scalar& x, const Scalar& y);
// kShl, kShrU or kShrS.
Scalar shift(Emitter& e, Op op, const Scalar& x, const Scalar& count);
// OpUDiv, OpUMod, OpSDiv, OpSRem or OpSMod.
Scalar divide(Emitter& e, spv::Op op, const Scalar& x, const Scalar& y);
Scalar multiply_high(Emitter& e, const Scalar& x, const Scalar& y, bool is_signed);
Scalar add_saturating(Emitter& e, const Scalar& x, const Scalar& y, bool is_signed);

// These give words. The two that find a bit give -1 for zero.
Scalar count_bits(Emitter& e, const Scalar& x);
Scalar lowest_bit(Emitter& e, const Scalar& x);
Scalar highest_bit(Emitter& e, const Scalar& x);

Scalar reverse_bits(Emitter& e, const Scalar& x);
Scalar extract_field(Emitter& e, const Scalar& x, const Scalar& first, const Scalar& count,
                     bool is_signed);
Scalar insert_field(Emitter& e, const Scalar& x, const Scalar& field, const Scalar& first,
                    const Scalar& count);

// The same bits, cut into scalars of another width. The first is the lowest.
Scalars regroup(Emitter& e, const Scalars& parts, unsigned bits);

}  // namespace lockstep::harness::referee
