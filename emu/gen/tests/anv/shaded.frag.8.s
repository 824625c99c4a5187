// ANV 25.0's code for shaded.frag, in SIMD8.
(W) add (16|M0) r9.0<1>:uw r1.4<1;4,0>:uw 0x11001010:v
math.inv (8|M0) r11.0<1>:f r7.0<8;8,1>:f {Compacted}
mov (8|M0) r0.0<1>:f r9.0<8;4,1>:uw
mov (8|M0) r6.0<1>:f r9.4<8;4,1>:uw
(W) mov (1|M0) f1.0<1>:uw r1.14<0;1,0>:uw
add (8|M0) r17.0<1>:f r0.0<8;8,1>:f 0.5:f
add (8|M0) r18.0<1>:f r6.0<8;8,1>:f 0.5:f
mov (8|M0) r19.0<1>:d r17.0<8;8,1>:f {Compacted}
mov (8|M0) r20.0<1>:d r18.0<8;8,1>:f {Compacted}
add (8|M0) r21.0<1>:d r20.0<8;8,1>:d 2:d {Compacted}
(f1.0) cmp (8|M0) (ne)f1.0 null<1>:d r19.0<8;8,1>:d r21.0<8;8,1>:d
(~f1.0.any4h) halt (8|M0) L288 L304
pln (8|M0) r24.0<1>:f r8.0<0;1,0>:f r2.0<8;8,1>:f {Compacted}
pln (8|M0) r13.0<1>:f r8.4<0;1,0>:f r2.0<8;8,1>:f {Compacted}
pln (8|M0) r123.0<1>:f r10.0<0;1,0>:f r4.0<8;8,1>:f {Compacted}
mov (8|M0) r22.0<1>:f r12.3<0;1,0>:d {Compacted}
(W) mov (1|M0) r25.0<1>:d 1073741824:d
add (8|M0) r15.0<1>:f r24.1<2;2,0>:f -r24.0<2;2,0>:f
mul (8|M0) r126.0<1>:f r24.0<8;8,1>:f r11.0<8;8,1>:f {Compacted}
add (8|M0) r14.0<1>:f -r13.0<4>.xyxy:f r13.0<4>.zwzw:f {Align16}
mul (8|M0) r23.0<1>:f r22.0<8;8,1>:f 0.125:f
add (8|M0) r16.0<1>:f r14.0<8;8,1>:f r15.0<8;8,1>:f {Compacted}
mad (8|M0) r124.0<1>:f r23.0<2;1>:f r16.0<2;1>:f r25.0<0>:f
L288:
halt (8|M0) L304 L304
L304:
mov (8|M0) r125.0<1>:f 1.0:f
(f1.0) sendsc (8|M0) null:ud r126 r123 0xE5 0x02031400 {EOT} // wr:1+3, rd:0; render target 0 write
