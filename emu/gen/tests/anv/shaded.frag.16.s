// ANV 25.0's code for shaded.frag, in SIMD16.
(W) add (32|M0) r19.0<1>:uw r1.4<1;4,0>:uw 0x11001010:v
math.inv (16|M0) r21.0<1>:f r12.0<8;8,1>:f {Compacted}
mov (16|M0) r12.0<1>:f r19.4<8;4,1>:uw
mov (16|M0) r10.0<1>:f r19.0<8;4,1>:uw
(W) mov (1|M0) f1.0<1>:uw r1.14<0;1,0>:uw
add (16|M0) r32.0<1>:f r12.0<8;8,1>:f 0.5:f
add (16|M0) r30.0<1>:f r10.0<8;8,1>:f 0.5:f
mov (16|M0) r36.0<1>:d r32.0<8;8,1>:f {Compacted}
mov (16|M0) r34.0<1>:d r30.0<8;8,1>:f {Compacted}
add (16|M0) r38.0<1>:d r36.0<8;8,1>:d 2:d {Compacted}
(f1.0) cmp (16|M0) (ne)f1.0 null<1>:d r34.0<8;8,1>:d r38.0<8;8,1>:d
(~f1.0.any4h) halt (16|M0) L288 L304
pln (16|M0) r42.0<1>:f r14.0<0;1,0>:f r2.0<8;8,1>:f {Compacted}
pln (16|M0) r23.0<1>:f r14.4<0;1,0>:f r2.0<8;8,1>:f {Compacted}
pln (16|M0) r119.0<1>:f r16.0<0;1,0>:f r6.0<8;8,1>:f {Compacted}
(W) mov (1|M0) r44.0<1>:d 1073741824:d
mov (16|M0) r39.0<1>:f r18.3<0;1,0>:d {Compacted}
add (16|M0) r27.0<1>:f r42.1<2;2,0>:f -r42.0<2;2,0>:f
mul (16|M0) r125.0<1>:f r42.0<8;8,1>:f r21.0<8;8,1>:f {Compacted}
add (16|M0) r25.0<1>:f -r23.0<4>.xyxy:f r23.0<4>.zwzw:f {Align16}
mul (16|M0) r41.0<1>:f r39.0<8;8,1>:f 0.125:f
add (16|M0) r29.0<1>:f r25.0<8;8,1>:f r27.0<8;8,1>:f {Compacted}
mad (16|M0) r121.0<1>:f r41.0<2;1>:f r29.0<2;1>:f r44.0<0>:f
L288:
halt (16|M0) L304 L304
L304:
mov (16|M0) r123.0<1>:f 1.0:f
(f1.0) sendsc (16|M0) null:ud r125 r119 0x1A5 0x04031000 {EOT} // wr:2+6, rd:0; render target 0 write
