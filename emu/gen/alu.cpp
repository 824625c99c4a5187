#include "emu/gen/alu.h"

#include <cfloat>

#include "emu/gen/numbers.h"
#include "emu/lanes/ir/division.h"
#include "emu/lanes/ir/wide.h"
#include "support/error.h"

namespace lockstep::emu::gen {
namespace {

using lanes::Compare;
using lanes::WideOp;

class Alu {
 public:
  Alu(Thread& thread, Chunk chunk, bool finishes_product)
      : thread_(thread),
        b_(thread.b),
        chunk_(chunk),
        in_(chunk.in),
        type_(execution_type(in_)),
        finishes_product_(finishes_product) {}

  Outcome run() {
    Channels& channels = thread_.channels;
    out_.under = in_.opcode == Opcode::kSel ? channels.enabled(chunk_) : channels.executing(chunk_);
    if (in_.opcode == Opcode::kCmp) {
      out_.flag = compare(b_, in_.condition, source(0), source(1));
      const Value all_ones = b_.select(out_.flag, b_.constant(~0u), b_.constant(0));
      out_.value = {all_ones, all_ones};
      return out_;
    }
    out_.value = moves_bits() ? moved_bits() : to_destination(flush_double(compute()));
    if (in_.writes_flag()) out_.flag = test_result();
    if (in_.write_accumulator && !out_.accumulator.low) {
      if (size_of(in_.dst.type) != 4) unsupported("writing this type to the accumulator");
      out_.accumulator = out_.value;
    }
    return out_;
  }

 private:
  Value op(Op op, Value x, Value y = {}, Value z = {}) { return b_.op(op, x, y, z); }
  Value constant(uint32_t bits) { return b_.constant(bits); }
  Rounding rounding() const { return float_mode(thread_.control).rounding; }
  Number result(Value value) const { return {{value}, type_}; }

  Number read(const Operand& operand) {
    const Number own = promote(b_, thread_.regions.read(chunk_, operand), operand.type);
    // An integer's modifiers see its own sign, and the execution type's bits.
    Number number{convert(b_, own, type_, false, rounding()), type_};
    if (is_logic(in_.opcode)) return operand.negate ? bitwise(Op::kNot, number, {}) : number;
    if (operand.abs && is_signed(operand.type)) {
      const Type with_sign = type_ == Type::kUD ? Type::kD : type_ == Type::kUQ ? Type::kQ : type_;
      number.bits = absolute(b_, {number.bits, with_sign}).bits;
    }
    return operand.negate ? negate(b_, number) : number;
  }

  Number source(unsigned index) { return flush_double(read(in_.src[index])); }

  Value word(unsigned index) {
    if (size_of(type_) == 8) unsupported("64-bit operands for this instruction");
    return source(index).bits.low;
  }

  Value single(unsigned index) {
    if (!is_float(type_)) invalid("this instruction needs float operands");
    return word(index);
  }

  Value integer(unsigned index) {
    if (is_float(type_)) invalid("this instruction needs integer operands");
    return word(index);
  }

  Pair to_destination(Number number) {
    return convert(b_, number, in_.dst.type, in_.saturate, rounding());
  }

  // Such a move keeps denormals and NaNs as they are.
  bool moves_bits() const {
    const bool chooses = in_.opcode == Opcode::kSel && in_.condition == Condition::kNone;
    return (in_.opcode == Opcode::kMov || chooses) && !in_.saturate &&
           std::ranges::all_of(sources(in_), [&](const Operand& source) {
             return source.type == in_.dst.type && !source.negate && !source.abs;
           });
  }

  Pair moved_bits() {
    const auto bits = [&](unsigned index) {
      return Number{thread_.regions.read(chunk_, in_.src[index]), in_.dst.type};
    };
    if (in_.opcode == Opcode::kMov) return bits(0).bits;
    return select(b_, thread_.channels.predicate(chunk_), bits(0), bits(1)).bits;
  }

