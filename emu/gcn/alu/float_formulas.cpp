#include "emu/gcn/alu/formulas.h"

namespace lockstep::emu::gcn {
namespace {

using enum Opcode;

// The opcodes that are one operation on their sources, in order.
std::optional<Op> direct(Opcode opcode) {
  switch (opcode) {
    case v_cvt_f16_f32:
    case v_cvt_f32_f16: return Op::kMove;
    case v_add_f32:
    case v_add_f16:
    case v_pk_add_f16: return Op::kFAdd;
    case v_sub_f32:
    case v_sub_f16: return Op::kFSub;
    case v_mul_f32:
    case v_mul_f16:
    case v_pk_mul_f16: return Op::kFMul;
    case v_mad_f32:
    case v_mac_f32:
    case v_madak_f32:
    case v_madmk_f32:
    case v_mad_mix_f32:
    case v_mad_mixlo_f16:
    case v_mad_mixhi_f16: return Op::kFMad;
    case v_fmac_f32:
    case v_fmaak_f32:
    case v_fmamk_f32:
    case v_fma_mix_f32:
    case v_fma_f32: return Op::kFFma;
    case v_min_f32:
    case v_min_f16:
    case v_pk_min_f16: return Op::kFMin;
    case v_max_f32:
    case v_max_f16:
    case v_pk_max_f16: return Op::kFMax;
    case v_floor_f32:
    case v_floor_f16: return Op::kFFloor;
    case v_ceil_f32:
    case v_ceil_f16: return Op::kFCeil;
    case v_trunc_f32:
    case v_trunc_f16: return Op::kFTrunc;
    case v_rndne_f32:
    case v_rndne_f16: return Op::kFRoundEven;
    case v_fract_f32: return Op::kFFract;
    case v_rcp_f32:
    case v_rcp_iflag_f32:
    case v_rcp_f16: return Op::kFRcp;
    case v_sqrt_f32:
    case v_sqrt_f16: return Op::kFSqrt;
    case v_rsq_f32:
    case v_rsq_f16: return Op::kFRsq;
    case v_exp_f32:
    case v_exp_legacy_f32:
    case v_exp_f16: return Op::kFExp2;
    case v_log_f32:
    case v_log_legacy_f32:
    case v_log_f16: return Op::kFLog2;
    case v_sin_f32:
    case v_sin_f16: return Op::kFSinTurns;
    case v_cos_f32:
    case v_cos_f16: return Op::kFCosTurns;
    case v_cvt_i32_f32: return Op::kFToS;
    case v_cvt_u32_f32: return Op::kFToU;
    case v_cvt_f32_i32:
    case v_cvt_f16_i16:
    case v_cvt_f16_u16: return Op::kSToF;
    case v_cvt_f32_u32: return Op::kUToF;
    default: return std::nullopt;
  }
}

// Zero times anything is zero.
Value legacy_product(Wave& w, Value x, Value y, Value fused_addend = {}) {
  lanes::Builder& b = w.b;
  const Value zero = w.constant(0);
  const Mask any_zero =
      b.either(b.compare(Compare::kFEq, x, zero), b.compare(Compare::kFEq, y, zero));
  if (fused_addend)
    return b.select(any_zero, b.op(Op::kFAdd, zero, fused_addend),
                    b.op(Op::kFFma, x, y, fused_addend));
  return b.select(any_zero, zero, b.op(Op::kFMul, x, y));
}

// A multiply-add that is yet to be rounded to a half. An inexact result is made odd, which keeps
// all that the second rounding needs to know. The error is found by Boldo and Muller's method.
Value fused_to_odd(Wave& w, const Sources& sources, bool of_halves) {
  lanes::Builder& b = w.b;
  const auto [x, y, z] = sources;
  const auto add = [&](Value p, Value q) { return b.op(Op::kFAdd, p, q); };
  const auto sub = [&](Value p, Value q) { return b.op(Op::kFSub, p, q); };
  const auto error_of = [&](Value sum, Value p, Value q) {
    const Value taken = sub(sum, p);
    return add(sub(p, sub(sum, taken)), sub(q, taken));
  };
  const Value fused = b.op(Op::kFFma, x, y, z);
  const Value product = b.op(Op::kFMul, x, y);
  Value error;
  if (of_halves) {
    error = error_of(fused, product, z);  // Their product is exact.
  } else {
    const Value lost = b.op(Op::kFFma, x, y, w.op(Op::kXor, product, kSignBit));
    const Value addend = add(z, lost);
    const Value sum = add(product, addend);
    error = add(add(sub(sum, fused), error_of(sum, product, addend)), error_of(addend, z, lost));
  }
  const Value was_rounded_up = w.op(Op::kShrU, b.op(Op::kXor, error, fused), 31);
  const Mask is_inexact = b.compare(Compare::kFLt, w.constant(0), w.op(Op::kAnd, error, ~kSignBit));
  return b.select(is_inexact, w.op(Op::kOr, b.op(Op::kSub, fused, was_rounded_up), 1), fused);
}

// With a NaN among them, it is the least of the others.
Value median(Wave& w, const Sources& sources) {
  lanes::Builder& b = w.b;
  const auto [x, y, z] = sources;
  const Value lower = b.op(Op::kFMin, x, y);
  const Mask nan =
      b.either(b.compare(Compare::kFUnordered, x, y), b.compare(Compare::kFUnordered, z, z));
  return b.select(nan, b.op(Op::kFMin, lower, z),
                  b.op(Op::kFMax, lower, b.op(Op::kFMin, b.op(Op::kFMax, x, y), z)));
}

// The face that a direction points at, the coordinates on it, or twice the major axis.
Value cube(Wave& w, Opcode opcode, const Sources& direction) {
  lanes::Builder& b = w.b;
  const auto [x, y, z] = direction;
  const auto at_least = [&](Value p, Value q) {
    return b.compare(Compare::kFLe, w.op(Op::kAnd, q, ~kSignBit), w.op(Op::kAnd, p, ~kSignBit));
  };
  const Mask z_major = b.both(at_least(z, x), at_least(z, y));
  const Mask y_major = at_least(y, x);
  const auto by_axis = [&](Value on_x, Value on_y, Value on_z) {
    return b.select(z_major, on_z, b.select(y_major, on_y, on_x));
  };
  const Value major = by_axis(x, y, z);
  const Mask negative = b.compare(Compare::kFLt, major, w.constant(0));
  const auto minus = [&](Value value) { return w.op(Op::kXor, value, kSignBit); };
  const auto toward = [&](Value value) { return b.select(negative, minus(value), value); };
  switch (opcode) {
    case v_cubesc_f32: return by_axis(toward(minus(z)), x, toward(x));
    case v_cubetc_f32: return by_axis(minus(y), toward(z), minus(y));
    case v_cubema_f32: return b.op(Op::kFAdd, major, major);
    default:
      return b.op(Op::kFAdd, by_axis(w.constant(0), b.constant_float(2), b.constant_float(4)),
                  b.select(negative, b.constant_float(1), w.constant(0)));
  }
}

Value normalized(Wave& w, Value value, bool is_signed) {
  lanes::Builder& b = w.b;
  const Value scaled = b.op(Op::kFMul, value, b.constant_float(is_signed ? INT16_MAX : UINT16_MAX));
  const Value rounded = b.op(Op::kFToS, b.op(Op::kFRoundEven, scaled));
  return is_signed ? b.clamp(rounded, -INT16_MAX, INT16_MAX) : b.clamp(rounded, 0, UINT16_MAX);
}

Value conversion(Wave& w, VectorOperands& operands, Opcode opcode, const Sources& sources) {
  lanes::Builder& b = w.b;
  const auto [x, y, z] = sources;
  switch (opcode) {
    case v_cvt_f32_ubyte0:
    case v_cvt_f32_ubyte1:
    case v_cvt_f32_ubyte2:
    case v_cvt_f32_ubyte3:
      return b.op(Op::kSToF, w.field(x, 8 * (info(opcode).name.back() - '0'), 8));
    case v_cvt_off_f32_i4:
      return b.op(Op::kFMul, b.op(Op::kSToF, w.field(x, 0, 4, true)), b.constant_float(1.0f / 16));
    case v_cvt_flr_i32_f32: return b.op(Op::kFToS, b.op(Op::kFFloor, x));
    case v_cvt_rpi_i32_f32:
      return b.op(Op::kFToS, b.op(Op::kFFloor, b.op(Op::kFAdd, x, b.constant_float(0.5))));
    case v_cvt_u16_f16: return w.op(Op::kMinU, b.op(Op::kFToU, x), UINT16_MAX);
    case v_cvt_i16_f16: return b.clamp(b.op(Op::kFToS, x), INT16_MIN, INT16_MAX);
    case v_cvt_norm_i16_f16: return normalized(w, x, true);
    case v_cvt_norm_u16_f16: return normalized(w, x, false);
    case v_cvt_pknorm_i16_f32:
    case v_cvt_pknorm_i16_f16:
      return b.op(Op::kInsertHigh16, normalized(w, x, true), normalized(w, y, true));
    case v_cvt_pknorm_u16_f32:
    case v_cvt_pknorm_u16_f16:
      return b.op(Op::kInsertHigh16, normalized(w, x, false), normalized(w, y, false));
    case v_cvt_pk_i16_f32:
      return b.op(Op::kInsertHigh16, b.clamp(b.op(Op::kFToS, x), INT16_MIN, INT16_MAX),
                  b.clamp(b.op(Op::kFToS, y), INT16_MIN, INT16_MAX));
    case v_cvt_pk_u16_f32:
      return b.op(Op::kInsertHigh16, w.op(Op::kMinU, b.op(Op::kFToU, x), UINT16_MAX),
                  w.op(Op::kMinU, b.op(Op::kFToU, y), UINT16_MAX));
    case v_cvt_pkrtz_f16_f32:
      return b.op(Op::kInsertHigh16, operands.to_half(x), operands.to_half(y));
    case v_pack_b32_f16:
      if (w.float_mode().denormals16_64 == FloatMode::Denormals::kKeep) {
        return b.op(Op::kInsertHigh16, operands.bits(0), operands.bits(1));
      }
      return b.op(Op::kInsertHigh16, operands.to_half(x), operands.to_half(y));
    default: return {};
  }
}

}  // namespace

Value float_formula(Wave& w, VectorOperands& operands, Opcode opcode, const Sources& sources) {
  lanes::Builder& b = w.b;
  const auto [x, y, z] = sources;
  if (const std::optional<Op> op = direct(opcode)) return b.op(*op, x, y, z);
  switch (opcode) {
    case v_subrev_f32:
    case v_subrev_f16: return b.op(Op::kFSub, y, x);
    case v_mul_legacy_f32: return legacy_product(w, x, y);
    case v_mad_legacy_f32: return b.op(Op::kFAdd, legacy_product(w, x, y), z);
    case v_fma_dx9_zero_f32:
    case v_fmac_dx9_zero_f32: return legacy_product(w, x, y, z);
    case v_maxmin_f32:
    case v_maxmin_f16: return b.op(Op::kFMin, b.op(Op::kFMax, x, y), z);
    case v_minmax_f32:
    case v_minmax_f16: return b.op(Op::kFMax, b.op(Op::kFMin, x, y), z);
    case v_mad_f16:
    case v_mad_legacy_f16:
    case v_mac_f16:
    case v_madak_f16:
    case v_madmk_f16:
      return b.op(Op::kFAdd, b.op(Op::kHalfToF, operands.to_half(b.op(Op::kFMul, x, y))), z);
    case v_fma_f16:
    case v_fma_legacy_f16:
    case v_fmac_f16:
    case v_fmaak_f16:
    case v_fmamk_f16:
    case v_pk_fmac_f16:
    case v_pk_fma_f16: return fused_to_odd(w, sources, true);
    case v_fma_mixlo_f16:
    case v_fma_mixhi_f16: return fused_to_odd(w, sources, false);
    case v_fract_f16: {
      constexpr float kLastHalfBelowOne = 1 - 0x1p-11f;
      const Value fraction = b.op(Op::kFFract, x);
      const Value limit = b.constant_float(kLastHalfBelowOne);
      return b.select(b.compare(Compare::kFLt, limit, fraction), limit, fraction);
    }
    case v_min3_f32:
    case v_min3_f16: return b.op(Op::kFMin, b.op(Op::kFMin, x, y), z);
    case v_max3_f32:
    case v_max3_f16: return b.op(Op::kFMax, b.op(Op::kFMax, x, y), z);
    case v_med3_f32:
    case v_med3_f16: return median(w, sources);
    case v_cubeid_f32:
    case v_cubesc_f32:
    case v_cubetc_f32:
    case v_cubema_f32: return cube(w, opcode, sources);
    default: return conversion(w, operands, opcode, sources);
  }
}

}  // namespace lockstep::emu::gcn
