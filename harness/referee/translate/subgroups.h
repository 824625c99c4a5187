// Operations across the invocations of a subgroup or a quad. A subgroup is a cluster of a wave.
#pragma once

#include "harness/referee/arithmetic/operations.h"

namespace lockstep::harness::referee {

enum class Derivative : uint8_t { kAny, kFine, kCoarse };

class Subgroups {
 public:
  Subgroups(Emitter& e, uint32_t size) : e_(e), size_(size) {}

  uint32_t size() const { return size_; }
  Value lane() { return e_.op(Op::kAnd, e_.b.lane_index(), size_ - 1); }
  // Four words, with the bits of the lanes from `first` up to `end`.
  Scalars lanes_between(Emitter::Operand first, Emitter::Operand end);
  // What the first of these lanes has, in each subgroup.
  Value first_among(Value value, Mask lanes);

  // Whether this is the class of an instruction.
  static bool computes(spv::Op op);
  // `o` has neither the scope nor the group operation among its operands.
  Scalars compute(spv::Op op, spv::GroupOperation kind, const Operation& o);
  static bool has_scope(spv::Op op);
  static bool has_group_operation(spv::Op op);

  // The lanes whose quads are not whole.
  Mask broken_quads() { return e_.b.any(e_.b.invert(e_.b.active()), 4); }
  Value mark_broken_quads(Mask lanes);
  Float derivative(Float x, unsigned axis, Derivative kind);

 private:
  using Words = std::array<Value, 4>;

  Words ballot(Mask lanes);
  Words within_subgroup(const Scalars& ballot);
  Value find_bit(const Words& words, bool wants_lowest);
  Value bit_of(const Words& words, Value index);
  Mask any(Mask lanes) { return e_.b.any(lanes, size_); }
  Scalar read_lane(Scalar x, const Scalar& from);
  Scalar permute(Scalar x, const std::function<unsigned(unsigned)>& from);
  Scalar vote(Mask against, Value mark);
  Scalar combine(spv::Op op, const Scalar& x, const Scalar& y);
  Scalar scan(spv::Op op, spv::GroupOperation kind, Scalar x, uint32_t cluster);

  Emitter& e_;
  uint32_t size_;
};

}  // namespace lockstep::harness::referee
