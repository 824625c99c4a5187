; What RADV 25.0 makes of draw.shader_test.
	s_mov_b64 s[0:1], exec
	s_wqm_b64 exec, exec
	s_mov_b32 s4, 0x42480000
	v_cmp_lt_f32_e32 vcc, 0x43160000, v4
	v_cmp_gt_f32_e64 s[4:5], s4, v5
	s_and_b64 s[4:5], vcc, s[4:5]
	s_andn2_b64 s[0:1], s[0:1], s[4:5]
	s_wqm_b64 exec, s[0:1]
	s_cbranch_execz L0
	s_mov_b32 m0, s2
	v_rcp_f32_e64 v6, v6 div:2
	v_interp_p1_f32_e32 v2, v2, attr0.z
	v_interp_p1_f32_e32 v4, v0, attr0.x
	v_interp_p1_f32_e32 v0, v0, attr0.y
	v_interp_mov_f32_e32 v5, p0, attr1.x
	v_interp_p2_f32_e32 v2, v3, attr0.z
	v_interp_p2_f32_e32 v4, v1, attr0.x
	v_interp_p2_f32_e32 v0, v1, attr0.y
	v_add_f32_e32 v5, v5, v6
	v_subrev_f32_dpp v4, v4, v4 quad_perm:[0,0,0,0] row_mask:0xf bank_mask:0xf bound_ctrl:1
	v_cvt_pkrtz_f16_f32 v0, v0, v2
	s_nop 0
	v_mov_b32_dpp v4, v4 quad_perm:[1,1,1,1] row_mask:0xf bank_mask:0xf bound_ctrl:1
	v_mul_f32_e32 v4, 0x42c80000, v4
	v_cvt_pkrtz_f16_f32 v4, v4, v5
	s_mov_b64 exec, s[0:1]
	exp mrt0 v0, v0, v4, v4 done compr vm
	s_endpgm
L0:
	exp null off, off, off, off done vm
	s_endpgm
