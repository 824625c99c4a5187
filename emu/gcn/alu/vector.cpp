// The vector ALU: compares, carries, 64-bit operations, lane access, and the way to the formulas.
#include "emu/gcn/alu/formulas.h"
#include "emu/gcn/alu/functions.h"
#include "emu/lanes/ir/wide.h"
#include "isa/gcn/relations.h"

namespace lockstep::emu::gcn {
namespace {

using enum Opcode;
using lanes::WideOp;

// The operations on doubles that take their sources in order.
std::optional<WideOp> direct_wide(Opcode opcode) {
  switch (opcode) {
    case v_add_f64: return WideOp::kFAdd;
    case v_mul_f64: return WideOp::kFMul;
    case v_fma_f64: return WideOp::kFFma;
    case v_min_f64: return WideOp::kFMin;
    case v_max_f64: return WideOp::kFMax;
    case v_floor_f64: return WideOp::kFFloor;
    case v_ceil_f64: return WideOp::kFCeil;
    case v_trunc_f64: return WideOp::kFTrunc;
    case v_rndne_f64: return WideOp::kFRoundEven;
    case v_fract_f64: return WideOp::kFFract;
    case v_rcp_f64: return WideOp::kFRcp;
    case v_sqrt_f64: return WideOp::kFSqrt;
    case v_rsq_f64: return WideOp::kFRsq;
    case v_cvt_i32_f64: return WideOp::kFToS32;
    case v_cvt_u32_f64: return WideOp::kFToU32;
    case v_cvt_f32_f64: return WideOp::kFToSingle;
    case v_cvt_f64_f32: return WideOp::kSingleToF;
    case v_cvt_f64_u32: return WideOp::kUToF;
    default: return std::nullopt;
  }
}

class Vector {
 public:
  Vector(Wave& wave, const Instruction& instruction)
      : w(wave),
        b(wave.b),
        in_(instruction),
        row_(info(instruction)),
        operands_(wave, instruction) {}

  void translate() {
    if (row_.encoding == Encoding::kVopc) return operands_.write_mask(compare());
    if (move_between_lanes()) return;
    if (dwords(row_.dst) > 1 || dwords(row_.src[0]) > 1) return translate_wide();
    if (row_.has(kMaskOut)) return translate_carry();
    const Value low = operands_.narrow(compute(Half::kLow));
    if (row_.dst != Type::kPb16 && row_.dst != Type::kPf16) return operands_.write(low);
    operands_.write(b.op(Op::kInsertHigh16, low, operands_.narrow(compute(Half::kHigh))));
  }

 private:
  bool move_between_lanes() {
    switch (in_.opcode) {
      case v_nop: return true;
      case v_readfirstlane_b32:
        w.write(in_.dst, b.read_first(w.source(in_, 0), w.exec()));
        return true;
      case v_readlane_b32:
        w.write(in_.dst, b.shuffle(w.source(in_, 0), w.source(in_, 1)));
        return true;
      case v_writelane_b32: {
        const Value lane = w.op(Op::kAnd, w.source(in_, 1), w.model.wave_size - 1);
        w.write(in_.dst, w.source(in_, 0), b.compare(Compare::kEq, b.lane_index(), lane));
        return true;
      }
      case v_swap_b32: {
        const Value old = b.snapshot(w.read(in_.dst));
        w.write(in_.dst, w.source(in_, 0));
        w.write(in_.src[0], old);
        return true;
      }
      case v_swap_b16: {
        const Value old = w.field(w.read(in_.dst), (in_.op_sel & 8) != 0 ? 16 : 0, 16);
        operands_.write(operands_.bits(0));
        w.write(in_.src[0], b.op((in_.op_sel & 1) != 0 ? Op::kInsertHigh16 : Op::kInsertLow16,
                                 w.read(in_.src[0]), old));
        return true;
      }
      case v_permlane64_b32:
        if (w.model.wave_size == 64)
          w.write(in_.dst, b.permute(w.source(in_, 0), [](unsigned lane) { return lane ^ 32; }));
        return true;
      case v_permlane16_b32:
      case v_permlanex16_b32: permute_rows(); return true;
      default: return false;
    }
  }

  // Two scalars hold four bits for each lane of a row: the lane that it reads, in its own row or in
  // the neighbouring one.
  void permute_rows() {
    const unsigned other_row = in_.opcode == v_permlanex16_b32 ? 16 : 0;
    const Value choices =
        b.select(b.mask_constant(0xff00ff00ff00ff00), w.source(in_, 2), w.source(in_, 1));
    const Value place =
        b.op(Op::kExtractU, choices, b.lane_constant([](unsigned lane) { return lane % 8 * 4; }),
             w.constant(4));
    const Value from = b.op(
        Op::kOr, place, b.lane_constant([=](unsigned lane) { return (lane & ~15u) ^ other_row; }));
    const Value moved = b.shuffle(w.source(in_, 0), from);
    if ((in_.op_sel & 1) != 0) return w.write(in_.dst, moved);
    const Value zero = w.constant(0);
    const Mask is_enabled =
        b.compare(Compare::kNe, b.shuffle(b.select(w.exec(), w.constant(1), zero), from), zero);
    w.write(in_.dst, b.select(is_enabled, moved, (in_.op_sel & 2) != 0 ? zero : w.read(in_.dst)));
  }

