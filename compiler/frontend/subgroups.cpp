// Subgroup operations. A subgroup has at most 64 lanes, so a ballot's last two words are zero.
#include "compiler/frontend/context.h"

namespace lockstep::compiler::frontend {
namespace {

using ir::System;
using spv::BuiltIn;
using spv::GroupOperation;

constexpr uint32_t kBallotWords = 2;
constexpr uint32_t kMaxLanes = 64;

// Word `word` of a mask of the lanes below `count`.
Value lanes_below(ir::Builder& b, Value count, uint32_t word) {
  const Value in_word = word == 0 ? count : b.alu_imm(IrOp::kISub, count, 32);
  const Value clamped = word == 0 ? in_word : b.alu_imm(IrOp::kIMax, in_word, 0);
  const Value all = b.u32(~0U);
  const Value partial = b.alu(IrOp::kNot, b.alu(IrOp::kShl, all, clamped));
  return b.select(b.alu_imm(IrOp::kIGe, clamped, 32), all, partial);
}

class Subgroup {
 public:
  Subgroup(Context& context, Instruction in) : c(context), b(context.b), in_(in) {}

  bool translate();

 private:
  Value word(uint32_t index) { return b.convert(IrOp::kZext, 32, c.scalar(in_[index])); }
  Value lane() { return b.system(System::kLane); }
  bool result(Value value);
  bool move(IrOp op, uint32_t operand, Value lane = {}, uint64_t immediate = 0);
  bool shuffle_relative(IrOp op);
  bool vote(IrOp op, uint32_t operand);
  bool all_equal(uint32_t operand);
  bool ballot(uint32_t operand);
  Value ballot_word(Data ballot, Value lane_count, uint32_t word);
  Value ballot_bit(Value index);
  Value ballot_count();
  Value ballot_find(bool lowest);
  bool quad_broadcast();
  bool reduce(IrOp op);

