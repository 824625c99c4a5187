; What RADV 25.0 makes of divergence.shader_test.
	s_mov_b32 s0, s3
	s_movk_i32 s3, 0x8000
	s_load_dwordx4 s[4:7], s[2:3], 0x0
	s_mul_i32 s0, s0, 24
	v_add_u32_e32 v0, s0, v0
	v_lshlrev_b32_e32 v1, 2, v0
	s_waitcnt lgkmcnt(0)
	buffer_load_dword v2, v1, s[4:7], 0 offen
	s_mov_b64 s[0:1], exec
	s_waitcnt vmcnt(0)
	v_cmpx_ne_i32_e32 vcc, 0, v2
	s_cbranch_execz L2
	s_mov_b64 s[2:3], exec
	v_mov_b32_e32 v3, v2
	s_mov_b32 s8, 0
L0:
	v_lshl_add_u32 v4, v3, 1, v3
	v_lshrrev_b32_e32 v5, 1, v3
	v_cmp_class_f16_e32 vcc, 0x7c01, v3
	s_movk_i32 s10, 0x1388
	v_add_u32_e32 v4, 1, v4
	s_not_b64 vcc, vcc
	v_cndmask_b32_e32 v4, v4, v5, vcc
	v_cmp_eq_i32_e32 vcc, 1, v3
	v_cmp_lt_u32_e64 s[10:11], s10, v4
	s_or_b64 s[10:11], s[10:11], vcc
	s_and_saveexec_b64 s[10:11], s[10:11]
	v_mov_b32_e32 v3, s8
	s_andn2_b64 s[10:11], s[10:11], exec
	s_cbranch_scc0 L1
	s_mov_b64 exec, s[10:11]
	s_add_u32 s8, s8, 1
	v_mov_b32_e32 v3, v4
	s_branch L0
L1:
	s_mov_b64 exec, s[2:3]
	s_mov_b32 s2, 0xaaaaaaab
	s_mov_b32 s3, 0x186a0
	v_cvt_f32_u32_e32 v5, v2
	v_mul_hi_u32 v4, v0, s2
	v_rcp_f32_e32 v5, v5
	v_lshrrev_b32_e32 v4, 1, v4
	v_lshl_add_u32 v4, v4, 1, v4
	v_sub_u32_e32 v4, v0, v4
	v_mul_f32_e32 v5, 0x4f7ffffe, v5
	v_cvt_u32_f32_e32 v5, v5
	s_movk_i32 s8, 0x3e8
	v_mul_lo_u32 v6, v2, v5
	v_sub_u32_e32 v6, 0, v6
	v_add_u32_e32 v0, 1, v0
	s_movk_i32 s9, 0xffb3
	v_mul_hi_u32 v6, v5, v6
	v_add_u32_e32 v5, v5, v6
	v_sub_u32_e32 v12, 0, v0
	v_mul_hi_u32 v5, s3, v5
	v_mul_lo_u32 v7, v5, v2
	v_add_u32_e32 v8, 1, v5
	v_sub_u32_e32 v7, s3, v7
	v_cmp_ge_u32_e32 vcc, v7, v2
	v_sub_u32_e32 v9, v7, v2
	v_cndmask_b32_e32 v5, v5, v8, vcc
	v_cndmask_b32_e32 v7, v7, v9, vcc
	v_add_u32_e32 v10, 1, v5
	v_cmp_ge_u32_e32 vcc, v7, v2
	v_cndmask_b32_e32 v5, v5, v10, vcc
	v_mul_lo_u32 v5, s8, v5
	v_add_u32_e32 v5, v3, v5
	v_mul_lo_u32 v3, s9, v3
	v_sub_u32_e32 v15, 0, v3
	v_xor_b32_e32 v11, v3, v0
	v_max_i32_e32 v0, v0, v12
	v_max_i32_e32 v3, v3, v15
	v_cvt_f32_u32_e32 v13, v0
	v_rcp_f32_e32 v13, v13
	v_mul_f32_e32 v13, 0x4f7ffffe, v13
	v_cvt_u32_f32_e32 v13, v13
	v_mul_lo_u32 v14, v0, v13
	v_sub_u32_e32 v14, 0, v14
	v_mul_hi_u32 v14, v13, v14
	v_add_u32_e32 v13, v13, v14
	v_mul_hi_u32 v13, v3, v13
	v_mul_lo_u32 v16, v13, v0
	v_add_u32_e32 v17, 1, v13
	v_sub_u32_e32 v3, v3, v16
	v_cmp_ge_u32_e32 vcc, v3, v0
	v_sub_u32_e32 v18, v3, v0
	v_cndmask_b32_e32 v13, v13, v17, vcc
	v_cndmask_b32_e32 v3, v3, v18, vcc
	v_add_u32_e32 v19, 1, v13
	v_cmp_ge_u32_e32 vcc, v3, v0
	v_cndmask_b32_e32 v13, v13, v19, vcc
	v_cmp_gt_i32_e32 vcc, 0, v11
	v_sub_u32_e32 v20, 0, v13
	v_cndmask_b32_e32 v13, v13, v20, vcc
	v_cmp_eq_i32_e32 vcc, 0, v4
	v_cndmask_b32_e32 v13, v13, v5, vcc
	buffer_store_dword v13, v1, s[4:7], 0 offen
L2:
	s_endpgm
