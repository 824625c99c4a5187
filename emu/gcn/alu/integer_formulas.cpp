#include "emu/gcn/alu/formulas.h"

namespace lockstep::emu::gcn {
namespace {

using enum Opcode;

// In each lane, the lanes below it among the 32 from `first`.
Value lanes_below(Wave& w, unsigned first) {
  return w.b.lane_constant([first](unsigned lane) { return low_bits(lane) >> first; });
}

Value bit_formula(Wave& w, Opcode opcode, const Sources& sources) {
  lanes::Builder& b = w.b;
  const auto [x, y, z] = sources;
  switch (opcode) {
    case v_mov_b32:
    case v_mov_b16:
    case v_cvt_i32_i16:
    case v_cvt_u32_u16: return x;
    case v_not_b32:
    case v_not_b16: return b.op(Op::kNot, x);
    case v_and_b32:
    case v_and_b16: return b.op(Op::kAnd, x, y);
    case v_or_b32:
    case v_or_b16: return b.op(Op::kOr, x, y);
    case v_xnor_b32: return b.op(Op::kNot, b.op(Op::kXor, x, y));
    case v_xor3_b32: return b.op(Op::kXor, b.op(Op::kXor, x, y), z);
    case v_xor_b32:
    case v_xor_b16: return b.op(Op::kXor, x, y);
    case v_or3_b32: return b.op(Op::kOr, b.op(Op::kOr, x, y), z);
    case v_and_or_b32: return b.op(Op::kOr, b.op(Op::kAnd, x, y), z);
    case v_xad_u32: return b.op(Op::kAdd, b.op(Op::kXor, x, y), z);
    case v_lshlrev_b32: return b.op(Op::kShl, y, x);
    case v_lshrrev_b32: return b.op(Op::kShrU, y, x);
    case v_ashrrev_i32: return b.op(Op::kShrS, y, x);
    case v_lshlrev_b16:
    case v_pk_lshlrev_b16: return b.op(Op::kShl, y, w.field(x, 0, 4));
    case v_lshrrev_b16:
    case v_pk_lshrrev_b16: return b.op(Op::kShrU, y, w.field(x, 0, 4));
    case v_ashrrev_i16:
    case v_pk_ashrrev_i16: return b.op(Op::kShrS, y, w.field(x, 0, 4));
    case v_lshl_add_u32: return b.op(Op::kShlAdd, x, y, z);
    case v_lshl_or_b32: return b.op(Op::kShlOr, x, y, z);
    case v_add_lshl_u32: return b.op(Op::kShl, b.op(Op::kAdd, x, y), z);
    case v_bfe_u32: return b.op(Op::kExtractU, x, y, z);
    case v_bfe_i32: return b.op(Op::kExtractS, b.op(Op::kShrS, x, y), w.constant(0), z);
    case v_bfi_b32: return b.op(Op::kBitSelect, x, y, z);
    case v_bfm_b32: return b.op(Op::kShl, w.op(Op::kSub, b.op(Op::kShl, w.constant(1), x), 1), y);
    case v_alignbit_b32: return b.op(Op::kFunnelShr, x, y, z);
    case v_alignbyte_b32: return b.op(Op::kFunnelShr, x, y, w.op(Op::kShl, z, 3));
    case v_bfrev_b32: return b.op(Op::kBitReverse, x);
    case v_ffbl_b32: return find_low_bit(w, x);
    case v_ffbh_u32: return find_high_bit(w, x);
    case v_ffbh_i32: return find_high_bit_signed(w, x);
    case v_bcnt_u32_b32: return b.op(Op::kAdd, b.op(Op::kPopCount, x), y);
    case v_mbcnt_lo_u32_b32:
    case v_mbcnt_hi_u32_b32: {
      const Value below = lanes_below(w, opcode == v_mbcnt_lo_u32_b32 ? 0 : 32);
      return b.op(Op::kAdd, b.op(Op::kPopCount, b.op(Op::kAnd, x, below)), y);
    }
    case v_cvt_pk_u16_u32:
      return b.op(Op::kInsertHigh16, w.op(Op::kMinU, x, UINT16_MAX),
                  w.op(Op::kMinU, y, UINT16_MAX));
    case v_cvt_pk_i16_i32:
      return b.op(Op::kInsertHigh16, b.clamp(x, INT16_MIN, INT16_MAX),
                  b.clamp(y, INT16_MIN, INT16_MAX));
    case v_sat_pk_u8_i16:
      return b.op(Op::kShlOr, b.clamp(w.field(x, 16, 16, true), 0, UINT8_MAX), w.constant(8),
                  b.clamp(w.field(x, 0, 16, true), 0, UINT8_MAX));
    default: return {};
  }
}

}  // namespace

Value integer_formula(Wave& w, const Instruction& instruction, bool is_signed,
                      const Sources& sources) {
  lanes::Builder& b = w.b;
  const auto [x, y, z] = sources;
  // Sixteen-bit results are clamped once more, to their own range, on the way out.
  const bool clamp = instruction.has(kClamp);
  const Op add = !clamp ? Op::kAdd : is_signed ? Op::kAddSatS : Op::kAddSatU;
  const Op sub = !clamp ? Op::kSub : is_signed ? Op::kSubSatS : Op::kSubSatU;
  const Op min = is_signed ? Op::kMinS : Op::kMinU;
  const Op max = is_signed ? Op::kMaxS : Op::kMaxU;
  switch (instruction.opcode) {
    case v_add_u32:
    case v_add_i32:
    case v_add_u16:
    case v_add_i16:
    case v_pk_add_u16:
    case v_pk_add_i16: return b.op(add, x, y);
    case v_sub_u32:
    case v_sub_i32:
    case v_sub_u16:
    case v_sub_i16:
    case v_pk_sub_u16:
    case v_pk_sub_i16: return b.op(sub, x, y);
    case v_subrev_u32:
    case v_subrev_u16: return b.op(sub, y, x);
    case v_mul_lo_u32:
    case v_mul_lo_u16:
    case v_pk_mul_lo_u16:
      if (clamp) not_emulated();
      return b.op(Op::kMul, x, y);
    case v_mad_u16:
    case v_mad_i16:
    case v_mad_legacy_u16:
    case v_mad_legacy_i16:
    case v_mad_u32_u16:
    case v_mad_i32_i16:
    case v_pk_mad_u16:
    case v_pk_mad_i16:
      return clamp ? b.op(add, b.op(Op::kMul, x, y), z) : b.op(Op::kMulAdd, x, y, z);

    case v_min_u32:
    case v_min_i32:
    case v_min_u16:
    case v_min_i16:
    case v_pk_min_u16:
    case v_pk_min_i16: return b.op(min, x, y);
    case v_max_u32:
    case v_max_i32:
    case v_max_u16:
    case v_max_i16:
    case v_pk_max_u16:
    case v_pk_max_i16: return b.op(max, x, y);
    case v_min3_u32:
    case v_min3_i32:
    case v_min3_u16:
    case v_min3_i16: return b.op(min, b.op(min, x, y), z);
    case v_max3_u32:
    case v_max3_i32:
    case v_max3_u16:
    case v_max3_i16: return b.op(max, b.op(max, x, y), z);
    case v_maxmin_u32:
    case v_maxmin_i32: return b.op(min, b.op(max, x, y), z);
    case v_minmax_u32:
    case v_minmax_i32: return b.op(max, b.op(min, x, y), z);
    case v_med3_u32:
    case v_med3_i32:
    case v_med3_u16:
    case v_med3_i16: return b.op(max, b.op(min, x, y), b.op(min, b.op(max, x, y), z));
    default: break;
  }
  // Nothing below has a saturating form.
  if (clamp) return {};
  switch (instruction.opcode) {
    case v_add3_u32: return b.op(Op::kAdd3, x, y, z);
    case v_mul_hi_u32: return b.op(Op::kMulHighU, x, y);
    case v_mul_hi_i32: return b.op(Op::kMulHighS, x, y);
    case v_mul_u32_u24: return b.op(Op::kMul24U, x, y);
    case v_mul_i32_i24: return b.op(Op::kMul24S, x, y);

    case v_mad_u32_u24: return b.op(Op::kAdd, b.op(Op::kMul24U, x, y), z);
    case v_mad_i32_i24: return b.op(Op::kAdd, b.op(Op::kMul24S, x, y), z);
    case v_mul_hi_u32_u24: return b.op(Op::kMulHighU, w.field(x, 0, 24), w.field(y, 0, 24));
    case v_mul_hi_i32_i24:
      return b.op(Op::kMulHighS, w.field(x, 0, 24, true), w.field(y, 0, 24, true));
    default: return bit_formula(w, instruction.opcode, sources);
  }
}

}  // namespace lockstep::emu::gcn
