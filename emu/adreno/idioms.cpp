#include "emu/adreno/idioms.h"

#include <algorithm>

namespace lockstep::emu::adreno {

using lanes::Op;
using lanes::Value;

const Idioms::Made* Idioms::made_by(Op op, Value value) const {
  const auto found = made_.find(value.index);
  return found != made_.end() && found->second.op == op ? &found->second : nullptr;
}

// madsh.m16 a, b, (madsh.m16 b, a, (mull.u a, b))
Value Idioms::product(Value a, Value b, Value partial) {
  const Made* cross = made_by(Op::kMadHigh16, partial);
  if (cross == nullptr || cross->a != b || cross->b != a) return {};
  const Made* low = made_by(Op::kMul16U, cross->c);
  if (low == nullptr || std::minmax(low->a, low->b) != std::minmax(a, b)) return {};
  return b_.op(Op::kMul, a, b);
}

Value Idioms::rotation(Value value, Value left_count, Value shifted_right) {
  const Made* right = made_by(Op::kShrU, shifted_right);
  if (right == nullptr || right->a != value) return {};
  for (uint32_t count = 1; count < 32; ++count) {
    if (right->b == b_.constant(count) && left_count == b_.constant(32 - count)) {
      return b_.op(Op::kFunnelShr, value, value, right->b);
    }
  }
  return {};
}

Value Idioms::op(Op op, Value a, Value b, Value c) {
  if (b_.watch() == lanes::Watch::kRegisters) return b_.op(op, a, b, c);
  Value result;
  if (op == Op::kMadHigh16) result = product(a, b, c);
  if (op == Op::kShlOr) result = rotation(a, b, c);
  if (op == Op::kOr) {
    if (made_by(Op::kShl, a) == nullptr) std::swap(a, b);
    if (const Made* left = made_by(Op::kShl, a)) result = rotation(left->a, left->b, b);
  }
  if (result) return result;
  result = b_.op(op, a, b, c);
  if (op == Op::kMul16U || op == Op::kMadHigh16 || op == Op::kShl || op == Op::kShrU) {
    made_[result.index] = {op, a, b, c};
  }
  return result;
}

}  // namespace lockstep::emu::adreno
