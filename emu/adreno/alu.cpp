// Categories 2 to 4: arithmetic. Half operations are done in 32 bits, and their results narrowed.
#include <cfloat>
#include <optional>

#include "emu/adreno/wave.h"
#include "support/error.h"

namespace lockstep::emu::adreno {
namespace {

using enum Opcode;

// How an opcode reads its sources, and the lane operation that it is, if it is just one.
struct Meaning {
  Opcode opcode;
  Number number;
  std::optional<Op> op;
};

constexpr Number kBits = Number::kBits, kUnsigned = Number::kUnsigned, kSigned = Number::kSigned,
                 kFloat = Number::kFloat;

// Opcodes that Mesa never emits are left out: nothing says what they do.
// clang-format off
constexpr Meaning kMeanings[] = {
    {kAddF, kFloat}, {kMinF, kFloat, Op::kFMin}, {kMaxF, kFloat, Op::kFMax},
    {kMulF, kFloat, Op::kFMul}, {kSignF, kFloat}, {kCmpsF, kFloat}, {kAbsnegF, kFloat},
    {kFloorF, kFloat, Op::kFFloor}, {kCeilF, kFloat, Op::kFCeil}, {kTruncF, kFloat, Op::kFTrunc},
    {kRndneF, kFloat, Op::kFRoundEven}, {kMadF16, kFloat}, {kMadF32, kFloat, Op::kFMad},
    {kRcp, kFloat, Op::kFRcp}, {kRsq, kFloat, Op::kFRsq}, {kHrsq, kFloat, Op::kFRsq},
    {kLog2, kFloat, Op::kFLog2}, {kHlog2, kFloat, Op::kFLog2}, {kExp2, kFloat, Op::kFExp2},
    {kHexp2, kFloat, Op::kFExp2}, {kSin, kFloat, Op::kFSin}, {kCos, kFloat, Op::kFCos},
    {kSqrt, kFloat, Op::kFSqrt}, {kBaryF, kFloat}, {kFlatB, kBits},

    {kAddU, kUnsigned}, {kSubU, kUnsigned}, {kCmpsU, kUnsigned}, {kMinU, kUnsigned, Op::kMinU},
    {kMaxU, kUnsigned, Op::kMaxU}, {kMulU24, kUnsigned, Op::kMul24U}, {kMadU24, kUnsigned},
    {kMullU, kUnsigned, Op::kMul16U}, {kMadshM16, kUnsigned, Op::kMadHigh16},
    {kDp2acc, kUnsigned}, {kDp4acc, kUnsigned},

    {kAddS, kSigned}, {kSubS, kSigned}, {kCmpsS, kSigned}, {kMinS, kSigned, Op::kMinS},
    {kMaxS, kSigned, Op::kMaxS}, {kMulS24, kSigned, Op::kMul24S}, {kMadS24, kSigned},
    {kAbsnegS, kSigned}, {kClzS, kSigned}, {kSadS16, kSigned, Op::kAdd3},
    {kSadS32, kSigned, Op::kAdd3},

    {kAndB, kBits, Op::kAnd}, {kOrB, kBits, Op::kOr}, {kXorB, kBits, Op::kXor},
    {kNotB, kBits, Op::kNot}, {kBfrevB, kBits}, {kClzB, kBits}, {kCbitsB, kBits}, {kShlB, kBits},
    {kShrB, kBits}, {kAshrB, kBits}, {kShrm, kBits}, {kShlm, kBits}, {kShrg, kBits},
    {kShlg, kBits}, {kAndg, kBits}, {kSelB16, kBits}, {kSelB32, kBits},
};
// clang-format on

const Meaning& meaning_of(Opcode opcode) {
  const auto* found = std::ranges::find(kMeanings, opcode, &Meaning::opcode);
  if (found == std::end(kMeanings)) unsupported("{} is not emulated", name(opcode));
  return *found;
}

// The encoding has room for more modifiers than Mesa has found a meaning for (ir3_cat2_absneg and
// ir3_cat3_absneg).
void refuse_unknown_modifiers(const Instruction& in) {
  const Number number = meaning_of(in.opcode).number;
  const bool has_both = number == kFloat || in.opcode == kAbsnegS;
  const bool inverts = number == kBits && category(in.opcode) == Category::kAlu2;
  for (unsigned n = 0; n < in.src.size(); ++n) {
    const bool selected = (in.opcode == kSelB16 || in.opcode == kSelB32) && n != 1;
    const bool subtracted = (in.opcode == kSadS16 || in.opcode == kSadS32) && n == 1;
    if (in.src[n].absolute && !has_both) unsupported("(abs) on {}", name(in.opcode));
    if (in.src[n].negate && !has_both && !inverts && !selected && !subtracted)
      unsupported("(neg) on source {} of {}", n + 1, name(in.opcode));
  }
  if (in.ei && in.opcode != kAddU && in.opcode != kAddS && format(in.opcode) != Format::kVarying)
    unsupported("(ei) on {}", name(in.opcode));
}

// One repetition of an instruction.
class Step {
 public:
  Step(Wave& wave, const Instruction& in, unsigned repetition)
      : wave_(wave),
        b_(wave.b),
        in_(in),
        meaning_(meaning_of(in.opcode)),
        repetition_(repetition),
        half_(in.src[0].half) {}

