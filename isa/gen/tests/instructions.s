// Every opcode and kind of operand, as IGA prints it.
L0:
mov (8|M0) r1.0<1>:f r2.0<8;8,1>:f {Compacted}
mov (16|M16) (sat)r1.0<1>:f -(abs)r2.0<8;8,1>:f
(W) mov (1|M0) f0.1<1>:uw r1.14<0;1,0>:uw
(W&~f1.1.any16h) mov (1|M0) r1.7<1>:d -1:d
mov (8|M0) r1.0<1>:ud 0x7F:ud {Compacted}
mov (8|M0) r1.0<1>:uw 0x76543210:v
mov (8|M0) r1.0<1>:uw 0x76543210:uv
mov (4|M4) r1.0<1>:f 0x30:vf
mov (8|M0) r1.0<1>:w -2:w
mov (8|M0) r1.0<1>:hf 0.5:hf
mov (8|M0) r1.0<1>:hf 0x2E66:hf
mov (8|M0) r1.0<1>:hf qnan(0x1):hf
mov (8|M0) r1.0<1>:f 1e+06:f
mov (8|M0) r1.0<1>:f 1.442695e+00:f
mov (8|M0) r1.0<1>:f 0x3F3504F3:f
mov (8|M0) r1.0<1>:f -0.0:f
mov (8|M0) r1.0<1>:f -inf:f
mov (8|M0) r1.0<1>:f -snan(0x1):f
mov (8|M0) r2.0<1>:df 0.1:df
mov (8|M0) r2.0<1>:q -5:q
mov (8|M0) r2.0<1>:uq 0xFFFFFFFF00000001:uq
mov (8|M0) r1.1<4>:ub r2.3<32;8,4>:b
mov (8|M0) r[a0.1,-4]<1>:f r[a0.0]<1,0>:f
(W) mov (1|M0) r1.0<1>:ud r[a0.2,192]<0;1,0>:ud {Atomic,Breakpoint}
(W) mov (1|M0) r1.0<1>:ud ce<0;1,0>:ud
(W) mov (1|M0) r1.0<1>:ud sr0.2<0;1,0>:ud
(W) mov (4|M0) r1.0<1>:ud tm0.0<4;4,1>:ud
(f0.0) sel (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud r3.0<8;8,1>:ud {Compacted}
sel (8|M0) (ge)f0.0 r1.0<1>:f r2.0<8;8,1>:f 0.0:f {Compacted}
movi (8|M0) r1.0<1>:f r[a0.0,4]<8;8,1>:f
smov (8|M0) r[a0.0]<1>:ud r2.0<8;8,1>:ud r3.0<8;8,1>:ud
not (8|M0) r1.0<1>:d r2.0<8;8,1>:d
(W) and (1|M0) cr0.0<1>:ud cr0.0<0;1,0>:ud 0xFFFFFFCF:ud {Switch}
(W) or (1|M0) r1.3<1>:ud ~r0.3<0;1,0>:ud 0xF:ud {NoDDChk,NoDDClr}
xor (8|M0) (ne)f1.0 null<1>:ud r2.0<8;8,1>:ud r3.0<8;8,1>:ud
shr (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud 0x3:ud {Compacted}
shl (8|M0) a0.0<1>:uw r2.0<16;8,2>:w 0x2:uw
asr (8|M0) r1.0<1>:d -r0.0<0;1,0>:w 15:d
cmp (16|M0) (lt)f0.0 null<1>:f r2.0<8;8,1>:f r4.0<8;8,1>:f {Compacted}
cmpn (8|M0) (un)f0.1 r1.0<1>:f r2.0<8;8,1>:f r3.0<8;8,1>:f
csel (8|M0) (le)f0.0 r1.0<1>:f (abs)r5.3<0;0>:f r5.0<2;1>:f r5.3<0>:f
bfrev (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud
bfe (8|M0) r1.0<1>:d r2.0<2;1>:d r3.0<2;1>:d r4.0<1>:d
bfi1 (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud r3.0<8;8,1>:ud
bfi2 (8|M0) r1.0<1>:ud r2.0<2;1>:ud r3.0<2;1>:ud r4.0<1>:ud
add (32|M0) (ov)f0.0 r2.0<1>:w r4.0<16;16,1>:w 1:w
mul (8|M0) acc0.0<1>:ud r2.0<8;8,1>:ud 0xAAAB:uw
mach (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud 0xAAAAAAAB:ud {AccWrEn}
add (8|M0) r1.0<1>:f -r2.0<1;1,0>:f r2.0<1;1,0>:f //! align16=xyxy,zwzw
mac (8|M0) r1.0<1>:f r2.0<8;8,1>:f r3.0<8;8,1>:f
avg (8|M0) r1.0<1>:d r2.0<8;8,1>:d r3.0<8;8,1>:d
frc (8|M0) r1.0<1>:f r2.0<8;8,1>:f
rndu (8|M0) r1.0<1>:f r2.0<8;8,1>:f
rndd (8|M0) r1.0<1>:f r2.0<8;8,1>:f
rnde (8|M0) r1.0<1>:f r2.0<8;8,1>:f
rndz (8|M0) r1.0<1>:f r2.0<8;8,1>:f
lzd (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud
fbh (8|M0) r1.0<1>:ud r2.0<8;8,1>:d
fbl (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud
cbit (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud
addc (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud r3.0<8;8,1>:ud {AccWrEn}
subb (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud r3.0<8;8,1>:ud {AccWrEn}
sad2 (8|M0) r1.0<2>:w r2.0<8;8,1>:ub r3.0<8;8,1>:ub
sada2 (8|M0) r1.0<2>:w r2.0<8;8,1>:ub r3.0<8;8,1>:ub
dp4 (8|M0) r1.0<1>:f r2.0<8;8,1>:f r3.0<8;8,1>:f
dph (8|M0) r1.0<1>:f r2.0<8;8,1>:f r3.0<8;8,1>:f
dp3 (8|M0) r1.0<1>:f r2.0<8;8,1>:f r3.0<8;8,1>:f
dp2 (8|M0) r1.0<1>:f r2.0<8;8,1>:f r3.0<8;8,1>:f
line (8|M0) r1.0<1>:f r2.0<0;1,0>:f r3.0<8;8,1>:f
pln (16|M0) r10.0<1>:f r6.4<0;1,0>:f r2.0<8;8,1>:f {Compacted}
mad (8|M0) r1.0<1>:f r2.0<2;1>:f r3.0<2;1>:f r4.0<1>:f {Compacted}
mad (16|M0) r10.0<1>:f r2.0<2;1>:f r4.1<0;0>:f r6.0<1>:f {Compacted}
mad (8|M0) (sat)r1.0<1>:f -r2.0<2;1>:f r3.1<0;0>:hf r4.0<1>:hf
mad (8|M0) r10.0<1>:df r2.0<2;1>:df r4.0<2;1>:df r6.0<1>:df
(f0.0.any4h) lrp (8|M0) r1.0<1>:f r2.0<2;1>:f r3.0<2;1>:f r4.0<1>:f
(W) mad (1|M0) r1.5<1>:f r2.0<0;0>:f r3.1<0;0>:f r4.0<0>:f
madm (8|M0) r1.mme0:f r2.nomme:f -r3.mme1:f r4.mme7:f
math.inv (8|M0) r1.0<1>:f r2.0<8;8,1>:f {Compacted}
math.log (8|M0) r1.0<1>:f r2.0<8;8,1>:f
math.exp (8|M0) r1.0<1>:f r2.0<8;8,1>:f
math.sqt (8|M0) r1.0<1>:f r2.0<8;8,1>:f
math.rsqt (8|M0) r1.0<1>:f r2.0<8;8,1>:f
math.sin (8|M0) r1.0<1>:f r2.0<8;8,1>:f
math.cos (8|M0) r1.0<1>:f r2.0<8;8,1>:f
math.fdiv (8|M0) r1.0<1>:f r2.0<8;8,1>:f r3.0<8;8,1>:f
math.pow (8|M0) r1.0<1>:f r2.0<8;8,1>:f 2.2:f
math.idiv (8|M0) r4.0<1>:d r2.0<8;8,1>:d r3.0<8;8,1>:d
math.iqot (8|M0) r1.0<1>:d r2.0<8;8,1>:d r3.0<8;8,1>:d
math.irem (8|M0) r1.0<1>:ud r2.0<8;8,1>:ud r3.0<8;8,1>:ud
math.invm (8|M0) (eo)f0.0 r1.mme0:f r2.nomme:f r3.mme1:f
math.rsqtm (8|M0) (eo)f0.0 r1.mme0:f r2.nomme:f
send (16|M0) r10:uw r8 0xC 0x04205E03
(W) send (16|M0) r10:uw r8 0x4D00009 a0.0
sendc (16|M16) null:uw r119 0x25 0x10031800 {EOT}
sends (8|M0) r1:ud r2 r3 0xABCD004C 0x02115E02
sends (8|M0) r1:ud r2 null a0.2 a0.0
(f1.0) sendsc (16|M0) null:ud r125 r117 0x225 0x040B1003 {EOT}
(W) wait n0.0<0;1,0>:ud
(f0.0) if (8|M0) L0 L0
else.b (8|M0) L0 L0
endif (8|M0) L0
(~f0.0) while (32|M0) L0
break (8|M0) L0 L0
cont (8|M0) L0 L0
(~f1.0.any4h) halt (16|M0) L0 L0
goto (8|M0) L0 L0
join (8|M0) L0
brd (8|M0) L0
brc (8|M0) L0 L0
(W) jmpi L0
(W&f0.0) jmpi r3.0
call (8|M0) r10.0 L0
call (8|M0) r10.2 r4.0
calla (8|M0) r10.0 L0
ret (8|M0) r10.0
nop
illegal