  Context& c;
  ir::Builder& b;
  Instruction in_;
};

bool Subgroup::result(Value value) {
  const unsigned bits = c.type(in_[1]).bits;
  c.define(in_, bits >= 8 && b.bits(value) >= 8 ? b.convert(IrOp::kZext, bits, value) : value);
  return true;
}

// Booleans travel as words.
bool Subgroup::move(IrOp op, uint32_t operand, Value lane, uint64_t immediate) {
  const Data data = c.data(in_[operand]);
  c.define_each(in_, [&](uint32_t i) {
    const bool is_boolean = b.bits(data[i]) == 1;
    const Value all = b.u32(~0U);
    const Value value = is_boolean ? b.select(data[i], all, b.u32(0)) : data[i];
    const Value moved = lane ? b.emit(op, b.bits(value), {value, lane}, immediate)
                             : b.emit(op, b.bits(value), {value}, immediate);
    return is_boolean ? b.alu_imm(IrOp::kINe, moved, 0) : moved;
  });
  return true;
}

bool Subgroup::shuffle_relative(IrOp op) {
  const Value distance = word(5);
  return move(IrOp::kShuffle, 4, b.alu(op, lane(), distance));
}

bool Subgroup::vote(IrOp op, uint32_t operand) {
  return result(b.emit(op, 1, {c.condition(in_[operand])}));
}

bool Subgroup::all_equal(uint32_t operand) {
  const bool is_float = c.type_of(in_[operand]).innermost().kind == Type::Kind::kFloat;
  Value equal = b.boolean(true);
  for (Value value : c.data(in_[operand])) {
    const Value one = b.u32(1);
    if (b.bits(value) == 1) value = b.select(value, one, b.u32(0));
    const Value first = b.emit(IrOp::kReadFirst, b.bits(value), {value});
    equal = b.alu(IrOp::kAnd, equal, b.alu(is_float ? IrOp::kFEq : IrOp::kIEq, value, first));
  }
  return result(b.emit(IrOp::kVoteAll, 1, {equal}));
}

bool Subgroup::ballot(uint32_t operand) {
  const Value first = b.emit(IrOp::kBallot, 32, {c.condition(in_[operand])}, 0, kBallotWords);
  c.define_each(in_,
                [&](uint32_t i) { return i < kBallotWords ? ir::result(first, i) : b.u32(0); });
  return true;
}

Value Subgroup::ballot_word(Data ballot, Value lane_count, uint32_t word) {
  return b.alu(IrOp::kAnd, ballot[word], lanes_below(b, lane_count, word));
}

Value Subgroup::ballot_bit(Value index) {
  const Data ballot = c.data(in_[4]);
  const Value word = b.select(b.alu_imm(IrOp::kULt, index, 32), ballot[0], ballot[1]);
  return b.alu_imm(IrOp::kINe, b.alu_imm(IrOp::kAnd, b.alu(IrOp::kUShr, word, index), 1), 0);
}

Value Subgroup::ballot_count() {
  const auto operation = in_.as<GroupOperation>(4);
  Value lanes = operation == GroupOperation::Reduce ? b.system(System::kSubgroupSize) : lane();
  if (operation == GroupOperation::InclusiveScan) lanes = b.alu_imm(IrOp::kIAdd, lanes, 1);
  const Value low = b.alu(IrOp::kBitCount, ballot_word(c.data(in_[5]), lanes, 0));
  return b.alu(IrOp::kIAdd, low, b.alu(IrOp::kBitCount, ballot_word(c.data(in_[5]), lanes, 1)));
}

Value Subgroup::ballot_find(bool lowest) {
  const IrOp find = lowest ? IrOp::kFindLsb : IrOp::kFindMsb;
  const Value size = b.system(System::kSubgroupSize);
  const Value low = b.alu(find, ballot_word(c.data(in_[4]), size, 0));
  // An empty word's -1 stays -1.
  const Value high = b.alu_imm(IrOp::kOr, b.alu(find, ballot_word(c.data(in_[4]), size, 1)), 32);
  return b.alu(lowest ? IrOp::kUMin : IrOp::kIMax, low, high);
}

bool Subgroup::quad_broadcast() {
  const Value index = word(5);
  if (const std::optional<uint64_t> known = b.shader().constant(index)) {
    return move(IrOp::kQuadSwizzle, 4, {}, (*known & 3) * 0b01'01'01'01);
  }
  return move(IrOp::kShuffle, 4, b.alu(IrOp::kOr, b.alu_imm(IrOp::kAnd, lane(), ~3U), index));
}

bool Subgroup::reduce(IrOp op) {
  ir::Reduction reduction{op};
  IrOp form = IrOp::kReduce;
  switch (in_.as<GroupOperation>(4)) {
    case GroupOperation::Reduce: break;
    case GroupOperation::InclusiveScan: form = IrOp::kInclusiveScan; break;
    case GroupOperation::ExclusiveScan: form = IrOp::kExclusiveScan; break;
    case GroupOperation::ClusteredReduce: {
      const uint64_t cluster = c.constant(in_[6]);
      if (!std::has_single_bit(cluster)) invalid("a cluster of {} invocations", cluster);
      reduction.cluster = cluster >= kMaxLanes ? 0 : cluster;
      break;
    }
    default: refuse("group operation {}", in_[4]);
  }
  return move(form, 5, {}, ir::to_immediate(reduction));
}

bool Subgroup::translate() {
  constexpr std::array<uint8_t, 3> kQuadSwaps{0b10'11'00'01, 0b01'00'11'10, 0b00'01'10'11};
  // clang-format off
  switch (in_.op()) {
    case Op::OpGroupNonUniformElect:            return result(b.emit(IrOp::kElect, 1, ir::Values()));
    case Op::OpGroupNonUniformAll:              return vote(IrOp::kVoteAll, 4);
    case Op::OpGroupNonUniformAny:              return vote(IrOp::kVoteAny, 4);
    case Op::OpGroupNonUniformAllEqual:         return all_equal(4);
    case Op::OpGroupNonUniformBroadcast:        return move(IrOp::kReadLane, 4, word(5));
    case Op::OpGroupNonUniformBroadcastFirst:   return move(IrOp::kReadFirst, 4);
    case Op::OpGroupNonUniformBallot:           return ballot(4);
    case Op::OpGroupNonUniformInverseBallot:    return result(ballot_bit(lane()));
    case Op::OpGroupNonUniformBallotBitExtract: return result(ballot_bit(word(5)));
    case Op::OpGroupNonUniformBallotBitCount:   return result(ballot_count());
    case Op::OpGroupNonUniformBallotFindLSB:    return result(ballot_find(true));
    case Op::OpGroupNonUniformBallotFindMSB:    return result(ballot_find(false));
    case Op::OpGroupNonUniformShuffle:          return move(IrOp::kShuffle, 4, word(5));
    case Op::OpGroupNonUniformShuffleXor:       return shuffle_relative(IrOp::kXor);
    case Op::OpGroupNonUniformShuffleUp:        return shuffle_relative(IrOp::kISub);
    case Op::OpGroupNonUniformShuffleDown:      return shuffle_relative(IrOp::kIAdd);
    case Op::OpGroupNonUniformIAdd:             return reduce(IrOp::kIAdd);
    case Op::OpGroupNonUniformFAdd:             return reduce(IrOp::kFAdd);
    case Op::OpGroupNonUniformIMul:             return reduce(IrOp::kIMul);
    case Op::OpGroupNonUniformFMul:             return reduce(IrOp::kFMul);
    case Op::OpGroupNonUniformSMin:             return reduce(IrOp::kIMin);
    case Op::OpGroupNonUniformUMin:             return reduce(IrOp::kUMin);
    case Op::OpGroupNonUniformFMin:             return reduce(IrOp::kFMin);
    case Op::OpGroupNonUniformSMax:             return reduce(IrOp::kIMax);
    case Op::OpGroupNonUniformUMax:             return reduce(IrOp::kUMax);
    case Op::OpGroupNonUniformFMax:             return reduce(IrOp::kFMax);
    case Op::OpGroupNonUniformBitwiseAnd:
    case Op::OpGroupNonUniformLogicalAnd:       return reduce(IrOp::kAnd);
    case Op::OpGroupNonUniformBitwiseOr:
    case Op::OpGroupNonUniformLogicalOr:        return reduce(IrOp::kOr);
    case Op::OpGroupNonUniformBitwiseXor:
    case Op::OpGroupNonUniformLogicalXor:       return reduce(IrOp::kXor);
    case Op::OpGroupNonUniformQuadBroadcast:    return quad_broadcast();
    case Op::OpGroupNonUniformQuadSwap:
      return move(IrOp::kQuadSwizzle, 4, {}, kQuadSwaps[c.constant(in_[5]) % kQuadSwaps.size()]);
    case Op::OpSubgroupAllKHR:                  return vote(IrOp::kVoteAll, 3);
    case Op::OpSubgroupAnyKHR:                  return vote(IrOp::kVoteAny, 3);
    case Op::OpSubgroupAllEqualKHR:             return all_equal(3);
    case Op::OpSubgroupBallotKHR:               return ballot(3);
    case Op::OpSubgroupFirstInvocationKHR:      return move(IrOp::kReadFirst, 3);
    case Op::OpSubgroupReadInvocationKHR:       return move(IrOp::kReadLane, 3, word(4));
    default:                                    return false;
  }
  // clang-format on
}

}  // namespace

Value subgroup_mask(ir::Builder& b, BuiltIn mask, uint32_t word) {
  if (word >= kBallotWords) return b.u32(0);
  const Value lane = b.system(System::kLane);
  const Value below = lanes_below(b, lane, word);
  const Value up_to = lanes_below(b, b.alu_imm(IrOp::kIAdd, lane, 1), word);
  const Value all = lanes_below(b, b.system(System::kSubgroupSize), word);
  switch (mask) {
    case BuiltIn::SubgroupLtMask: return below;
    case BuiltIn::SubgroupLeMask: return up_to;
    case BuiltIn::SubgroupGeMask: return b.alu(IrOp::kXor, all, below);
    case BuiltIn::SubgroupGtMask: return b.alu(IrOp::kXor, all, up_to);
    default: return b.alu(IrOp::kXor, up_to, below);
  }
}

bool translate_subgroup(Context& c, Instruction in) { return Subgroup(c, in).translate(); }

}  // namespace lockstep::compiler::frontend
