// ANV 25.0's code for reduce.comp.
shl (16|M0) r27.0<1>:d r1.6<0;1,0>:d 0x5:ud
shl (16|M16) r6.0<1>:d r1.6<0;1,0>:d 0x5:ud
(W) mov (8|M0) r10.0<1>:uw 0x76543210:v
(W) add (8|M0) r10.8<1>:uw r10.0<8;8,1>:uw 0x8:uw
(W) add (16|M0) r11.0<1>:uw r10.0<16;16,1>:uw 0x10:uw
mov (16|M0) r34.0<1>:ud r10.0<8;8,1>:uw
mov (16|M16) r8.0<1>:ud r11.0<8;8,1>:uw
add (16|M0) (eq)f0.0 r1.0<1>:d r34.0<8;8,1>:d r27.0<8;8,1>:d {Compacted}
add (16|M16) (eq)f0.0 r12.0<1>:d r8.0<8;8,1>:d r6.0<8;8,1>:d
(f0.0) if (32|M0) L232 L232
mov (16|M0) r14.0<1>:ud 0x0:ud {Compacted}
mov (16|M0) r16.0<1>:ud 0x0:ud {Compacted}
send (16|M0) null:uw r14 0xC 0x08025EFE // wr:4+0, rd:0; untyped write, shared memory
mov (16|M16) r15.0<1>:ud 0x0:ud
mov (16|M16) r17.0<1>:ud 0x0:ud
send (16|M16) null:uw r15 0xC 0x08025EFE // wr:4+0, rd:0; untyped write, shared memory
L232:
endif (32|M0) L248
L248:
mul (8|M0) acc0.0<1>:ud r1.0<8;8,1>:ud 0xCCCD:uw
and (16|M0) r51.0<1>:ud r1.0<8;8,1>:ud 0x3:ud {Compacted}
and (16|M16) r27.0<1>:ud r12.0<8;8,1>:ud 0x3:ud
shl (16|M0) r3.0<1>:d r1.0<8;8,1>:d 0x2:ud
shl (16|M16) r38.0<1>:d r12.0<8;8,1>:d 0x2:ud
mach (8|M0) r36.0<1>:ud r1.0<8;8,1>:ud 0xCCCCCCCD:ud {AccWrEn}
xor (16|M0) r30.0<1>:ud r34.0<8;8,1>:ud r51.0<8;8,1>:ud {Compacted}
xor (16|M16) r32.0<1>:ud r8.0<8;8,1>:ud r27.0<8;8,1>:ud
add (16|M0) r5.0<1>:d r3.0<8;8,1>:d 4:d {Compacted}
add (16|M16) r40.0<1>:d r38.0<8;8,1>:d 4:d
mul (8|M8) acc0.0<1>:ud r2.0<8;8,1>:ud 0xCCCD:uw
mach (8|M8) r37.0<1>:ud r2.0<8;8,1>:ud 0xCCCCCCCD:ud {AccWrEn}
mul (8|M16) acc0.0<1>:ud r12.0<8;8,1>:ud 0xCCCD:uw
shr (16|M0) r42.0<1>:ud r36.0<8;8,1>:ud 0x6:ud {Compacted}
mach (8|M16) r14.0<1>:ud r12.0<8;8,1>:ud 0xCCCCCCCD:ud {AccWrEn}
mul (16|M0) r44.0<1>:d r42.0<8;8,1>:d 80:w
mul (8|M24) acc0.0<1>:ud r13.0<8;8,1>:ud 0xCCCD:uw
add (16|M0) r46.0<1>:d r1.0<8;8,1>:d -r44.0<8;8,1>:d {Compacted}
mach (8|M24) r15.0<1>:ud r13.0<8;8,1>:ud 0xCCCCCCCD:ud {AccWrEn}
shl (16|M0) r48.0<1>:d r46.0<8;8,1>:d 0x2:ud
shr (16|M16) r16.0<1>:ud r14.0<8;8,1>:ud 0x6:ud
send (16|M0) r50:uw r48 0xC 0x04205E01 // wr:2+0, rd:2; untyped read, surface 1
mul (16|M16) r18.0<1>:d r16.0<8;8,1>:d 80:w
add (16|M16) r20.0<1>:d r12.0<8;8,1>:d -r18.0<8;8,1>:d
shl (16|M16) r22.0<1>:d r20.0<8;8,1>:d 0x2:ud
send (16|M16) r24:uw r22 0xC 0x04205E01 // wr:2+0, rd:2; untyped read, surface 1
mul (16|M0) r26.0<1>:d r50.0<8;8,1>:d r1.0<8;8,1>:d {Compacted}
mul (16|M16) r28.0<1>:d r24.0<8;8,1>:d r12.0<8;8,1>:d
(W) mov (16|M0) a0.0<1>:uw 0x340:uw
shl (16|M0) a0.0<1>:uw r30.0<16;8,2>:w 0x2:uw
add (16|M0) a0.0<1>:uw a0.0<8;8,1>:uw 0x340:uw
mov (16|M0) r34.0<1>:ud r[a0.0]<1,0>:ud
(W) mov (16|M16) a0.0<1>:uw 0x340:uw
shl (16|M16) a0.0<1>:uw r32.0<16;8,2>:w 0x2:uw
add (16|M16) a0.0<1>:uw a0.0<8;8,1>:uw 0x340:uw
mov (16|M16) r36.0<1>:ud r[a0.0]<1,0>:ud
sends (16|M0) null:ud r5 r34 0x8C 0x04025EFE // wr:2+2, rd:0; untyped write, shared memory
sends (16|M16) null:ud r40 r36 0x8C 0x04025EFE // wr:2+2, rd:0; untyped write, shared memory
(W) send (1|M0) r42:uw r0 0xA 0x0219E000 // wr:1h+0, rd:1; fence
(W) mov (8|M0) r43.0<1>:ud 0x0:ud {Compacted}
(W) and (1|M0) r43.2<1>:ud r0.2<0;1,0>:ud 0x8F000000:ud
(W) send (32|M0) null:uw r43 0x3 0x02000004 // wr:1+0, rd:0; barrier
(W) wait n0.0<0;1,0>:ud
shl (16|M0) r52.0<1>:d -r1.0<8;8,1>:d 0x2:ud
shl (16|M16) r44.0<1>:d -r12.0<8;8,1>:d 0x2:ud
mov (16|M0) (eq)f0.0 null<1>:ud r10.0<8;8,1>:uw
mov (16|M16) (eq)f0.0 null<1>:ud r11.0<8;8,1>:uw
add (16|M0) r54.0<1>:d r52.0<8;8,1>:d 3840:d {Compacted}
add (16|M16) r46.0<1>:d r44.0<8;8,1>:d 3840:d
send (16|M0) r56:uw r54 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
send (16|M16) r48:uw r46 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
(W) mov (16|M0) r14.0<1>:ud 0x0:ud {Compacted}
mov (16|M0) r14.0<1>:ud r56.0<8;8,1>:ud {Compacted}
(W) mov (16|M16) r7.0<1>:ud 0x0:ud
mov (16|M16) r7.0<1>:ud r48.0<8;8,1>:ud
(W) sel (8|M0) (ge)f0.0 r14.1<2>:ud r14.0<8;4,2>:ud r14.1<8;4,2>:ud
(W) sel (8|M0) (ge)f0.0 r7.1<2>:ud r7.0<8;4,2>:ud r7.1<8;4,2>:ud
(W) sel (4|M0) (ge)f0.0 r14.2<4>:ud r14.1<8;2,4>:ud r14.2<8;2,4>:ud
(W) sel (4|M0) (ge)f0.0 r7.2<4>:ud r7.1<8;2,4>:ud r7.2<8;2,4>:ud
(W) sel (4|M0) (ge)f0.0 r14.3<4>:ud r14.1<8;2,4>:ud r14.3<8;2,4>:ud
(W) sel (4|M0) (ge)f0.0 r7.3<4>:ud r7.1<8;2,4>:ud r7.3<8;2,4>:ud
(W) sel (4|M0) (ge)f0.0 r14.4<1>:ud r14.3<0;1,0>:ud r14.4<4;4,1>:ud
(W) sel (4|M0) (ge)f0.0 r15.4<1>:ud r15.3<0;1,0>:ud r15.4<4;4,1>:ud
(W) sel (4|M0) (ge)f0.0 r7.4<1>:ud r7.3<0;1,0>:ud r7.4<4;4,1>:ud
(W) sel (4|M0) (ge)f0.0 r8.4<1>:ud r8.3<0;1,0>:ud r8.4<4;4,1>:ud
(W) sel (8|M0) (ge)f0.0 r15.0<1>:ud r14.7<0;1,0>:ud r15.0<8;8,1>:ud
(W) sel (8|M0) (ge)f0.0 r8.0<1>:ud r7.7<0;1,0>:ud r8.0<8;8,1>:ud
(W) sel (16|M0) (ge)f0.0 r7.0<1>:ud r15.7<0;1,0>:ud r7.0<8;8,1>:ud
(f0.0) if (32|M0) L1448 L1448
mov (8|M0) r19.0<1>:ud 0x0:ud {Compacted}
mov (8|M0) r20.0<1>:ud r8.7<0;1,0>:ud
sends (8|M0) null:ud r19 r20 0x4C 0x02009CFE // wr:1+1, rd:0; untyped atomic, shared memory
mov (8|M8) r21.0<1>:ud 0x0:ud {Compacted}
mov (8|M8) r22.0<1>:ud r8.7<0;1,0>:ud
sends (8|M8) null:ud r21 r22 0x4C 0x02009CFE // wr:1+1, rd:0; untyped atomic, shared memory
mov (8|M16) r23.0<1>:ud 0x0:ud
mov (8|M16) r24.0<1>:ud r8.7<0;1,0>:ud
sends (8|M16) null:ud r23 r24 0x4C 0x02009CFE // wr:1+1, rd:0; untyped atomic, shared memory
mov (8|M24) r25.0<1>:ud 0x0:ud
mov (8|M24) r26.0<1>:ud r8.7<0;1,0>:ud
sends (8|M24) null:ud r25 r26 0x4C 0x02009CFE // wr:1+1, rd:0; untyped atomic, shared memory
L1448:
endif (32|M0) L1464
L1464:
(W) send (1|M0) r49:uw r0 0xA 0x0219E000 // wr:1h+0, rd:1; fence
(W) mov (8|M0) r50.0<1>:ud 0x0:ud {Compacted}
(W) and (1|M0) r50.2<1>:ud r0.2<0;1,0>:ud 0x8F000000:ud
(W) send (32|M0) null:uw r50 0x3 0x02000004 // wr:1+0, rd:0; barrier
(W) wait n0.0<0;1,0>:ud
add (16|M0) r57.0<1>:d r1.0<8;8,1>:d 512:d {Compacted}
add (16|M16) r51.0<1>:d r12.0<8;8,1>:d 512:d
cmp (16|M0) (lt)f0.0 r59.0<1>:ud r57.0<8;8,1>:ud 0x3C0:ud {Compacted}
cmp (16|M0) (lt)f0.0 r61.0<1>:ud r1.0<8;8,1>:ud 0x200:ud {Compacted}
cmp (16|M16) (lt)f0.0 r53.0<1>:ud r51.0<8;8,1>:ud 0x3C0:ud
cmp (16|M16) (lt)f0.0 r55.0<1>:ud r12.0<8;8,1>:ud 0x200:ud
and (16|M0) (ne)f0.0 null<1>:ud r61.0<8;8,1>:ud r59.0<8;8,1>:ud {Compacted}
and (16|M16) (ne)f0.0 null<1>:ud r55.0<8;8,1>:ud r53.0<8;8,1>:ud
(f0.0) if (32|M0) L1792 L1792
add (16|M0) r62.0<1>:d r3.0<8;8,1>:d 2052:d {Compacted}
add (16|M16) r56.0<1>:d r38.0<8;8,1>:d 2052:d
send (16|M0) r66:uw r5 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
send (16|M16) r60:uw r40 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
send (16|M0) r64:uw r62 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
send (16|M16) r58:uw r56 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
add (16|M0) r68.0<1>:d r66.0<8;8,1>:d r64.0<8;8,1>:d {Compacted}
add (16|M16) r62.0<1>:d r60.0<8;8,1>:d r58.0<8;8,1>:d
sends (16|M0) null:ud r5 r68 0x8C 0x04025EFE // wr:2+2, rd:0; untyped write, shared memory
sends (16|M16) null:ud r40 r62 0x8C 0x04025EFE // wr:2+2, rd:0; untyped write, shared memory
L1792:
endif (32|M0) L1808
L1808:
(W) send (1|M0) r63:uw r0 0xA 0x0219E000 // wr:1h+0, rd:1; fence
(W) mov (8|M0) r64.0<1>:ud 0x0:ud {Compacted}
(W) and (1|M0) r64.2<1>:ud r0.2<0;1,0>:ud 0x8F000000:ud
(W) send (32|M0) null:uw r64 0x3 0x02000004 // wr:1+0, rd:0; barrier
(W) wait n0.0<0;1,0>:ud
add (16|M0) r69.0<1>:d r1.0<8;8,1>:d 256:d {Compacted}
add (16|M16) r65.0<1>:d r12.0<8;8,1>:d 256:d
cmp (16|M0) (lt)f0.0 r71.0<1>:ud r69.0<8;8,1>:ud 0x3C0:ud {Compacted}
cmp (16|M0) (lt)f0.0 r73.0<1>:ud r1.0<8;8,1>:ud 0x100:ud {Compacted}
cmp (16|M16) (lt)f0.0 r67.0<1>:ud r65.0<8;8,1>:ud 0x3C0:ud
cmp (16|M16) (lt)f0.0 r69.0<1>:ud r12.0<8;8,1>:ud 0x100:ud
and (16|M0) (ne)f0.0 null<1>:ud r73.0<8;8,1>:ud r71.0<8;8,1>:ud {Compacted}
and (16|M16) (ne)f0.0 null<1>:ud r69.0<8;8,1>:ud r67.0<8;8,1>:ud
(f0.0) if (32|M0) L2136 L2136
add (16|M0) r76.0<1>:d r3.0<8;8,1>:d 1028:d {Compacted}
add (16|M16) r70.0<1>:d r38.0<8;8,1>:d 1028:d
send (16|M0) r80:uw r5 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
send (16|M16) r74:uw r40 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
send (16|M0) r78:uw r76 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
send (16|M16) r72:uw r70 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
add (16|M0) r82.0<1>:d r80.0<8;8,1>:d r78.0<8;8,1>:d {Compacted}
add (16|M16) r76.0<1>:d r74.0<8;8,1>:d r72.0<8;8,1>:d
sends (16|M0) null:ud r5 r82 0x8C 0x04025EFE // wr:2+2, rd:0; untyped write, shared memory
sends (16|M16) null:ud r40 r76 0x8C 0x04025EFE // wr:2+2, rd:0; untyped write, shared memory
L2136:
endif (32|M0) L2152
L2152:
(W) send (1|M0) r77:uw r0 0xA 0x0219E000 // wr:1h+0, rd:1; fence
(W) mov (8|M0) r78.0<1>:ud 0x0:ud {Compacted}
(W) and (1|M0) r78.2<1>:ud r0.2<0;1,0>:ud 0x8F000000:ud
(W) send (32|M0) null:uw r78 0x3 0x02000004 // wr:1+0, rd:0; barrier
(W) wait n0.0<0;1,0>:ud
add (16|M0) r83.0<1>:d r1.0<8;8,1>:d 128:d {Compacted}
add (16|M16) r79.0<1>:d r12.0<8;8,1>:d 128:d
cmp (16|M0) (lt)f0.0 r85.0<1>:ud r83.0<8;8,1>:ud 0x3C0:ud {Compacted}
cmp (16|M0) (lt)f0.0 r87.0<1>:ud r1.0<8;8,1>:ud 0x80:ud {Compacted}
cmp (16|M16) (lt)f0.0 r81.0<1>:ud r79.0<8;8,1>:ud 0x3C0:ud
cmp (16|M16) (lt)f0.0 r83.0<1>:ud r12.0<8;8,1>:ud 0x80:ud
and (16|M0) (ne)f0.0 null<1>:ud r87.0<8;8,1>:ud r85.0<8;8,1>:ud {Compacted}
and (16|M16) (ne)f0.0 null<1>:ud r83.0<8;8,1>:ud r81.0<8;8,1>:ud
(f0.0) if (32|M0) L2480 L2480
add (16|M0) r90.0<1>:d r3.0<8;8,1>:d 516:d {Compacted}
add (16|M16) r84.0<1>:d r38.0<8;8,1>:d 516:d
send (16|M0) r94:uw r5 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
send (16|M16) r88:uw r40 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
send (16|M0) r92:uw r90 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
send (16|M16) r86:uw r84 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
add (16|M0) r96.0<1>:d r94.0<8;8,1>:d r92.0<8;8,1>:d {Compacted}
add (16|M16) r90.0<1>:d r88.0<8;8,1>:d r86.0<8;8,1>:d
sends (16|M0) null:ud r5 r96 0x8C 0x04025EFE // wr:2+2, rd:0; untyped write, shared memory
sends (16|M16) null:ud r40 r90 0x8C 0x04025EFE // wr:2+2, rd:0; untyped write, shared memory
L2480:
endif (32|M0) L2496
L2496:
(W) send (1|M0) r91:uw r0 0xA 0x0219E000 // wr:1h+0, rd:1; fence
(W) mov (8|M0) r92.0<1>:ud 0x0:ud {Compacted}
(W) and (1|M0) r92.2<1>:ud r0.2<0;1,0>:ud 0x8F000000:ud
(W) send (32|M0) null:uw r92 0x3 0x02000004 // wr:1+0, rd:0; barrier
(W) wait n0.0<0;1,0>:ud
add (16|M0) r97.0<1>:d r1.0<8;8,1>:d 64:d {Compacted}
add (16|M16) r93.0<1>:d r12.0<8;8,1>:d 64:d
cmp (16|M0) (lt)f0.0 r99.0<1>:ud r97.0<8;8,1>:ud 0x3C0:ud {Compacted}
cmp (16|M0) (lt)f0.0 r101.0<1>:ud r1.0<8;8,1>:ud 0x40:ud {Compacted}
cmp (16|M16) (lt)f0.0 r95.0<1>:ud r93.0<8;8,1>:ud 0x3C0:ud
cmp (16|M16) (lt)f0.0 r97.0<1>:ud r12.0<8;8,1>:ud 0x40:ud
and (16|M0) (ne)f0.0 null<1>:ud r101.0<8;8,1>:ud r99.0<8;8,1>:ud {Compacted}
and (16|M16) (ne)f0.0 null<1>:ud r97.0<8;8,1>:ud r95.0<8;8,1>:ud
(f0.0) if (32|M0) L2824 L2824
add (16|M0) r104.0<1>:d r3.0<8;8,1>:d 260:d {Compacted}
add (16|M16) r98.0<1>:d r38.0<8;8,1>:d 260:d
send (16|M0) r108:uw r5 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
send (16|M16) r102:uw r40 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
send (16|M0) r106:uw r104 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
send (16|M16) r100:uw r98 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
add (16|M0) r110.0<1>:d r108.0<8;8,1>:d r106.0<8;8,1>:d {Compacted}
add (16|M16) r104.0<1>:d r102.0<8;8,1>:d r100.0<8;8,1>:d
sends (16|M0) null:ud r5 r110 0x8C 0x04025EFE // wr:2+2, rd:0; untyped write, shared memory
sends (16|M16) null:ud r40 r104 0x8C 0x04025EFE // wr:2+2, rd:0; untyped write, shared memory
L2824:
endif (32|M0) L2840
L2840:
(W) send (1|M0) r105:uw r0 0xA 0x0219E000 // wr:1h+0, rd:1; fence
(W) mov (8|M0) r106.0<1>:ud 0x0:ud {Compacted}
(W) and (1|M0) r106.2<1>:ud r0.2<0;1,0>:ud 0x8F000000:ud
(W) send (32|M0) null:uw r106 0x3 0x02000004 // wr:1+0, rd:0; barrier
(W) wait n0.0<0;1,0>:ud
add (16|M0) r111.0<1>:d r1.0<8;8,1>:d 32:d {Compacted}
add (16|M16) r107.0<1>:d r12.0<8;8,1>:d 32:d
cmp (16|M0) (lt)f0.0 r113.0<1>:ud r111.0<8;8,1>:ud 0x3C0:ud {Compacted}
cmp (16|M0) (lt)f0.0 r122.0<1>:ud r1.0<8;8,1>:ud 0x20:ud {Compacted}
cmp (16|M16) (lt)f0.0 r109.0<1>:ud r107.0<8;8,1>:ud 0x3C0:ud
cmp (16|M16) (lt)f0.0 r111.0<1>:ud r12.0<8;8,1>:ud 0x20:ud
and (16|M0) (ne)f0.0 null<1>:ud r122.0<8;8,1>:ud r113.0<8;8,1>:ud {Compacted}
and (16|M16) (ne)f0.0 null<1>:ud r111.0<8;8,1>:ud r109.0<8;8,1>:ud
(f0.0) if (32|M0) L3168 L3168
add (16|M0) r124.0<1>:d r3.0<8;8,1>:d 132:d {Compacted}
add (16|M16) r113.0<1>:d r38.0<8;8,1>:d 132:d
send (16|M0) r1:uw r5 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
send (16|M16) r117:uw r40 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
send (16|M0) r126:uw r124 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
send (16|M16) r115:uw r113 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
add (16|M0) r7.0<1>:d r1.0<8;8,1>:d r126.0<8;8,1>:d {Compacted}
add (16|M16) r119.0<1>:d r117.0<8;8,1>:d r115.0<8;8,1>:d
sends (16|M0) null:ud r5 r7 0x8C 0x04025EFE // wr:2+2, rd:0; untyped write, shared memory
sends (16|M16) null:ud r40 r119 0x8C 0x04025EFE // wr:2+2, rd:0; untyped write, shared memory
L3168:
endif (32|M0) L3184
L3184:
(W) send (1|M0) r120:uw r0 0xA 0x0219E000 // wr:1h+0, rd:1; fence
(W) mov (8|M0) r121.0<1>:ud 0x0:ud {Compacted}
(W) and (1|M0) r121.2<1>:ud r0.2<0;1,0>:ud 0x8F000000:ud
(W) send (32|M0) null:uw r121 0x3 0x02000004 // wr:1+0, rd:0; barrier
(W) wait n0.0<0;1,0>:ud
mov (16|M0) (ne)f0.0 null<1>:d r122.0<8;8,1>:d
mov (16|M16) (ne)f0.0 null<1>:d r111.0<8;8,1>:d
(f0.0) if (32|M0) L3448 L3448
send (16|M0) r8:uw r5 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
send (16|M16) r122:uw r40 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
mov (16|M0) r16.0<1>:ud 0x0:ud {Compacted}
mov (16|M16) r18.0<1>:ud 0x0:ud
send (16|M0) r10:uw r16 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
send (16|M16) r124:uw r18 0xC 0x04205EFE // wr:2+0, rd:2; untyped read, shared memory
add (16|M0) r12.0<1>:d r8.0<8;8,1>:d r10.0<8;8,1>:d {Compacted}
add (16|M16) r126.0<1>:d r122.0<8;8,1>:d r124.0<8;8,1>:d
sends (16|M0) null:ud r3 r12 0x8C 0x04025E01 // wr:2+2, rd:0; untyped write, surface 1
sends (16|M16) null:ud r38 r126 0x8C 0x04025E01 // wr:2+2, rd:0; untyped write, surface 1
L3448:
endif (32|M0) L3464
L3464:
(W) mov (8|M0) r126.0<1>:ud r0.0<8;8,1>:ud {Compacted}
(W) send (32|M0) null:uw r126 0x27 0x02000010 {EOT} // wr:1+0, rd:0; thread spawner