  // The condition sees the result as it is stored, after saturation.
  Mask test_result() {
    const Type type = in_.dst.type;
    if (in_.condition == Condition::kOverflow) return overflow();
    Pair bits = out_.value;
    if (size_of(type) < 4 && !is_float(type)) {
      bits.low = op(is_signed(type) ? Op::kExtractS : Op::kExtractU, bits.low, constant(0),
                    constant(size_of(type) * 8));
    }
    const Number stored = promote(b_, bits, type);
    return compare(b_, in_.condition, stored, zero(b_, stored.type));
  }

  Mask overflow() {
    if (in_.opcode != Opcode::kAdd || in_.dst.type != type_ || size_of(type_) != 4 ||
        is_float(type_)) {
      unsupported("the overflow condition on this instruction");
    }
    const Value clamped = op(is_signed(type_) ? Op::kAddSatS : Op::kAddSatU, word(0), word(1));
    return b_.compare(Compare::kNe, clamped, op(Op::kAdd, word(0), word(1)));
  }

  Number bitwise(Op narrow, Number x, Number y) {
    Number number = result(op(narrow, x.bits.low, y.bits.low));
    if (number.is_wide()) number.bits.high = op(narrow, x.bits.high, y.bits.high);
    return number;
  }

  Number apply(Op narrow, WideOp broad, Number x, Number y = {}, Number z = {}) {
    if (x.is_wide()) return {wide(b_, broad, x.bits, y.bits, z.bits), type_};
    return result(op(narrow, x.bits.low, y.bits.low, z.bits.low));
  }

  Number binary(Op narrow, WideOp broad) { return apply(narrow, broad, source(0), source(1)); }

  Number round(Op narrow, WideOp broad) {
    if (!is_float(type_)) invalid("this instruction needs float operands");
    return apply(narrow, broad, source(0));
  }

  Number compute() {
    switch (in_.opcode) {
      case Opcode::kMov: return move();
      case Opcode::kSel: return choose();
      case Opcode::kCsel:
        return select(b_, compare(b_, in_.condition, source(2), zero(b_, type_)), source(0),
                      source(1));
      case Opcode::kNot: return bitwise(Op::kNot, source(0), {});
      case Opcode::kAnd: return bitwise(Op::kAnd, source(0), source(1));
      case Opcode::kOr: return bitwise(Op::kOr, source(0), source(1));
      case Opcode::kXor: return bitwise(Op::kXor, source(0), source(1));
      case Opcode::kShl: return binary(Op::kShl, WideOp::kShl);
      case Opcode::kShr: return binary(Op::kShrU, WideOp::kShrU);
      case Opcode::kAsr: return binary(Op::kShrS, WideOp::kShrS);
      case Opcode::kAdd: return add();
      case Opcode::kMul: return multiply();
      case Opcode::kMach: {
        const Pair product = finishes_product_ ? whole_product() : accumulated_product();
        if (in_.write_accumulator) out_.accumulator = product;
        return result(product.high);
      }
      case Opcode::kMac: return result(op(Op::kFFma, single(0), single(1), accumulator()));
      case Opcode::kMad:
        if (!is_float(type_)) return result(integer_mad());
        return apply(Op::kFFma, WideOp::kFFma, source(1), source(2), source(0));
      case Opcode::kLrp: return interpolate();
      case Opcode::kPln: return plane();
      case Opcode::kFrc: return round(Op::kFFract, WideOp::kFFract);
      case Opcode::kRndu: return round(Op::kFCeil, WideOp::kFCeil);
      case Opcode::kRndd: return round(Op::kFFloor, WideOp::kFFloor);
      case Opcode::kRnde: return round(Op::kFRoundEven, WideOp::kFRoundEven);
      case Opcode::kRndz: return round(Op::kFTrunc, WideOp::kFTrunc);
      case Opcode::kMath: return result(math());
      case Opcode::kDp4a: return {{dot_bytes()}, is_signed(in_.dst.type) ? Type::kD : Type::kUD};
      default: return result(integer_function());
    }
  }

  // With a source modifier, a move of floats is arithmetic, and so obeys the denormal mode.
  Number move() {
    const bool flushes = type_ == Type::kF && (in_.src[0].negate || in_.src[0].abs) &&
                         float_mode(thread_.control).flush_denormals;
    return flushes ? result(b_.flush_below(word(0), FLT_MIN)) : source(0);
  }

