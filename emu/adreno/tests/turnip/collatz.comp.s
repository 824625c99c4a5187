; Turnip 25.0's code for collatz.comp.
	shps #l91
	getone #l91
	ldc.u.offset2.1.imm.base0 r49.y, 0, 1
	ldc.u.offset0.2.imm.base0 r48.w, 0, 1
	mova1 a1.x, 32
	(sy)(ss)cov.u32f32 r50.y, r49.y
	(ss)rcp r50.y, r50.y
	shr.b r51.x, r49.y, 16
	shr.b r49.z, r48.w, 16
	mull.u r49.w, r48.w, r48.w
	(ss)mul.f r50.y, r50.y, c12.x
	mull.u r49.z, r48.w, r49.z
	cov.f32u32 r50.y, r50.y
	shr.b r50.z, r50.y, 16
	mull.u r51.x, r50.y, r51.x
	and.b r51.y, r50.y, c12.y
	shr.b r52.y, r51.y, 16
	shr.b r53.x, r50.y, 16
	shr.b r53.w, r53.x, 16
	shl.b r49.z, r49.z, 16
	mull.u r50.w, r49.y, r50.y
	mull.u r50.z, r49.y, r50.z
	shl.b r51.x, r51.x, 16
	add.u r49.z, r49.z, r49.w
	shl.b r50.z, r50.z, 16
	add.u r50.z, r50.z, r50.w
	add.u r51.x, r51.x, r50.z
	absneg.s r51.x, (neg)r51.x
	and.b r51.z, r51.x, c12.y
	shr.b r51.w, r51.z, 16
	mull.u r52.x, r51.y, r51.z
	mull.u r52.y, r51.z, r52.y
	mull.u r51.w, r51.y, r51.w
	shr.b r53.y, r51.z, 16
	mull.u r53.z, r53.x, r51.z
	mull.u r53.y, r53.x, r53.y
	shr.b r51.x, r51.x, 16
	shr.b r52.z, r51.x, 16
	mull.u r52.w, r51.y, r51.x
	mull.u r52.z, r51.y, r52.z
	shr.b r54.x, r51.x, 16
	mull.u r54.y, r53.x, r51.x
	mull.u r54.x, r53.x, r54.x
	shl.b r52.y, r52.y, 16
	shl.b r51.w, r51.w, 16
	shl.b r52.z, r52.z, 16
	shr.b r51.y, r51.y, 16
	add.u r51.w, r51.w, r52.x
	add.u r52.z, r52.z, r52.w
	mull.u r51.y, r51.x, r51.y
	add.u r52.y, r52.y, r51.w
	shl.b r51.y, r51.y, 16
	add.u r51.y, r51.y, r52.z
	shl.b r54.z, r51.y, 16
	add.u r54.z, r52.y, r54.z
	(ss)cmps.u.lt hr53.z, r54.z, r52.y
	shr.b r50.x, r48.w, 16
	mull.u r51.z, r51.z, r53.w
	shl.b r53.y, r53.y, 16
	shl.b r54.x, r54.x, 16
	shr.b r53.x, r53.x, 16
	shr.b r51.y, r51.y, 16
	cov.u16s32 r51.w, hr53.z
	mull.u r48.w, r48.w, r50.x
	shl.b r51.z, r51.z, 16
	add.u r53.y, r53.y, r53.z
	add.u r54.x, r54.x, r54.y
	mull.u r51.x, r51.x, r53.x
	(ss)absneg.s r50.w, (neg)r49.y
	shl.b r48.w, r48.w, 16
	add.u r51.z, r51.z, r53.y
	shl.b r51.x, r51.x, 16
	add.u r50.x, r48.w, r49.z
	shl.b r52.x, r51.z, 16
	add.u r52.x, r54.z, r52.x
	cmps.u.lt hr50.x, r52.x, r54.z
	add.u r51.x, r51.x, r54.x
	shr.b r51.z, r51.z, 16
	cov.u16s32 r49.w, hr50.x
	add.u r51.x, r51.x, r51.w
	add.u r51.x, r51.x, r51.y
	add.u r51.x, r51.x, r49.w
	add.u r51.x, r51.x, r51.z
	add.u r51.x, r51.x, r50.y
	and.b r50.y, r51.x, c12.y
	shr.b r50.z, r51.x, 16
	(ss)nop
	stc.u32 c[16], r50.x, 4
	(rpt4)nop
	ldc.4.k.imm.base0 c[a1.x], 0, 1
	(sy)(ss)shpe
