// The gfx900 instruction set: one row for each opcode, from opcodes.def.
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
  kDs,
  kMubuf,
  kMtbuf,
  kMimg,
  kFlat,
  kGlobal,
  kScratch,
  kExp,
};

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
  kMask,  // A lane mask in an SGPR pair; VCC in the 32-bit encodings.
  kK16,   // The literal of v_madmk and v_madak.
  kK32,
  // The rest are not operands, but ways to read `Instruction::imm`.
  kCount,
  kCode,  // Of s_endpgm.
  kHex,
  kLabel,
  kWait,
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

// Cycles for which one wave's instruction holds its unit, as Mesa estimates (aco_statistics.cpp).
constexpr unsigned issue_cycles(Unit unit) {
  switch (unit) {
    case Unit::kValu64: return 8;
    case Unit::kQuarter:
    case Unit::kTrans:
    case Unit::kDoubleCvt:
    case Unit::kExport: return 16;
    case Unit::kDoubleAdd: return 32;
    case Unit::kDouble: return 64;
    default: return 4;
  }
}

// Further cycles until the result of a memory instruction or an export has arrived.
constexpr unsigned completion_cycles(Unit unit) {
  switch (unit) {
    case Unit::kVmem: return 320;
    case Unit::kSmem: return 30;
    case Unit::kLds: return 20;
    case Unit::kExport: return 16;
    default: return 0;
  }
}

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

struct OpcodeInfo {
  constexpr bool has(uint32_t any) const { return (traits & any) != 0; }

  std::string_view name;
  Encoding encoding;
  uint16_t code;
  Type dst;
  std::array<Type, 3> src;
  Unit unit;
  uint32_t traits;
};

extern const std::array<OpcodeInfo, kOpcodeCount> kOpcodes;

inline const OpcodeInfo& info(Opcode opcode) { return kOpcodes[static_cast<unsigned>(opcode)]; }

std::optional<Opcode> find_opcode(Encoding encoding, unsigned code);
std::optional<Opcode> find_opcode(std::string_view name);

constexpr bool is_salu(Encoding encoding) { return encoding <= Encoding::kSopp; }
constexpr bool is_valu(Encoding encoding) {
  return encoding >= Encoding::kVop2 && encoding <= Encoding::kVop3p;
}
constexpr bool is_vmem(Encoding encoding) {
  return encoding >= Encoding::kMubuf && encoding <= Encoding::kScratch;
}
constexpr bool is_flat_family(Encoding encoding) {
  return encoding >= Encoding::kFlat && encoding <= Encoding::kScratch;
}

}  // namespace lockstep::isa::gcn
