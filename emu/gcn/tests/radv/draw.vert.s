; What RADV 25.0 makes of draw.shader_test.
	s_setprio 3
	v_add_u32_e32 v0, s2, v0
	v_and_b32_e32 v1, 1, v0
	v_add_u32_e32 v3, 1, v0
	v_ashrrev_i32_e32 v4, 1, v0
	v_add_u32_e32 v0, 3, v0
	v_cvt_f32_i32_e32 v1, v1
	v_cvt_f32_i32_e32 v3, v3
	v_cvt_f32_i32_e32 v4, v4
	v_cvt_f32_i32_e32 v0, v0
	v_mad_f32 v2, 2.0, v1, -1.0
	v_mul_f32_e32 v6, 0.5, v3
	v_mad_f32 v5, 2.0, v4, -1.0
	v_mad_f32 v7, 0.5, v4, v1
	v_mul_f32_e32 v0, 0x3dcccccd, v0
	v_mul_f32_e32 v2, v2, v3
	v_mul_f32_e32 v5, v5, v3
	exp pos0 v2, v5, v6, v3 done
	exp param0 v1, v4, v7, off
	exp param1 v0, off, off, off
	s_endpgm
