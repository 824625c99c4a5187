// One instruction, as plain data.
#pragma once

#include <array>
#include <cstdint>

#include "isa/gcn/image_operands.h"
#include "isa/gcn/operand.h"
#include "isa/gcn/waits.h"

namespace lockstep::isa::gcn {

// Which encoding a VOP1, VOP2, VOPC or VINTRP opcode takes. All others are kNative, but
// that VOP3 and VOP3P may be kVop3Dpp too.
enum class Form : uint8_t { kNative, kVop3, kSdwa, kDpp, kVop3Dpp, kDual };

enum Flag : uint32_t {
  kClamp = 1 << 0,
  kGlc = 1 << 1,  // On an atomic: return the old value.
  kSlc = 1 << 2,
  kOffen = 1 << 3,
  kIdxen = 1 << 4,
  kLds = 1 << 5,  // A load that writes to LDS.
  kGds = 1 << 6,
  kTfe = 1 << 7,
  kLwe = 1 << 8,
  kUnorm = 1 << 9,
  kDa = 1 << 10,  // The address has a layer.
  kA16 = 1 << 11,
  kD16 = 1 << 12,
  kDone = 1 << 13,
  kCompr = 1 << 14,
  kValidMask = 1 << 15,
  kDlc = 1 << 16,
  kRowEn = 1 << 17,
  kScattered = 1 << 18,  // An image address goes on in `Instruction::addresses`.
};

enum class Omod : uint8_t { kNone, kMul2, kMul4, kDiv2 };
enum class Sel : uint8_t { kByte0, kByte1, kByte2, kByte3, kWord0, kWord1, kDword };
enum class Unused : uint8_t { kPad, kSext, kPreserve };

struct Sdwa {
  bool operator==(const Sdwa&) const = default;

  Sel dst = Sel::kDword;
  Unused unused = Unused::kPad;
  std::array<Sel, 2> src{Sel::kDword, Sel::kDword};
  uint8_t sext = 0;  // A bit for each source.
};

struct Dpp {
  // Values of `control`. Below 0x100 it is a quad permutation, two bits a lane. The first three
  // take a distance from 1 to 15 as well.
  static constexpr uint16_t kRowShl = 0x100, kRowShr = 0x110, kRowRor = 0x120;
  static constexpr uint16_t kWaveShl = 0x130, kWaveRol = 0x134, kWaveShr = 0x138, kWaveRor = 0x13c;
  static constexpr uint16_t kRowMirror = 0x140, kRowHalfMirror = 0x141;
  static constexpr uint16_t kRowBcast15 = 0x142, kRowBcast31 = 0x143;
  static constexpr uint16_t kRowShare = 0x150, kRowXmask = 0x160;  // Plus 0 to 15.
  static constexpr uint16_t kEight = 0x200;  // No chip's value: it stands for `lanes`.

  static constexpr uint16_t quad_perm(unsigned a, unsigned b, unsigned c, unsigned d) {
    return a | b << 2 | c << 4 | d << 6;
  }
  bool operator==(const Dpp&) const = default;

  uint16_t control = 0;
  uint8_t row_mask = 0xf;
  uint8_t bank_mask = 0xf;
  bool bound_ctrl = false;  // A lane with no source reads zero, instead of staying unwritten.
  bool fetch_inactive = false;
  uint32_t lanes = 0;  // Of dpp8: three bits for each of eight lanes.
};

// The places in `src` of a memory instruction's operands. Those that it lacks are kOff.
//
//              kAddress          kData    kBase                 kExtra
//   SMEM                         stored   address, descriptor   offset SGPR
//   DS         address           data0    data1
//   MUBUF      index, offset     stored   descriptor            offset SGPR or inline constant
//   MIMG       coordinates       stored   descriptor            sampler
//   FLAT       address, offset   stored   scalar address
//
// Results go to `dst`. An atomic has one only with kGlc, and except in the FLAT family it is the
// register of kData.
enum Slot : uint8_t { kAddress, kData, kBase, kExtra };

// Values of `imm` in an export.
inline constexpr int kExportMrt0 = 0, kExportMrtZ = 8, kExportNull = 9;
inline constexpr int kExportPos0 = 12, kExportParam0 = 32;
inline constexpr int kExportPrimitive = 20, kExportDualSource0 = 21;

// Values of `select` in v_interp_mov_f32.
inline constexpr uint8_t kParamP10 = 0, kParamP20 = 1, kParamP0 = 2;

// The second operation of the form kDual. Both read their sources before either writes.
struct SecondOperation {
  bool operator==(const SecondOperation&) const = default;

