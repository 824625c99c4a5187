// Adreno in the machine IR.
//
// An opcode is the chip's own or a macro. Use n is the chip's source n; an address register that
// the instruction also reads comes after them. An operand of two bytes is a half register, and a
// special is a component of the constant file. A boolean is 0 or 1 in a full register.
#pragma once

#include "compiler/mir/builder.h"
#include "isa/adreno/instruction.h"

namespace lockstep::compiler::adreno {

namespace chip = isa::adreno;
using chip::Opcode;
using chip::Type;

enum Files : mir::File { kPredicate, kA0, kA1, kShared, kVector, kScratch, kFileCount };

inline constexpr unsigned kVec4Bytes = 16;
inline constexpr mir::ValueClass kFull{kVector, mir::Layout::kLanes, 4, 4};
inline constexpr mir::ValueClass kHalf{kVector, mir::Layout::kLanes, 2, 2};

constexpr mir::ValueClass words(unsigned count, mir::File file = kVector) {
  const mir::Layout layout = file == kShared ? mir::Layout::kUniform : mir::Layout::kLanes;
  return {file, layout, static_cast<uint16_t>(4 * count), 4};
}

// Those that hold branches are whole instructions until the registers are known.
enum Macro : uint16_t {
  kArrive = chip::kOpcodeCount,  // Defines what the wave is launched with.
  kElect,                        // result
  kVoteAny,                      // result <- predicate
  kVoteAll,                      // result <- predicate
  kBallot,                       // shared pair <- predicate
  kReadWhere,                    // shared <- data, predicate
  // total (shared), inclusive, exclusive <- those two within clusters of eight, the identity.
  // Fields::combine is the operation.
  kScanClusters,
  kTerminate,  // <- predicate. Kills, and sends the killed lanes to the end.
};

constexpr uint16_t code(Opcode opcode) { return static_cast<uint16_t>(opcode); }
constexpr bool is_macro(const mir::Instruction& instruction) {
  return instruction.opcode >= kArrive;
}
constexpr Opcode opcode_of(const mir::Instruction& instruction) {
  return static_cast<Opcode>(instruction.opcode);
}

constexpr bool is_vector(const mir::Operand& operand) {
  return operand.is_value() && operand.file == kVector;
}

enum Modifier : uint32_t {
  kNegate = 1 << 0,
  kAbsolute = 1 << 1,
  kFloatTable = 1 << 2,  // The constant is an index into that table.
  kRelative = 1 << 3,    // a0.x and Fields::offset are added to the register or constant.
};

constexpr mir::Operand inverted(const mir::Operand& predicate) {
  return predicate.modified(predicate.modifiers ^ kNegate);
}

// Of an allocated operand, as the chip numbers it.
constexpr int32_t register_number(const mir::Operand& operand) {
  switch (operand.file) {
    case kPredicate: return chip::kP0 + operand.reg / 4;
    case kA0: return chip::kA0;
    case kA1: return chip::kA1;
    case kShared: return chip::kFirstShared + operand.reg / 4;
    default: return operand.reg / (operand.bytes == 2 ? 2 : 4);
  }
}

enum Ordering : uint8_t {
  kGlobalMemory = 1 << 0,
  kLocalMemory = 1 << 1,
  kPrivateMemory = 1 << 2,
  kCoverage = 1 << 3,  // Kills write it; accesses, varyings and subgroup operations read it.
  kConstantStores = 1 << 4,
};

// The parts of chip::Instruction that are not operands.
struct Fields {
  int16_t offset = 0;
  Type type = Type::kU32;
  Type source_type = Type::kU32;
  chip::Condition condition = chip::Condition::kLt;
  chip::Round round = chip::Round::kTowardZero;
  uint8_t count = 1;  // Category 5: the write mask, except that of brcst.active.
  uint8_t dimensions = 1;
  uint8_t base = 0;
  uint8_t texture = 0;
  uint8_t sampler = 0;
  Opcode combine = Opcode::kNop;
  bool saturate : 1 = false;
  bool bindless : 1 = false;
  bool nonuniform : 1 = false;
  bool typed : 1 = false;
  bool three_d : 1 = false;
  bool array : 1 = false;
  bool shadow : 1 = false;
  bool texel_offset : 1 = false;
  bool vector : 1 = false;
  bool global : 1 = false;
  bool local : 1 = false;
  bool divergent : 1 = false;  // Of a branch.
};

}  // namespace lockstep::compiler::adreno
