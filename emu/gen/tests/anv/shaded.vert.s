// ANV 25.0's code for shaded.vert.
mul (8|M0) r13.0<1>:f r2.0<8;8,1>:f r5.0<8;8,1>:f {Compacted}
mul (8|M0) r14.0<1>:f r3.0<8;8,1>:f r5.0<8;8,1>:f {Compacted}
(W) mov (1|M0) r25.0<1>:d 1056964608:d
add (8|M0) r0.0<1>:d r8.0<8;8,1>:d 1:d {Compacted}
mov (8|M0) r9.0<1>:ud 0x0:ud {Compacted}
mov (8|M0) r10.0<1>:ud 0x0:ud {Compacted}
mov (8|M0) r11.0<1>:ud 0x0:ud {Compacted}
mov (8|M0) r12.0<1>:ud 0x0:ud {Compacted}
mov (8|M0) r15.0<1>:f 0.5:f
mov (8|M0) r16.0<1>:f r5.0<8;8,1>:f {Compacted}
mad (8|M0) r17.0<1>:f r25.0<0;0>:f r2.0<2;1>:f r25.0<0>:f
mad (8|M0) r18.0<1>:f r25.0<0;0>:f r3.0<2;1>:f r25.0<0>:f
add (8|M0) r122.0<1>:d r0.0<8;8,1>:d r6.0<8;8,1>:d {Compacted}
sends (8|M0) null:ud r1 r9 0x206 0x02080007 // wr:1h+8, rd:0; URB write at 0
mov (8|M0) r21.0<1>:f r4.0<8;8,1>:f {Compacted}
sends (8|M0) null:ud r1 r17 0x206 0x02080047 // wr:1h+8, rd:0; URB write at 4
(W) mov (8|M0) r126.0<1>:ud r1.0<8;8,1>:ud {Compacted}
sends (8|M0) null:ud r126 r122 0x126 0x02080067 {EOT} // wr:1h+4, rd:0; URB write at 6
