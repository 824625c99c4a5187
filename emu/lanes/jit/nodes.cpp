#include "emu/lanes/jit/nodes.h"

#include <algorithm>
#include <cmath>

namespace lockstep::emu::lanes::jit {
namespace {

// Of vcmpps and vroundps.
enum Predicate : uint32_t { kEq = 0, kLt = 1, kLe = 2, kUnordered = 3, kNe = 4 };
enum Direction : uint32_t { kNearest = 8, kDown = 9, kUp = 10, kTowardZero = 11 };

}  // namespace

NodeIndex Nodes::add(Kind kind, NodeIndex a, NodeIndex b, NodeIndex c, uint32_t detail) {
  const auto [entry, is_new] = known_.try_emplace({kind, {a, b, c}, detail}, graph_.nodes.size());
  if (is_new) graph_.nodes.push_back({kind, {a, b, c}, detail});
  return entry->second;
}

NodeIndex Nodes::words(const std::array<uint32_t, kScalarWords>& words) {
  const auto [entry, is_new] = literals_.try_emplace(words);
  if (is_new) {
    entry->second = leaf(Kind::kLiteral, graph_.literals.size());
    graph_.literals.insert(graph_.literals.end(), words.begin(), words.end());
  }
  return entry->second;
}

NodeIndex Nodes::literal(uint32_t bits) {
  std::array<uint32_t, kScalarWords> same;
  same.fill(bits);
  return words(same);
}

std::optional<uint32_t> Nodes::bits_of(NodeIndex index) const {
  if (node(index).kind != Kind::kLiteral) return std::nullopt;
  return graph_.literals[node(index).detail];
}

NodeIndex Nodes::permute(NodeIndex from, NodeIndex lanes, unsigned cluster) {
  std::array<uint32_t, kScalarWords> starts;
  for (uint32_t lane = 0; lane < starts.size(); ++lane) starts[lane] = lane & ~(cluster - 1);
  return add(Kind::kPermute, add(Kind::kOr, low_bits_of(lanes, cluster - 1), words(starts)), from);
}

NodeIndex Nodes::shift(Kind kind, NodeIndex a, NodeIndex count) {
  const std::optional<uint32_t> known = bits_of(count);
  if (!known) return add(kind, a, low_bits_of(count, 31));
  return *known % 32 == 0 ? a : add(kind, a, kNoNode, kNoNode, *known % 32);
}

NodeIndex Nodes::low_bits_of(NodeIndex a, uint32_t mask) {
  const std::optional<uint32_t> known = bits_of(a);
  return known ? literal(*known & mask) : add(Kind::kAnd, a, literal(mask));
}

// Only GCN can rotate in one instruction, but hashes rotate all the time.
NodeIndex Nodes::bit_or(NodeIndex a, NodeIndex b) {
  const Node left = node(node(a).kind == Kind::kShl ? a : b);
  const Node right = node(node(a).kind == Kind::kShl ? b : a);
  const bool rotates = wide_ && left.kind == Kind::kShl && right.kind == Kind::kShrU &&
                       left.src == right.src && left.detail + right.detail == 32;
  return rotates ? add(Kind::kRotateRight, right.src[0], kNoNode, kNoNode, right.detail)
                 : add(Kind::kOr, a, b);
}

NodeIndex Nodes::bit_select(NodeIndex mask, NodeIndex set, NodeIndex clear) {
  return add(Kind::kXor, add(Kind::kAnd, add(Kind::kXor, set, clear), mask), clear);
}

NodeIndex Nodes::high_product(Kind kind, NodeIndex a, NodeIndex b) {
  const NodeIndex even = add(Kind::kOddLanes, add(kind, a, b));
  const NodeIndex odd_a = add(Kind::kOddLanes, a);
  return add(Kind::kJoinLanes, even, add(kind, odd_a, add(Kind::kOddLanes, b)));
}

NodeIndex Nodes::integer(Op op, NodeIndex a, NodeIndex b, NodeIndex c) {
  const auto extended = [&](NodeIndex x, uint32_t unused) {
    return shift(Kind::kShrS, shift(Kind::kShl, x, literal(unused)), literal(unused));
  };
  const auto product = [&](uint32_t mask) {
    return add(Kind::kMul, low_bits_of(a, mask), low_bits_of(b, mask));
  };
  switch (op) {
    case Op::kMove: return a;
    case Op::kAdd: return add(Kind::kAdd, a, b);
    case Op::kSub: return add(Kind::kSub, a, b);
    case Op::kMul: return add(Kind::kMul, a, b);
    case Op::kMulAdd: return add(Kind::kAdd, add(Kind::kMul, a, b), c);
    case Op::kMulHighU: return high_product(Kind::kMulEvenU, a, b);
    case Op::kMulHighS: return high_product(Kind::kMulEvenS, a, b);
    case Op::kMul16U: return product(0xffff);
    case Op::kMul24U: return product(0xffffff);
    case Op::kMul24S: return add(Kind::kMul, extended(a, 8), extended(b, 8));
    case Op::kMadHigh16: return add(Kind::kAdd, add(Kind::kMul, a, low_bits_of(b, 0xffff0000)), c);
    case Op::kAdd3: return add(Kind::kAdd, add(Kind::kAdd, a, b), c);
    case Op::kMinU: return add(Kind::kMinU, a, b);
    case Op::kMinS: return add(Kind::kMinS, a, b);
    case Op::kMaxU: return add(Kind::kMaxU, a, b);
    case Op::kMaxS: return add(Kind::kMaxS, a, b);
    case Op::kAbs: return add(Kind::kMaxS, add(Kind::kSub, literal(0), a), a);
    case Op::kAnd: return add(Kind::kAnd, a, b);
    case Op::kAndNot: return add(Kind::kAndNot, b, a);
    case Op::kOr: return bit_or(a, b);
    case Op::kXor: return add(Kind::kXor, a, b);
    case Op::kNot: return add(Kind::kXor, a, literal(~0u));
    case Op::kBitSelect: return bit_select(a, b, c);
    case Op::kShl: return shift(Kind::kShl, a, b);
    case Op::kShrU: return shift(Kind::kShrU, a, b);
    case Op::kShrS: return shift(Kind::kShrS, a, b);
    case Op::kShlAdd: return add(Kind::kAdd, shift(Kind::kShl, a, b), c);
    case Op::kShlOr: return bit_or(shift(Kind::kShl, a, b), c);
    case Op::kFunnelShr: {
      const std::optional<uint32_t> count = bits_of(c);
      if (count && *count % 32 != 0)
        return bit_or(shift(Kind::kShl, a, literal(32 - *count)), shift(Kind::kShrU, b, c));
      const NodeIndex rest = add(Kind::kXor, c, literal(31));
      return add(Kind::kOr, shift(Kind::kShl, add(Kind::kAdd, a, a), rest),
                 shift(Kind::kShrU, b, c));
    }
    case Op::kInsertLow16: return bit_select(literal(0xffff), b, a);
    case Op::kInsertHigh16:
      return add(Kind::kOr, low_bits_of(a, 0xffff), shift(Kind::kShl, b, literal(16)));
    default: break;
  }
  // The rest, for a constant count.
  const std::optional<uint32_t> count = bits_of(c);
  if (!count || *count % 32 == 0) return kNoNode;
  const uint32_t bits = *count % 32;
  switch (op) {
    case Op::kExtractU: return low_bits_of(shift(Kind::kShrU, a, b), low_bits(bits));
    case Op::kExtractS: return extended(shift(Kind::kShrS, a, b), 32 - bits);
    default: return kNoNode;
  }
}

NodeIndex Nodes::float_compare(uint32_t predicate, NodeIndex a, NodeIndex b) {
  return add(Kind::kFCompare, a, b, kNoNode, predicate);
}

NodeIndex Nodes::one_nan(NodeIndex a) {
  const NodeIndex result = select(float_compare(kUnordered, a, a), literal(float_bits(NAN)), a);
  before_one_nan_[result] = a;
  return result;
}

// Arithmetic treats all NaNs alike, so only the last of a chain has to choose one.
NodeIndex Nodes::any_nan(NodeIndex a) const {
  const auto found = before_one_nan_.find(a);
  return found != before_one_nan_.end() ? found->second : a;
}

NodeIndex Nodes::at_most(NodeIndex a, float limit) {
  const NodeIndex bound = literal(float_bits(limit));
  return select(float_compare(kLt, bound, a), bound, a);
}

NodeIndex Nodes::extreme(bool least, NodeIndex a, NodeIndex b) {
  const NodeIndex better = float_compare(kLt, least ? a : b, least ? b : a);
  const NodeIndex wins = add(Kind::kMaskOr, better, float_compare(kUnordered, b, b));
  const NodeIndex tie = add(least ? Kind::kOr : Kind::kAnd, a, b);
  const NodeIndex chosen = select(wins, a, select(float_compare(kEq, a, b), tie, b));
  // The product flushes a denormal, if the mode says so.
  return add(Kind::kFMul, chosen, literal(float_bits(1)));
}

// The host gives the lowest integer for all that is out of range.
NodeIndex Nodes::to_signed(NodeIndex a) {
  const NodeIndex converted = add(Kind::kToInteger, a);
  const NodeIndex bounded =
      select(float_compare(kLe, literal(float_bits(0x1p31f)), a), literal(INT32_MAX), converted);
  return select(float_compare(kUnordered, a, a), literal(0), bounded);
}

NodeIndex Nodes::real(Op op, NodeIndex a, NodeIndex b, NodeIndex c) {
  const auto number = [&](float value) { return literal(float_bits(value)); };
  const auto round = [&](Direction direction) {
    return add(Kind::kFRound, a, kNoNode, kNoNode, direction);
  };
  switch (op) {
    case Op::kFAdd: return one_nan(add(Kind::kFAdd, a, b));
    case Op::kFSub: return one_nan(add(Kind::kFSub, a, b));
    case Op::kFMul: return one_nan(add(Kind::kFMul, a, b));
    case Op::kFMad: return one_nan(add(Kind::kFAdd, add(Kind::kFMul, a, b), c));
    case Op::kFFma: return one_nan(add(Kind::kFFma, a, b, c));
    case Op::kFDiv: return one_nan(add(Kind::kFDiv, a, b));
    case Op::kFMin: return one_nan(extreme(true, a, b));
    case Op::kFMax: return one_nan(extreme(false, a, b));
    case Op::kFSaturate: return select(float_compare(kLt, number(0), a), at_most(a, 1), number(0));
    case Op::kFFloor: return one_nan(round(kDown));
    case Op::kFCeil: return one_nan(round(kUp));
    case Op::kFTrunc: return one_nan(round(kTowardZero));
    case Op::kFRoundEven: return one_nan(round(kNearest));
    case Op::kFFract: return one_nan(at_most(add(Kind::kFSub, a, round(kDown)), 0x1.fffffep-1f));
    case Op::kFRcp: return one_nan(add(Kind::kFDiv, number(1), a));
    case Op::kFSqrt: return one_nan(add(Kind::kFSqrt, a));
    case Op::kFRsq: return one_nan(add(Kind::kFDiv, number(1), add(Kind::kFSqrt, a)));
    case Op::kFToS: return to_signed(a);
    case Op::kFToU: {
      const NodeIndex large = float_compare(kLe, number(0x1p31f), a);
      const NodeIndex high =
          add(Kind::kOr, to_signed(add(Kind::kFSub, a, number(0x1p31f))), literal(kSignBit));
      return select(large, high,
                    select(float_compare(kLt, number(0), a), add(Kind::kToInteger, a), literal(0)));
    }
    default: return kNoNode;
  }
}

NodeIndex Nodes::arithmetic(Op op, NodeIndex a, NodeIndex b, NodeIndex c) {
  if (op < Op::kFAdd) return integer(op, a, b, c);
  if (op == Op::kSToF) return add(Kind::kToFloat, a);
  if (op != Op::kUToF) return real(op, any_nan(a), any_nan(b), any_nan(c));
  const NodeIndex high = add(Kind::kFMul, add(Kind::kToFloat, shift(Kind::kShrU, a, literal(16))),
                             literal(float_bits(65536)));
  return add(Kind::kFAdd, high, add(Kind::kToFloat, low_bits_of(a, 0xffff)));
}

NodeIndex Nodes::invert(NodeIndex mask) {
  return add(Kind::kMaskXor, mask, leaf(Kind::kLoadMask, kAllMask));
}

NodeIndex Nodes::compare(Compare compare, NodeIndex a, NodeIndex b) {
  switch (compare) {
    case Compare::kEq: return add(Kind::kEqual, a, b);
    case Compare::kNe: return invert(add(Kind::kEqual, a, b));
    case Compare::kLtU: return invert(add(Kind::kEqual, add(Kind::kMaxU, a, b), a));
    case Compare::kLeU: return add(Kind::kEqual, add(Kind::kMinU, a, b), a);
    case Compare::kLtS: return add(Kind::kGreaterS, b, a);
    case Compare::kLeS: return invert(add(Kind::kGreaterS, a, b));
    case Compare::kFEq: return float_compare(kEq, any_nan(a), any_nan(b));
    case Compare::kFNe: return float_compare(kNe, any_nan(a), any_nan(b));
    case Compare::kFLt: return float_compare(kLt, any_nan(a), any_nan(b));
    case Compare::kFLe: return float_compare(kLe, any_nan(a), any_nan(b));
    default: return float_compare(kUnordered, any_nan(a), any_nan(b));
  }
}

}  // namespace lockstep::emu::lanes::jit
