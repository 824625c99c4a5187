; What RADV 25.0 makes of reduction.shader_test.
	s_mov_b32 s0, s3
	s_movk_i32 s3, 0x8000
	s_load_dwordx4 s[4:7], s[2:3], 0x0
	v_and_b32_e32 v1, 7, v0
	v_lshlrev_b32_e32 v1, 2, v1
	s_waitcnt lgkmcnt(0)
	buffer_load_dword v1, v1, s[4:7], 0 offen
	v_lshlrev_b32_e32 v3, 2, v0
	v_cmp_gt_u32_e32 vcc, 64, v0
	v_add3_u32 v2, s0, 1, v0
	s_waitcnt vmcnt(0)
	v_mul_lo_u32 v1, v1, v2
	v_bfrev_b32_e32 v1, v1
	v_lshrrev_b32_e32 v1, 12, v1
	ds_write_b32 v3, v1
	s_waitcnt lgkmcnt(0)
	s_barrier
	s_mov_b64 exec, vcc
	s_cbranch_execz L0
	ds_read2st64_b32 v[4:5], v3 offset1:1
	s_waitcnt lgkmcnt(0)
	v_add_u32_e32 v4, v4, v5
	ds_write_b32 v3, v4
L0:
	s_mov_b64 exec, -1
	s_waitcnt lgkmcnt(0)
	s_barrier
	v_cmpx_gt_u32_e32 vcc, 32, v0
	s_cbranch_execz L1
	ds_read2_b32 v[4:5], v3 offset1:32
	s_waitcnt lgkmcnt(0)
	v_add_u32_e32 v4, v4, v5
	ds_write_b32 v3, v4
L1:
	s_mov_b64 exec, -1
	s_waitcnt lgkmcnt(0)
	s_barrier
	v_cmpx_gt_u32_e32 vcc, 16, v0
	s_cbranch_execz L2
	ds_read2_b32 v[4:5], v3 offset1:16
	s_waitcnt lgkmcnt(0)
	v_add_u32_e32 v4, v4, v5
	ds_write_b32 v3, v4
L2:
	s_mov_b64 exec, -1
	s_waitcnt lgkmcnt(0)
	s_barrier
	v_cmpx_gt_u32_e32 vcc, 8, v0
	s_cbranch_execz L3
	ds_read2_b32 v[4:5], v3 offset1:8
	s_waitcnt lgkmcnt(0)
	v_add_u32_e32 v4, v4, v5
	ds_write_b32 v3, v4
L3:
	s_mov_b64 exec, -1
	s_waitcnt lgkmcnt(0)
	s_barrier
	v_xor_b32_e32 v2, 3, v0
	v_lshlrev_b32_e32 v2, 2, v2
	ds_read_b32 v1, v3
	ds_read_b32 v2, v2
	s_mov_b64 exec, vcc
	s_cbranch_execz L4
	v_sub_u32_e32 v0, 0, v0
	v_lshlrev_b32_e32 v0, 2, v0
	ds_read_b32 v0, v0 offset:28
	s_waitcnt lgkmcnt(0)
	v_ffbh_u32_e32 v0, v0
	v_sub_co_u32_e32 v4, vcc, 31, v0
	v_cndmask_b32_e32 v4, v4, v0, vcc
	v_add3_u32 v4, v4, v1, v2
	buffer_atomic_add v4, v3, s[4:7], 0 offen offset:32
L4:
	s_endpgm