  void run() {
    if (const Mask truth = boolean_result())
      return wave_.write(in_.dst, repetition_, wave_.boolean(truth));
    Operand destination = in_.dst;
    if (destination.value >= kP0) destination.half = half_;
    wave_.write(destination, repetition_, {fit(compute(), destination.half)});
  }

 private:
  unsigned element(unsigned n) const { return in_.src[n].increment ? repetition_ : 0; }
  Contents raw(unsigned n) { return wave_.read(in_.src[n], element(n)); }
  Value number(uint32_t bits) { return b_.constant(bits); }

  Value source(unsigned n) { return source(n, meaning_.number); }
  Value source(unsigned n, Number as, bool with_negation = true) {
    const Operand& operand = in_.src[n];
    const Number family = meaning_.number;
    if (family == kFloat && operand.kind == Operand::Kind::kImmediate) {
      unsupported("an integer immediate in {}", name(in_.opcode));
    }
    const bool negates = operand.negate && with_negation;
    if (family == kBits && negates) {
      // What sel.b negates is a float.
      const uint32_t sign = operand.half ? kSignBit >> 16 : kSignBit;
      const Value inverted = category(in_.opcode) == Category::kAlu3
                                 ? b_.op(Op::kXor, raw(n).bits, number(sign))
                                 : b_.op(Op::kNot, raw(n).bits);
      return operand.half ? wave_.widen({inverted}, as) : inverted;
    }
    Value value = wave_.read_wide(operand, element(n), as);
    if (operand.absolute) {
      value = family == kFloat ? b_.op(Op::kAnd, value, number(~kSignBit)) : b_.op(Op::kAbs, value);
    }
    if (!negates) return value;
    return family == kFloat ? b_.op(Op::kXor, value, number(kSignBit))
                            : b_.op(Op::kSub, number(0), value);
  }

  // Brings a result to the size of its sources, and then to that of its destination.
  Value fit(Value value, bool half_destination) {
    if (meaning_.number == kFloat) {
      if (in_.saturate) value = b_.op(Op::kFSaturate, value);
      if (!half_) return half_destination ? wave_.to_half(value, Round::kTowardZero) : value;
      value = wave_.to_half(value, Round::kNearestEven);
    }
    const bool always_32_bits = in_.opcode == kMulU24 || in_.opcode == kMulS24;
    if (!half_ || half_destination || always_32_bits) return value;
    return wave_.widen({value}, meaning_.number == kBits ? kUnsigned : meaning_.number);
  }

  Mask comparison() {
    if (in_.saturate) unsupported("(sat) on a comparison");
    const auto is_zero = [](const Operand& operand) {
      return operand == immediate(0, operand.half);
    };
    const bool equality = in_.condition >= Condition::kEq;
    if (equality && is_zero(in_.src[1]) && meaning_.number != kFloat) {
      const Mask nonzero = wave_.nonzero(raw(0), half_);
      return in_.condition == Condition::kNe ? nonzero : b_.invert(nonzero);
    }
    const bool is_float = meaning_.number == kFloat;
    if (in_.condition == Condition::kEq)
      return b_.compare(is_float ? Compare::kFEq : Compare::kEq, source(0), source(1));
    if (in_.condition == Condition::kNe)
      return b_.compare(is_float ? Compare::kFNe : Compare::kNe, source(0), source(1));
    const bool strict = in_.condition == Condition::kLt || in_.condition == Condition::kGt;
    Compare order = strict ? Compare::kLtU : Compare::kLeU;
    if (meaning_.number == kSigned) order = strict ? Compare::kLtS : Compare::kLeS;
    if (is_float) order = strict ? Compare::kFLt : Compare::kFLe;
    const bool swapped = in_.condition >= Condition::kGt;
    return b_.compare(order, source(swapped ? 1 : 0), source(swapped ? 0 : 1));
  }

