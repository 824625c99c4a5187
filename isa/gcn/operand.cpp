#include "isa/gcn/operand.h"

#include "support/bits.h"

namespace lockstep::isa::gcn {
namespace {

constexpr unsigned kFloatConstants = code(Operand::kInverseTwoPi) - code(Operand::kHalf) + 1;
using FloatTable = std::array<uint64_t, kFloatConstants>;

constexpr FloatTable kHalves{0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000,
                             0xc000, 0x4400, 0xc400, 0x3118};
constexpr FloatTable kFloats{0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000,
                             0xc0000000, 0x40800000, 0xc0800000, 0x3e22f983};
constexpr FloatTable kDoubles{0x3fe0000000000000, 0xbfe0000000000000, 0x3ff0000000000000,
                              0xbff0000000000000, 0x4000000000000000, 0xc000000000000000,
                              0x4010000000000000, 0xc010000000000000, 0x3fc45f306dc9c882};

unsigned width(Type type) { return is_16bit(type) ? 16 : dwords(type) == 2 ? 64 : 32; }

// Integer operands of 16 bits get single-precision patterns, of which they read the low half.
const FloatTable& float_table(Type type) {
  if (type == Type::kF16 || type == Type::kPf16) return kHalves;
  return dwords(type) == 2 ? kDoubles : kFloats;
}

}  // namespace

std::optional<Operand> inline_constant(uint64_t bits, Type type) {
  bits &= low_bits(width(type));
  const int64_t integer = sign_extend(bits, width(type));
  if (integer >= -16 && integer <= 64) return small_integer(static_cast<int>(integer));
  const FloatTable& table = float_table(type);
  for (unsigned index = 0; index < kFloatConstants; ++index) {
    if (table[index] == bits) return Operand::kHalf + index;
  }
  return std::nullopt;
}

uint64_t constant_bits(Operand operand, Type type, uint32_t literal) {
  const uint64_t mask = low_bits(width(type));
  if (operand == Operand::kLiteral) {
    return type == Type::kF64 ? uint64_t{literal} << 32 : literal & mask;
  }
  if (operand >= Operand::kHalf) {
    return float_table(type)[code(operand) - code(Operand::kHalf)] & mask;
  }
  const int64_t index = code(operand) - code(Operand::kZero);
  return static_cast<uint64_t>(index <= 64 ? index : 64 - index) & mask;
}

}  // namespace lockstep::isa::gcn
