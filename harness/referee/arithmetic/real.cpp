#include "harness/referee/arithmetic/real.h"

#include <cmath>

#include "emu/lanes/ir/wide.h"
#include "support/error.h"

namespace lockstep::harness::referee {
namespace {

using emu::lanes::kSignBit;
using emu::lanes::WideOp;

WideOp widened(Op op) {
  switch (op) {
    case Op::kFAdd: return WideOp::kFAdd;
    case Op::kFMul: return WideOp::kFMul;
    case Op::kFFma: return WideOp::kFFma;
    case Op::kFDiv: return WideOp::kFDiv;
    case Op::kFMin: return WideOp::kFMin;
    case Op::kFMax: return WideOp::kFMax;
    case Op::kFFloor: return WideOp::kFFloor;
    case Op::kFCeil: return WideOp::kFCeil;
    case Op::kFTrunc: return WideOp::kFTrunc;
    case Op::kFRoundEven: return WideOp::kFRoundEven;
    case Op::kFSqrt: return WideOp::kFSqrt;
    case Op::kFRsq: return WideOp::kFRsq;
    default: invalid("a function that takes no doubles is given one");
  }
}

Real with_top(Real x, Value top) {
  (x.is_double() ? x.word.high : x.word.low) = top;
  return x;
}

}  // namespace

Real Real::like(double value) const {
  if (!is_double()) return {e, {e->b.constant_float(static_cast<float>(value))}};
  return {e, e->constant(std::bit_cast<uint64_t>(value), 64).word};
}

Real Real::apply(Op op, Pair second, Pair third) const {
  if (is_double()) return {e, wide(e->b, widened(op), word, second, third)};
  return {e, {e->b.op(op, word.low, second.low, third.low)}};
}

Real Real::to_double() const {
  return is_double() ? *this : Real{e, wide(e->b, WideOp::kSingleToF, word)};
}

Real Real::to_single() const {
  return is_double() ? Real{e, {wide(e->b, WideOp::kFToSingle, word).low}} : *this;
}

Real operator-(Real x) { return with_top(x, x.e->op(Op::kXor, x.top(), kSignBit)); }
Real abs(Real x) { return with_top(x, x.e->op(Op::kAnd, x.top(), ~kSignBit)); }

Real copy_sign(Real magnitude, Real sign) {
  return with_top(magnitude, sign.e->op(Op::kBitSelect, kSignBit, sign.top(), magnitude.top()));
}

Real select(Mask which, Real x, Real y) { return {x.e, x.e->select(which, x.word, y.word)}; }

Mask compare(Compare how, Real x, Real y) {
  return x.is_double() ? compare_wide(x.e->b, how, x.word, y.word)
                       : x.e->b.compare(how, x.word.low, y.word.low);
}

Mask is_finite(Real x) { return abs(x) < INFINITY; }

}  // namespace lockstep::harness::referee
