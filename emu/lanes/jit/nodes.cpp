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

NodeIndex Nodes::repeated(std::span<const uint32_t> pattern) {
  std::array<uint32_t, kScalarWords> all;
  for (size_t lane = 0; lane < all.size(); ++lane) all[lane] = pattern[lane % pattern.size()];
  return words(all);
}

std::optional<uint32_t> Nodes::bits_of(NodeIndex index) const {
  if (node(index).kind != Kind::kLiteral) return std::nullopt;
  const auto all = std::span(graph_.literals).subspan(node(index).detail, kScalarWords);
  return std::ranges::count(all, all[0]) == kScalarWords ? std::optional(all[0]) : std::nullopt;
}

NodeIndex Nodes::permute(NodeIndex from, NodeIndex lanes, unsigned cluster) {
  const bool known = node(lanes).kind == Kind::kLiteral;
  std::array<uint32_t, kScalarWords> starts;
  for (uint32_t lane = 0; lane < starts.size(); ++lane) {
    starts[lane] = lane & ~(cluster - 1);
    if (known) starts[lane] |= graph_.literals[node(lanes).detail + lane] & (cluster - 1);
  }
  const NodeIndex picks = words(starts);
  return add(Kind::kPermute, known ? picks : add(Kind::kOr, low_bits_of(lanes, cluster - 1), picks),
             from);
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

NodeIndex Nodes::funnel_shift(NodeIndex high, NodeIndex low, NodeIndex count) {
  const std::optional<uint32_t> known = bits_of(count);
  if (known && *known % 32 == 0) return low;
  if (known && wide_ && high == low)
    return add(Kind::kRotateRight, low, kNoNode, kNoNode, *known % 32);
  const NodeIndex carried =
      known ? shift(Kind::kShl, high, literal(32 - *known))
            : shift(Kind::kShl, add(Kind::kAdd, high, high), add(Kind::kXor, count, literal(31)));
  return add(Kind::kOr, carried, shift(Kind::kShrU, low, count));
}

// Looks up the low four bits of each byte in a table of 16 bytes.
NodeIndex Nodes::by_nibbles(NodeIndex a, const std::array<uint32_t, 4>& table) {
  return add(Kind::kShuffleBytes, repeated(table), low_bits_of(a, 0x0f0f0f0f));
}

NodeIndex Nodes::leading_zeros(NodeIndex a) {
  if (wide_) return add(Kind::kLeadingZeros, a);
  // From the exponent of a float. With a lower bit cleared, rounding cannot carry into that.
  const NodeIndex real =
      add(Kind::kToFloat, add(Kind::kAndNot, shift(Kind::kShrU, a, literal(8)), a));
  const NodeIndex zeros = add(Kind::kSub, literal(127 + 31), shift(Kind::kShrU, real, literal(23)));
  return add(Kind::kMinS, add(Kind::kMaxS, zeros, literal(0)), literal(32));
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
    case Op::kOr: return add(Kind::kOr, a, b);
    case Op::kXor: return add(Kind::kXor, a, b);
    case Op::kNot: return add(Kind::kXor, a, literal(~0u));
    case Op::kBitSelect: return bit_select(a, b, c);
    case Op::kShl: return shift(Kind::kShl, a, b);
    case Op::kShrU: return shift(Kind::kShrU, a, b);
    case Op::kShrS: return shift(Kind::kShrS, a, b);
    case Op::kShlAdd: return add(Kind::kAdd, shift(Kind::kShl, a, b), c);
    case Op::kShlOr: return add(Kind::kOr, shift(Kind::kShl, a, b), c);
    case Op::kFunnelShr: return funnel_shift(a, b, c);
    case Op::kInsertLow16: return bit_select(literal(0xffff), b, a);
    case Op::kInsertHigh16:
      return add(Kind::kOr, low_bits_of(a, 0xffff), shift(Kind::kShl, b, literal(16)));
    case Op::kAddSatU: return add(Kind::kAdd, add(Kind::kMinU, a, integer(Op::kNot, b, b, b)), b);
    case Op::kSubSatU: return add(Kind::kSub, add(Kind::kMaxU, a, b), b);
    case Op::kExtractU: {
      const NodeIndex field = shift(Kind::kShrU, a, b);
      const std::optional<uint32_t> count = bits_of(c);
      return count ? low_bits_of(field, low_bits(*count % 32))
                   : add(Kind::kAndNot, shift(Kind::kShl, literal(~0u), c), field);
    }
    case Op::kExtractS: {
      const std::optional<uint32_t> count = bits_of(c);
      if (!count || *count % 32 == 0) return kNoNode;
      return extended(shift(Kind::kShrS, a, b), 32 - *count % 32);
    }
    case Op::kPopCount: {
      constexpr std::array kCounts{0x02010100u, 0x03020201u, 0x03020201u, 0x04030302u};
      const NodeIndex bytes = add(Kind::kAdd, by_nibbles(a, kCounts),
                                  by_nibbles(shift(Kind::kShrU, a, literal(4)), kCounts));
      return shift(Kind::kShrU, add(Kind::kMul, bytes, literal(0x01010101)), literal(24));
    }
    case Op::kLeadingZeros: return leading_zeros(a);
    case Op::kTrailingZeros:
      return add(Kind::kSub, literal(32),
                 leading_zeros(add(Kind::kAndNot, a, add(Kind::kSub, a, literal(1)))));
    case Op::kBitReverse: {
      constexpr std::array kReversed{0x0c040800u, 0x0e060a02u, 0x0d050901u, 0x0f070b03u};
      constexpr std::array kByteOrder{0x00010203u, 0x04050607u, 0x08090a0bu, 0x0c0d0e0fu};
      const NodeIndex bytes =
          add(Kind::kOr, shift(Kind::kShl, by_nibbles(a, kReversed), literal(4)),
              by_nibbles(shift(Kind::kShrU, a, literal(4)), kReversed));
      return add(Kind::kShuffleBytes, bytes, repeated(kByteOrder));
    }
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
NodeIndex Nodes::any_nan(NodeIndex a) {
  if (const auto found = before_one_nan_.find(a); found != before_one_nan_.end())
    return found->second;
  const Node made = node(a);
  const bool sets_sign =
      (made.kind == Kind::kAnd && bits_of(made.src[1]) == ~kSignBit) ||
      ((made.kind == Kind::kXor || made.kind == Kind::kOr) && bits_of(made.src[1]) == kSignBit);
  return sets_sign ? add(made.kind, any_nan(made.src[0]), made.src[1]) : a;
}

// Any arithmetic quiets a NaN, and flushes a denormal if the mode says so.
NodeIndex Nodes::quiet(NodeIndex a) {
  const std::optional<uint32_t> known = bits_of(a);
  const bool is_quiet = (node(a).kind >= Kind::kFAdd && node(a).kind <= Kind::kFRange) ||
                        (known && (*known == 0 || std::isnormal(bits_float(*known))));
  return is_quiet ? a : add(Kind::kFMul, a, literal(float_bits(1)));
}

// It keeps a NaN.
NodeIndex Nodes::at_most(NodeIndex a, float limit) {
  return add(Kind::kFLess, literal(float_bits(limit)), a);
}

NodeIndex Nodes::extreme(bool least, NodeIndex a, NodeIndex b) {
  if (bits_of(a)) std::swap(a, b);
  const Kind pick = least ? Kind::kFLess : Kind::kFMore;
  const std::optional<uint32_t> bound = bits_of(b);
  if (bound && (std::isnormal(bits_float(*bound)) || (*bound == 0 && !least)))
    return add(pick, quiet(a), b);
  const NodeIndex x = quiet(a);
  const NodeIndex y = quiet(b);
  if (wide_) return one_nan(add(Kind::kFRange, x, y, kNoNode, least ? 0 : 1));
  // The host gives its second operand for a NaN, and for zeros of either sign.
  const NodeIndex first = select(float_compare(kUnordered, x, x), y, x);
  const NodeIndex second = select(float_compare(kUnordered, y, y), x, y);
  return one_nan(
      add(least ? Kind::kOr : Kind::kAnd, add(pick, first, second), add(pick, second, first)));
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
    case Op::kFMin: return extreme(true, a, b);
    case Op::kFMax: return extreme(false, a, b);
    case Op::kFSaturate: return add(Kind::kFMore, at_most(a, 1), number(0));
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
  if (op == Op::kHalfToF) return add(Kind::kFromHalf, wide_ ? a : low_bits_of(a, 0xffff));
  if (op == Op::kFToHalf || op == Op::kFToHalfTowardZero)
    return add(Kind::kToHalf, a, kNoNode, kNoNode,
               (op == Op::kFToHalf ? kNearest : kTowardZero) & 3);
  if (op != Op::kUToF) return real(op, any_nan(a), any_nan(b), any_nan(c));
  const NodeIndex high = add(Kind::kFMul, add(Kind::kToFloat, shift(Kind::kShrU, a, literal(16))),
                             literal(float_bits(65536)));
  return add(Kind::kFAdd, high, add(Kind::kToFloat, low_bits_of(a, 0xffff)));
}

NodeIndex Nodes::invert(NodeIndex mask) {
  return add(Kind::kMaskXor, mask, leaf(Kind::kLoadMask, kAllMask));
}

NodeIndex Nodes::compare(Compare compare, NodeIndex a, NodeIndex b) {
  if (wide_ && compare < Compare::kFEq) {
    constexpr std::array kPredicates{kEq, kNe, kLt, kLe, kLt, kLe};
    return add(compare < Compare::kLtS ? Kind::kCompareU : Kind::kCompareS, a, b, kNoNode,
               kPredicates[static_cast<int>(compare)]);
  }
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
