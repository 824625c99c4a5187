#include "harness/referee/translate/subgroups.h"

#include <cmath>

#include "harness/referee/arithmetic/integers.h"
#include "support/error.h"

namespace lockstep::harness::referee {
namespace {

using enum spv::Op;
using spv::GroupOperation;

Scalar identity_of(Emitter& e, spv::Op op, const Scalar& like) {
  const auto real = [&](double value) {
    return to_scalar(to_float(e, like).like(value), like.bits);
  };
  switch (op) {
    case OpGroupNonUniformFMul: return real(1);
    case OpGroupNonUniformFMin: return real(INFINITY);
    case OpGroupNonUniformFMax: return real(-INFINITY);
    case OpGroupNonUniformIMul: return e.constant(1, like.bits);
    case OpGroupNonUniformSMin: return e.constant(low_bits(like.bits - 1), like.bits);
    case OpGroupNonUniformSMax: return e.constant(uint64_t{1} << (like.bits - 1), like.bits);
    case OpGroupNonUniformUMin:
    case OpGroupNonUniformBitwiseAnd:
    case OpGroupNonUniformLogicalAnd: return e.constant(low_bits(like.bits), like.bits);
    default: return e.constant(0, like.bits, like.is_float);
  }
}

}  // namespace

bool Subgroups::has_scope(spv::Op op) {
  return op >= OpGroupNonUniformElect && op <= OpGroupNonUniformQuadSwap;
}

bool Subgroups::has_group_operation(spv::Op op) {
  return op == OpGroupNonUniformBallotBitCount ||
         (op >= OpGroupNonUniformIAdd && op <= OpGroupNonUniformLogicalXor);
}

bool Subgroups::computes(spv::Op op) {
  return has_scope(op) || op == OpSubgroupBallotKHR || op == OpSubgroupFirstInvocationKHR ||
         op == OpSubgroupReadInvocationKHR ||
         (op >= OpSubgroupAllKHR && op <= OpSubgroupAllEqualKHR);
}

Scalars Subgroups::lanes_between(Emitter::Operand first, Emitter::Operand end) {
  Scalars words;
  for (uint32_t start = 0; start < 128; start += 32) {
    const auto below = [&](Emitter::Operand limit) {
      const Value count = e_.b.clamp(e_.op(Op::kSub, limit, start), 0, 32);
      return e_.select(e_.compare(Compare::kEq, count, 32), ~0u,
                       e_.op(Op::kNot, e_.op(Op::kShl, ~0u, count)));
    };
    words.push_back(e_.integer(e_.op(Op::kAndNot, below(end), below(first))));
  }
  return words;
}

Subgroups::Words Subgroups::ballot(Mask lanes) {
  Words words;
  lanes = e_.b.both(lanes, e_.b.active());
  for (unsigned i = 0; i < words.size(); ++i) words[i] = e_.b.ballot(lanes, i);
  if (size_ >= 64) return words;
  const Value index = e_.b.lane_index();
  const Value word = e_.select(e_.compare(Compare::kLtU, index, 32), words[0], words[1]);
  const Value own = e_.op(Op::kAnd, e_.op(Op::kShrU, word, e_.op(Op::kAnd, index, ~(size_ - 1))),
                          static_cast<uint32_t>(low_bits(size_)));
  return {own, e_.word(0), e_.word(0), e_.word(0)};
}

Subgroups::Words Subgroups::within_subgroup(const Scalars& ballot) {
  Words words;
  for (unsigned i = 0; i < words.size(); ++i) {
    const auto kept = static_cast<uint32_t>(low_bits(size_ - std::min(size_, 32 * i)));
    words[i] = e_.op(Op::kAnd, ballot.at(i).word.low, kept);
  }
  return words;
}

Value Subgroups::find_bit(const Words& words, bool wants_lowest) {
  Value found = e_.word(~0u);
  for (uint32_t k = 0; k < words.size(); ++k) {
    const uint32_t i = wants_lowest ? words.size() - 1 - k : k;
    const Value bit = wants_lowest ? e_.op(Op::kTrailingZeros, words[i])
                                   : e_.op(Op::kSub, 31, e_.op(Op::kLeadingZeros, words[i]));
    found = e_.select(e_.is_set(words[i]), e_.op(Op::kAdd, bit, 32 * i), found);
  }
  return found;
}

Value Subgroups::bit_of(const Words& words, Value index) {
  Value word = e_.word(0);
  for (uint32_t i = 0; 32 * i < size_; ++i)
    word = e_.select(e_.compare(Compare::kEq, e_.op(Op::kShrU, index, 5), i), words[i], word);
  return e_.op(Op::kExtractU, word, index, 1);
}

Value Subgroups::first_among(Value value, Mask lanes) {
  if (size_ >= 64) return e_.b.read_first(value, lanes);
  return read_lane(e_.integer(value), e_.integer(find_bit(ballot(lanes), true))).word.low;
}

Scalar Subgroups::read_lane(Scalar x, const Scalar& from) {
  const Value source = e_.op(Op::kBitSelect, size_ - 1, from.word.low, e_.b.lane_index());
  x.truth = {};
  x.for_each_value([&](Value& value) { value = e_.b.shuffle(value, source); });
  const Mask is_absent = e_.compare(Compare::kEq, bit_of(ballot(e_.b.all()), from.word.low), 0);
  const Value origin = e_.undefined(
      e_.b.all(), "a value is read from an invocation that is inactive, or outside the subgroup",
      "read only from invocations that take part");
  x.mark = e_.merge(e_.select(is_absent, Pair{origin}, Pair{x.mark}).low, from.mark);
  return x;
}

Scalar Subgroups::permute(Scalar x, const std::function<unsigned(unsigned)>& from) {
  x.truth = {};
  x.for_each_value([&](Value& value) { value = e_.b.permute(value, from); });
  return x;
}

// True where no active lane of the subgroup is against it.
Scalar Subgroups::vote(Mask against, Value mark) {
  if (mark)
    mark = scan(OpGroupNonUniformUMax, GroupOperation::Reduce, e_.integer(mark), size_).word.low;
  return e_.boolean(e_.b.invert(any(e_.b.both(against, e_.b.active()))), mark);
}

Scalar Subgroups::combine(spv::Op op, const Scalar& x, const Scalar& y) {
  const auto real = [&](auto make) {
    return to_scalar(make(to_float(e_, x), to_float(e_, y)), x.bits);
  };
  switch (op) {
    case OpGroupNonUniformFAdd: return real(std::plus());
    case OpGroupNonUniformFMul: return real(std::multiplies());
    case OpGroupNonUniformFMin: return real([](Float p, Float q) { return min(p, q); });
    case OpGroupNonUniformFMax: return real([](Float p, Float q) { return max(p, q); });
    case OpGroupNonUniformIAdd: return referee::combine(e_, Op::kAdd, x, y);
    case OpGroupNonUniformIMul: return referee::combine(e_, Op::kMul, x, y);
    case OpGroupNonUniformSMin: return extreme(e_, Op::kMinS, x, y);
    case OpGroupNonUniformUMin: return extreme(e_, Op::kMinU, x, y);
    case OpGroupNonUniformSMax: return extreme(e_, Op::kMaxS, x, y);
    case OpGroupNonUniformUMax: return extreme(e_, Op::kMaxU, x, y);
    case OpGroupNonUniformBitwiseAnd:
    case OpGroupNonUniformLogicalAnd: return referee::combine(e_, Op::kAnd, x, y);
    case OpGroupNonUniformBitwiseOr:
    case OpGroupNonUniformLogicalOr: return referee::combine(e_, Op::kOr, x, y);
    default: return referee::combine(e_, Op::kXor, x, y);
  }
}

Scalar Subgroups::scan(spv::Op op, GroupOperation kind, Scalar x, uint32_t cluster) {
  const Scalar identity = identity_of(e_, op, x);
  x = e_.select(e_.b.active(), x, identity);
  const auto from_below = [&](const Scalar& y, uint32_t distance) {
    const Scalar moved =
        permute(y, [&](unsigned i) { return i % size_ >= distance ? i - distance : i; });
    return e_.select(e_.compare(Compare::kLtU, lane(), distance), identity, moved);
  };
  const bool is_scan =
      kind == GroupOperation::InclusiveScan || kind == GroupOperation::ExclusiveScan;
  if (kind == GroupOperation::ExclusiveScan) x = from_below(x, 1);
  for (uint32_t distance = 1; distance < std::min(cluster, size_); distance *= 2) {
    x = combine(op, x, is_scan ? from_below(x, distance) : permute(x, [&](unsigned i) {
                  return i ^ distance;
                }));
  }
  if (cluster > size_) {
    x.mark = e_.merge(x.mark, e_.undefined(e_.b.all(), "a cluster is larger than the subgroup",
                                           "keep clusters within gl_SubgroupSize"));
  }
  return x;
}

Scalars Subgroups::compute(spv::Op op, GroupOperation kind, const Operation& o) {
  const auto read_from = [&](Value source) {
    Scalar from = e_.integer(source);
    if (o.operands.size() > 1) from.mark = o.at(1, 0).mark;
    return o.each([&](size_t i) { return read_lane(o.at(0, i), from); });
  };
  const auto second = [&] { return o.at(1, 0).word.low; };
  const auto first_active = [&] { return find_bit(ballot(e_.b.all()), true); };
  const auto of_ballot = [&](Value word) {
    Scalar result = resize(e_, e_.integer(word), o.bits, false);
    for (const Scalar& part : o.operands[0]) result.mark = e_.merge(result.mark, part.mark);
    return Scalars{result};
  };
  if (op != OpGroupNonUniformQuadBroadcast && op != OpGroupNonUniformQuadSwap)
    e_.remark(e_.b.all(), protocol::kUsesSubgroups, "");

  switch (op) {
    case OpGroupNonUniformElect:
      return {e_.boolean(e_.compare(Compare::kEq, lane(), first_active()))};
    case OpGroupNonUniformAll:
    case OpSubgroupAllKHR: return {vote(e_.b.invert(e_.truth_of(o.at(0, 0))), o.at(0, 0).mark)};
    case OpGroupNonUniformAny:
    case OpSubgroupAnyKHR: {
      const Scalar none = vote(e_.truth_of(o.at(0, 0)), o.at(0, 0).mark);
      return {e_.boolean(e_.b.invert(none.truth), none.mark)};
    }
    case OpGroupNonUniformAllEqual:
    case OpSubgroupAllEqualKHR: {
      Mask differs = e_.b.none();
      Value mark;
      for (const Scalar& x : o.operands.at(0)) {
        const Scalar first = read_lane(x, e_.integer(first_active()));
        const Scalar same = x.is_float ? decide(Compare::kFEq, to_float(e_, x), to_float(e_, first))
                                       : compare(e_, Compare::kEq, x, first);
        differs = e_.b.either(differs, e_.b.invert(same.truth));
        mark = e_.merge(mark, same.mark);
      }
      return {vote(differs, mark)};
    }
    case OpGroupNonUniformBroadcastFirst:
    case OpSubgroupFirstInvocationKHR: return read_from(first_active());
    case OpGroupNonUniformBroadcast:
    case OpSubgroupReadInvocationKHR:
    case OpGroupNonUniformShuffle: return read_from(second());
    case OpGroupNonUniformShuffleXor: return read_from(e_.op(Op::kXor, lane(), second()));
    case OpGroupNonUniformShuffleUp: return read_from(e_.op(Op::kSub, lane(), second()));
    case OpGroupNonUniformShuffleDown: return read_from(e_.op(Op::kAdd, lane(), second()));
    case OpGroupNonUniformQuadBroadcast:
      return read_from(e_.op(Op::kBitSelect, 3, second(), lane()));
    case OpGroupNonUniformQuadSwap:
      return read_from(e_.op(Op::kXor, lane(), e_.op(Op::kAdd, second(), 1)));

    case OpGroupNonUniformBallot:
    case OpSubgroupBallotKHR: {
      const Words words = ballot(e_.truth_of(o.at(0, 0)));
      const Value mark = vote(e_.b.none(), o.at(0, 0).mark).mark;
      return o.each([&](size_t i) { return Scalar{.word = {words.at(i)}, .mark = mark}; });
    }
    case OpGroupNonUniformInverseBallot:
      return of_ballot(bit_of(within_subgroup(o.operands[0]), lane()));
    case OpGroupNonUniformBallotBitExtract:
      return of_ballot(bit_of(within_subgroup(o.operands[0]), second()));
    case OpGroupNonUniformBallotFindLSB:
    case OpGroupNonUniformBallotFindMSB:
      return of_ballot(
          find_bit(within_subgroup(o.operands[0]), op == OpGroupNonUniformBallotFindLSB));
    case OpGroupNonUniformBallotBitCount: {
      const Value end =
          kind == GroupOperation::Reduce
              ? e_.word(size_)
              : e_.op(Op::kAdd, lane(), kind == GroupOperation::InclusiveScan ? 1 : 0);
      Value count = e_.word(0);
      for (size_t i = 0; const Scalar& counted : lanes_between(0u, end)) {
        const Value bits = e_.op(Op::kAnd, o.at(0, i++).word.low, counted.word.low);
        count = e_.op(Op::kAdd, count, e_.op(Op::kPopCount, bits));
      }
      return of_ballot(count);
    }
    default: break;
  }
  const uint32_t cluster =
      kind == GroupOperation::ClusteredReduce ? e_.b.literal(second()).value_or(1) : size_;
  return o.each([&](size_t i) { return scan(op, kind, o.at(0, i), cluster); });
}

Value Subgroups::mark_broken_quads(Mask lanes) {
  return e_.undefined(
      e_.b.both(lanes, broken_quads()),
      "a derivative is taken while part of the quad is in another branch, or has been discarded",
      "take it before the branch or the discard, or use textureLod or demote");
}

// Unless it is asked to be fine, a device may take it from either row or column of the quad.
Float Subgroups::derivative(Float x, unsigned axis, Derivative kind) {
  const uint32_t seed = e_.bounds_errors() ? e_.setting.options.seed : 0;
  const unsigned along = 1 << axis;
  const unsigned across = 3 - along;
  const bool is_fine = kind == Derivative::kFine || (kind == Derivative::kAny && seed % 3 == 2);
  const auto neighbour = [&](unsigned side) {
    const auto from = [&](unsigned i) {
      return (i & ~3u) | side | ((is_fine ? i : 0 - seed % 2) & across);
    };
    const unsigned bits = x.value.is_double() ? 64 : 32;
    const Scalar moved = permute(to_scalar(x, bits), from);
    return Float{{&e_, moved.word}, {&e_, moved.radius}, moved.mark};
  };
  Float difference = neighbour(along) - neighbour(0);
  // What the absent lanes hold means nothing, and neither do their marks.
  difference.mark = e_.select(broken_quads(), Pair{x.mark}, Pair{difference.mark}).low;
  return difference;
}

}  // namespace lockstep::harness::referee