  // For the integers, neg_lo says which factors are signed.
  Value dot_product() {
    if (row_.dst == Type::kF32) {
      Value sum = row_.has(kTied) ? operands_.accumulator(Half::kLow) : operands_.source(2);
      for (const Half half : {Half::kLow, Half::kHigh})
        sum = b.op(Op::kFFma, operands_.source(0, half), operands_.source(1, half), sum);
      return sum;
    }
    const unsigned bits = row_.name.ends_with("8") ? 8 : 4;
    const bool may_be_signed = in_.opcode == v_dot4_i32_iu8 || in_.opcode == v_dot8_i32_iu4;
    Value sum = w.constant(0);
    for (unsigned first = 0; first < 32; first += bits) {
      const auto factor = [&](unsigned slot) {
        return w.field(w.source(in_, slot), first, bits,
                       may_be_signed && (in_.neg >> slot & 1) != 0);
      };
      sum = b.op(Op::kMulAdd, factor(0), factor(1), sum);
    }
    return b.op(!in_.has(kClamp) ? Op::kAdd
                : may_be_signed  ? Op::kAddSatS
                                 : Op::kAddSatU,
                sum, w.source(in_, 2));
  }

  // The first and the last source come from one lane of each quad, enabled or not.
  Value interpolate() {
    if (row_.has(kHasOpSel)) not_emulated();
    const auto from_lane = [&](unsigned slot, unsigned place) {
      return b.permute(operands_.source(slot), [=](unsigned lane) { return (lane & ~3u) + place; });
    };
    const bool is_first = in_.opcode == v_interp_p10_f32;
    return b.op(Op::kFFma, from_lane(0, is_first ? 1 : 2), operands_.source(1),
                is_first ? from_lane(2, 0) : operands_.source(2));
  }

  Value compute(Half half) {
    if (row_.encoding == Encoding::kVinterp) return interpolate();
    if (row_.name.starts_with("v_dot")) return dot_product();
    if (in_.opcode == v_cndmask_b16)
      return b.select(w.source_mask(in_, 2), operands_.bits(1), operands_.bits(0));
    Sources sources;
    for (unsigned slot = 0; slot < sources.size(); ++slot) {
      if (is_operand(row_.src[slot]) && row_.src[slot] != Type::kMask)
        sources[slot] = operands_.source(slot, half);
    }
    if (row_.has(kTied) && !sources[2]) sources[2] = operands_.accumulator(half);
    if (in_.opcode == v_cndmask_b32) return b.select(w.source_mask(in_, 2), sources[1], sources[0]);
    const bool floats = is_float(row_.dst) || is_float(row_.src[0]);
    const Value result = floats ? float_formula(w, operands_, in_.opcode, sources)
                                : integer_formula(w, in_, operands_.is_signed(), sources);
    if (result) return result;
    if (in_.has(kClamp) && !floats) not_emulated();
    std::vector<Value> arguments;
    for (unsigned slot = 0; slot < sources.size() && sources[slot]; ++slot) {
      arguments.push_back(row_.src[slot] == Type::kF32 ? operands_.flush_if_asked(sources[slot])
                                                       : sources[slot]);
    }
    const Value called = call(arguments)[0];
    return row_.dst == Type::kF32 ? operands_.flush_if_asked(called) : called;
  }

  std::vector<Value> call(std::span<const Value> arguments) {
    const Function function = function_of(in_.opcode);
    if (function.run == nullptr) not_emulated();
    return b.call(function.run, arguments, function.results);
  }

  void translate_carry() {
    if (is_float(row_.dst)) not_emulated();
    Value x = operands_.source(0);
    Value y = operands_.source(1);
    if (in_.opcode == v_subrev_co_u32 || in_.opcode == v_subbrev_co_u32) std::swap(x, y);
    const bool adds = in_.opcode == v_add_co_u32 || in_.opcode == v_addc_co_u32;
    const Op op = adds ? Op::kAdd : Op::kSub;
    Value result = b.op(op, x, y);
    Mask carry = adds ? b.compare(Compare::kLtU, result, x) : b.compare(Compare::kLtU, x, y);
    const Value limit = w.constant(adds ? ~0u : 0);
    if (row_.src[2] == Type::kMask) {
      const Mask carry_in = w.source_mask(in_, 2);
      carry = b.either(carry, b.both(carry_in, b.compare(Compare::kEq, result, limit)));
      result = b.select(carry_in, w.op(op, result, 1), result);
    }
    operands_.write(in_.has(kClamp) ? b.select(carry, limit, result) : result);
    operands_.write_mask(carry);
  }

