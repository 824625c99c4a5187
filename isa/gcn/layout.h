// Where each encoding keeps its fields. One description serves both directions: `Io` is the
// encoder, which copies each field out of the instruction, or the decoder, which copies it in.
// Bits are numbered through all dwords.
#pragma once

#include <array>

#include "isa/gcn/places.h"

namespace lockstep::isa::gcn::layout {

// In the first source field, these announce a further dword. One more than that of dpp8 is the same
// with fetch_inactive.
inline constexpr unsigned kSdwaMarker = 249, kDppMarker = 250, kDpp8Marker = 233;
// Mesa's value for a VGPR field that the instruction has, and does not read.
inline constexpr unsigned kUnreadVgpr = 0x80;

template <class Io, class I>
void flags(Io& io, I& in, const Bits& bits) {
  for (const auto& [bit, flag] : {std::pair(bits.glc, kGlc),
                                  {bits.slc, kSlc},
                                  {bits.dlc, kDlc},
                                  {bits.lds, kLds},
                                  {bits.gds, kGds},
                                  {bits.tfe, kTfe},
                                  {bits.offen, kOffen},
                                  {bits.idxen, kIdxen},
                                  {bits.unorm, kUnorm},
                                  {bits.da, kDa},
                                  {bits.a16, kA16},
                                  {bits.lwe, kLwe},
                                  {bits.d16, kD16},
                                  {bits.done, kDone},
                                  {bits.compr, kCompr},
                                  {bits.vm, kValidMask},
                                  {bits.row_en, kRowEn}}) {
    if (bit != kNoBit) io.flag(bit, in.flags, flag);
  }
}

template <class Io, class I>
void salu(Io& io, I& in, const OpcodeInfo& row) {
  if (row.dst != Type::kNone) io.operand(16, 7, in.dst);
  if (is_operand(row.src[0])) io.operand(0, 8, in.src[0]);
  if (is_operand(row.src[1])) io.operand(8, 8, in.src[1]);
  if (row.src[1] == Type::kGprIdx) io.field(8, 8, in.imm);
  if (row.src[0] == Type::kMessage) io.field(0, 8, in.imm);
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
  if (row.has(kLoad | kStore | kAtomic)) flags(io, in, places(*in.model).smem);
  if (row.src[kBase] == Type::kNone) return;
  io.aligned_sgpr(0, 6, 2, in.src[kBase]);
  if (!places(*in.model).has_offset_modes) {
    io.signed_field(32, 21, in.imm);
    return io.optional_operand(57, 7, Operand::kNull, in.src[kExtra]);
  }
  const bool immediate = io.choice(17, in.src[kExtra] == Operand::kOff || in.imm != 0);
  const bool both = io.choice(14, in.src[kExtra] != Operand::kOff && in.imm != 0);
  if (immediate) io.signed_field(32, 21, in.imm);
  if (both || !immediate) io.operand(both ? 57 : 32, 7, in.src[kExtra]);
}

// In a short form, the top bit of a 16-bit operand's VGPR may choose its half. `bit` is the
// operand's in op_sel.
template <class Io, class I, class O>
void short_vgpr(Io& io, I& in, unsigned first, O& operand, Type type, unsigned bit) {
  if (!is_16bit(type) || !in.model->has_half_registers || in.form == Form::kVop3Dpp)
    return io.vgpr(first, operand);
  io.vgpr(first, operand, 7);
  io.flag(first + 7, in.op_sel, 1 << bit);
}

// The marker takes the first source's field, and the dword is at bit `at`.
template <class Io, class I>
void dpp(Io& io, I& in, const OpcodeInfo& row, unsigned marker, unsigned at) {
  short_vgpr(io, in, at, in.src[0], row.src[0], 0);
  if (in.dpp.control == Dpp::kEight) {
    io.fixed(marker, 9, kDpp8Marker + in.dpp.fetch_inactive);
    return io.field(at + 8, 24, in.dpp.lanes);
  }
  io.fixed(marker, 9, kDppMarker);
  io.field(at + 8, 9, in.dpp.control);
  if (!in.model->has_wave_dpp) io.field(at + 18, 1, in.dpp.fetch_inactive);
  io.field(at + 19, 1, in.dpp.bound_ctrl);
  for (unsigned slot = 0; slot < 2 && is_operand(row.src[slot]); ++slot) {
    io.flag(at + 20 + 2 * slot, in.neg, 1 << slot);
    io.flag(at + 21 + 2 * slot, in.abs, 1 << slot);
  }
  io.field(at + 24, 4, in.dpp.bank_mask);
  io.field(at + 28, 4, in.dpp.row_mask);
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

// Which source a short form's second field holds: a literal may come before it.
inline unsigned second_source(const OpcodeInfo& row) {
  return row.src[1] == Type::kK16 || row.src[1] == Type::kK32 ? 2 : 1;
}

// VOP1, VOP2 and VOPC.
template <class Io, class I>
void short_valu(Io& io, I& in, const OpcodeInfo& row) {
  if (is_16bit(row.dst)) {
    short_vgpr(io, in, 17, in.dst, row.dst, 3);
  } else {
    vector_dst(io, in, row, 17);
  }
  if (in.form == Form::kSdwa) return sdwa(io, in, row);
  const unsigned second = second_source(row);
  if (row.src[1] != Type::kNone) short_vgpr(io, in, 9, in.src[second], row.src[second], second);
  if (in.form == Form::kDpp) return dpp(io, in, row, 0, 32);
  if (row.src[0] == Type::kNone) return;
  if (io.choice(8, is_vgpr(in.src[0]))) return short_vgpr(io, in, 0, in.src[0], row.src[0], 0);
  io.operand(0, 8, in.src[0]);
}

// The second destination lacks its lowest bit, which is the opposite of the first's.
template <class Io, class I>
void dual(Io& io, I& in) {
  const auto sources = [&](unsigned first, auto& operation) {
    const OpcodeInfo& row = info(operation.opcode);
    io.operand(first, 9, operation.src[0]);
    if (row.src[1] != Type::kNone) io.vgpr(first + 9, operation.src[second_source(row)]);
  };
  sources(0, in);
  sources(32, in.second);
  io.vgpr(56, in.dst);
  io.vgpr_with_parity(49, ~vgpr_index(in.dst) & 1, in.second.dst);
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
  if (in.is_dpp()) dpp(io, in, row, 32, 64);
  for (unsigned slot = in.is_dpp() ? 1 : 0; slot < 3 && row.src[slot] != Type::kNone; ++slot) {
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
  if (row.has(kWritesExec) && !row.has(kMaskOut)) io.fixed(0, 8, code(Operand::kExec));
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
void vinterp(Io& io, I& in, const OpcodeInfo& row) {
  io.vgpr(0, in.dst);
  io.field(8, 3, in.wait);
  if (row.has(kHasOpSel)) io.field(11, 4, in.op_sel);
  io.flag(15, in.flags, kClamp);
  long_sources(io, in, row);
}

template <class Io, class I>
void ldsdir(Io& io, I& in, const OpcodeInfo& row) {
  io.vgpr(0, in.dst);
  if (row.src[1] == Type::kAttr) io.field(8, 8, in.imm);
  io.field(16, 4, in.wait);
}

template <class Io, class I>
void ds(Io& io, I& in, const OpcodeInfo& row) {
  io.field(0, 16, in.imm);
  flags(io, in, places(*in.model).ds);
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
  const bool typed = row.encoding == Encoding::kMtbuf;
  Bits bits = typed ? places(*in.model).mtbuf : places(*in.model).mubuf;
  if (row.src[kAddress] == Type::kNone) bits.offen = bits.idxen = kNoBit;
  flags(io, in, bits);
  if (typed) io.field(19, 7, in.select);
  if (row.src[kAddress] != Type::kNone) vgpr_if_read(io, in, 32, kAddress);
  data_and_descriptor(io, in, row);
  io.operand(56, 8, in.src[kExtra]);
}

template <class Io, class I>
void image(Io& io, I& in, const OpcodeInfo& row) {
  io.field(8, 4, in.select);
  flags(io, in, places(*in.model).mimg);
  io.vgpr(32, in.src[kAddress]);
  data_and_descriptor(io, in, row);
  if (row.has(kSampler)) io.aligned_sgpr(places(*in.model).sampler, 5, 4, in.src[kExtra]);
  if (!in.model->has_image_dim) return;
  io.field_from(2, 3, ImageType::k1D, in.dim);
  io.flag(0, in.flags, kScattered);
  const unsigned listed = in.has(kScattered) ? std::min(image_address_dwords(in) - 1, 4U) : 0;
  for (unsigned n = 0; n < listed; ++n) io.vgpr(64 + 8 * n, in.addresses[n]);
}

template <class Io, class I>
void flat(Io& io, I& in, const OpcodeInfo& row) {
  const Places& own = places(*in.model);
  Bits bits = own.flat;
  if (row.encoding == Encoding::kFlat) {
    bits.lds = kNoBit;
    io.field(0, 13, in.imm);
    if (own.no_scalar_address == Operand::kNull) io.fixed(48, 7, code(Operand::kM0));
  } else {
    io.signed_field(0, 13, in.imm);
    io.optional_operand(48, 7, own.no_scalar_address, in.src[kBase]);
  }
  flags(io, in, bits);
  const bool says_if_read = row.encoding == Encoding::kScratch && in.model->sets_up_scratch;
  if (says_if_read && io.choice(55, in.src[kAddress] != Operand::kOff)) {
    io.vgpr(32, in.src[kAddress]);
  } else {
    vgpr_if_read(io, in, 32, kAddress);
  }
  if (row.src[kData] != Type::kNone) io.vgpr(40, in.src[kData]);
  if (dst_dwords(in) != 0) io.vgpr(56, in.dst);
}

template <class Io, class I>
void exp(Io& io, I& in) {
  io.field(0, 4, in.select);
  io.field(4, 6, in.imm);
  flags(io, in, places(*in.model).exp);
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
    case Encoding::kVinterp: return vinterp(io, in, row);
    case Encoding::kLdsdir: return ldsdir(io, in, row);
    case Encoding::kVopd: return dual(io, in);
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
