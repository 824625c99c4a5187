// Registers and constants, numbered as gfx9's 9-bit source field numbers them.
#pragma once

#include <cstdint>
#include <optional>

#include "isa/gcn/opcodes.h"

namespace lockstep::isa::gcn {

inline constexpr unsigned kWaveSize = 64;  // Unless the model has a smaller one.
inline constexpr unsigned kVgprCount = 256;

// An operand of several dwords is named by its first register.
enum class Operand : uint16_t {
  kFlatScratch = 102,  // This and the next are plain SGPRs on a chip that has so many.
  kXnackMask = 104,
  kVcc = 106,
  kTtmp0 = 108,
  kM0 = 124,
  kNull = 125,
  kExec = 126,
  kZero = 128,  // 129 to 192 are 1 to 64, and 193 to 208 are -1 to -16.
  kMinusSixteen = 208,
  kSharedBase = 235,
  kPopsExitingWaveId = 239,
  kHalf = 240,  // Then -0.5, 1.0, -1.0, 2.0, -2.0, 4.0 and -4.0.
  kInverseTwoPi = 248,
  kVccz = 251,
  kExecz = 252,
  kScc = 253,
  kLdsDirect = 254,
  kLiteral = 255,  // `Instruction::literal`.
  kVgpr0 = 256,
  kOff = 512,
};

constexpr unsigned code(Operand operand) { return static_cast<unsigned>(operand); }
constexpr Operand operator+(Operand operand, unsigned dwords) {
  return static_cast<Operand>(code(operand) + dwords);
}

constexpr Operand sgpr(unsigned index) { return static_cast<Operand>(index); }
constexpr Operand vgpr(unsigned index) { return Operand::kVgpr0 + index; }
constexpr unsigned vgpr_index(Operand operand) { return code(operand) - code(Operand::kVgpr0); }

constexpr bool is_vgpr(Operand operand) {
  return operand >= Operand::kVgpr0 && operand < Operand::kOff;
}
// VCC, M0, EXEC and the other named scalar registers count.
constexpr bool is_sgpr(Operand operand) { return operand < Operand::kZero; }
constexpr bool is_inline_constant(Operand operand) {
  return (operand >= Operand::kZero && operand <= Operand::kMinusSixteen) ||
         (operand >= Operand::kHalf && operand <= Operand::kInverseTwoPi);
}
constexpr bool is_constant(Operand operand) {
  return is_inline_constant(operand) || operand == Operand::kLiteral;
}

// From -16 to 64.
constexpr Operand small_integer(int value) {
  return Operand::kZero + static_cast<unsigned>(value >= 0 ? value : 64 - value);
}

// The inline constant that gives these bits to an operand of this type, if there is one.
std::optional<Operand> inline_constant(uint64_t bits, Type type);

// What a constant gives to an operand of this type, zero-extended. A literal is the high half of a
// double, and is zero-extended to a 64-bit integer.
uint64_t constant_bits(Operand operand, Type type, uint32_t literal);

}  // namespace lockstep::isa::gcn
