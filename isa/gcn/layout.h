// Where each encoding keeps its fields. One description serves both directions: `Io` is the
// encoder, which copies each field out of the instruction, or the decoder, which copies it in.
// Bits are numbered through both dwords.
#pragma once

#include <array>

#include "isa/gcn/instruction.h"

namespace lockstep::isa::gcn::layout {

// How to recognize an encoding from the first dword, and where its opcode is.
struct Header {
  uint32_t mask;
  uint32_t value;
  uint8_t opcode_first;
  uint8_t opcode_count;
  uint8_t bytes;
};

// In the order of `Encoding`.
inline constexpr std::array<Header, 20> kHeaders{{
    {0xc0000000, 0x80000000, 23, 7, 4},   // SOP2
    {0xff800000, 0xbe800000, 8, 8, 4},    // SOP1
    {0xff800000, 0xbf000000, 16, 7, 4},   // SOPC
    {0xf0000000, 0xb0000000, 23, 5, 4},   // SOPK
    {0xff800000, 0xbf800000, 16, 7, 4},   // SOPP
    {0xfc000000, 0xc0000000, 18, 8, 8},   // SMEM
    {0x80000000, 0x00000000, 25, 6, 4},   // VOP2
    {0xfe000000, 0x7e000000, 9, 8, 4},    // VOP1
    {0xfe000000, 0x7c000000, 17, 8, 4},   // VOPC
    {0xfc000000, 0xd4000000, 16, 2, 4},   // VINTRP
    {0xfc000000, 0xd0000000, 16, 10, 8},  // VOP3
    {0xff800000, 0xd3800000, 16, 7, 8},   // VOP3P
    {0xfc000000, 0xd8000000, 17, 8, 8},   // DS
    {0xfc000000, 0xe0000000, 18, 7, 8},   // MUBUF
    {0xfc000000, 0xe8000000, 15, 4, 8},   // MTBUF
    {0xfc000000, 0xf0000000, 18, 7, 8},   // MIMG
    {0xfc00c000, 0xdc000000, 18, 7, 8},   // FLAT
    {0xfc00c000, 0xdc008000, 18, 7, 8},   // GLOBAL
    {0xfc00c000, 0xdc004000, 18, 7, 8},   // SCRATCH
    {0xfc000000, 0xc4000000, 0, 0, 8},    // EXP
}};

constexpr const Header& header(Encoding encoding) {
  return kHeaders[static_cast<unsigned>(encoding)];
}

// What is added to a short encoding's opcode in the VOP3 form.
constexpr unsigned vop3_base(Encoding encoding) {
  switch (encoding) {
    case Encoding::kVop2: return 0x100;
    case Encoding::kVop1: return 0x140;
    case Encoding::kVintrp: return 0x270;
    default: return 0;
  }
}

// In the first source field, these announce a second dword.
inline constexpr unsigned kSdwaMarker = 249, kDppMarker = 250;
inline constexpr unsigned kNoScalarAddress = 0x7f;
// Mesa's value for a VGPR field that the instruction has, and does not read.
inline constexpr unsigned kUnreadVgpr = 0x80;

template <class Io, class I>
void salu(Io& io, I& in, const OpcodeInfo& row) {
  if (row.dst != Type::kNone) io.operand(16, 7, in.dst);
  if (is_operand(row.src[0])) io.operand(0, 8, in.src[0]);
  if (is_operand(row.src[1])) io.operand(8, 8, in.src[1]);
  if (row.src[1] == Type::kGprIdx) io.field(8, 8, in.imm);
}

template <class Io, class I>
void sopk_sopp(Io& io, I& in, const OpcodeInfo& row) {
  if (row.dst != Type::kNone) io.operand(16, 7, in.dst);
  for (unsigned slot = 0; slot < 2; ++slot) {
    if (is_operand(row.src[slot])) {
      if (!row.has(kHasLiteral)) io.operand(16, 7, in.src[slot]);
    } else if (row.src[slot] == Type::kLabel) {
      io.signed_field(0, 16, in.imm);
    } else if (row.src[slot] != Type::kNone) {
      io.field(0, 16, in.imm);
    }
  }
}

template <class Io, class I>
void smem(Io& io, I& in, const OpcodeInfo& row) {
  if (row.has(kStore | kAtomic)) {
    io.operand(6, 7, in.src[kData]);
  } else if (row.dst != Type::kNone) {
    io.operand(6, 7, in.dst);
  } else if (row.src[kData] == Type::kCount) {
    io.field(6, 7, in.select);
  }
  if (row.has(kLoad | kStore | kAtomic)) io.flag(16, in.flags, kGlc);
  if (row.src[kBase] == Type::kNone) return;
  io.aligned_sgpr(0, 6, 2, in.src[kBase]);
  const bool immediate = io.choice(17, in.src[kExtra] == Operand::kOff || in.imm != 0);
  const bool both = io.choice(14, in.src[kExtra] != Operand::kOff && in.imm != 0);
  if (immediate) io.signed_field(32, 21, in.imm);
  if (both || !immediate) io.operand(both ? 57 : 32, 7, in.src[kExtra]);
}

template <class Io, class I>
void dpp(Io& io, I& in, const OpcodeInfo& row) {
  io.fixed(0, 9, kDppMarker);
  io.vgpr(32, in.src[0]);
  io.field(40, 9, in.dpp.control);
  io.field(51, 1, in.dpp.bound_ctrl);
  for (unsigned slot = 0; slot < 2 && is_operand(row.src[slot]); ++slot) {
    io.flag(52 + 2 * slot, in.neg, 1 << slot);
    io.flag(53 + 2 * slot, in.abs, 1 << slot);
  }
  io.field(56, 4, in.dpp.bank_mask);
  io.field(60, 4, in.dpp.row_mask);
}

template <class Io, class I>
void sdwa(Io& io, I& in, const OpcodeInfo& row) {
  io.fixed(0, 9, kSdwaMarker);
  if (row.encoding != Encoding::kVopc) {
    io.field(40, 3, in.sdwa.dst);
    io.field(43, 2, in.sdwa.unused);
    io.flag(45, in.flags, kClamp);
    io.field(46, 2, in.omod);
  } else if (io.choice(47, in.sdst != Operand::kVcc && in.sdst != Operand::kOff)) {
    io.operand(40, 7, in.sdst);
  }
  for (unsigned slot = 0; slot < 2 && is_operand(row.src[slot]); ++slot) {
    const unsigned first = 48 + 8 * slot;
    const unsigned field = slot == 0 ? 32 : 9;
    io.field(first, 3, in.sdwa.src[slot]);
    io.flag(first + 3, in.sdwa.sext, 1 << slot);
    io.flag(first + 4, in.neg, 1 << slot);
    io.flag(first + 5, in.abs, 1 << slot);
    if (io.choice(first + 7, !is_vgpr(in.src[slot]))) {
      io.operand(field, 8, in.src[slot]);
    } else {
      io.vgpr(field, in.src[slot]);
    }
  }
}

template <class Io, class I>
void vector_dst(Io& io, I& in, const OpcodeInfo& row, unsigned first) {
  if (row.has(kScalarDst)) {
    io.operand(first, 8, in.dst);
  } else if (row.dst != Type::kNone) {
    io.vgpr(first, in.dst);
  }
}

// VOP1, VOP2 and VOPC.
template <class Io, class I>
void short_valu(Io& io, I& in, const OpcodeInfo& row) {
  vector_dst(io, in, row, 17);
  if (in.form == Form::kSdwa) return sdwa(io, in, row);
  const bool literal_second = row.src[1] == Type::kK16 || row.src[1] == Type::kK32;
  if (row.src[1] != Type::kNone) io.vgpr(9, in.src[literal_second ? 2 : 1]);
  if (in.form == Form::kDpp) return dpp(io, in, row);
  if (row.src[0] != Type::kNone) io.operand(0, 9, in.src[0]);
}

template <class Io, class I>
void vintrp(Io& io, I& in, const OpcodeInfo& row) {
  io.vgpr(18, in.dst);
  io.field(8, 8, in.imm);
  if (row.src[0] == Type::kParam) {
    io.field(0, 8, in.select);
  } else {
    io.vgpr(0, in.src[0]);
  }
}

// The attribute takes the first source's field, and that source the second's.
template <class Io, class I>
void vop3_interpolation(Io& io, I& in, const OpcodeInfo& row) {
  io.swapped_field(32, 6, 2, in.imm);
  if (row.encoding == Encoding::kVop3) io.field(40, 1, in.select);
  if (row.src[0] == Type::kParam) {
    io.field(41, 9, in.select);
  } else {
    io.operand(41, 9, in.src[0]);
    io.flag(9, in.abs, 1);
    io.flag(62, in.neg, 1);
  }
  if (row.src[2] == Type::kNone) return;
  io.operand(50, 9, in.src[2]);
  io.flag(10, in.abs, 4);
  io.flag(63, in.neg, 4);
}

template <class Io, class I>
void long_sources(Io& io, I& in, const OpcodeInfo& row) {
  for (unsigned slot = 0; slot < 3 && row.src[slot] != Type::kNone; ++slot) {
    io.operand(32 + 9 * slot, 9, in.src[slot]);
  }
  io.field(61, 3, in.neg);
}

template <class Io, class I>
void vop3(Io& io, I& in, const OpcodeInfo& row) {
  vector_dst(io, in, row, 0);
  io.flag(15, in.flags, kClamp);
  io.field(59, 2, in.omod);
  if (row.has(kMaskOut) && row.dst != Type::kNone) {
    io.operand(8, 7, in.sdst);
    return long_sources(io, in, row);
  }
  if (row.has(kMaskOut)) io.operand(0, 8, in.sdst);
  io.field(11, 4, in.op_sel);
  if (row.src[1] == Type::kAttr) return vop3_interpolation(io, in, row);
  io.field(8, 3, in.abs);
  long_sources(io, in, row);
}

template <class Io, class I>
void vop3p(Io& io, I& in, const OpcodeInfo& row) {
  io.vgpr(0, in.dst);
  io.field(8, 3, in.abs);
  io.field(11, 3, in.op_sel);
  io.flag(15, in.flags, kClamp);
  io.flag(59, in.op_sel_hi, 1);
  io.flag(60, in.op_sel_hi, 2);
  if (row.src[2] != Type::kNone) io.flag(14, in.op_sel_hi, 4);
  long_sources(io, in, row);
}

template <class Io, class I>
void ds(Io& io, I& in, const OpcodeInfo& row) {
  io.field(0, 16, in.imm);
  io.flag(16, in.flags, kGds);
  for (unsigned slot = 0; slot < 3; ++slot) {
    if (row.src[slot] != Type::kNone) io.vgpr(32 + 8 * slot, in.src[slot]);
  }
  if (row.dst != Type::kNone) io.vgpr(56, in.dst);
}

template <class Io, class I>
void vgpr_if_read(Io& io, I& in, unsigned first, unsigned slot) {
  if (src_dwords(in, slot) != 0) {
    io.vgpr(first, in.src[slot]);
  } else {
    io.fixed(first, 8, kUnreadVgpr);
  }
}

// Buffers and images have one field for what is loaded and what is stored.
template <class Io, class I>
void data_and_descriptor(Io& io, I& in, const OpcodeInfo& row) {
  if (row.src[kData] != Type::kNone) {
    io.vgpr(40, in.src[kData]);
  } else if (dst_dwords(in) != 0) {
    io.vgpr(40, in.dst);
  }
  io.aligned_sgpr(48, 5, 4, in.src[kBase]);
}

template <class Io, class I>
void buffer(Io& io, I& in, const OpcodeInfo& row) {
  if (row.src[kBase] == Type::kNone) return;
  io.field(0, 12, in.imm);
  io.flag(14, in.flags, kGlc);
  if (row.encoding == Encoding::kMtbuf) {
    io.field(19, 7, in.select);
    io.flag(54, in.flags, kSlc);
  } else {
    io.flag(16, in.flags, kLds);
    io.flag(17, in.flags, kSlc);
    io.flag(55, in.flags, kTfe);
  }
  if (row.src[kAddress] != Type::kNone) {
    io.flag(12, in.flags, kOffen);
    io.flag(13, in.flags, kIdxen);
    vgpr_if_read(io, in, 32, kAddress);
  }
  data_and_descriptor(io, in, row);
  io.operand(56, 8, in.src[kExtra]);
}

template <class Io, class I>
void image(Io& io, I& in, const OpcodeInfo& row) {
  io.field(8, 4, in.select);
  io.flag(12, in.flags, kUnorm);
  io.flag(13, in.flags, kGlc);
  io.flag(14, in.flags, kDa);
  io.flag(15, in.flags, kA16);
  io.flag(16, in.flags, kTfe);
  io.flag(17, in.flags, kLwe);
  io.flag(25, in.flags, kSlc);
  io.flag(63, in.flags, kD16);
  io.vgpr(32, in.src[kAddress]);
  data_and_descriptor(io, in, row);
  if (row.has(kSampler)) io.aligned_sgpr(53, 5, 4, in.src[kExtra]);
}

template <class Io, class I>
void flat(Io& io, I& in, const OpcodeInfo& row) {
  io.flag(16, in.flags, kGlc);
  io.flag(17, in.flags, kSlc);
  if (row.encoding == Encoding::kFlat) {
    io.field(0, 13, in.imm);
  } else {
    io.signed_field(0, 13, in.imm);
    io.flag(13, in.flags, kLds);
    io.optional_operand(48, 7, kNoScalarAddress, in.src[kBase]);
  }
  vgpr_if_read(io, in, 32, kAddress);
  if (row.src[kData] != Type::kNone) io.vgpr(40, in.src[kData]);
  if (dst_dwords(in) != 0) io.vgpr(56, in.dst);
}

template <class Io, class I>
void exp(Io& io, I& in) {
  io.field(0, 4, in.select);
  io.field(4, 6, in.imm);
  io.flag(10, in.flags, kCompr);
  io.flag(11, in.flags, kDone);
  io.flag(12, in.flags, kValidMask);
  for (unsigned slot = 0; slot < 4; ++slot) vgpr_if_read(io, in, 32 + 8 * slot, slot);
}

// Everything but the header, the opcode and the literal.
template <class Io, class I>
void fields(Io& io, I& in) {
  const OpcodeInfo& row = info(in);
  switch (encoding(in)) {
    case Encoding::kSop2:
    case Encoding::kSop1:
    case Encoding::kSopc: return salu(io, in, row);
    case Encoding::kSopk:
    case Encoding::kSopp: return sopk_sopp(io, in, row);
    case Encoding::kSmem: return smem(io, in, row);
    case Encoding::kVop2:
    case Encoding::kVop1:
    case Encoding::kVopc: return short_valu(io, in, row);
    case Encoding::kVintrp: return vintrp(io, in, row);
    case Encoding::kVop3: return vop3(io, in, row);
    case Encoding::kVop3p: return vop3p(io, in, row);
    case Encoding::kDs: return ds(io, in, row);
    case Encoding::kMubuf:
    case Encoding::kMtbuf: return buffer(io, in, row);
    case Encoding::kMimg: return image(io, in, row);
    case Encoding::kFlat:
    case Encoding::kGlobal:
    case Encoding::kScratch: return flat(io, in, row);
    case Encoding::kExp: return exp(io, in);
  }
}

}  // namespace lockstep::isa::gcn::layout
