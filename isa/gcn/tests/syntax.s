; Operands and modifiers with a syntax of their own. LLVM must read each line as we do.
s_mov_b32 vcc_hi, flat_scratch_lo
s_mov_b64 exec, ttmp[2:3]
s_mov_b32 m0, src_scc
s_mov_b32 s0, -16
s_mov_b32 s0, -17
s_mov_b32 s0, 0x3f800000
s_mov_b64 s[0:1], 0.15915494309189532
s_mov_b64 s[0:1], 0xfffffff0
s_movk_i32 s0, -1
s_waitcnt vmcnt(35) & lgkmcnt(2)
s_waitcnt 0
s_nop 0x41
s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 1)
s_sendmsg sendmsg(MSG_GS_DONE, GS_OP_NOP)
s_sendmsg sendmsg(MSG_SYSMSG, SYSMSG_OP_REG_RD)
s_sendmsg sendmsg(12, 1, 0)
s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 8), 0xf0
s_getreg_b32 s0, hwreg(20)
s_set_gpr_idx_on s2, gpr_idx(SRC0,DST)
s_load_dword s0, s[2:3], -4
s_load_dword s0, s[2:3], m0 glc
s_buffer_load_dwordx2 s[0:1], s[4:7], s8 offset:0x10
v_add_f32 v0, 1.5, v1
v_add_f32 v0, v1, s2
v_add_f32 v0, neg(1.0), -|s2|
v_add_f32 v0, abs(v1), -4.0 clamp div:2
v_add_f16 v0, 1.5, v1
v_add_f16 v0, 0.15915494, v1
v_add_u16 v0, 0x1234, v1
v_add_u16 v0, -1, v1
v_rcp_f64 v[0:1], 1.5
v_add_f64 v[0:1], 2.0, -s[2:3]
v_madmk_f32 v0, v1, 0x3f800000, v2
v_cndmask_b32 v0, 0, -v1, s[4:5]
v_addc_co_u32 v0, vcc, 0, v1, vcc
v_add_u32_sdwa v0, sext(s1), 3 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_3 src1_sel:DWORD
v_cmp_lt_i32_sdwa s[2:3], v0, sext(v1) src0_sel:WORD_1 src1_sel:BYTE_0
v_mov_b32 v0, v1 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf
v_mov_b32 v0, v1 row_ror:15 row_mask:0x1 bank_mask:0x2 bound_ctrl:0
v_mov_b32 v0, v1 wave_shr:1 row_mask:0xf bank_mask:0xf
v_mov_b32 v0, v1 row_half_mirror row_mask:0xf bank_mask:0xf
v_mov_b32 v0, v1 row_bcast:31 row_mask:0xc bank_mask:0xf
v_pk_fma_f16 v0, v1, 1.0, v3 op_sel:[0,0,1] op_sel_hi:[1,0,1] neg_lo:[1,0,0] neg_hi:[0,0,1]
v_mad_mix_f32 v0, -v1, |v2|, v3 op_sel:[1,0,0] op_sel_hi:[1,1,0]
v_interp_mov_f32 v0, p0, attr31.w
v_interp_p1ll_f16 v0, v1, attr2.y high
ds_read2st64_b32 v[0:1], v2 offset1:255
ds_swizzle_b32 v0, v1 offset:swizzle(QUAD_PERM,3,2,1,0)
ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,16)
ds_swizzle_b32 v0, v1 offset:swizzle(REVERSE,8)
ds_swizzle_b32 v0, v1 offset:swizzle(BROADCAST,4,3)
ds_swizzle_b32 v0, v1 offset:swizzle(BITMASK_PERM,"01pip")
buffer_load_dword v0, off, s[4:7], 0
buffer_load_dword v[0:1], v[2:3], s[4:7], 64 idxen offen offset:4095 glc slc tfe
buffer_load_dword v3, s[4:7], m0 offen lds
buffer_atomic_cmpswap v[0:1], v2, s[4:7], 0 idxen
tbuffer_load_format_x v0, off, s[4:7], 0
tbuffer_load_format_x v0, off, s[4:7], 0 format:[BUF_NUM_FORMAT_SNORM]
image_load v[0:2], v3, s[4:11] dmask:0xf unorm glc slc a16 tfe lwe da d16
global_load_dword v0, v[2:3], off offset:-4096
global_atomic_add v[2:3], v0, off
scratch_store_dword off, v0, s3 offset:4
scratch_load_dword v0, v1, off
exp mrt0 v1, v1, v2, v2 done compr vm
exp pos1 off, v1, off, v3 done
exp null off, off, off, off done vm
s_endpgm
