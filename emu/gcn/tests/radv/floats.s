; What RADV 25.0 makes of floats.shader_test.
	s_add_u32 flat_scratch_lo, s0, s3
	s_movk_i32 s3, 0x8000
	s_addc_u32 flat_scratch_hi, s1, 0x7fff0000
	s_load_dwordx4 s[0:3], s[2:3], 0x0
	v_lshlrev_b32_e32 v1, 2, v0
	s_waitcnt lgkmcnt(0)
	buffer_load_dword v2, v1, s[0:3], 0 offen
	s_mov_b32 s4, 0
L0:
	buffer_load_dword v3, off, s[0:3], 0 offset:64
	s_waitcnt vmcnt(0)
	v_readfirstlane_b32 s5, v3
	s_cmp_ge_u32 s4, s5
	s_cbranch_scc1 L1
	v_add_u32_e32 v3, s4, v0
	v_cvt_f32_u32_e32 v4, s4
	s_lshl_b32 s5, s4, 2
	v_cvt_f32_u32_e32 v3, v3
	v_sqrt_f32_e32 v4, v4
	v_mul_f32_e32 v3, 0x3d7133d7, v3
	v_sin_f32_e32 v3, v3
	v_add_f32_e32 v3, v3, v4
	scratch_store_dword off, v3, s5
	s_add_u32 s4, s4, 1
	s_branch L0
L1:
	s_mov_b32 s4, 0x51eb851f
	v_mul_hi_u32 v0, v2, s4
	v_lshrrev_b32_e32 v0, 5, v0
	v_lshlrev_b32_e32 v3, 2, v0
	v_lshl_add_u32 v3, v0, 5, v3
	v_lshl_add_u32 v0, v0, 6, v3
	v_sub_u32_e32 v2, v2, v0
	v_lshlrev_b32_e32 v2, 2, v2
	scratch_load_dword v2, v2, off
	s_waitcnt vmcnt(0)
	v_fract_f32_e32 v7, v2
	v_add_f32_e32 v4, 2.0, v2
	v_exp_f32_e64 v5, -v2
	v_mul_f32_e32 v6, 0.15915494, v2
	v_mul_f32_e32 v2, 0x41800000, v2
	v_rsq_f32_e32 v4, v4
	v_cos_f32_e64 v6, v6 clamp
	v_floor_f32_e32 v2, v2
	v_add_f32_e32 v5, v5, v4
	v_add_f32_e32 v5, v5, v6
	v_add_f32_e32 v5, v5, v7
	v_mul_f32_e32 v5, 0x42c80000, v5
	v_rndne_f32_e32 v5, v5
	v_cvt_pkrtz_f16_f32 v2, v2, v5
	buffer_store_dword v2, v1, s[0:3], 0 offen
	s_endpgm