  // The engine keeps the denormals of doubles, which cr0 may say to flush.
  Number flush_double(Number number) {
    constexpr uint32_t kKeepsDoubles = 1 << 6;
    constexpr uint32_t kExponent = 0x7ff00000;
    if (number.type != Type::kDF || (thread_.control & kKeepsDoubles) != 0) return number;
    const Mask tiny =
        b_.compare(Compare::kEq, op(Op::kAnd, number.bits.high, constant(kExponent)), constant(0));
    const Value sign = op(Op::kAnd, number.bits.high, constant(lanes::kSignBit));
    return select(b_, tiny, {{constant(0), sign}, Type::kDF}, number);
  }

  Number choose() {
    if (in_.condition == Condition::kNone) {
      return select(b_, thread_.channels.predicate(chunk_), source(0), source(1));
    }
    const bool is_min = in_.condition == Condition::kLess;
    if (is_min || in_.condition == Condition::kGreaterEqual) {
      if (is_float(type_)) {
        return is_min ? binary(Op::kFMin, WideOp::kFMin) : binary(Op::kFMax, WideOp::kFMax);
      }
      if (type_ == Type::kD) return result(op(is_min ? Op::kMinS : Op::kMaxS, word(0), word(1)));
      if (type_ == Type::kUD) return result(op(is_min ? Op::kMinU : Op::kMaxU, word(0), word(1)));
    }
    return select(b_, compare(b_, in_.condition, source(0), source(1)), source(0), source(1));
  }

  Number add() {
    if (in_.saturate && (has_source(in_, Type::kQ) || has_source(in_, Type::kUQ))) {
      return add_saturated_wide();
    }
    for (unsigned i = 0; i < 2 && size_of(type_) == 4; ++i) {
      if (!in_.src[i].negate) continue;
      Operand subtrahend = in_.src[i];
      subtrahend.negate = false;
      return result(
          op(is_float(type_) ? Op::kFSub : Op::kSub, word(1 - i), read(subtrahend).bits.low));
    }
    return is_float(type_) ? binary(Op::kFAdd, WideOp::kFAdd) : binary(Op::kAdd, WideOp::kAdd);
  }

  Number add_saturated_wide() {
    if (in_.src[0].negate || (in_.src[1].negate && type_ == Type::kUQ)) {
      unsupported("saturating a 64-bit sum with this negated source");
    }
    Operand plain = in_.src[1];
    plain.negate = false;
    const Number x = source(0);
    const Number y = read(plain);
    const Number sum = apply({}, in_.src[1].negate ? WideOp::kSub : WideOp::kAdd, x, y);
    const Value ones = constant(~0u);
    if (type_ == Type::kUQ) {
      return select(b_, compare(b_, Condition::kLess, sum, x), {{ones, ones}, type_}, sum);
    }
    const Mask went_down = compare(b_, Condition::kLess, sum, x);
    const Mask should_go_down =
        compare(b_, in_.src[1].negate ? Condition::kGreater : Condition::kLess, y, zero(b_, type_));
    const Number limit = select(b_, should_go_down, {{constant(0), constant(1u << 31)}, type_},
                                {{ones, constant(~0u >> 1)}, type_});
    return select(b_, b_.mask_op(lanes::MaskOp::kXor, went_down, should_go_down), limit, sum);
  }

  Op high_product() const { return is_signed(in_.src[0].type) ? Op::kMulHighS : Op::kMulHighU; }

  Number multiply() {
    if (is_float(type_)) return binary(Op::kFMul, WideOp::kFMul);
    if (in_.dst.is(Arf::kAccumulator)) out_.accumulator.high = op(high_product(), word(0), word(1));
    return binary(Op::kMul, WideOp::kMul);
  }

  Value accumulator() {
    return thread_.regions.read(chunk_, arf(Arf::kAccumulator, 0, Type::kUD, kPacked)).low;
  }

  Pair whole_product() {
    return {op(Op::kMul, integer(0), integer(1)), op(high_product(), integer(0), integer(1))};
  }

