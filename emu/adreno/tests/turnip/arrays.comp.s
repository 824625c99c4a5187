; Turnip 25.0's code for arrays.comp.
	add.u r48.x, r48.x, c1.x
	mov.u32u32 r48.w, 0
	mov.u32u32 r0.w, 0x3fc00000
	mov.u32u32 r1.x, 0xc0100000
	mov.u32u32 r1.y, 0x40400000
	mov.u32u32 r1.z, 0x3f000000
	shl.b r48.x, r48.x, 4
	(ss)add.u r0.x, r48.x, r0.x
l8:
	(rpt2)nop
	(nop3) shr.b r1.w, r0.x, 8
	(nop3) add.u r1.w, 80, r1.w
	(ss)(nop3) cmps.u.ge p0.x, r48.w, r1.w
	(rpt2)nop
	br p0.x, #l29
	shr.b r49.x, r48.w, 16
	mull.u r49.y, r48.w, r48.w
	shr.b r49.z, r48.w, 16
	mull.u r49.x, r48.w, r49.x
	mull.u r49.z, r48.w, r49.z
	shl.b r2.y, r48.w, 2
	shl.b r49.x, r49.x, 16
	shl.b r49.z, r49.z, 16
	add.u r49.x, r49.x, r49.y
	add.u r49.z, r49.z, r49.x
	(ss)add.u r2.x, r49.z, r0.x
	(nop3) add.u r48.w, r48.w, 1
	(rpt2)nop
	stp.u32 p[r2.y], r2.x, 1
	jump #l8
l29:
	(jp)mull.u r3.w, r0.x, 7
	mov.u32u32 r5.x, 0xcccccccd
	madsh.m16 r3.w, c4.z, r0.x, r3.w
	mov.u32u32 r5.y, 0xcccd0000
	mull.u r2.z, r0.x, r0.x
	and.b r2.w, r0.x, 3
	and.b r4.z, r3.w, c5.z
	shr.b r4.w, r3.w, 16
	madsh.m16 r2.z, r0.x, r0.x, r2.z
	cov.u32s16 hr5.z, r2.w
	mull.u r6.z, r4.z, c5.y
	mull.u r5.z, r4.z, c5.w
	mull.u r5.w, r4.z, c5.x
	madsh.m16 r5.x, r4.z, r5.x, r6.z
	madsh.m16 r5.y, r4.w, r5.y, c6.x
	madsh.m16 r5.z, c5.w, r4.z, r5.z
	madsh.m16 r5.w, c5.x, r4.z, r5.w
	madsh.m16 r4.z, c5.y, r4.z, r5.x
	mull.u r6.x, r4.w, c5.w
	mull.u r6.y, r4.w, c5.x
	shr.b r5.w, r5.w, 16
	cmps.u.lt hr11.x, r4.z, r5.z
	add.u r5.y, r4.z, r5.y
	madsh.m16 r6.x, c5.w, r4.w, r6.x
	madsh.m16 r4.w, c5.x, r4.w, r6.y
	cov.u16s32 r6.w, hr11.x
	cmps.u.lt hr10.z, r5.y, r4.z
	shr.b r6.x, r6.x, 16
	madsh.m16 r2.z, r0.x, r0.x, r2.z
	sad.s32 r4.w, r4.w, r6.w, r5.w
	cov.u16s32 r7.x, hr10.z
	mova a0.x, hr5.z
	cov.u32f32 r2.z, r2.z
	shrm r3.x, 1, r0.x, 3
	sad.s32 r4.w, r4.w, r7.x, r6.x
	clz.b r3.y, r0.x
	shr.b hr14.z, r0.x, 16
	cov.u32s16 hr6.x, r3.x
	shr.b r4.w, r4.w, 6
	sqrt r2.z, r2.z
	mov.u32u32 r3.z, r<a0.x + 3>
	sub.u r4.x, 31, r3.y
	cov.u32u16 hr0.z, r0.x
	mull.u r7.z, r4.w, 80
	cbits.b hr14.z, hr14.z
	madsh.m16 r4.w, c4.w, r4.w, r7.z
	sel.b32 r4.x, r4.x, r0.x, r3.y
	(nop1) cbits.b hr0.z, hr0.z
	sub.u r3.w, r3.w, r4.w
	cov.s32f16 hr8.x, r4.x
	(ss)add.f r3.z, r3.z, r2.z
	add.u r0.z, hr14.z, hr0.z
	shl.b r3.w, r3.w, 2
	cov.u16u32 r4.y, hr8.x
	(ul)mov.u32u32 r<a0.x + 3>, r3.z
	mova a0.x, hr6.x
	(rpt2)nop
	ldp.u32 r7.w, p[r3.w], 1
	(rpt2)nop
	(ul)mov.u32u32 r0.w, r<a0.x + 3>
	(rpt2)nop
	mul.f r1.x, r0.w, (4.0)
	(nop2) mul.f r0.w, c4.x, r0.w
	cmps.f.lt r1.y, r1.x, (0.0)
	floor.f r0.w, r0.w
	(nop3) min.f r1.x, r1.x, c4.y
	(nop3) sel.b32 r0.w, r0.w, r1.y, r1.x
	cov.f32f16 hr1.z, r0.w
	(rpt2)nop
	cov.u16u32 r1.z, hr1.z
	(rpt2)nop
	(nop3) shlg r4.y, 16, r4.y, r1.z
	(sy)(nop3) sad.s32 r4.y, r4.y, r7.w, r0.z
	(rpt2)nop
	stib.b.untyped.1d.u32.1.imm.base0 r4.y, r0.x, 0
	end