l91:
	(jp)add.u r48.x, r48.x, c1.x
	mov.f32f32 r0.w, c8.y
	mov.u32u32 r1.y, 0
	shl.b r48.x, r48.x, 3
	(ss)(nop3) add.u r0.x, r48.x, r0.x
	(nop1) mull.u r1.x, r0.x, c8.y
	(nop1) madsh.m16 r0.w, r0.x, r0.w, r1.x
	(nop3) madsh.m16 r0.w, c8.y, r0.x, r0.w
	add.u r0.w, c4.x, r0.w
l100:
	mov.u32u32 r51.x, r1.y
	(rpt1)nop
	cmps.s.ne p0.x, r0.w, 1
	(ss)cmps.u.lt hr54.x, r51.x, c504.x
	(ss)(nop3) cmps.s.ne p0.y, hr54.x, h(0)
	(rpt2)nop
	brao !p0.x, !p0.y, #l115
	mull.u r1.z, 3, r0.w
	and.b r1.w, r0.w, 1
	madsh.m16 r1.z, c12.z, r0.w, r1.z
	shr.b r0.w, r0.w, 1
	(nop1) add.u r1.y, r1.y, 1
	(nop3) add.u r1.z, r1.z, 1
	sel.b32 r0.w, r1.z, r1.w, r0.w
	jump #l100
l115:
	(jp)mov.u32u32 r2.y, 0x9e3779b1
	mull.u r2.z, r0.w, c13.x
	(rpt1)mov.f32f32 r2.w, (r)c4.y
	madsh.m16 r2.y, r0.w, r2.y, r2.z
	mov.f32f32 r3.y, c8.z
	madsh.m16 r0.w, c13.x, r0.w, r2.y
	(nop1) mull.u r2.x, r1.y, c12.w
	madsh.m16 r1.y, c12.w, r1.y, r2.x
	and.b r3.z, r0.w, c12.y
	(nop2) shr.b r3.w, r0.w, 16
	mull.u r4.x, r3.z, c4.y
	mull.u r4.y, r3.z, c4.z
	madsh.m16 r4.x, r3.z, r2.w, r4.x
	madsh.m16 r4.y, r3.z, r3.x, r4.y
	madsh.m16 r4.x, c4.y, r3.z, r4.x
	madsh.m16 r3.z, c4.z, r3.z, r4.y
	mull.u r4.z, r3.w, c4.y
	mull.u r4.w, r3.w, c4.z
	madsh.m16 r2.w, r3.w, r2.w, r4.z
	shl.b r5.x, r3.z, 16
	madsh.m16 r2.w, c4.y, r3.w, r2.w
	madsh.m16 r3.x, r3.w, r3.x, r4.w
	shr.b r3.z, r3.z, 16
	add.u r5.x, r4.x, r5.x
	shl.b r5.z, r2.w, 16
	madsh.m16 r3.w, c4.z, r3.w, r3.x
	shr.b r2.w, r2.w, 16
	cmps.u.lt hr8.x, r5.x, r4.x
	(nop2) add.u r5.z, r5.x, r5.z
	cov.u16s32 r5.y, hr8.x
	(nop2) cmps.u.lt hr11.x, r5.z, r5.x
	sad.s32 r3.w, r3.w, r5.y, r3.z
	cov.u16s32 r5.w, hr11.x
	(rpt2)nop
	(nop3) sad.s32 r3.w, r3.w, r5.w, r2.w
	(nop1) mull.u r6.x, r3.w, c8.z
	(nop1) madsh.m16 r3.y, r3.w, r3.y, r6.x
	(nop3) madsh.m16 r3.w, c8.z, r3.w, r3.y
	(nop3) sub.u r0.w, r0.w, r3.w
	cmps.u.ge r6.y, r0.w, c8.z
	(nop3) add.u r6.z, r0.w, c4.w
	(nop3) sel.b32 r6.z, r6.z, r6.y, r0.w
	cmps.u.ge r6.w, r6.z, c8.z
	(nop3) add.u r7.x, r6.z, c4.w
	(nop3) sel.b32 r7.x, r7.x, r6.w, r6.z
	(nop3) add.u r1.y, r1.y, r7.x
	(rpt2)nop
	stib.b.untyped.1d.u32.1.imm.base0 r1.y, r0.x, 0
	end
