; Turnip 25.0's code for lit.frag.
	bary.f r1.z, 0, r0.x
	flat.b r1.w, 4, 4
	bary.f (ei)r0.x, 1, r0.x
	(rpt1)cov.u32f32 r0.z, (r)r0.z
	cov.s32f32 r1.w, r1.w
	nop
	(rpt1)mul.f r0.z, (r)r0.z, c0.x
	(rpt2)nop
	add.f r0.z, r0.z, r0.w
	mov.u32u32 r0.w, r0.x
	(rpt1)nop
	cmps.f.eq p0.x, r0.z, c0.y
	mov.u32u32 r0.z, r1.z
	(rpt4)nop
	kill p0.x
	br p0.x, #l19
	dsxpp.1 (x)r2.x, r1.z
	dsxpp.1.p (x)r2.x, r1.z
	(sy)mul.f r1.x, r2.x, r1.w
l19:
	(jp)end
