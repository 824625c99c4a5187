// ANV 25.0's code for divergent.comp.
(W) mov (8|M0) r69.0<1>:ud r0.1<0;1,0>:ud {Compacted}
shl (16|M0) r9.0<1>:d r1.6<0;1,0>:d 0x4:ud
mov (16|M0) r11.0<1>:ud 0x0:ud {Compacted}
mov (16|M0) r2.0<1>:ud 0x0:ud {Compacted}
mov (16|M0) r4.0<1>:ud 0x0:ud {Compacted}
(W) add (8|M0) r23.0<1>:d r69.0<0;1,0>:d r1.0<0;1,0>:d {Compacted}
(W) mov (8|M0) r13.0<1>:uw 0x76543210:v
(W) mul (8|M0) r24.0<1>:d r23.0<0;1,0>:d 40:w
(W) add (8|M0) r13.8<1>:uw r13.0<8;8,1>:uw 0x8:uw
mov (16|M0) r6.0<1>:ud r13.0<8;8,1>:uw
add (16|M0) r14.0<1>:d r6.0<8;8,1>:d r9.0<8;8,1>:d {Compacted}
mul (8|M0) acc0.0<1>:ud r14.0<8;8,1>:ud 0xCCCD:uw
mach (8|M0) r16.0<1>:ud r14.0<8;8,1>:ud 0xCCCCCCCD:ud {AccWrEn}
mul (8|M8) acc0.0<1>:ud r15.0<8;8,1>:ud 0xCCCD:uw
mach (8|M8) r17.0<1>:ud r15.0<8;8,1>:ud 0xCCCCCCCD:ud {AccWrEn}
shr (16|M0) r18.0<1>:ud r16.0<8;8,1>:ud 0x5:ud {Compacted}
mul (16|M0) r20.0<1>:d r18.0<8;8,1>:d 40:w
add (16|M0) r22.0<1>:d r14.0<8;8,1>:d -r20.0<8;8,1>:d {Compacted}
add (16|M0) r25.0<1>:d r24.0<0;1,0>:d r22.0<8;8,1>:d {Compacted}
shl (16|M0) r27.0<1>:d r25.0<8;8,1>:d 0x2:ud
send (16|M0) r29:uw r27 0xC 0x04205E01 // wr:2+0, rd:2; untyped read, surface 1
add (16|M0) (sat)r31.0<1>:ud r29.0<8;8,1>:ud 0x1:ud {Compacted}
add (16|M0) r39.0<1>:d r29.0<8;8,1>:d 1:d {Compacted}
mul (8|M0) acc0.0<1>:ud r31.0<8;8,1>:ud 0x3F57:uw
mach (8|M0) r33.0<1>:ud r31.0<8;8,1>:ud 0xA8E83F57:ud {AccWrEn}
mul (8|M8) acc0.0<1>:ud r32.0<8;8,1>:ud 0x3F57:uw
mach (8|M8) r34.0<1>:ud r32.0<8;8,1>:ud 0xA8E83F57:ud {AccWrEn}
shr (16|M0) r35.0<1>:ud r33.0<8;8,1>:ud 0x6:ud {Compacted}
mul (16|M0) r37.0<1>:d r35.0<8;8,1>:d 97:w
add (16|M0) r8.0<1>:d r39.0<8;8,1>:d -r37.0<8;8,1>:d {Compacted}
L376:
add (16|M0) r40.0<1>:d r2.0<8;8,1>:d 1:d {Compacted}
cmp (16|M0) (ne)f0.0 null<1>:d r4.0<8;8,1>:d 0:d {Compacted}
(f0.0) sel (16|M0) r2.0<1>:ud r40.0<8;8,1>:ud r2.0<8;8,1>:ud {Compacted}
cmp (16|M0) (eq)f0.0 r41.0<1>:d r8.0<8;8,1>:d 1:d {Compacted}
cmp (16|M0) (ge)f0.0 r43.0<1>:ud r2.0<8;8,1>:ud 0x3C:ud {Compacted}
or (16|M0) (ne)f0.0 null<1>:ud r41.0<8;8,1>:ud r43.0<8;8,1>:ud {Compacted}
(f0.0) break (16|M0) L616 L616
and (16|M0) (eq)f0.0 null<1>:ud r8.0<8;8,1>:ud 0x1:ud {Compacted}
(f0.0) if (16|M0) L488 L592
shr (16|M0) r8.0<1>:ud r8.0<8;8,1>:ud 0x1:ud {Compacted}
else.b (16|M0) L576 L592
L488:
cbit (16|M0) r44.0<1>:ud r8.0<8;8,1>:ud {Compacted}
lzd (16|M0) r46.0<1>:ud r8.0<8;8,1>:ud {Compacted}
math.iqot (8|M0) r48.0<1>:ud r29.0<8;8,1>:ud r8.0<8;8,1>:ud {Compacted}
math.iqot (8|M8) r49.0<1>:ud r30.0<8;8,1>:ud r9.0<8;8,1>:ud {Compacted}
mul (16|M0) r55.0<1>:d r8.0<8;8,1>:d 3:w
add (16|M0) r50.0<1>:d -r46.0<8;8,1>:d 31:d {Compacted}
add (16|M0) r8.0<1>:d r55.0<8;8,1>:d 1:d {Compacted}
add (16|M0) r52.0<1>:d r50.0<8;8,1>:d r44.0<8;8,1>:d {Compacted}
add (16|M0) r54.0<1>:d r52.0<8;8,1>:d r48.0<8;8,1>:d {Compacted}
add (16|M0) r11.0<1>:d r54.0<8;8,1>:d r11.0<8;8,1>:d {Compacted}
L576:
nop
L592:
endif (16|M0) L616
mov (16|M0) r4.0<1>:ud 0xFFFFFFFF:ud {Compacted}
L616:
while (16|M0) L376
asr (16|M0) r56.0<1>:d r29.0<8;8,1>:d 0x9:ud
add (16|M0) r58.0<1>:d r25.0<8;8,1>:d -100:d {Compacted}
and (16|M0) r62.0<1>:ud r25.0<8;8,1>:ud 0x7:ud {Compacted}
math.iqot (8|M0) r60.0<1>:d r56.0<8;8,1>:d r58.0<8;8,1>:d {Compacted}
math.iqot (8|M8) r61.0<1>:d r57.0<8;8,1>:d r59.0<8;8,1>:d {Compacted}
bfi1 (16|M0) r64.0<1>:ud r62.0<8;8,1>:d 20:d
cmp (16|M0) (gt)f0.0 null<1>:ud r62.0<8;8,1>:ud 0x1F:ud {Compacted}
bfi2 (16|M0) r66.0<1>:ud r64.0<2;1>:ud r8.0<2;1>:ud r11.0<1>:ud
(f0.0) sel (16|M0) r68.0<1>:ud r8.0<8;8,1>:ud r66.0<8;8,1>:ud {Compacted}
xor (16|M0) r70.0<1>:ud r68.0<8;8,1>:ud r60.0<8;8,1>:ud {Compacted}
sends (16|M0) null:ud r27 r70 0x8C 0x04025E01 // wr:2+2, rd:0; untyped write, surface 1
(W) mov (8|M0) r126.0<1>:ud r0.0<8;8,1>:ud {Compacted}
(W) send (16|M0) null:uw r126 0x27 0x02000010 {EOT} // wr:1+0, rd:0; thread spawner
