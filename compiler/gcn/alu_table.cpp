#include "compiler/gcn/alu_table.h"

namespace lockstep::compiler::gcn {
namespace {

using enum Opcode;
using ir::Op;

constexpr Opcode _ = kNoOpcode;

// clang-format off
constexpr AluRow kRows[] = {
    {Op::kIAdd,       v_add_u32,       v_add_u16,     _,             s_add_i32},
    {Op::kISub,       v_sub_u32,       v_sub_u16,     _,             s_sub_u32},
    {Op::kIMul,       v_mul_lo_u32,    v_mul_lo_u16,  _,             s_mul_i32},
    {Op::kUMul24,     v_mul_u32_u24},
    {Op::kIMulHigh,   v_mul_hi_i32,    _,             _,             s_mul_hi_i32},
    {Op::kUMulHigh,   v_mul_hi_u32,    _,             _,             s_mul_hi_u32},
    {Op::kIMin,       v_min_i32,       v_min_i16,     _,             s_min_i32},
    {Op::kIMax,       v_max_i32,       v_max_i16,     _,             s_max_i32},
    {Op::kUMin,       v_min_u32,       v_min_u16,     _,             s_min_u32},
    {Op::kUMax,       v_max_u32,       v_max_u16,     _,             s_max_u32},
    {Op::kAnd,        v_and_b32,       v_and_b32,     _,             s_and_b32},
    {Op::kOr,         v_or_b32,        v_or_b32,      _,             s_or_b32},
    {Op::kXor,        v_xor_b32,       v_xor_b32,     _,             s_xor_b32},
    {Op::kNot,        v_not_b32,       v_not_b32,     _,             s_not_b32},
    {Op::kShl,        v_lshlrev_b32,   v_lshlrev_b16, v_lshlrev_b64, s_lshl_b32, s_lshl_b64},
    {Op::kUShr,       v_lshrrev_b32,   v_lshrrev_b16, v_lshrrev_b64, s_lshr_b32, s_lshr_b64},
    {Op::kIShr,       v_ashrrev_i32,   v_ashrrev_i16, v_ashrrev_i64, s_ashr_i32, s_ashr_i64},
    {Op::kUExtract,   v_bfe_u32},
    {Op::kIExtract,   v_bfe_i32},
    {Op::kBitReverse, v_bfrev_b32,     _,             _,             s_brev_b32},
    {Op::kBitCount,   v_bcnt_u32_b32,  _,             _,             s_bcnt1_i32_b32},
    {Op::kFindLsb,    v_ffbl_b32,      _,             _,             s_ff1_i32_b32},
    {Op::kFindMsb,    v_ffbh_u32,      _,             _,             s_flbit_i32_b32},

    {Op::kFAdd,       v_add_f32,       v_add_f16,     v_add_f64},
    {Op::kFMul,       v_mul_f32,       v_mul_f16,     v_mul_f64},
    {Op::kFFma,       v_mad_f32,       v_fma_f16,     v_fma_f64},
    {Op::kFMin,       v_min_f32,       v_min_f16,     v_min_f64},
    {Op::kFMax,       v_max_f32,       v_max_f16,     v_max_f64},
    {Op::kFFloor,     v_floor_f32,     v_floor_f16,   v_floor_f64},
    {Op::kFCeil,      v_ceil_f32,      v_ceil_f16,    v_ceil_f64},
    {Op::kFTrunc,     v_trunc_f32,     v_trunc_f16,   v_trunc_f64},
    {Op::kFRoundEven, v_rndne_f32,     v_rndne_f16,   v_rndne_f64},
    {Op::kFFract,     v_fract_f32,     v_fract_f16,   v_fract_f64},
    {Op::kFRcp,       v_rcp_f32,       v_rcp_f16},
    {Op::kFRsq,       v_rsq_f32,       v_rsq_f16},
    {Op::kFSqrt,      v_sqrt_f32,      v_sqrt_f16},
    {Op::kFExp2,      v_exp_f32,       v_exp_f16},
    {Op::kFLog2,      v_log_f32,       v_log_f16},
    {Op::kFSinTurns,  v_sin_f32},
    {Op::kFCosTurns,  v_cos_f32},
    {Op::kLdexp,      v_ldexp_f32,     _,             v_ldexp_f64},
    {Op::kFrexpMant,  v_frexp_mant_f32, _,            v_frexp_mant_f64},
    {Op::kFrexpExp,   v_frexp_exp_i32_f32, _,         v_frexp_exp_i32_f64},

    // The signed forms of equality can hold a negative constant in 16 bits.
    {Op::kIEq,        v_cmp_eq_i32,    v_cmp_eq_i16,  v_cmp_eq_i64,  s_cmp_eq_i32, s_cmp_eq_u64},
    {Op::kINe,        v_cmp_ne_i32,    v_cmp_ne_i16,  v_cmp_ne_i64,  s_cmp_lg_i32, s_cmp_lg_u64},
    {Op::kILt,        v_cmp_lt_i32,    v_cmp_lt_i16,  v_cmp_lt_i64,  s_cmp_lt_i32},
    {Op::kIGe,        v_cmp_ge_i32,    v_cmp_ge_i16,  v_cmp_ge_i64,  s_cmp_ge_i32},
    {Op::kULt,        v_cmp_lt_u32,    v_cmp_lt_u16,  v_cmp_lt_u64,  s_cmp_lt_u32},
    {Op::kUGe,        v_cmp_ge_u32,    v_cmp_ge_u16,  v_cmp_ge_u64,  s_cmp_ge_u32},
    {Op::kFEq,        v_cmp_eq_f32,    v_cmp_eq_f16,  v_cmp_eq_f64},
    {Op::kFNe,        v_cmp_neq_f32,   v_cmp_neq_f16, v_cmp_neq_f64},
    {Op::kFLt,        v_cmp_lt_f32,    v_cmp_lt_f16,  v_cmp_lt_f64},
    {Op::kFGe,        v_cmp_ge_f32,    v_cmp_ge_f16,  v_cmp_ge_f64},

    {Op::kF2F,        v_cvt_f16_f32,   v_cvt_f32_f16, v_cvt_f32_f64},
    {Op::kF2I,        v_cvt_i32_f32,   _,             v_cvt_i32_f64},
    {Op::kF2U,        v_cvt_u32_f32,   _,             v_cvt_u32_f64},
    {Op::kI2F,        v_cvt_f32_i32},
    {Op::kU2F,        v_cvt_f32_u32},
};
// clang-format on

constexpr auto kRowsByOp = [] {
  std::array<AluRow, ir::kOpCount> rows{};
  rows.fill({Op::kUndef});
  for (const AluRow& row : kRows) rows[static_cast<unsigned>(row.op)] = row;
  return rows;
}();

}  // namespace

const AluRow& alu_row(Op op) { return kRowsByOp[static_cast<unsigned>(op)]; }

}  // namespace lockstep::compiler::gcn
