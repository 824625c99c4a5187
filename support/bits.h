// Bit fields, alignment and float representations.
#pragma once

#include <bit>
#include <cstdint>

namespace lockstep {

constexpr uint64_t low_bits(unsigned count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

constexpr uint64_t extract_bits(uint64_t word, unsigned first, unsigned count) {
  return (word >> first) & low_bits(count);
}

constexpr uint64_t insert_bits(uint64_t word, unsigned first, unsigned count, uint64_t value) {
  const uint64_t mask = low_bits(count) << first;
  return (word & ~mask) | ((value << first) & mask);
}

constexpr int64_t sign_extend(uint64_t value, unsigned width) {
  return static_cast<int64_t>(value << (64 - width)) >> (64 - width);
}

template <class T, class U>
constexpr T divide_up(T value, U divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T, class U>
constexpr T align_up(T value, U alignment) {
  return divide_up(value, alignment) * alignment;
}

// Calls `visit` with the index of each set bit, lowest first.
template <class Visit>
constexpr void for_each_bit(uint64_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<unsigned>(std::countr_zero(bits)));
}

constexpr uint32_t float_bits(float value) { return std::bit_cast<uint32_t>(value); }
constexpr float bits_float(uint32_t bits) { return std::bit_cast<float>(bits); }

enum class Rounding : uint8_t { kNearestEven, kTowardZero, kUp, kDown };

float half_to_float(uint16_t half);
// Takes a double so that narrowing from either width rounds once.
uint16_t float_to_half(double value, Rounding rounding = Rounding::kNearestEven);

}  // namespace lockstep