  Opcode opcode = Opcode::s_nop;
  Operand dst = Operand::kOff;
  std::array<Operand, 4> src{Operand::kOff, Operand::kOff, Operand::kOff, Operand::kOff};
};

// Sources stand where the opcode's row has their types: v_madmk has kLiteral in src[1], s_setreg
// its register. Implied operands need not be filled in to encode, and are filled in by decoding:
// VCC as `sdst` and src[2] of the short forms, kLiteral, and the `dst` of an atomic.
struct Instruction {
  bool has(uint32_t any) const { return (flags & any) != 0; }
  bool is_dpp() const { return form == Form::kDpp || form == Form::kVop3Dpp; }
  bool operator==(const Instruction&) const = default;

  Opcode opcode = Opcode::s_nop;
  Form form = Form::kNative;
  Operand dst = Operand::kOff;
  Operand sdst = Operand::kOff;  // The lane mask from a compare or a carry.
  std::array<Operand, 4> src{Operand::kOff, Operand::kOff, Operand::kOff, Operand::kOff};
  uint32_t literal = 0;
  // A 16-bit immediate, unsigned; a branch's distance in dwords from the next instruction; a
  // memory offset (offset0 | offset1 << 8 with kTwoOffsets); an export's target; or an
  // interpolated attribute times four plus its component.
  int32_t imm = 0;
  uint32_t flags = 0;
  // An image's dmask, an export's enabled channels, MTBUF's format, or the parameter of
  // v_interp_mov_f32.
  uint8_t select = 0;
  // A bit for each source. In packed math, `neg` is neg_lo and `abs` is neg_hi.
  uint8_t neg = 0;
  uint8_t abs = 0;
  uint8_t op_sel = 0;  // Bit 3 is for the destination.
  uint8_t op_sel_hi = 0;
  Omod omod = Omod::kNone;
  // VINTERP's wait_exp, which is as expcnt; or LDSDIR's wait_vdst, which is as va_vdst.
  uint8_t wait = 0;
  ImageType dim = ImageType::k1D;  // If the model has it.
  Sdwa sdwa;
  Dpp dpp;
  // With kScattered: the second dword of the address to the fifth, which the rest follow.
  std::array<Operand, 4> addresses{Operand::kOff, Operand::kOff, Operand::kOff, Operand::kOff};
  SecondOperation second;
  const Model* model = &kVega;
};

inline const OpcodeInfo& info(const Instruction& instruction) {
  return instruction.model->info(instruction.opcode);
}

// The two operations of the form kDual, as instructions of their own.
std::array<Instruction, 2> split_dual(const Instruction& instruction);
Instruction join_dual(const Instruction& first, const Instruction& second);

// The counters that it waits for before it does anything else.
Wait wait_of(const Instruction& instruction);

// The operand of s_getreg and s_setreg: a bit field of a hardware register.
struct HwReg {
  static constexpr unsigned kMode = 1;
  static constexpr unsigned kShaderCycles = 29;
  static constexpr unsigned kShaderCyclesBits = 20;

  static constexpr HwReg unpack(int32_t imm) {
    const auto bits = static_cast<unsigned>(imm);
    return {bits & 0x3f, bits >> 6 & 0x1f, (bits >> 11 & 0x1f) + 1};
  }
  constexpr int32_t pack() const {
    return static_cast<int32_t>(id | first << 6 | (count - 1) << 11);
  }

  unsigned id = 0;
  unsigned first = 0;
  unsigned count = 32;
};

// The encoding that holds the instruction.
inline Encoding encoding(const Instruction& instruction) {
  const Encoding own = info(instruction).encoding;
  if (instruction.form == Form::kDual) return Encoding::kVopd;
  const bool is_long = instruction.form == Form::kVop3 || instruction.form == Form::kVop3Dpp;
  return is_long && own != Encoding::kVop3p ? Encoding::kVop3 : own;
}

// Whether a VOP1, VOP2, VOPC or VINTRP opcode's operands or modifiers rule out the 32-bit form.
bool needs_vop3(const Instruction& instruction);

// Sizes of operands in dwords; zero for one that is absent. Without `dim`, the length of an image's
// address depends on its descriptor, and this gives the least. Of a scattered one it gives the
// first.
unsigned dst_dwords(const Instruction& instruction);
unsigned src_dwords(const Instruction& instruction, unsigned slot);
inline unsigned sdst_dwords(const Instruction& instruction) {
  return info(instruction).has(kMaskOut) ? instruction.model->mask_dwords() : 0;
}

// `type` is the descriptor's, and counts only where the instruction has no `dim`.
unsigned image_address_dwords(const Instruction& instruction, ImageType type = ImageType::k2D);
// The register that has one dword of an image's address. It may lie past the last VGPR.
Operand image_address(const Instruction& instruction, unsigned dword);

// Fills in the implied operands.
void complete(Instruction& instruction);

// Throws if an operand or a modifier is one that the opcode cannot have.
void validate(const Instruction& instruction);

// The byte offset that a branch at `offset` leads to. It may lie outside the program.
constexpr int64_t branch_target(const Instruction& instruction, uint32_t offset) {
  return int64_t{offset} + 4 + int64_t{instruction.imm} * 4;
}

}  // namespace lockstep::isa::gcn
