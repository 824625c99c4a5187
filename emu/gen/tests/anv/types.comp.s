// ANV 25.0's code for types.comp.
(W) mov (8|M0) r95.0<1>:ud r0.1<0;1,0>:ud {Compacted}
shl (16|M0) r4.0<1>:d r1.6<0;1,0>:d 0x4:ud
mov (16|M0) r2.0<1>:ud 0x0:ud {Compacted}
(W) add (8|M0) r18.0<1>:d r95.0<0;1,0>:d r1.0<0;1,0>:d {Compacted}
(W) mov (8|M0) r8.0<1>:uw 0x76543210:v
(W) mul (8|M0) r19.0<1>:d r18.0<0;1,0>:d 40:w
(W) add (8|M0) r8.8<1>:uw r8.0<8;8,1>:uw 0x8:uw
mov (16|M0) r57.0<1>:ud r8.0<8;8,1>:uw
add (16|M0) r9.0<1>:d r57.0<8;8,1>:d r4.0<8;8,1>:d {Compacted}
mul (8|M0) acc0.0<1>:ud r9.0<8;8,1>:ud 0xCCCD:uw
mach (8|M0) r11.0<1>:ud r9.0<8;8,1>:ud 0xCCCCCCCD:ud {AccWrEn}
mul (8|M8) acc0.0<1>:ud r10.0<8;8,1>:ud 0xCCCD:uw
mach (8|M8) r12.0<1>:ud r10.0<8;8,1>:ud 0xCCCCCCCD:ud {AccWrEn}
shr (16|M0) r13.0<1>:ud r11.0<8;8,1>:ud 0x5:ud {Compacted}
mul (16|M0) r15.0<1>:d r13.0<8;8,1>:d 40:w
add (16|M0) r17.0<1>:d r9.0<8;8,1>:d -r15.0<8;8,1>:d {Compacted}
add (16|M0) r20.0<1>:d r19.0<0;1,0>:d r17.0<8;8,1>:d {Compacted}
shl (16|M0) r22.0<1>:d r20.0<8;8,1>:d 0x2:ud
send (16|M0) r24:uw r22 0xC 0x04205E01 // wr:2+0, rd:2; untyped read, surface 1
L248:
mul (16|M0) r26.0<1>:d r2.0<8;8,1>:d 7:w
add (16|M0) r100.0<1>:d r24.0<8;8,1>:d r2.0<8;8,1>:d {Compacted}
(W) mov (8|M0) r96.0<1>:ud 0x0:ud {NoDDClr}
(W) and (1|M0) r96.3<1>:ud r0.3<0;1,0>:ud 0xF:ud {NoDDChk,NoDDClr}
(W) and (1|M0) r96.5<1>:ud r0.5<0;1,0>:ud 0xFFFFFC00:ud {NoDDChk}
add (16|M0) r28.0<1>:d r26.0<8;8,1>:d r20.0<8;8,1>:d {Compacted}
mul (8|M0) acc0.0<1>:ud r28.0<8;8,1>:ud 0x851F:uw
mach (8|M0) r30.0<1>:ud r28.0<8;8,1>:ud 0x51EB851F:ud {AccWrEn}
mul (8|M8) acc0.0<1>:ud r29.0<8;8,1>:ud 0x851F:uw
mach (8|M8) r31.0<1>:ud r29.0<8;8,1>:ud 0x51EB851F:ud {AccWrEn}
shr (16|M0) r32.0<1>:ud r30.0<8;8,1>:ud 0x6:ud {Compacted}
mul (16|M0) r34.0<1>:d r32.0<8;8,1>:d 200:w
add (16|M0) r36.0<1>:d r28.0<8;8,1>:d -r34.0<8;8,1>:d {Compacted}
shl (16|M0) r38.0<1>:d r36.0<8;8,1>:d 0x2:ud
shl (16|M0) r40.0<1>:ud r38.0<8;8,1>:ud 0x2:ud {Compacted}
or (16|M0) r98.0<1>:ud r40.0<8;8,1>:ud r8.0<8;8,1>:uw
sends (16|M0) null:ud r96 r98 0x10A 0x020AC3FD // wr:1h+4, rd:0; dword scattered write, stateless
add (16|M0) r2.0<1>:d r2.0<8;8,1>:d 1:d {Compacted}
cmp (16|M0) (ge)f0.0 null<1>:ud r2.0<8;8,1>:ud 0xC8:ud {Compacted}
(~f0.0) while (16|M0) L248
mul (8|M0) r101.0<1>:uq r24.0<4;4,1>:ud 0x23456789:ud
mul (8|M8) r41.0<1>:uq r25.0<4;4,1>:ud 0x23456789:ud
and (16|M0) r46.0<1>:ud r20.0<8;8,1>:ud 0x1F:ud {Compacted}
mov (16|M0) r51.0<1>:w r24.1<32;8,4>:b
and (16|M0) r53.0<1>:ud r24.0<8;8,1>:ud 0x1F:ud {Compacted}
(W) mov (1|M0) r115.0<1>:w 13312:w
mov (8|M0) r107.0<1>:df r24.0<4;4,1>:ud
mov (8|M8) r6.0<1>:df r25.0<4;4,1>:ud
(W) mov (8|M0) r59.0<1>:q 4613937818241073152:q
mov (8|M0) r109.0<1>:df r20.0<4;4,1>:ud
mov (8|M8) r61.0<1>:df r21.0<4;4,1>:ud
mul (8|M0) acc0.0<1>:ud r24.0<8;8,1>:ud 0x851F:uw
(W) mov (8|M0) r97.0<1>:ud 0x0:ud {NoDDClr}
(W) and (1|M0) r97.3<1>:ud r0.3<0;1,0>:ud 0xF:ud {NoDDChk,NoDDClr}
(W) and (1|M0) r97.5<1>:ud r0.5<0;1,0>:ud 0xFFFFFC00:ud {NoDDChk}
(W) mov (8|M0) r91.0<1>:q 4593671619917905920:q
add (8|M0) r103.0<1>:d r101.1<8;4,2>:d r24.0<8;8,1>:d
add (8|M8) r43.0<1>:d r41.1<8;4,2>:d r25.0<8;8,1>:d
mov (8|M0) r104.0<2>:ud r101.0<8;4,2>:ud
mov (8|M8) r44.0<2>:ud r41.0<8;4,2>:ud
mov (16|M0) r116.0<2>:uw r24.0<8;8,1>:ud
mov (16|M0) r118.0<2>:uw r20.0<8;8,1>:ud
mov (16|M0) r120.0<2>:hf r53.0<8;8,1>:ud
mov (16|M0) r122.0<2>:hf r20.0<8;8,1>:ud
mad (8|M0) r111.0<1>:df r109.0<2;1>:df r59.0<2;1>:df r107.0<1>:df
mad (8|M8) r63.0<1>:df r61.0<2;1>:df r59.0<2;1>:df r6.0<1>:df
mach (8|M0) r65.0<1>:ud r24.0<8;8,1>:ud 0x51EB851F:ud {AccWrEn}
mov (8|M0) r104.1<2>:ud r103.0<4;4,1>:ud
mov (8|M8) r44.1<2>:ud r43.0<4;4,1>:ud
mul (16|M0) r50.0<1>:w r116.0<16;8,2>:w r118.0<16;8,2>:w
mov (16|M0) r54.0<1>:uw r120.0<16;8,2>:uw
mov (16|M0) r55.0<1>:uw r122.0<16;8,2>:uw
mul (8|M8) acc0.0<1>:ud r25.0<8;8,1>:ud 0x851F:uw
mul (8|M0) r113.0<1>:df r111.0<4;4,1>:df r91.0<0;1,0>:df
shr (8|M0) r106.0<1>:uq r104.0<4;4,1>:uq r46.0<4;4,1>:ud
mul (8|M8) r93.0<1>:df r63.0<4;4,1>:df r91.0<0;1,0>:df
shr (8|M8) r48.0<1>:uq r44.0<4;4,1>:uq r47.0<4;4,1>:ud
add (16|M0) r52.0<1>:w r50.0<16;16,1>:w r51.0<16;16,1>:w
mad (16|M0) r56.0<1>:hf -r55.0<2;1>:hf r54.0<2;1>:hf r115.0<0>:hf
mach (8|M8) r66.0<1>:ud r25.0<8;8,1>:ud 0x51EB851F:ud {AccWrEn}
mov (8|M0) r1.0<2>:ud r113.0<4;4,1>:df
mov (8|M0) r124.0<2>:ud r106.0<4;4,1>:uq
mov (8|M8) r3.0<2>:ud r93.0<4;4,1>:df
mov (8|M8) r126.0<2>:ud r48.0<4;4,1>:uq
mov (16|M0) r84.0<1>:d r52.0<8;8,1>:w
shr (16|M0) r67.0<1>:ud r65.0<8;8,1>:ud 0x6:ud {Compacted}
mov (8|M0) r94.0<1>:ud r1.0<8;4,2>:ud
mul (16|M0) r87.0<1>:hf r56.0<16;16,1>:hf 4.0:hf
mov (8|M0) r80.0<1>:ud r124.0<8;4,2>:ud
mov (8|M8) r95.0<1>:ud r3.0<8;4,2>:ud
mov (8|M8) r81.0<1>:ud r126.0<8;4,2>:ud
mul (16|M0) r69.0<1>:d r67.0<8;8,1>:d 200:w
mov (16|M0) r88.0<1>:d r87.0<8;8,1>:hf
add (16|M0) r71.0<1>:d r24.0<8;8,1>:d -r69.0<8;8,1>:d {Compacted}
shl (16|M0) r73.0<1>:d r71.0<8;8,1>:d 0x2:ud
shl (16|M0) r75.0<1>:ud r73.0<8;8,1>:ud 0x2:ud {Compacted}
or (16|M0) r99.0<1>:ud r75.0<8;8,1>:ud r8.0<8;8,1>:uw
sends (16|M0) r76:ud r97 r99 0x8A 0x0228C3FD // wr:1h+2, rd:2; dword scattered read, stateless
add (8|M0) r78.0<1>:d r76.0<8;8,1>:d r106.1<8;4,2>:d
add (8|M8) r79.0<1>:d r77.0<8;8,1>:d r48.1<8;4,2>:d
add (16|M0) r82.0<1>:d r78.0<8;8,1>:d r80.0<8;8,1>:d {Compacted}
add (16|M0) r86.0<1>:d r82.0<8;8,1>:d r84.0<8;8,1>:d {Compacted}
add (16|M0) r90.0<1>:d r86.0<8;8,1>:d r88.0<8;8,1>:d {Compacted}
add (16|M0) r100.0<1>:d r90.0<8;8,1>:d r94.0<8;8,1>:d {Compacted}
sends (16|M0) null:ud r22 r100 0x8C 0x04025E01 // wr:2+2, rd:0; untyped write, surface 1
(W) mov (8|M0) r126.0<1>:ud r0.0<8;8,1>:ud {Compacted}
(W) send (16|M0) null:uw r126 0x27 0x02000010 {EOT} // wr:1+0, rd:0; thread spawner
