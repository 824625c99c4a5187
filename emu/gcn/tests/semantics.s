; What instructions compute. Each case is one wave, with its lane number in v0, a buffer of 256
; bytes in s[0:3], and RADV's float mode. "? v1[5] 7" expects 7 in lane 5 of v1 at that point; a
; scalar register takes no lane. Expected values are worked out from AMD's instruction descriptions.

=== carries and overflow in SCC
s_add_u32 s4, -1, 2
s_addc_u32 s5, 0, 0
? s4 1
? s5 1
s_sub_u32 s4, 1, 2
s_subb_u32 s5, 0, 0
? s5 -1
? src_scc 1
s_add_i32 s4, 0x7fffffff, 1
? src_scc 1
s_add_i32 s4, -1, 1
? src_scc 0
s_min_i32 s4, -3, 2
? src_scc 1
s_lshl4_add_u32 s4, 0x10000001, 1
? s4 17
? src_scc 1

=== 16-bit immediates extend by the opcode's type
s_movk_i32 s4, 0x8000
? s4 0xffff8000
s_cmpk_eq_u32 s4, 0x8000
? src_scc 0
s_cmpk_eq_i32 s4, 0x8000
? src_scc 1
s_cmpk_gt_i32 s4, 1
? src_scc 0
s_mulk_i32 s4, 0xffff
? s4 0x8000

=== scalar bit fields and searches
s_mov_b32 s5, 0x80f0f000
s_bfe_u32 s4, s5, 0x80008
? s4 0xf0
s_bfe_i32 s4, s5, 0x200018
? s4 0xffffff80
s_bfm_b64 s[4:5], 8, 28
? s4 0xf0000000
? s5 15
s_flbit_i32_b64 s6, s[4:5]
? s6 28
s_ff0_i32_b64 s6, -1
? s6 -1
s_flbit_i32 s6, -16
? s6 28

=== an SGPR pair is both a mask and a number
v_cmp_gt_u32 s[4:5], 34, v0
s_mov_b32 s4, 0x10
s_wqm_b64 s[6:7], s[4:5]
? s6 0xf0
? s7 15
s_lshl_b64 s[6:7], s[6:7], 1
s_branch next
next:
v_cndmask_b32 v1, 1, 2, s[6:7]
? v1[4] 1
? v1[8] 2
s_andn2_saveexec_b64 s[6:7], s[6:7]
? s6 -1
? exec_lo 0
? src_scc 0

=== compares give zero in lanes that are off, and v_cmpx narrows EXEC
s_mov_b64 exec, 0xff
v_cmp_t_u32 vcc, v0, v0
? vcc_lo 0xff
v_cmpx_le_u32 s[4:5], 4, v0
? s4 0xf0
? exec_lo 0xf0
v_readfirstlane_b32 s6, v0
? s6 4
v_readlane_b32 s6, v0, 40
? s6 40
v_writelane_b32 v0, 7, 40
? v0[40] 7

=== vector carries and 64-bit arithmetic
v_add_co_u32 v1, vcc, -2, v0
v_addc_co_u32 v2, vcc, -1, 0, vcc
? v2[1] -1
? v2[2] 0
? vcc_lo 0xfffffffc
v_sub_u32 v1, v0, 3 clamp
? v1[2] 0
v_mad_i64_i32 v[2:3], vcc, v0, -2, 1
? v2[5] -9
? v3[5] -1
v_lshlrev_b64 v[2:3], v0, 1
? v3[33] 2

=== v_mad rounds twice and flushes, and v_fma does neither
s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 8), 0xf0
v_mov_b32 v1, 0x3f800001
v_mov_b32 v2, 0xbf800002
v_mad_f32 v3, v1, v1, v2
? v3[0] 0
v_fma_f32 v3, v1, v1, v2
? v3[0] 0x28800000
v_mad_f32 v3, v0, 1.0, 0
? v3[9] 0
v_mul_f32 v3, v0, 1.0
? v3[9] 9

=== the default mode flushes denormals
v_add_f32 v1, v0, v0
? v1[9] 0
v_ldexp_f32 v1, v0, 40
? v1[9] 0

=== NaNs
v_mov_b32 v1, 0x7fc00000
v_min_f32 v2, 2.0, v1
? v2[0] 0x40000000
v_med3_f32 v2, 0, 1.0, v1
? v2[0] 0
v_add_f32 v2, v1, v1 clamp
? v2[0] 0
v_cvt_i32_f32 v2, v1
? v2[0] 0
v_mul_legacy_f32 v2, 0, v1
? v2[0] 0
v_cmp_lg_f32 vcc, 0, v1
? vcc_lo 0
v_cmp_nlt_f32 vcc, 0, v1
? vcc_lo -1
v_cmp_class_f32 vcc, v1, 2
? vcc_lo -1

=== sines take revolutions, and output modifiers scale
v_cos_f32 v1, 0.5 mul:4
? v1[0] 0xc0800000
v_frexp_exp_i32_f32 v1, 4.0
? v1[0] 3

