// How instructions are held in the machine IR. All code is for wave64.
//
// Definitions are the destination, then the mask of a compare or carry. Uses stand in the places of
// isa::gcn::Instruction::src, and a tied accumulator after them. Encodings are chosen after
// allocation, when it is known which operands are in VCC or in the high half of a register.
//
// SCC and M0 are not allocated. Whatever reads SCC carries the instruction that sets it, so SCC is
// never live between machine instructions, and copies may change it. M0 holds the primitive mask
// from start to end.
#pragma once

#include "compiler/mir/builder.h"
#include "isa/gcn/instruction.h"
#include "isa/gcn/launch.h"

namespace lockstep::compiler::gcn {

namespace hw = isa::gcn;
using hw::Opcode;
using mir::Operand;

enum RegisterFile : mir::File {
  kSgprs,
  kLaneSlots,    // Spilled SGPRs, in lanes of VGPRs.
  kLinearVgprs,  // Written in every lane, whatever EXEC is.
  kVgprs,
  kScratchSlots,
};

inline constexpr uint32_t kVccByte = code(hw::Operand::kVcc) * 4;

// For each lane. WAVESIZE counts a wave's scratch in 13 bits on gfx9, and reaches no less later.
inline constexpr uint32_t kMaxScratchBytes = 0x1fff * hw::kVega.scratch_granule / hw::kWaveSize;

constexpr mir::ValueClass sgprs(unsigned bytes) {
  return {kSgprs, mir::Layout::kUniform, static_cast<uint16_t>(bytes),
          static_cast<uint16_t>(bytes > 8 ? 16 : bytes)};
}
// An 8-bit value takes a half, since that is the least that a load writes.
constexpr mir::ValueClass vgprs(unsigned bytes) {
  return {kVgprs, mir::Layout::kLanes, static_cast<uint16_t>(bytes < 2 ? 2 : bytes),
          static_cast<uint16_t>(bytes < 4 ? 2 : 4)};
}
// A boolean. Its inactive lanes hold anything, except that a uniform false is all zero.
inline constexpr mir::ValueClass kLaneMask{kSgprs, mir::Layout::kMask, 8, 8};

inline constexpr Operand kExec = Operand::special(code(hw::Operand::kExec), 8);
inline constexpr Operand kNoLanes = Operand::constant(0, 8);
inline constexpr Operand kAllLanes = Operand::constant(~0U, 8);

constexpr bool is_vector(const Operand& operand) {
  return operand.in_registers() && operand.file == kVgprs;
}
constexpr bool is_present(const Operand& operand) { return operand.kind != Operand::kNone; }

inline bool is_literal(const Operand& operand) {
  return operand.is_constant() && !hw::inline_constant(operand.bits, hw::Type::kB32);
}

// Opcodes that expand to several instructions.
enum Macro : uint16_t {
  kMove = hw::kOpcodeCount,
  kSwap,
  kScalarAdd64,
  kScalarSubtract64,
  // Definitions: the result, a saved EXEC, two linear VGPRs. Uses: the data, the identity.
  kReduce,
  kInclusiveScan,
  kExclusiveScan,
  // What ds_bpermute_b32 would give from the other half of the wave.
  // Definitions: the result, a saved EXEC, a linear VGPR. Uses: the lane's byte, the data.
  kPermuteOtherHalf,
  // Definitions: the result, two linear VGPRs. Uses: i and j, or none for a flat attribute.
  kInterpolate,
  // Definitions: two vectors and two masks to work in. Uses: the two colours.
  kExportDualSource,
};

// The multiply-add of floats that has short forms, and those forms.
struct MultiplyAdds {
  Opcode plain, accumulating, by_literal, plus_literal;
};

inline MultiplyAdds multiply_adds(const hw::Model& model) {
  using enum Opcode;
  return model.has(v_mad_f32) ? MultiplyAdds{v_mad_f32, v_mac_f32, v_madmk_f32, v_madak_f32}
                              : MultiplyAdds{v_fma_f32, v_fmac_f32, v_fmamk_f32, v_fmaak_f32};
}

enum MemoryKind : uint8_t {
  kDeviceMemory = 1 << 0,
  kSharedMemory = 1 << 1,
  kPrivateMemory = 1 << 2,

};

// All zero on an instruction that sets none.
struct Fields {
  int32_t imm = 0;  // Also a DPP control, or a reduction's cluster.
  uint16_t flags = 0;
  // An s_cmp of the last two uses that comes first; or what a reduction combines with.
  Opcode inner{};
  uint8_t select = 0;
  uint8_t neg = 0;
  uint8_t abs = 0;
  hw::Omod omod = hw::Omod::kNone;
  hw::ImageType dim{};
  bool dpp : 1 = false;
  bool byte_source : 1 = false;
  bool sign_extends : 1 = false;
  bool writes_exec : 1 = false;    // In place of a definition.
  bool exits_if_zero : 1 = false;  // Ends the wave, every pixel discarded, if the result is 0.
};

inline mir::Instruction& emit(mir::Builder& b, Opcode opcode, std::initializer_list<Operand> defs,
                              std::initializer_list<Operand> uses) {
  return b.emit(static_cast<uint16_t>(opcode), defs, uses);
}

constexpr Opcode operator+(Opcode opcode, int distance) {
  return static_cast<Opcode>(static_cast<int>(opcode) + distance);
}

// For the end of a fragment wave that has nothing to export, and for any last export.
inline int32_t null_export(const hw::Model& model) {
  return model.has_ngg ? hw::kExportMrt0 : hw::kExportNull;
}
inline uint16_t last_pixel_flags(const hw::Model& model) {
  return model.has_export_flags ? hw::kDone | hw::kValidMask : hw::kDone;
}

// Where things lie once registers are allocated.
struct Frame {
  const hw::Model& model;
  unsigned spare_sgpr = 0;  // One that no value has.
  unsigned first_linear_vgpr = 0;
  unsigned first_lane_vgpr = 0;
  unsigned first_spill_byte = 0;  // In scratch, after the private arrays.
};

}  // namespace lockstep::compiler::gcn
