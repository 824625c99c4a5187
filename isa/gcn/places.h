// What each generation of encodings keeps in another place. layout.h has all else.
#pragma once

#include "isa/gcn/instruction.h"

namespace lockstep::isa::gcn::layout {

// How to recognize an encoding from the first dword, and where its opcode is. One that a generation
// lacks is all zero.
struct Header {
  uint32_t mask;
  uint32_t value;
  uint8_t opcode_first;
  uint8_t opcode_count;
  uint8_t bytes;
};

inline constexpr uint8_t kNoBit = 0xff;

// The bits of a memory instruction's flags, or of an export's.
struct Bits {
  uint8_t glc = kNoBit, slc = kNoBit, dlc = kNoBit, lds = kNoBit, gds = kNoBit, tfe = kNoBit;
  uint8_t offen = kNoBit, idxen = kNoBit;
  uint8_t unorm = kNoBit, da = kNoBit, a16 = kNoBit, lwe = kNoBit, d16 = kNoBit;
  uint8_t done = kNoBit, compr = kNoBit, vm = kNoBit, row_en = kNoBit;
};

struct Places {
  std::array<Header, kEncodingCount> headers;  // In the order of `Encoding`.
  unsigned vop1_in_vop3;                       // What is added to its opcode.
  bool swaps_m0_and_null;
  bool has_offset_modes;      // SMEM says which offsets it has. Otherwise it has both.
  Operand no_scalar_address;  // In the FLAT family.
  uint8_t sampler;
  Bits smem, ds, mubuf, mtbuf, mimg, flat, exp;
};

// clang-format off
inline constexpr std::array<Places, kGenerationCount> kPlaces{{
    {.headers = {{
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
         {},                                   // VINTERP
         {0xfc000000, 0xd8000000, 17, 8, 8},   // DS
         {0xfc000000, 0xe0000000, 18, 7, 8},   // MUBUF
         {0xfc000000, 0xe8000000, 15, 4, 8},   // MTBUF
         {0xfc000000, 0xf0000000, 18, 7, 8},   // MIMG
         {0xfc00c000, 0xdc000000, 18, 7, 8},   // FLAT
         {0xfc00c000, 0xdc008000, 18, 7, 8},   // GLOBAL
         {0xfc00c000, 0xdc004000, 18, 7, 8},   // SCRATCH
         {0xfc000000, 0xc4000000, 0, 0, 8},    // EXP
     }},
     .vop1_in_vop3 = 0x140,
     .swaps_m0_and_null = false,
     .has_offset_modes = true,
     .no_scalar_address = Operand::kExec + 1,
     .sampler = 53,
     .smem = {.glc = 16},
     .ds = {.gds = 16},
     .mubuf = {.glc = 14, .slc = 17, .lds = 16, .tfe = 55, .offen = 12, .idxen = 13},
     .mtbuf = {.glc = 14, .slc = 54, .offen = 12, .idxen = 13},
     .mimg = {.glc = 13, .slc = 25, .tfe = 16, .unorm = 12, .da = 14, .a16 = 15, .lwe = 17, .d16 = 63},
     .flat = {.glc = 16, .slc = 17, .lds = 13},
     .exp = {.done = 11, .compr = 10, .vm = 12}},
    {.headers = {{
         {0xc0000000, 0x80000000, 23, 7, 4},   // SOP2
         {0xff800000, 0xbe800000, 8, 8, 4},    // SOP1
         {0xff800000, 0xbf000000, 16, 7, 4},   // SOPC
         {0xf0000000, 0xb0000000, 23, 5, 4},   // SOPK
         {0xff800000, 0xbf800000, 16, 7, 4},   // SOPP
         {0xfc000000, 0xf4000000, 18, 8, 8},   // SMEM
         {0x80000000, 0x00000000, 25, 6, 4},   // VOP2
         {0xfe000000, 0x7e000000, 9, 8, 4},    // VOP1
         {0xfe000000, 0x7c000000, 17, 8, 4},   // VOPC
         {},                                   // VINTRP
         {0xfc000000, 0xd4000000, 16, 10, 8},  // VOP3
         {0xff000000, 0xcc000000, 16, 7, 8},   // VOP3P
         {0xff000000, 0xcd000000, 16, 7, 8},   // VINTERP
         {0xfc000000, 0xd8000000, 18, 8, 8},   // DS
         {0xfc000000, 0xe0000000, 18, 8, 8},   // MUBUF
         {0xfc000000, 0xe8000000, 15, 4, 8},   // MTBUF
         {0xfc000000, 0xf0000000, 18, 8, 8},   // MIMG
         {0xfc030000, 0xdc000000, 18, 7, 8},   // FLAT
         {0xfc030000, 0xdc020000, 18, 7, 8},   // GLOBAL
         {0xfc030000, 0xdc010000, 18, 7, 8},   // SCRATCH
         {0xfc000000, 0xf8000000, 0, 0, 8},    // EXP
         {0xff000000, 0xce000000, 20, 2, 4},   // LDSDIR
         {0xfc000000, 0xc8000000, 22, 4, 8},   // VOPD
     }},
     .vop1_in_vop3 = 0x180,
     .swaps_m0_and_null = true,
     .has_offset_modes = false,
     .no_scalar_address = Operand::kNull,
     .sampler = 58,
     .smem = {.glc = 14, .dlc = 13},
     .ds = {.gds = 17},
     .mubuf = {.glc = 14, .slc = 12, .dlc = 13, .tfe = 53, .offen = 54, .idxen = 55},
     .mtbuf = {.glc = 14, .slc = 12, .dlc = 13, .offen = 54, .idxen = 55},
     .mimg = {.glc = 14, .slc = 12, .dlc = 13, .tfe = 53, .unorm = 7, .a16 = 16, .lwe = 54, .d16 = 17},
     .flat = {.glc = 14, .slc = 15, .dlc = 13},
     .exp = {.done = 11, .row_en = 13}},
}};

// VOPD's own numbers. Its first operation has four bits for one, and its second five.
inline constexpr std::array<Opcode, 19> kDualOpcodes{
    Opcode::v_fmac_f32, Opcode::v_fmaak_f32, Opcode::v_fmamk_f32, Opcode::v_mul_f32,
    Opcode::v_add_f32, Opcode::v_sub_f32, Opcode::v_subrev_f32, Opcode::v_mul_legacy_f32,
    Opcode::v_mov_b32, Opcode::v_cndmask_b32, Opcode::v_max_f32, Opcode::v_min_f32,
    Opcode::v_dot2acc_f32_f16, Opcode::s_nop, Opcode::s_nop, Opcode::s_nop,
    Opcode::v_add_u32, Opcode::v_lshlrev_b32, Opcode::v_and_b32};
// clang-format on
inline constexpr unsigned kSecondOpcodeFirst = 17, kSecondOpcodeCount = 5;

constexpr const Places& places(const Model& model) { return kPlaces[model.generation]; }

constexpr const Header& header(Encoding encoding, const Model& model) {
  return places(model).headers[static_cast<unsigned>(encoding)];
}

// What is added to a short encoding's opcode in the VOP3 form.
constexpr unsigned vop3_base(Encoding encoding, const Model& model) {
  switch (encoding) {
    case Encoding::kVop2: return 0x100;
    case Encoding::kVop1: return places(model).vop1_in_vop3;
    case Encoding::kVintrp: return 0x270;
    default: return 0;
  }
}

}  // namespace lockstep::isa::gcn::layout