=== cube coordinates
v_cubeid_f32 v1, 0.5, -2.0, 1.0
? v1[0] 0x40400000
v_cubesc_f32 v1, 0.5, -2.0, 1.0
? v1[0] 0x3f000000
v_cubetc_f32 v1, 0.5, -2.0, 1.0
? v1[0] 0xbf800000
v_cubema_f32 v1, 0.5, -2.0, 1.0
? v1[0] 0xc0800000

=== where 16-bit results go
v_mov_b32 v1, 0x40003c00
v_mov_b32 v2, v1
v_add_f16 v2, v1, v1
? v2[0] 0x4000
v_mov_b32 v2, v1
v_fma_f16 v2, v1, v1, 0.5 op_sel:[1,0,0,0]
? v2[0] 0x40004100
v_mad_mixhi_f16 v2, v1, 2.0, 0 op_sel:[1,0,0] op_sel_hi:[1,0,0]
? v2[0] 0x44004100
v_pk_add_f16 v2, v1, v1 op_sel:[1,0] op_sel_hi:[0,1] neg_hi:[0,1]
? v2[0] 0xbc004200
v_pk_sub_i16 v2, 0, v1
? v2[0] 0xc000c400
v_pk_add_i16 v2, v1, v1 clamp
? v2[0] 0x7fff7800

=== the exponent of v_ldexp_f16 has 16 bits
v_mov_b32 v1, 0x10001
v_ldexp_f16 v2, 1.0, v1
? v2[0] 0x4000

=== SDWA
v_mov_b32 v1, 0x12ff5678
v_mov_b32 v2, v1
v_add_u32_sdwa v2, sext(v1), v0 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_2
? v2[3] 0x12ff0278
v_mov_b32_sdwa v2, v1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_2
? v2[0] 0xffffff00

=== DPP skips or zeroes lanes that have no source
v_mov_b32 v1, 99
s_mov_b32 exec_lo, 0xfffffffb
v_mov_b32 v2, v1
v_mov_b32 v1, v0 row_shr:1
? v1[16] 99
? v1[3] 99
? v1[5] 4
v_mov_b32 v1, v0 row_shr:1 bound_ctrl:1
? v1[16] 0
? v1[3] 0
v_mov_b32 v2, v0 row_bcast:15 row_mask:0xa
? v2[20] 15
? v2[40] 99
? v2[50] 47
v_mov_b32 v2, v0 row_ror:1
? v2[16] 31

=== moves between lanes by LDS
ds_swizzle_b32 v1, v0 offset:swizzle(REVERSE,8)
v_lshlrev_b32 v2, 2, v0
ds_bpermute_b32 v2, v2, v0 offset:8
s_waitcnt lgkmcnt(0)
? v1[33] 38
? v2[63] 1
v_mbcnt_lo_u32_b32 v1, 5, 0
v_mbcnt_hi_u32_b32 v1, -1, v1
? v1[34] 4

=== LDS
v_lshlrev_b32 v1, 2, v0
v_not_b32 v2, v0
ds_write2st64_b32 v1, v0, v2 offset1:1
ds_cmpst_rtn_b32 v3, v1, v0, v1
ds_read2_b32 v[4:5], v1 offset0:1 offset1:64
s_waitcnt lgkmcnt(0)
ds_read_i8_d16_hi v3, v1 offset:256
s_waitcnt lgkmcnt(0)
? v4[2] 12
? v5[2] -3
? v3[2] 0xfffd0002

=== buffers
v_lshlrev_b32 v1, 2, v0
v_sub_u32 v2, 0, v0
buffer_store_dword v2, v1, s[0:3], 0 offen
buffer_load_sbyte v3, v1, s[0:3], 0 offen
tbuffer_load_format_xy v[4:5], v1, s[0:3], 0 format:[BUF_DATA_FORMAT_8_8,BUF_NUM_FORMAT_USCALED] offen
v_mov_b32 v6, 77
v_mov_b32 v7, -2
buffer_atomic_cmpswap v[6:7], v1, s[0:3], 0 offen glc
s_waitcnt vmcnt(0)
s_mov_b32 s8, 7
s_buffer_load_dwordx2 s[4:5], s[0:3], s8
s_waitcnt lgkmcnt(0)
? v3[3] -3
? v4[2] 0x437e0000
? v6[2] -2
? s4 -1
? s5 77

=== constant data behind the code, as RADV reaches it
s_getpc_b64 s[4:5]
s_add_u32 s4, s4, 8
s_branch past
.long 0xffffffff
past:
s_mov_b32 s6, 4
s_mov_b32 s7, s3
buffer_load_dword v1, off, s[4:7], 0
s_waitcnt vmcnt(0)
? v1[0] -1

=== a long jump
s_getpc_b64 s[4:5]
s_add_u32 s4, s4, 20 ; bits 0x8004ff04 0x00000014
s_addc_u32 s5, s5, 0
s_setpc_b64 s[4:5]
s_endpgm
s_mov_b32 s4, 1
? s4 1
