; Each case starts with "=== " and a rule, or "clean" or "undecided". A rule's case must break that
; rule alone as it stands, and be clean with the lines marked "+" added and those marked "-" left out.

=== gcn.vmcnt
  buffer_load_dword v1, v0, s[0:3], 0 offen
+ s_waitcnt vmcnt(0)
  v_mov_b32 v2, v1
=== gcn.vmcnt
; Stores count too, and only what is younger.
  buffer_store_dword v5, v0, s[0:3], 0 offen
  buffer_load_dword v1, v0, s[0:3], 0 offen
  buffer_store_dword v5, v0, s[0:3], 0 offen
- s_waitcnt vmcnt(2)
+ s_waitcnt vmcnt(1)
  v_mov_b32 v1, 0
=== gcn.vmcnt
; Sampled and unsampled results land in no fixed order.
- image_sample_lz v1, v[2:3], s[0:7], s[8:11] dmask:1
+ image_load v1, v[2:3], s[0:7] dmask:1
  buffer_load_dword v1, v0, s[0:3], 0 offen
=== gcn.vmcnt
; The layer is an address register that the text does not show.
  buffer_load_dword v4, v0, s[0:3], 0 offen
+ s_waitcnt vmcnt(0)
  image_load v1, v2, s[0:7] dmask:1 da
=== gcn.vmcnt
; Around a loop.
top:
+ s_waitcnt vmcnt(0)
  v_add_u32 v2, v1, v2
  buffer_load_dword v1, v0, s[0:3], 0 offen
  s_cbranch_scc1 top
=== gcn.vmcnt
; Into an if.
  buffer_load_dword v1, v0, s[0:3], 0 offen
  s_and_saveexec_b64 s[4:5], vcc
  s_cbranch_execz end
+ s_waitcnt vmcnt(0)
  v_mov_b32 v2, v1
end:
=== gcn.vmcnt
; Out of one.
  s_and_saveexec_b64 s[4:5], vcc
  buffer_load_dword v1, v0, s[0:3], 0 offen
  s_mov_b64 exec, s[4:5]
+ s_waitcnt vmcnt(0)
  v_mov_b32 v2, v1
=== clean
; An else-branch may use what is pending in the then-branch's lanes.
  s_and_saveexec_b64 s[4:5], vcc
  s_cbranch_execz else
  buffer_load_dword v1, v0, s[0:3], 0 offen
else:
  s_andn2_b64 exec, s[4:5], exec
  v_mov_b32 v1, 0
=== clean
; No lane skips both branches.
  buffer_load_dword v1, v0, s[0:3], 0 offen
  s_and_saveexec_b64 s[4:5], vcc
  s_cbranch_execz else
  s_waitcnt vmcnt(0)
else:
  s_andn2_b64 exec, s[4:5], exec
  s_cbranch_execz end
  s_waitcnt vmcnt(0)
end:
  s_mov_b64 exec, s[4:5]
  v_mov_b32 v2, v1
=== clean
; Nor when only some of the load's lanes come to the if.
  buffer_load_dword v1, v0, s[0:3], 0 offen
  s_and_b64 s[4:5], vcc, exec
  s_mov_b64 exec, s[4:5]
  v_cmpx_eq_u32 vcc, 0, v0
  s_cbranch_execz else
  s_waitcnt vmcnt(0)
else:
  s_andn2_b64 exec, s[4:5], exec
  s_cbranch_execz end
  s_waitcnt vmcnt(0)
end:
  s_mov_b64 exec, s[4:5]
  v_mov_b32 v2, v1
=== clean
; Nor does one skip all three branches of an else-if.
  buffer_load_dword v1, v0, s[0:3], 0 offen
  v_cmpx_eq_u32 vcc, 2, v0
  s_mov_b64 s[4:5], exec
  v_cmpx_eq_u32 vcc, 0, v0
  s_cbranch_execz second
  s_waitcnt vmcnt(0)
second:
  s_andn2_b64 exec, s[4:5], exec
  s_cbranch_execz end
  s_mov_b64 s[6:7], exec
  v_cmpx_eq_u32 vcc, 1, v0
  s_cbranch_execz third
  s_waitcnt vmcnt(0)
third:
  s_andn2_b64 exec, s[6:7], exec
  s_cbranch_execz end
  s_waitcnt vmcnt(0)
end:
  s_mov_b64 exec, s[4:5]
  v_mov_b32 v2, v1
=== undecided
  s_mov_b64 exec, s[4:5]
  buffer_load_dword v1, v0, s[0:3], 0 offen
  s_mov_b64 exec, s[6:7]
  v_mov_b32 v1, 0
=== undecided
  s_cbranch_scc0 1
  s_mov_b32 s0, 0x12345678

=== gcn.lgkmcnt
  ds_read_b32 v1, v0
  ds_read_b32 v2, v0
- s_waitcnt lgkmcnt(2)
+ s_waitcnt lgkmcnt(1)
  v_mov_b32 v3, v1
=== gcn.lgkmcnt
; Scalar loads return in any order.
  s_load_dword s4, s[0:1], 0
  s_load_dword s5, s[0:1], 4
- s_waitcnt lgkmcnt(1)
+ s_waitcnt lgkmcnt(0)
  s_mov_b32 s6, s4
=== gcn.lgkmcnt
- s_load_dword s4, s[0:1], 0
- s_load_dword s4, s[0:1], 4
+ ds_read_b32 v1, v0
+ ds_read_b32 v1, v0 offset:4
=== gcn.lgkmcnt
  flat_load_dword v2, v[0:1]
  s_waitcnt vmcnt(0)
