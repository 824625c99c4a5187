// The family's instruction set: one row for each opcode, from opcodes.def.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace lockstep::isa::gcn {

enum class Opcode : uint16_t {
#define OP(name, ...) name,
#include "isa/gcn/opcodes.def"
#undef OP
  kCount,
};
inline constexpr unsigned kOpcodeCount = static_cast<unsigned>(Opcode::kCount);

// Which numbering of opcodes, and which layout of encodings, descriptors and registers a chip has.
enum Generation : uint8_t { kGfx9, kGfx11 };
inline constexpr unsigned kGenerationCount = 2;

// The hardware's microcode formats. VOP1, VOP2, VOPC and VINTRP opcodes have other forms too.
enum class Encoding : uint8_t {
  kSop2,
  kSop1,
  kSopc,
  kSopk,
  kSopp,
  kSmem,
  kVop2,
  kVop1,
  kVopc,
  kVintrp,
  kVop3,
  kVop3p,
  kVinterp,
  kDs,
  kMubuf,
  kMtbuf,
  kMimg,
  kFlat,
  kGlobal,
  kScratch,
  kExp,
  kLdsdir,
  kVopd,  // No opcode's own: it holds two of VOP1 and VOP2.
};
inline constexpr unsigned kEncodingCount = static_cast<unsigned>(Encoding::kVopd) + 1;

// What an operand holds. It decides the size, the meaning of constants and the modifiers allowed.
enum class Type : uint8_t {
  kNone,
  kB16,
  kB32,
  kB64,
  kB96,
  kB128,
  kB256,
  kB512,
  kF16,
  kF32,
  kF64,
  kPb16,  // Two 16-bit integers.
  kPf16,  // Two halves.
  kMask,  // A lane mask, in an SGPR pair or in wave32 one SGPR; VCC in the 32-bit encodings.
  kK16,   // The literal of v_madmk and v_madak.
  kK32,
  // The rest are not operands, but ways to read `Instruction::imm`.
  kCount,
  kCode,  // Of s_endpgm.
  kHex,
  kLabel,
  kWait,
  kDependencies,
  kDelay,
  kMessage,
  kHwReg,
  kGprIdx,
  kAttr,
  kParam,  // Of v_interp_mov_f32, in `Instruction::select`.
};

constexpr bool is_operand(Type type) { return type != Type::kNone && type < Type::kCount; }
constexpr bool is_float(Type type) {
  return type == Type::kF16 || type == Type::kF32 || type == Type::kF64 || type == Type::kPf16;
}
constexpr bool is_16bit(Type type) {
  return type == Type::kB16 || type == Type::kF16 || type == Type::kK16;
}

constexpr unsigned dwords(Type type) {
  switch (type) {
    case Type::kB64:
    case Type::kF64:
    case Type::kMask: return 2;
    case Type::kB96: return 3;
    case Type::kB128: return 4;
    case Type::kB256: return 8;
    case Type::kB512: return 16;
    default: return is_operand(type) ? 1 : 0;
  }
}

// The timing class.
enum class Unit : uint8_t {
  kSalu,
  kBranch,
  kBarrier,
  kControl,  // Waits, nops, messages and the end of the program.
  kValu,
  kValu64,
  kQuarter,
  kTrans,
  kDoubleCvt,
  kDoubleAdd,
  kDouble,
  kSmem,
  kLds,
  kVmem,
  kExport,
};

enum Trait : uint32_t {
  kWritesScc = 1 << 0,
  kReadsScc = 1 << 1,
  kWritesExec = 1 << 2,
  kReadsVcc = 1 << 3,
  kReadsM0 = 1 << 4,
  kMaskOut = 1 << 5,     // Writes a lane mask to `sdst`: a compare or a carry.
  kScalarDst = 1 << 6,   // A vector instruction whose `dst` is an SGPR.
  kTied = 1 << 7,        // Reads its destination, or keeps a part of it.
  kHasLiteral = 1 << 8,  // Always followed by a literal.
  kShort = 1 << 9,       // Has no VOP3, SDWA or DPP form.
  kHasClamp = 1 << 10,
  kHasOmod = 1 << 11,
  kHasOpSel = 1 << 12,
  kLoad = 1 << 13,
  kStore = 1 << 14,
  kAtomic = 1 << 15,
  kTwoOffsets = 1 << 16,  // Two 8-bit LDS offsets in place of one of 16 bits.
  kSampler = 1 << 17,
  kGather = 1 << 18,
};

inline constexpr uint16_t kNoCode = 0xffff;

struct OpcodeInfo {
  constexpr bool has(uint32_t any) const { return (traits & any) != 0; }

  std::string_view name;  // The same on every chip.
  std::string_view mnemonic;
  Encoding encoding;
  uint16_t code;  // Or kNoCode, on a chip that lacks it.
  Type dst;
  std::array<Type, 3> src;
  Unit unit;
  uint32_t traits;
};

using OpcodeTable = std::array<OpcodeInfo, kOpcodeCount>;
extern const std::array<OpcodeTable, kGenerationCount> kOpcodes;

// For what all chips agree on. Ask a model for the encoding, the code and the traits.
inline const OpcodeInfo& info(Opcode opcode) {
  return kOpcodes[kGfx9][static_cast<unsigned>(opcode)];
}

std::optional<Opcode> find_opcode(Encoding encoding, unsigned code, Generation generation = kGfx9);
// By its mnemonic, or else by its name.
std::optional<Opcode> find_opcode(std::string_view name, Generation generation = kGfx9);

// These run on a unit of their own, beside the rest of the vector ALU.
inline bool is_transcendental(Opcode opcode) {
  return info(opcode).unit == Unit::kTrans || opcode == Opcode::v_rcp_f64 ||
         opcode == Opcode::v_rsq_f64 || opcode == Opcode::v_sqrt_f64;
}
// Their op_sel is not for halves: bit 0 reads lanes outside EXEC, and bit 1 takes zero for them.
constexpr bool permutes_rows(Opcode opcode) {
  return opcode == Opcode::v_permlane16_b32 || opcode == Opcode::v_permlanex16_b32;
}
// Each source is a half or a float, as op_sel_hi says.
constexpr bool is_mixed(const OpcodeInfo& row) {
  return row.encoding == Encoding::kVop3p && row.src[0] == Type::kF16;
}

constexpr bool is_salu(Encoding encoding) { return encoding <= Encoding::kSopp; }
constexpr bool is_valu(Encoding encoding) {
  return encoding >= Encoding::kVop2 && encoding <= Encoding::kVinterp;
}
constexpr bool is_vmem(Encoding encoding) {
  return encoding >= Encoding::kMubuf && encoding <= Encoding::kScratch;
}
constexpr bool is_flat_family(Encoding encoding) {
  return encoding >= Encoding::kFlat && encoding <= Encoding::kScratch;
}

}  // namespace lockstep::isa::gcn
