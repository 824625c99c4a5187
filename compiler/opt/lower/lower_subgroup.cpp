#include "compiler/opt/lower/lower_subgroup.h"

#include "compiler/ir/evaluate.h"

namespace lockstep::compiler::opt {
namespace {

using namespace ir;

constexpr uint64_t quad_pattern(unsigned a, unsigned b, unsigned c, unsigned d) {
  return a | b << 2 | c << 4 | d << 6;
}

class SubgroupLowering {
 public:
  explicit SubgroupLowering(Expander& expander) : expander_(expander), b_(expander.builder) {}

  Term lower(const Instruction& instruction, Values operands) {
    const Op op = instruction.op;
    const Term data = term(operands.empty() ? Value() : operands[0]);
    switch (op) {
      case Op::kElect:
        if (!lacks(op)) break;
        return lane().equals(move(Op::kReadFirst, lane()));
      case Op::kVoteAny:
      case Op::kVoteAll:
        if (!lacks(op)) break;
        return op == Op::kVoteAny ? ballot(data).differs(0) : ballot(~Int(data)).equals(0);
      case Op::kReadFirst:
      case Op::kReadLane:
      case Op::kShuffle:
      case Op::kQuadSwizzle:
        return move(op, data, operands.size() > 1 ? operands[1] : Value(), instruction.immediate);
      case Op::kReduce:
      case Op::kInclusiveScan:
      case Op::kExclusiveScan: return reduce(op, instruction.as<Reduction>(), data);
      default: return derivative(op, data);
    }
    return term(b_.emit(op, 1, operands));
  }

 private:
  Term term(Value value) const { return {&expander_, value}; }
  bool lacks(Op op) const { return expander_.capabilities.lacks.contains(op); }
  Int lane() { return term(b_.system(System::kLane)); }

  // As wide as the subgroup needs.
  Int ballot(Term condition) {
    const Value halves = b_.emit(Op::kBallot, 32, {condition.value}, 0, 2);
    const unsigned size = expander_.capabilities.subgroup_size;
    return size != 0 && size <= 32 ? term(halves) : pack(term(halves), term(result(halves, 1)));
  }

  Term move(Op op, Int data, Value index = {}, uint64_t immediate = 0) {
    if (data.constant()) return data;
    if (data.bits() == 1) return Int(move(op, to_number(data), index, immediate)).differs(0);
    if (data.bits() < 32) {
      return move(op, data.convert(Op::kZext, 32), index, immediate)
          .convert(Op::kTrunc, data.bits());
    }
    if (data.bits() == 64) {
      const Int low = move(op, data.low(), index, immediate);
      return pack(low, move(op, data.high(), index, immediate));
    }
    if (op == Op::kShuffle && b_.shader().is_constant(index)) op = Op::kReadLane;
    if (op == Op::kShuffle && lacks(op)) {
      return over_active_lanes(data, data, [&](Term so_far, Term value, Int source) {
        return select(source.equals(term(index)), value, so_far);
      });
    }
    const std::array operands{data.value, index};
    return term(b_.emit(op, 32, Values(operands.data(), index ? 2 : 1), immediate));
  }

  // A uniform loop that shows each active lane's data to every lane, lowest first.
  template <class Combine>
  Term over_active_lanes(Term data, Term start, Combine combine) {
    const Int active = ballot(term(b_.boolean(true)));
    b_.begin_loop(kDontUnroll);
    const Int left = term(b_.phi(active.value, active.value));
    const Term so_far = term(b_.phi(start.value, start.value));
    const Int source = lowest_bit(left);
    const Term combined = combine(so_far, move(Op::kReadLane, data, source.value), source);
    const Int rest = left & (left - 1);
    b_.break_if(rest.equals(0).value);
    b_.set_back_edge(left.value, rest.value);
    b_.set_back_edge(so_far.value, combined.value);
    b_.end_loop();
    return term(b_.phi(start.bits(), {&combined.value, 1}));
  }

  static Int lowest_bit(Int mask) {
    if (mask.bits() == 32) return mask.apply(Op::kFindLsb);
    const Int in_high = Int(mask.high().apply(Op::kFindLsb)) | 32;
    return in_high.with(Op::kUMin, mask.low().apply(Op::kFindLsb));
  }

  Term reduce(Op op, Reduction reduction, Int data) {
    if (op == Op::kReduce && reduction.cluster == 1) return data;
    if (data.bits() < 32) return reduce_narrow(op, reduction, data);
    if (data.bits() == 32 && !lacks(op)) {
      return term(b_.emit(op, 32, {data.value}, to_immediate(reduction)));
    }
    const Int identity = data.like(identity_of(reduction.op, data.bits()));
    return over_active_lanes(data, identity, [&](Term so_far, Term value, Int source) {
      const Term combined = so_far.apply(reduction.op, value);
      if (op == Op::kInclusiveScan) return select(lane() >= source, combined, so_far);
      if (op == Op::kExclusiveScan) return select(source < lane(), combined, so_far);
      if (reduction.cluster == 0) return combined;
      return select((source ^ lane()) < reduction.cluster, combined, so_far);
    });
  }

  Term reduce_narrow(Op op, Reduction reduction, Int data) {
    const unsigned bits = data.bits();
    if (bits == 1) return (Int(reduce(op, reduction, to_number(data))) & 1).differs(0);
    if (has(reduction.op, kFloatOperands)) {
      return reduce(op, reduction, data.convert(Op::kF2F, 32)).convert(Op::kF2F, bits);
    }
    // In the top bits, narrow numbers compare as they should, and have the right identities.
    const unsigned shift = reduction.op >= Op::kIMin && reduction.op <= Op::kUMax ? 32 - bits : 0;
    const Int wide = reduce(op, reduction, Int(data.convert(Op::kZext, 32)) << shift);
    return (wide >> shift).convert(Op::kTrunc, bits);
  }

  Term derivative(Op op, Real data) {
    if (data.constant()) return data.like(0);
    if (data.bits() != 32) {
      return derivative(op, data.convert(Op::kF2F, 32)).convert(Op::kF2F, data.bits());
    }
    if (!lacks(op)) return term(b_.alu(op, data.value));
    const auto difference = [&](uint64_t to, uint64_t from) {
      const Real origin = move(Op::kQuadSwizzle, data, {}, from);
      return Real(move(Op::kQuadSwizzle, data, {}, to)) - origin;
    };
    if (op == Op::kDdx) return difference(quad_pattern(1, 1, 1, 1), 0);
    if (op == Op::kDdy) return difference(quad_pattern(2, 2, 2, 2), 0);
    if (op == Op::kDdxFine) return difference(quad_pattern(1, 1, 3, 3), quad_pattern(0, 0, 2, 2));
    return difference(quad_pattern(2, 3, 2, 3), quad_pattern(0, 1, 0, 1));
  }

  Expander& expander_;
  Builder& b_;
};

}  // namespace

Value lower_subgroup(Expander& expander, const Instruction& instruction, Values operands) {
  return SubgroupLowering(expander).lower(instruction, operands).value;
}

}  // namespace lockstep::compiler::opt