  Mask truth(unsigned n) {
    const Operand& operand = in_.src[n];
    if (operand == immediate(1, operand.half)) return b_.all();
    return is_register(operand) && !operand.negate ? raw(n).truth : Mask();
  }

  // Comparisons, and logic on their results, stay masks for as long as they can.
  Mask boolean_result() {
    if (format(in_.opcode) == Format::kCompare) return comparison();
    const bool negation = in_.opcode == kSubU && in_.src[0] == immediate(1, half_) && !in_.saturate;
    if (!negation && in_.opcode != kAndB && in_.opcode != kOrB && in_.opcode != kXorB) return {};
    const Mask first = truth(0);
    const Mask second = first ? truth(1) : Mask();
    if (!second) return {};
    if (in_.opcode == kAndB) return b_.both(first, second);
    return b_.mask_op(in_.opcode == kOrB ? lanes::MaskOp::kOr : lanes::MaskOp::kXor, first, second);
  }

  Value add_floats() {
    if (in_.src[0].negate == in_.src[1].negate) return b_.op(Op::kFAdd, source(0), source(1));
    const unsigned negated = in_.src[0].negate ? 0 : 1;
    return b_.op(Op::kFSub, source(1 - negated), source(negated, kFloat, false));
  }

  Value add_integers(bool subtracts) {
    const bool is_signed = meaning_.number == kSigned;
    const Value x = source(0);
    const Value y = source(1);
    if (in_.ei) {
      const Value halved =
          b_.op(is_signed ? Op::kShrS : Op::kShrU, b_.op(Op::kXor, x, y), number(1));
      return b_.op(Op::kAdd, b_.op(Op::kAnd, x, y), halved);
    }
    if (in_.saturate && !half_) {
      if (is_signed) return b_.op(subtracts ? Op::kSubSatS : Op::kAddSatS, x, y);
      return b_.op(subtracts ? Op::kSubSatU : Op::kAddSatU, x, y);
    }
    const Value exact = b_.op(subtracts ? Op::kSub : Op::kAdd, x, y);
    if (!in_.saturate) return exact;
    return is_signed ? b_.clamp(exact, INT16_MIN, INT16_MAX) : b_.clamp(exact, 0, UINT16_MAX);
  }

  Value shift_count(unsigned n) {
    return half_ ? b_.op(Op::kAnd, source(n), number(15)) : source(n);
  }

  Value leading_zeros(Value value) {
    Value count = b_.op(Op::kLeadingZeros, value);
    if (half_) count = b_.op(Op::kSub, count, number(16));
    return b_.select(b_.compare(Compare::kEq, value, number(0)), number(~0U), count);
  }

  Value sign() {
    const Value x = source(0);
    const Value one = b_.op(Op::kBitSelect, number(kSignBit), x, b_.constant_float(1));
    const Value magnitude = b_.op(Op::kAnd, x, number(~kSignBit));
    return b_.select(b_.compare(Compare::kFLt, number(0), magnitude), one,
                     b_.op(Op::kAnd, x, number(kSignBit)));
  }

  Value dot_product() {
    const unsigned first = in_.opcode == kDp2acc && in_.high_half ? 2 : 0;
    Value sum = number(0);
    for (unsigned byte = first; byte < first + (in_.opcode == kDp2acc ? 2 : 4); ++byte) {
      const Value x = b_.op(in_.mixed_signs ? Op::kExtractS : Op::kExtractU, source(0),
                            number(8 * byte), number(8));
      sum =
          b_.op(Op::kMulAdd, x, b_.op(Op::kExtractU, source(1), number(8 * byte), number(8)), sum);
    }
    // Mesa found that (sat) does nothing to an unsigned product.
    return b_.op(in_.saturate && in_.mixed_signs ? Op::kAddSatS : Op::kAdd, sum, source(2));
  }

  unsigned varying_word() const {
    if (wave_.stage() != isa::Stage::kFragment) invalid("only fragment shaders have varyings");
    const unsigned word = in_.src[0].value + element(0);
    if (in_.src[0].kind != Operand::Kind::kImmediate || word >= kMaxVaryings) {
      unsupported("a varying that is not an immediate below {}", kMaxVaryings);
    }
    return word;
  }

