; Turnip 25.0's code for reduce.comp.
	add.u r48.x, r48.x, c1.x
	shl.b r48.w, r48.x, 8
	shl.b r0.w, r0.x, 2
	mov.u32u32 r1.x, 0
	cmps.s.eq p0.x, r0.x, 0
	(ss)add.u r1.y, r48.w, r0.x
	(nop2) shl.b r1.z, r48.x, 1
	(nop1) mull.u r1.w, r1.y, c4.x
	(nop3) madsh.m16 r1.y, c4.x, r1.y, r1.w
	(nop3) add.u r1.y, r1.y, 7
	(nop3) and.b r1.y, r1.y, c4.y
	(rpt2)nop
	stl.u32 l[r0.w], r1.y, 1
	predt
	stl.u32 l[r1.x+1024], r1.x, 1
	prede
	(rpt6)nop
	mov.u32u32 r2.x, 1024
	fence.r.w
	(sy)(ss)cmps.u.lt p0.x, r0.x, 128
	bar.g
	(ss)(rpt4)nop
	(sy)atomic.max.untyped.1d.u32.1.l r2.y, l[r2.x], r1.y
	nop
	predt
	ldl.u32 r2.z, l[r0.w+512], 1
	ldl.u32 r2.w, l[r0.w], 1
	(ss)(nop3) add.u r2.w, r2.w, r2.z
	(rpt2)nop
	stl.u32 l[r0.w], r2.w, 1
	prede
	(rpt6)nop
	fence.r.w
	(sy)(ss)cmps.u.lt p0.x, r0.x, 64
	bar.g
	(rpt5)nop
	(sy)(ss)predt
	ldl.u32 r3.x, l[r0.w+256], 1
	ldl.u32 r3.y, l[r0.w], 1
	(ss)(nop3) add.u r3.y, r3.y, r3.x
	(rpt2)nop
	stl.u32 l[r0.w], r3.y, 1
	prede
	(rpt6)nop
	fence.r.w
	(sy)(ss)cmps.u.lt p0.x, r0.x, 32
	bar.g
	(rpt5)nop
	(sy)(ss)predt
	ldl.u32 r3.z, l[r0.w+128], 1
	ldl.u32 r3.w, l[r0.w], 1
	(ss)(nop3) add.u r3.w, r3.w, r3.z
	(rpt2)nop
	stl.u32 l[r0.w], r3.w, 1
	prede
	(rpt6)nop
	fence.r.w
	(sy)(ss)cmps.u.lt p0.x, r0.x, 16
	bar.g
	(rpt5)nop
	(sy)(ss)predt
	ldl.u32 r0.y, l[r0.w+64], 1
	ldl.u32 r0.z, l[r0.w], 1
	(ss)(nop3) add.u r0.z, r0.z, r0.y
	(rpt2)nop
	stl.u32 l[r0.w], r0.z, 1
	prede
	(rpt6)nop
	fence.r.w
	(sy)(ss)cmps.u.lt p0.x, r0.x, 8
	bar.g
	(rpt5)nop
	(sy)(ss)predt
	ldl.u32 r1.w, l[r0.w+32], 1
	ldl.u32 r2.x, l[r0.w], 1
	(ss)(nop3) add.u r2.x, r2.x, r1.w
	(rpt2)nop
	stl.u32 l[r0.w], r2.x, 1
	prede
	(rpt6)nop
	fence.r.w
	(sy)(ss)mov.u32u32 r2.y, 4
	cmps.u.lt p0.x, r0.x, 4
	bar.g
	(rpt5)nop
	(sy)(ss)predt
	ldl.u32 r2.z, l[r0.w+16], 1
	ldl.u32 r2.w, l[r0.w], 1
	(ss)(nop3) add.u r2.w, r2.w, r2.z
	(rpt2)nop
	stl.u32 l[r0.w], r2.w, 1
	prede
	(rpt6)nop
	fence.r.w
	(sy)(ss)cmps.u.lt p0.x, r0.x, 2
	bar.g
	(rpt5)nop
	(sy)(ss)predt
	ldl.u32 r3.x, l[r0.w+8], 1
	ldl.u32 r3.y, l[r0.w], 1
	(ss)(nop3) add.u r3.y, r3.y, r3.x
	(rpt2)nop
	stl.u32 l[r0.w], r3.y, 1
	prede
	(rpt6)nop
	fence.r.w
	(sy)(ss)cmps.s.eq p0.x, r0.x, 0
	bar.g
	(rpt5)nop
	(sy)(ss)predt
	ldl.u32 r3.z, l[r1.x+4], 1
	ldl.u32 r3.w, l[r0.w], 1
	(ss)(nop3) add.u r3.w, r3.w, r3.z
	(rpt2)nop
	stl.u32 l[r0.w], r3.w, 1
	prede
	(rpt6)nop
	fence.r.w
	(ss)nop
	(sy)bar.g
	(sy)(ss)predt
	ldl.u32 r0.x, l[r1.x], 1
	ldl.u32 r0.y, l[r1.x+1024], 1
	(ss)nop
	stib.b.untyped.1d.u32.2.imm.base0 r0.x, r1.z, 0
	prede
	(rpt6)nop
	(ss)shr.b r1.z, r1.y, 16
	mov.u32u32 r1.w, 0xaaaaaaab
	mov.u32u32 r3.y, 0xaaab0000
	mull.u r2.x, r1.y, c5.x
	mull.u r0.z, r1.y, c5.y
	mull.u r2.w, r1.z, c5.y
	mull.u r3.x, r1.z, c4.w
	madsh.m16 r1.w, r1.y, r1.w, r2.x
	madsh.m16 r0.z, c5.y, r1.y, r0.z
	madsh.m16 r2.w, c5.y, r1.z, r2.w
	madsh.m16 r3.x, c4.w, r1.z, r3.x
	madsh.m16 r1.w, c5.x, r1.y, r1.w
	madsh.m16 r1.z, r1.z, r3.y, c5.z
	mull.u r0.w, r1.y, c4.w
	shr.b r2.w, r2.w, 16
	cmps.u.lt hr1.x, r1.w, r0.z
	add.u r1.z, r1.w, r1.z
	(nop1) madsh.m16 r0.w, c4.w, r1.y, r0.w
	cov.u16s32 r2.z, hr1.x
	cmps.u.lt hr3.x, r1.z, r1.w
	(nop2) shr.b r0.w, r0.w, 16
	cov.u16s32 r3.z, hr3.x
	(nop3) sad.s32 r3.x, r3.x, r2.z, r0.w
	(nop3) sad.s32 r3.x, r3.x, r3.z, r2.w
	(nop3) shr.b r3.x, r3.x, 1
	(nop1) mull.u r3.w, r3.x, 3
	(nop3) madsh.m16 r3.x, c4.z, r3.x, r3.w
	(nop3) sub.u r3.x, r1.y, r3.x
	(nop3) cmps.s.ne p0.y, r3.x, 0
	(rpt2)nop
	br !p0.y, #l183
	mov.u32u32 r49.x, 0
	mov.u32u32 r0.x, r1.x
	mov.u32u32 r0.y, r1.x
	mov.u32u32 r0.z, r1.x
	(rpt3)nop
	brcst.active.w2 (u32)(x)r0.x, r1.y
	(sy)(nop3) add.u r1.y, r1.y, r0.x
	(rpt2)nop
	brcst.active.w4 (u32)(x)r0.y, r1.y
	(sy)(nop3) add.u r1.y, r1.y, r0.y
	(rpt2)nop
	brcst.active.w8 (u32)(x)r0.z, r1.y
	(sy)add.u r1.y, r1.y, r0.z
l171:
	(ss)mov.u32u32 r0.w, r49.x
	(rpt2)nop
	add.u r0.w, r1.y, r0.w
	getlast.w8 #l178
	(rpt1)nop
	mov.u32u32 r49.x, r0.w
	getone #l171
l178:
	(ss)(jp)mov.u32u32 r1.z, r49.x
	getone #l183
	mov.u32u32 r1.y, 0
	(rpt5)nop
	atomic.b.add.untyped.1d.u32.1.uniform.base0 r1.y, r2.y, r1.x
l183:
	(jp)end