+ s_waitcnt lgkmcnt(0)
  v_mov_b32 v3, v2

=== gcn.expcnt
  exp pos0 v0, v1, v2, v3 done
  exp param0 v4, v4, v4, v4
- s_waitcnt expcnt(1)
+ s_waitcnt expcnt(0)
  v_mov_b32 v0, 0
=== gcn.expcnt
  exp param0 v4, v4, v4, v4
+ s_waitcnt expcnt(0)
  s_mov_b64 exec, -1
=== gcn.barrier-lds
  ds_write_b32 v0, v1
+ s_waitcnt lgkmcnt(0)
  buffer_store_dword v1, v0, s[0:3], 0 offen
  s_barrier

=== gcn.valu-sgpr-vmem
  v_readfirstlane_b32 s2, v0
  s_nop 3
+ s_nop 0
  buffer_load_dword v1, v0, s[0:3], 0 offen
=== gcn.valu-sgpr-lane
  v_readfirstlane_b32 s2, v0
  s_nop 1
  s_branch next
next:
+ v_nop
  v_readlane_b32 s3, v1, s2
=== gcn.vcc-div-fmas
  v_cmp_lt_f32 vcc, v0, v1
  s_nop 2
+ s_nop 0
  v_div_fmas_f32 v0, v1, v2, v3
=== gcn.dpp-vgpr
  v_mov_b32 v1, 0
  s_nop 0
+ s_nop 0
  v_mov_b32 v2, v1 row_shr:1
=== gcn.dpp-exec
  v_cmpx_lt_f32 vcc, v0, v1
  s_nop 3
+ s_nop 0
  v_mov_b32 v2, v1 row_shr:1
=== gcn.m0
  s_mov_b32 m0, s2
+ s_nop 0
  v_interp_p1_f32 v2, v0, attr0.x
=== gcn.setreg
  s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 8), 0xf0
  s_nop 0
+ s_nop 0
  s_getreg_b32 s0, hwreg(HW_REG_MODE)
=== gcn.vskip
  s_setvskip s0, 0
  s_nop 0
+ s_nop 0
  v_mov_b32 v0, 0
=== gcn.store-data
- buffer_store_dwordx3 v[1:3], v0, s[0:3], 0 offen
+ buffer_store_dwordx3 v[1:3], v0, s[0:3], s4 offen
  v_mov_b32 v3, 0
=== gcn.store-data
  global_store_dwordx4 v[0:1], v[4:7], off
+ s_nop 0
  v_mov_b32 v4, 0
=== gcn.smem-clause
  s_store_dword s4, s[0:1], 0
+ s_nop 0
  s_load_dword s5, s[0:1], 0

=== gcn.scratch-offset
  s_mov_b64 flat_scratch, s[0:1]
- scratch_load_dword v0, off, s2 offset:-4
+ scratch_load_dword v0, v1, off offset:-4
=== gcn.scratch-init
+ s_mov_b64 flat_scratch, s[0:1]
  scratch_load_dword v0, off, s2
=== gcn.export-done
- exp pos0 v0, v1, v2, v3
+ exp pos0 v0, v1, v2, v3 done
  exp param0 v0, v1, v2, v3
  s_endpgm
=== gcn.export-done
- exp mrt0 v0, v1, v2, v3 done
+ exp mrt0 v0, v1, v2, v3 done vm
  s_endpgm
=== gcn.export-done
  s_cbranch_scc0 discarded
  exp mrt0 v0, v1, v2, v3 done vm
  s_endpgm
discarded:
+ exp null off, off, off, off done vm
  s_endpgm

=== gcn.sgpr-align
- s_mov_b64 s[1:2], 0
+ s_mov_b64 s[2:3], 0
=== gcn.sgpr-align
- s_load_dwordx8 s[2:9], s[0:1], 0
+ s_load_dwordx8 s[4:11], s[0:1], 0
=== gcn.constant-bus
- v_fma_f32 v0, s0, s1, 1.0
+ v_fma_f32 v0, s0, s0, 1.0
=== gcn.constant-bus
- v_madak_f32 v0, s0, v1, 0x12345678
+ v_madak_f32 v0, 2.0, v1, 0x12345678
=== gcn.writelane-m0
- v_writelane_b32 v0, s0, s1
+ v_writelane_b32 v0, s0, m0
=== gcn.implicit-vcc
- v_cndmask_b32_e32 v0, s0, v1, vcc
+ v_cndmask_b32_e32 v0, v2, v1, vcc
=== gcn.smem-operand
- s_load_dword m0, s[0:1], s2
+ s_load_dword s2, s[0:1], m0
=== gcn.tied
- image_load v0, v255, s[0:7] dmask:1
+ image_load v0, v254, s[0:7] dmask:1
=== gcn.subdword
- v_add_f16_e64 v0, v1, v2 op_sel:[1,0,0]
+ v_add_f16_sdwa v0, v1, v2 src0_sel:WORD_1

; These need launch state: a compute shader with 8 VGPRs and 16 SGPRs.
=== gcn.d16-gather launched
- image_gather4_lz v[5:6], v[0:1], s[0:7], s[8:11] dmask:1 d16
+ image_gather4_lz v[4:5], v[0:1], s[0:7], s[8:11] dmask:1 d16
=== gcn.allocation launched
- v_mov_b32 v8, s15
+ v_mov_b32 v7, s15
=== gcn.allocation launched
- v_mov_b32 v0, s16
+ v_mov_b32 v0, vcc_lo
