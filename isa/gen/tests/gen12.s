// What Gen12 adds or encodes anew, as IGA prints it.
L0:
        mov (16|M0)             r119.0<1>:f   1.0:f {Compacted}
        add (16|M0)             r2.0<1>:d     r4.0<8;8,1>:d   -5:d {Compacted}
        mov (16|M0)             r2.0<1>:uw    0x7:uw
        add (16|M0)             r81.0<1>:f    r50.0<8;8,1>:f  r8.0<8;8,1>:f {Compacted,@2}
        mul (16|M0)             r8.0<1>:f     r77.0<8;8,1>:f  r11.0<0;1,0>:f {Compacted,$4.dst}
        add (8|M8)              (sat)r9.0<1>:f -r2.0<8;8,1>:f (abs)r3.1<0;1,0>:f {@7,$15.dst}
(W&~f1.1.any16h) sel (8|M0)     r9.0<2>:w     r2.0<16;8,2>:w  3:w {$3.src}
        cmp (8|M0) (gt)f0.1     null<1>:d     r10.4<0;1,0>:d  0:d
        ror (8|M0)              r4.0<1>:ud    r5.0<8;8,1>:ud  0x3:ud
        rol (8|M0)              r4.0<1>:ud    r5.0<8;8,1>:ud  r6.0<8;8,1>:ud
(W)     mov (1|M0)              r61.0<1>:ud   r[a0.0,192]<0;1,0>:ud {@1}
        mov (8|M0)              r61.0<1>:ud   r[a0.0,-32]<1,0>:ud
(W)     mach (8|M0)             r53.0<1>:ud   r52.0<0;1,0>:ud 0xAAAAAAAB:ud {AccWrEn}
        mad (16|M0)             r36.0<1>:f    r50.0<8;1>:f    -r8.0<8;1>:f    r10.1<0>:f {Compacted}
        mad (8|M0)              r36.0<1>:d    5:w             r8.0<8;1>:d     7:w
        mad (8|M0)              r36.0<2>:hf   r2.1<0;0>:hf    (abs)r8.0<8;2>:hf r9.0<2>:hf
        dp4a (8|M0)             r4.0<1>:d     r5.0<8;1>:d     r6.0<8;1>:d     r7.0<1>:ud
        math.inv (16|M0)        r77.0<1>:f    r75.0<8;8,1>:f {@2,$4}
        math.iqot (8|M0)        r7.0<1>:d     r5.0<8;8,1>:d   r6.0<8;8,1>:d {$9}
        send.smpl (16|M0)       r99 r48 r50 0x80 0x04640002 {@3,$2}
(W)     send.dcro (16|M0)       r36 r96 null 0x0 a0.0 {$0}
        send.dc1 (8|M0)         null r22 r105 a0.2 0x02026EFC {$1}
(W)     sync.nop                null {$2.dst}
(W)     sync.allrd              ($0,$5)
(W)     sync.allwr              null
(W)     sync.bar                null
(f0.0)  if (8|M0)               L408 L424
        else (8|M0)             L424 L424
L408:
        nop
L424:
        endif (8|M0)            L440
L440:
(~f0.0) while (8|M0)            L0
(W)     jmpi                    L488
        nop
L488:
        sendc.rc (16|M0)        null r119 null 0x9000 0x10031000 {EOT,@1}
        send.smpl (16|M0)       r1 r14 null 0x0 a0.0 {Serialize,$0}