  // The accumulator has the product with the low word of source 1. This adds that of the high one.
  Pair accumulated_product() {
    const Value x = integer(0);
    const Value upper = op(Op::kAnd, integer(1), constant(0xFFFF0000));
    const Value low = op(Op::kMulAdd, x, upper, accumulator());
    const Value carry =
        b_.select(b_.compare(Compare::kLtU, low, accumulator()), constant(1), constant(0));
    return {low, op(Op::kAdd3, op(high_product(), x, upper),
                    thread_.registers.accumulator_high(chunk_.index), carry)};
  }

  Number interpolate() {
    const Value rest = op(Op::kFSub, b_.constant_float(1), single(0));
    return result(op(Op::kFFma, single(0), single(1), op(Op::kFMul, rest, single(2))));
  }

  Number plane() {
    if (!in_.src[0].is_direct_grf() || !in_.src[1].is_direct_grf() || in_.exec_size < 8 ||
        in_.src[0].byte % 16 != 0 || in_.src[1].byte != 0 || in_.src[1].negate || in_.src[1].abs) {
      unsupported("these operands for pln");
    }
    const auto coefficient = [&](unsigned dword) {
      Operand operand = in_.src[0];
      operand.byte += 4 * dword;
      operand.region = kScalar;
      return read(operand).bits.low;
    };
    const auto weight = [&](unsigned index) {
      return thread_.registers.grf(in_.src[1].reg + 2 * chunk_.index + index);
    };
    return result(op(Op::kFFma, coefficient(1), weight(1),
                     op(Op::kFFma, coefficient(0), weight(0), coefficient(3))));
  }

  // Division by zero gives the extreme of the type, for both results.
  Value divide() {
    const Value x = integer(0);
    const Value y = integer(1);
    const bool has_sign = is_signed(type_);
    auto [quotient, remainder] =
        lanes::divide(b_, has_sign ? op(Op::kAbs, x) : x, has_sign ? op(Op::kAbs, y) : y);
    Value extreme = constant(~0u);
    if (has_sign) {
      const auto sign_of = [&](Value value) { return op(Op::kShrS, value, constant(31)); };
      const auto with_sign = [&](Value size, Value sign) {
        return op(Op::kSub, op(Op::kXor, size, sign), sign);
      };
      quotient = with_sign(quotient, sign_of(op(Op::kXor, x, y)));
      remainder = with_sign(remainder, sign_of(x));
      extreme = op(Op::kXor, constant(INT32_MAX), sign_of(x));
    }
    const Mask by_zero = b_.compare(Compare::kEq, y, constant(0));
    remainder = b_.select(by_zero, extreme, remainder);
    if (in_.function == MathFunction::kQuotientAndRemainder) out_.remainder = remainder;
    return in_.function == MathFunction::kRemainder ? remainder
                                                    : b_.select(by_zero, extreme, quotient);
  }

  Value math() {
    if (is_integer_division(in_.function)) return divide();
    switch (in_.function) {
      case MathFunction::kInv: return op(Op::kFRcp, single(0));
      case MathFunction::kLog: return op(Op::kFLog2, single(0));
      case MathFunction::kExp: return op(Op::kFExp2, single(0));
      case MathFunction::kSqrt: return op(Op::kFSqrt, single(0));
      case MathFunction::kRsqrt: return op(Op::kFRsq, single(0));
      case MathFunction::kSin: return op(Op::kFSin, single(0));
      case MathFunction::kCos: return op(Op::kFCos, single(0));
      case MathFunction::kFdiv: return op(Op::kFDiv, single(0), single(1));
      case MathFunction::kPow: {
        const Value logarithm = op(Op::kFLog2, absolute(b_, result(single(0))).bits.low);
        return op(Op::kFExp2, op(Op::kFMul, logarithm, single(1)));
      }
      default: unsupported("the math macros");
    }
  }

  Value ones_if_zero(Value tested, Value otherwise) {
    return b_.select(b_.compare(Compare::kEq, tested, constant(0)), constant(~0u), otherwise);
  }

