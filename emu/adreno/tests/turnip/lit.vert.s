; Turnip 25.0's code for lit.vert.
	rcp r1.w, r0.w
	mul.f r1.y, r0.x, c1.x
	mul.f r1.z, r0.y, c1.x
	(nop1) add.u r1.x, r1.x, 3
	(ss)(rpt1)mad.f32 r2.x, (r)r1.y, r1.w, c1.y
	end
