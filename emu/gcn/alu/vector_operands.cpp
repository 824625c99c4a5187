#include "emu/gcn/alu/vector_operands.h"

#include "emu/lanes/ir/wide.h"
#include "support/error.h"

namespace lockstep::emu::gcn {
namespace {

using enum Opcode;
using Denormals = FloatMode::Denormals;

constexpr uint32_t kExponent32 = 0x7f800000;
constexpr uint32_t kSign16 = 0x8000, kExponent16 = 0x7c00;
constexpr uint32_t kExponent64 = 0x7ff00000;
constexpr unsigned kRowLanes = 16;
// By Omod.
constexpr std::array<float, 4> kOutputFactors{1, 2, 4, 0.5};

bool is_half(Type type) { return type == Type::kF16 || type == Type::kPf16 || type == Type::kK16; }
bool is_short(Type type) { return type == Type::kB16 || type == Type::kPb16; }

// The unfused multiply-adds and the transcendentals have no denormals, whatever the mode.
bool always_flushes(const OpcodeInfo& row) {
  return row.name.starts_with("v_mad") || row.name.starts_with("v_mac") ||
         (row.unit == Unit::kTrans && row.dst == Type::kF32);
}

// On gfx9, most 16-bit results clear the other half of their register.
bool keeps_other_half(Opcode opcode, const Model& model) {
  return model.info(opcode).has(kHasOpSel | kTied) || opcode == v_madak_f16 ||
         opcode == v_madmk_f16;
}

Rounding rounding(FloatMode::Round round) {
  constexpr std::array kByRound{Rounding::kNearestEven, Rounding::kUp, Rounding::kDown,
                                Rounding::kTowardZero};
  return kByRound[static_cast<unsigned>(round)];
}

// The lane that `lane` reads, if it has one.
std::optional<unsigned> dpp_source(const Dpp& dpp, unsigned lane) {
  const unsigned control = dpp.control;
  const unsigned row = lane / kRowLanes * kRowLanes;
  const unsigned place = lane % kRowLanes;
  const unsigned distance = control % kRowLanes;
  const auto only_if = [](bool valid, unsigned from) {
    return valid ? std::optional(from) : std::nullopt;
  };
  if (control < Dpp::kRowShl) return (lane & ~3u) + (control >> (2 * (lane % 4)) & 3);
  if (control < Dpp::kRowShr) return only_if(place + distance < kRowLanes, lane + distance);
  if (control < Dpp::kRowRor) return only_if(place >= distance, lane - distance);
  if (control < Dpp::kWaveShl) return row + (place - distance) % kRowLanes;
  if (control == Dpp::kEight) return (lane & ~7u) + (dpp.lanes >> (3 * (lane % 8)) & 7);
  if (control >= Dpp::kRowXmask) return lane ^ distance;
  if (control >= Dpp::kRowShare) return row + distance;
  switch (control) {
    case Dpp::kWaveShl: return only_if(lane + 1 < kWaveSize, lane + 1);
    case Dpp::kWaveRol: return (lane + 1) % kWaveSize;
    case Dpp::kWaveShr: return only_if(lane > 0, lane - 1);
    case Dpp::kWaveRor: return (lane - 1) % kWaveSize;
    case Dpp::kRowMirror: return lane ^ 15;
    case Dpp::kRowHalfMirror: return lane ^ 7;
    case Dpp::kRowBcast15: return only_if(row != 0, row - 1);
    default: return only_if(lane >= 32, 31);
  }
}

struct Part {
  unsigned first;
  unsigned count;
};

Part part(Sel sel) {
  const auto index = static_cast<unsigned>(sel);
  return sel < Sel::kWord0 ? Part{8 * index, 8} : Part{16 * (index % 2), 16};
}

}  // namespace

VectorOperands::VectorOperands(Wave& wave, const Instruction& instruction)
    : w(wave),
      b(wave.b),
      in_(instruction),
      row_(info(instruction)),
      is_signed_(row_.name.ends_with("i16") || row_.name.ends_with("i32") ||
                 in_.opcode == v_ldexp_f16),
      written_(w.exec()) {
  if (in_.opcode == v_cndmask_b32 || (!is_float(row_.dst) && !is_float(row_.src[0]))) return;
  const FloatMode mode = w.float_mode();
  const bool single = !is_half(row_.dst) && row_.dst != Type::kF64;
  b.set_float_mode({mode.denormals32 != Denormals::kKeep || always_flushes(row_),
                    rounding(single ? mode.round32 : mode.round16_64)});
}

Type VectorOperands::type(unsigned slot) const {
  if (is_mixed(row_) && (in_.op_sel_hi >> slot & 1) == 0) return Type::kF32;
  return row_.src[slot];
}

// A lane whose source is out of range or not enabled reads zero, or else is not written.
Value VectorOperands::across_lanes(Value value) {
  const auto from = [&](unsigned lane) { return dpp_source(in_.dpp, lane).value_or(lane); };
  uint64_t in_range = 0;
  uint64_t selected = 0;
  for (unsigned lane = 0; lane < w.model.wave_size; ++lane) {
    in_range |= uint64_t{dpp_source(in_.dpp, lane).has_value()} << lane;
    selected |= uint64_t{(in_.dpp.row_mask >> (lane / kRowLanes)) &
                         (in_.dpp.bank_mask >> (lane / 4 % 4)) & 1u}
                << lane;
  }
  const Value zero = w.constant(0);
  written_ = b.both(w.exec(), b.mask_constant(selected));
  const Mask readable = in_.dpp.fetch_inactive ? b.all() : w.exec();
  if (in_.dpp.bound_ctrl || in_.dpp.control == Dpp::kEight) {
    return b.select(b.mask_constant(in_range), b.permute(b.select(readable, value, zero), from),
                    zero);
  }
  const Value enabled = b.permute(b.select(readable, w.constant(1), zero), from);
  written_ =
      b.both(b.both(written_, b.mask_constant(in_range)), b.compare(Compare::kNe, enabled, zero));
  return b.permute(value, from);
}

Value VectorOperands::with_sign_modifiers(Value value, unsigned slot, uint32_t sign, Half half) {
  const bool packed = row_.encoding == Encoding::kVop3p && !is_mixed(row_);
  const bool abs = !packed && (in_.abs >> slot & 1) != 0;
  const bool neg = ((half == Half::kHigh ? in_.abs : in_.neg) >> slot & 1) != 0;
  if (abs) return neg ? w.op(Op::kOr, value, sign) : w.op(Op::kAnd, value, ~sign);
  return neg ? w.op(Op::kXor, value, sign) : value;
}

Value VectorOperands::bits(unsigned slot, Half half) {
  const Operand operand = in_.src[slot];
  const Type own = type(slot);
  // Either half of a literal may be chosen.
  Value value = operand == Operand::kLiteral ? w.constant(in_.literal)
                : is_constant(operand)       ? w.constant(constant_bits(operand, own, 0))
                                             : w.read(operand);
  if (in_.is_dpp() && slot == 0) value = across_lanes(value);
  if (in_.form == Form::kSdwa && slot < 2 && in_.sdwa.src[slot] != Sel::kDword) {
    const Part selected = part(in_.sdwa.src[slot]);
    value = w.field(value, selected.first, selected.count, (in_.sdwa.sext >> slot & 1) != 0);
  }
  const bool narrow = is_half(own) || is_short(own);
  const bool selects = row_.encoding == Encoding::kVop3p || row_.has(kHasOpSel);
  const bool is_high = selects
                           ? ((half == Half::kHigh ? in_.op_sel_hi : in_.op_sel) >> slot & 1) != 0
                           : half == Half::kHigh;
  if (narrow && is_high) {
    value = w.op(Op::kShrU, value, 16);
  }
  return with_sign_modifiers(value, slot, narrow ? kSign16 : kSignBit, half);
}

Value VectorOperands::flush(Value word, uint32_t exponent_mask, uint32_t sign) {
  const Mask tiny = b.compare(Compare::kEq, w.op(Op::kAnd, word, exponent_mask), w.constant(0));
  return b.select(tiny, w.op(Op::kAnd, word, sign), word);
}

Value VectorOperands::flush_if_asked(Value single) {
  return w.float_mode().denormals32 == Denormals::kKeep ? single
                                                        : flush(single, kExponent32, kSignBit);
}

Pair VectorOperands::flush_if_asked(Pair value) {
  if (w.float_mode().denormals16_64 == Denormals::kKeep) return value;
  const Mask tiny = b.compare(Compare::kEq, w.op(Op::kAnd, value.high, kExponent64), w.constant(0));
  return {b.select(tiny, w.constant(0), value.low), flush(value.high, kExponent64, kSignBit)};
}

Value VectorOperands::from_half(Value half) {
  const bool keeps = w.float_mode().denormals16_64 == Denormals::kKeep && !always_flushes(row_);
  return b.op(Op::kHalfToF, keeps ? half : flush(half, kExponent16, kSign16));
}

Value VectorOperands::to_half(Value single) {
  const FloatMode mode = w.float_mode();
  const bool truncates =
      mode.round16_64 == FloatMode::Round::kTowardZero || in_.opcode == v_cvt_pkrtz_f16_f32;
  if (!truncates && mode.round16_64 != FloatMode::Round::kNearestEven) {
    unsupported("rounding halves toward an infinity is not emulated");
  }
  const Value half = b.op(truncates ? Op::kFToHalfTowardZero : Op::kFToHalf, single);
  const bool keeps = mode.denormals16_64 == Denormals::kKeep && !always_flushes(row_);
  return keeps ? half : flush(half, kExponent16, kSign16);
}

Value VectorOperands::source(unsigned slot, Half half) {
  const Value value = bits(slot, half);
  if (is_half(type(slot))) return from_half(value);
  return is_short(type(slot)) ? w.field(value, 0, 16, is_signed_) : value;
}

Pair VectorOperands::source_pair(unsigned slot) {
  if (dwords(row_.src[slot]) == 1) return {source(slot), w.constant(0)};
  const Pair value = w.source_pair(in_, slot);
  if (row_.src[slot] != Type::kF64) return value;
  const Pair modified{value.low, with_sign_modifiers(value.high, slot, kSignBit, Half::kLow)};
  return row_.name.find("class") != row_.name.npos ? modified : flush_if_asked(modified);
}

Value VectorOperands::accumulator(Half half) {
  const Value word = w.read(in_.dst);
  if (!is_half(row_.dst)) return word;
  return from_half(half == Half::kHigh || (in_.op_sel & 8) != 0 ? w.op(Op::kShrU, word, 16) : word);
}

// The chip ignores an output modifier where it would have to keep denormals or follow IEEE.
Value VectorOperands::modify_float(Value result, bool keeps_denormals) {
  if (in_.omod != Omod::kNone && !keeps_denormals && !w.state().ieee_mode) {
    const Value factor = b.constant_float(kOutputFactors[static_cast<unsigned>(in_.omod)]);
    // Adding zero turns -0 into +0, as the modifier does.
    result = b.op(Op::kFMad, result, factor, w.constant(0));
  }
  if (!in_.has(kClamp)) return result;
  const Value clamped = b.op(Op::kFSaturate, result);
  if (w.state().dx10_clamp) return clamped;
  return b.select(b.compare(Compare::kFUnordered, result, result), result, clamped);
}

Value VectorOperands::narrow(Value result) {
  if (row_.dst == Type::kF32)
    return modify_float(result, w.float_mode().denormals32 == Denormals::kKeep);
  if (is_half(row_.dst)) {
    return to_half(modify_float(result, w.float_mode().denormals16_64 == Denormals::kKeep));
  }
  if (!is_short(row_.dst)) return result;
  if (in_.has(kClamp) && !is_float(row_.src[0])) {
    result =
        is_signed_ ? b.clamp(result, INT16_MIN, INT16_MAX) : w.op(Op::kMinU, result, UINT16_MAX);
  }
  return w.field(result, 0, 16);
}

Value VectorOperands::place_sdwa(Value bits) {
  if (in_.sdwa.dst == Sel::kDword) return bits;
  const auto [first, count] = part(in_.sdwa.dst);
  if (in_.sdwa.unused == Unused::kPreserve) {
    return b.op(Op::kBitSelect, w.constant(low_bits(count) << first), w.op(Op::kShl, bits, first),
                w.read(in_.dst));
  }
  return w.op(Op::kShl, w.field(bits, 0, count, in_.sdwa.unused == Unused::kSext), first);
}

void VectorOperands::write(Value bits) {
  if (in_.form == Form::kSdwa) {
    bits = place_sdwa(bits);
  } else if (is_16bit(row_.dst) && keeps_other_half(in_.opcode, w.model)) {
    const bool high =
        (in_.op_sel & 8) != 0 || in_.opcode == v_mad_mixhi_f16 || in_.opcode == v_fma_mixhi_f16;
    bits = b.op(high ? Op::kInsertHigh16 : Op::kInsertLow16, w.read(in_.dst), bits);
  }
  w.write(in_.dst, bits, written_);
}

void VectorOperands::write(Pair result) {
  if (row_.dst == Type::kF64) {
    if (in_.omod != Omod::kNone && w.float_mode().denormals16_64 != Denormals::kKeep &&
        !w.state().ieee_mode) {
      const auto factor =
          std::bit_cast<uint64_t>(double{kOutputFactors[static_cast<unsigned>(in_.omod)]});
      result = wide(b, lanes::WideOp::kFMul, result, {w.constant(0), w.constant(factor >> 32)});
    }
    result = flush_if_asked(in_.has(kClamp) ? wide(b, lanes::WideOp::kFSaturate, result) : result);
  }
  w.write(in_.dst, result);
}

void VectorOperands::write_mask(Mask result) {
  const ScalarPair value = w.from_mask(b.both(result, written_));
  if (row_.has(kMaskOut)) w.write_pair(in_.sdst, value);
  if (row_.has(kWritesExec)) w.write_pair(Operand::kExec, value);
}

}  // namespace lockstep::emu::gcn