  Value with_carry(Value value, Mask carry) {
    out_.accumulator = {b_.select(carry, constant(1), constant(0)), constant(0)};
    return value;
  }

  Value integer_mad() {
    if (in_.is_align16()) invalid("this instruction needs float operands");
    if (in_.saturate) unsupported("saturating an integer mad");
    return op(Op::kMulAdd, integer(1), integer(2), integer(0));
  }

  Value rotate(Op toward, Op away) {
    const unsigned bits = 8 * size_of(in_.src[0].type);
    const Value value = op(Op::kAnd, integer(0), constant(low_bits(bits)));
    const Value amount = op(Op::kAnd, integer(1), constant(bits - 1));
    return op(Op::kOr, op(toward, value, amount),
              op(away, value, op(Op::kSub, constant(bits), amount)));
  }

  Value dot_bytes() {
    const auto byte = [&](unsigned index, unsigned n) {
      return op(is_signed(in_.src[index].type) ? Op::kExtractS : Op::kExtractU, integer(index),
                constant(8 * n), constant(8));
    };
    Value sum = constant(0);
    for (unsigned n = 0; n < 4; ++n) sum = op(Op::kMulAdd, byte(1, n), byte(2, n), sum);
    return op(!in_.saturate             ? Op::kAdd
              : is_signed(in_.dst.type) ? Op::kAddSatS
                                        : Op::kAddSatU,
              integer(0), sum);
  }

  Value integer_function() {
    switch (in_.opcode) {
      case Opcode::kRol: return rotate(Op::kShl, Op::kShrU);
      case Opcode::kRor: return rotate(Op::kShrU, Op::kShl);
      case Opcode::kAvg: {
        const Value half = op(is_signed(type_) ? Op::kShrS : Op::kShrU,
                              op(Op::kXor, integer(0), integer(1)), constant(1));
        return op(Op::kSub, op(Op::kOr, integer(0), integer(1)), half);
      }
      case Opcode::kAddc: {
        const Value sum = op(Op::kAdd, integer(0), integer(1));
        return with_carry(sum, b_.compare(Compare::kLtU, sum, integer(0)));
      }
      case Opcode::kSubb:
        return with_carry(op(Op::kSub, integer(0), integer(1)),
                          b_.compare(Compare::kLtU, integer(0), integer(1)));
      case Opcode::kLzd: return op(Op::kLeadingZeros, integer(0));
      case Opcode::kFbl: return ones_if_zero(integer(0), op(Op::kTrailingZeros, integer(0)));
      case Opcode::kFbh: {
        Value bits = integer(0);
        if (is_signed(in_.src[0].type))
          bits = op(Op::kXor, bits, op(Op::kShrS, bits, constant(31)));
        return ones_if_zero(bits, op(Op::kLeadingZeros, bits));
      }
      case Opcode::kCbit: {
        const Value own_bits = constant(low_bits(8 * size_of(in_.src[0].type)));
        return op(Op::kPopCount, op(Op::kAnd, integer(0), own_bits));
      }
      case Opcode::kBfrev: return op(Op::kBitReverse, integer(0));
      case Opcode::kBfe:
        return op(is_signed(in_.src[2].type) ? Op::kExtractS : Op::kExtractU, integer(2),
                  integer(1), integer(0));
      case Opcode::kBfi1:
        return op(Op::kShl, op(Op::kNot, op(Op::kShl, constant(~0u), integer(0))), integer(1));
      case Opcode::kBfi2:
        return op(Op::kBitSelect, integer(0),
                  op(Op::kShl, integer(1), op(Op::kTrailingZeros, integer(0))), integer(2));
      default: unsupported("the emulator does not run {}", info(in_.opcode).name);
    }
  }

  Thread& thread_;
  lanes::Builder& b_;
  Chunk chunk_;
  const Instruction& in_;
  Type type_;
  bool finishes_product_;
  Outcome out_;
};

}  // namespace

Outcome compute(Thread& thread, const Chunk& chunk, bool finishes_product) {
  return Alu(thread, chunk, finishes_product).run();
}

}  // namespace lockstep::emu::gen