  void multiply_and_add_wide(bool is_signed) {
    if (in_.has(kClamp)) not_emulated();
    const Value x = operands_.source(0);
    const Value y = operands_.source(1);
    const Pair product{b.op(Op::kMul, x, y), b.op(is_signed ? Op::kMulHighS : Op::kMulHighU, x, y)};
    const Pair addend = operands_.source_pair(2);
    const Pair sum = wide(b, WideOp::kAdd, product, addend);
    Mask top_bit = compare_wide(b, Compare::kLtU, sum, product);
    if (is_signed) {
      top_bit = b.mask_op(
          MaskOp::kXor, top_bit,
          b.compare(Compare::kLtS, b.op(Op::kXor, product.high, addend.high), w.constant(0)));
    }
    operands_.write(sum);
    operands_.write_mask(top_bit);
  }

  Pair compute_wide() {
    std::array<Pair, 3> sources;
    std::vector<Value> arguments;
    for (unsigned slot = 0; slot < sources.size() && row_.src[slot] != Type::kNone; ++slot) {
      sources[slot] = operands_.source_pair(slot);
      arguments.push_back(sources[slot].low);
      if (dwords(row_.src[slot]) > 1) arguments.push_back(sources[slot].high);
    }
    const auto [x, y, z] = sources;
    if (const std::optional<WideOp> op = direct_wide(in_.opcode)) return wide(b, *op, x, y, z);
    switch (in_.opcode) {
      case v_lshlrev_b64: return wide(b, WideOp::kShl, y, x);
      case v_lshrrev_b64: return wide(b, WideOp::kShrU, y, x);
      case v_ashrrev_i64: return wide(b, WideOp::kShrS, y, x);
      case v_cvt_f64_i32: return wide(b, WideOp::kSToF, {x.low, w.op(Op::kShrS, x.low, 31)});
      default: break;
    }
    const std::vector<Value> results = call(arguments);
    return {results.front(), results.back()};
  }

  void translate_wide() {
    if (in_.opcode == v_mad_u64_u32 || in_.opcode == v_mad_i64_i32) {
      return multiply_and_add_wide(in_.opcode == v_mad_i64_i32);
    }
    const Pair result = compute_wide();
    if (dwords(row_.dst) == 1) return operands_.write(operands_.narrow(result.low));
    operands_.write(result);
  }

  Mask compare_class() {
    const Pair x = row_.src[0] == Type::kF64 ? operands_.source_pair(0) : Pair{operands_.bits(0)};
    std::vector<Value> arguments{x.low, x.high, operands_.bits(1)};
    std::erase(arguments, Value());
    return b.compare(Compare::kNe, call(arguments)[0], w.constant(0));
  }

  Mask compare() {
    if (function_of(in_.opcode).run != nullptr) return compare_class();
    const bool floats = is_float(row_.src[0]);
    const Pair x = operands_.source_pair(0);
    const Pair y = operands_.source_pair(1);
    const auto test = [&](Compare relation, Pair p, Pair q) {
      return dwords(row_.src[0]) == 2 ? compare_wide(b, relation, p, q)
                                      : b.compare(relation, p.low, q.low);
    };
    const Relation& tested = *relation_of(in_.opcode);
    const bool is_signed = tested.is_signed;
    const Compare less = floats ? Compare::kFLt : is_signed ? Compare::kLtS : Compare::kLtU;
    const Compare at_most = floats ? Compare::kFLe : is_signed ? Compare::kLeS : Compare::kLeU;
    const auto ordered = [&](unsigned accepted) {
      switch (accepted) {
        case kLess: return test(less, x, y);
        case kEqual: return test(floats ? Compare::kFEq : Compare::kEq, x, y);
        case kLess | kEqual: return test(at_most, x, y);
        case kGreater: return test(less, y, x);
        case kLess | kGreater:
          return floats ? b.either(test(less, x, y), test(less, y, x)) : test(Compare::kNe, x, y);
        case kGreater | kEqual: return test(at_most, y, x);
        case kLess | kEqual | kGreater:
          return floats ? b.invert(test(Compare::kFUnordered, x, y)) : b.all();
        default: return b.none();
      }
    };
    if ((tested.accepts & kUnordered) == 0) return ordered(tested.accepts);
    return b.invert(ordered(relation_of(tested.inverse)->accepts));
  }

  Wave& w;
  lanes::Builder& b;
  const Instruction& in_;
  const OpcodeInfo& row_;
  VectorOperands operands_;
};

}  // namespace

void translate_vector(Wave& w, const Instruction& instruction) {
  if (instruction.opcode == v_clrexcp) not_emulated();
  if (instruction.form != Form::kDual) return Vector(w, instruction).translate();
  // Each operation must see the other's destination as it was.
  const auto [first, second] = split_dual(instruction);
  if (std::ranges::count(second.src, first.dst) == 0) {
    Vector(w, first).translate();
    return Vector(w, second).translate();
  }
  const Value old = w.b.snapshot(w.read(first.dst));
  Vector(w, first).translate();
  const Value result = w.b.snapshot(w.read(first.dst));
  w.write(first.dst, old);
  Vector(w, second).translate();
  w.write(first.dst, result);
}

}  // namespace lockstep::emu::gcn
