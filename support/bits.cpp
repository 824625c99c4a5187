#include "support/bits.h"

#include <algorithm>

namespace lockstep {

float half_to_float(uint16_t half) {
  const uint32_t sign = (half & 0x8000u) << 16;
  const uint32_t magnitude = half & 0x7fffu;
  if (magnitude >= 0x7c00) return bits_float(sign | 0x7f800000 | magnitude << 13);
  if (magnitude >= 0x400) return bits_float(sign | ((magnitude << 13) + ((127 - 15) << 23)));
  return bits_float(sign | float_bits(static_cast<float>(magnitude) * 0x1p-24f));
}

uint16_t float_to_half(double value, Rounding rounding) {
  constexpr uint32_t kInfinity = 0x7c00;
  const auto bits = std::bit_cast<uint64_t>(value);
  const uint32_t sign = (bits >> 48) & 0x8000;
  const int exponent = static_cast<int>(extract_bits(bits, 52, 11)) - 1023;
  const uint64_t fraction = extract_bits(bits, 0, 52);
  if (exponent == 1024) return sign | kInfinity | (fraction != 0 ? 0x200 | fraction >> 42 : 0);
  if (value == 0) return sign;

  const bool nearest = rounding == Rounding::kNearestEven;
  const bool away = rounding == (sign != 0 ? Rounding::kDown : Rounding::kUp);
  if (exponent > 15) return sign | (nearest || away ? kInfinity : kInfinity - 1);

  const uint64_t significand = fraction | uint64_t{1} << 52;
  const int shift = std::min(42 + std::max(-14 - exponent, 0), 60);
  const uint64_t dropped = significand & low_bits(shift);
  const uint64_t tie = uint64_t{1} << (shift - 1);
  // The leading one carries into the exponent field, and so does rounding up.
  const uint32_t kept = (significand >> shift) + (std::max(exponent + 14, 0) << 10);
  const bool up = nearest ? dropped + (kept & 1) > tie : away && dropped != 0;
  return sign | (kept + (up ? 1 : 0));
}

}  // namespace lockstep