  Value compute() {
    const bool adds = in_.opcode >= kAddU && in_.opcode <= kSubS;
    const Format form = format(in_.opcode);
    const bool saturates =
        (meaning_.number == kFloat && form != Format::kSpecial && form != Format::kVarying) ||
        adds || form == Format::kDot;
    if (in_.saturate && !saturates) invalid("(sat) does not work on {}", name(in_.opcode));
    if (adds) return add_integers(in_.opcode >= kSubU);
    if (!meaning_.op) return compute_in_steps();
    std::array<Value, 3> sources;
    for (unsigned n = 0; n < 3 && in_.src[n].kind != Operand::Kind::kNone; ++n)
      sources[n] = source(n);
    return b_.op(*meaning_.op, sources[0], sources[1], sources[2]);
  }

  Value compute_in_steps() {
    switch (in_.opcode) {
      case kAddF: return add_floats();
      case kSignF: return sign();
      case kAbsnegF: return half_ ? source(0) : b_.flush_below(source(0), FLT_MIN);
      case kAbsnegS: return source(0);
      case kMadF16: {
        const Value product =
            wave_.to_half(b_.op(Op::kFMul, source(0), source(1)), Round::kNearestEven);
        return b_.op(Op::kFAdd, b_.op(Op::kHalfToF, product), source(2));
      }
      case kMadU24:
      case kMadS24:
        return b_.op(Op::kAdd,
                     b_.op(in_.opcode == kMadU24 ? Op::kMul24U : Op::kMul24S, source(0), source(1)),
                     source(2));
      case kBaryF:
        return interpolate(b_, varying_word(), wave_.read_wide(in_.src[1], 0, kFloat),
                           wave_.read_wide(in_.src[1], 1, kFloat));
      case kFlatB: return wave_.flat(varying_word());
      case kDp2acc:
      case kDp4acc: return dot_product();
      case kSelB16:
      case kSelB32: return b_.select(wave_.nonzero(raw(1), half_), source(0), source(2));
      default: return compute_bits();
    }
  }

  Value compute_bits() {
    switch (in_.opcode) {
      case kBfrevB:
        return b_.op(Op::kShrU, b_.op(Op::kBitReverse, source(0)), number(half_ ? 16 : 0));
      case kClzB: return leading_zeros(source(0, kUnsigned));
      case kClzS:
        return leading_zeros(b_.op(Op::kXor, source(0), b_.op(Op::kShrS, source(0), number(31))));
      case kCbitsB:
        if (!half_) invalid("cbits.b counts only 16 bits");
        return b_.op(Op::kPopCount, source(0, kUnsigned));
      case kShlB: return b_.op(Op::kShl, source(0), shift_count(1));
      case kShrB: return b_.op(Op::kShrU, source(0, kUnsigned), shift_count(1));
      case kAshrB: return b_.op(Op::kShrS, source(0, kSigned), shift_count(1));
      case kShlg: return b_.op(Op::kShlOr, source(1), shift_count(0), source(2));
      case kShlm: return b_.op(Op::kAnd, b_.op(Op::kShl, source(1), shift_count(0)), source(2));
      case kShrm:
      case kShrg:
        return b_.op(in_.opcode == kShrm ? Op::kAnd : Op::kOr,
                     b_.op(Op::kShrU, source(1, kUnsigned), shift_count(0)), source(2));
      default:
        LOCKSTEP_ASSERT(in_.opcode == kAndg);
        return b_.op(Op::kOr, b_.op(Op::kAnd, source(1), source(0)), source(2));
    }
  }

  Wave& wave_;
  lanes::Builder& b_;
  const Instruction& in_;
  const Meaning& meaning_;
  unsigned repetition_;
  bool half_;
};

}  // namespace

Value interpolate(lanes::Builder& b, unsigned word, Value i, Value j) {
  using lanes::Coefficient;
  const Value partial = b.op(Op::kFMad, i, b.varying(word, Coefficient::kDeltaI),
                             b.varying(word, Coefficient::kFirst));
  return b.op(Op::kFMad, j, b.varying(word, Coefficient::kDeltaJ), partial);
}

void translate_alu(Wave& wave, const Instruction& in) {
  if (is_dummy(in)) return;
  refuse_unknown_modifiers(in);
  for (unsigned n = 0; n <= in.repeat; ++n) Step(wave, in, n).run();
}

}  // namespace lockstep::emu::adreno
