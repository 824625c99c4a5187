#include "emu/texture/blocks/astc_integers.h"

#include <string_view>

namespace lockstep::emu::texture {
namespace {

using Digits = std::array<uint32_t, 5>;

// Five digits in base 3, from eight bits.
Digits unpack_trits(uint32_t packed) {
  const auto t = [&](unsigned first, unsigned count) -> uint32_t {
    return extract_bits(packed, first, count);
  };
  const bool both_high = t(2, 3) == 7;
  const uint32_t fourth = both_high ? 2 : t(5, 2) == 3 ? t(7, 1) : t(5, 2);
  const uint32_t fifth = both_high || t(5, 2) == 3 ? 2 : t(7, 1);
  packed = both_high ? t(5, 3) << 2 | t(0, 2) : t(0, 5);
  if (t(0, 2) == 3) return {std::min(t(2, 2), 2U), t(4, 1), 2, fourth, fifth};
  if (t(2, 2) == 3) return {t(0, 2), 2, 2, fourth, fifth};
  return {t(0, 2), t(2, 2), t(4, 1), fourth, fifth};
}

// Three digits in base 5, from seven bits.
Digits unpack_quints(uint32_t packed) {
  const auto q = [&](unsigned first, unsigned count) -> uint32_t {
    return extract_bits(packed, first, count);
  };
  const bool is_high = q(1, 2) == 3;
  if (is_high && q(5, 2) == 0) return {4, 4, q(0, 1) != 0 ? 4 : q(3, 2)};
  const uint32_t third = is_high ? 4 : q(5, 2);
  packed = is_high ? q(3, 2) << 3 | (q(5, 2) ^ 3) << 1 | q(0, 1) : q(0, 5);
  if (q(0, 3) == 5) return {q(3, 2), 4, third};
  return {q(0, 3), q(3, 2), third};
}

// Gives `unquantize(digit, low bits)` of each. The bits of a group's digits lie between its
// integers.
template <class Unquantize>
void read(AstcRange range, __uint128_t stream, std::span<int32_t> out, Unquantize unquantize) {
  constexpr std::array<uint8_t, 5> kTritBits{2, 2, 1, 2, 1};
  constexpr std::array<uint8_t, 5> kQuintBits{3, 2, 2};
  const unsigned group = range.base == 3 ? 5 : range.base == 5 ? 3 : 1;
  BitReader bits(stream & ((__uint128_t{1} << range.bits_for(out.size())) - 1));
  for (size_t first = 0; first < out.size(); first += group) {
    Digits low{};
    uint32_t packed = 0;
    for (unsigned i = 0, at = 0; i < group; ++i) {
      low[i] = bits.take(range.bits);
      const unsigned count = group == 1 ? 0 : (range.base == 3 ? kTritBits : kQuintBits)[i];
      packed |= bits.take(count) << at;
      at += count;
    }
    const Digits digits = range.base == 3 ? unpack_trits(packed) : unpack_quints(packed);
    for (unsigned i = 0; i < group && first + i < out.size(); ++i) {
      out[first + i] = unquantize(digits[i], low[i]);
    }
  }
}

// A digit's step, and where bits b, c, d and so on of the integer go. Bit a mirrors the result.
struct Scaling {
  uint32_t step;
  std::string_view pattern;

  int32_t apply(uint32_t digit, uint32_t low) const {
    uint32_t spread = 0;
    for (const char bit : pattern) spread = 2 * spread + (bit != '0' ? low >> (bit - 'a') & 1 : 0);
    const uint32_t mirror = (low & 1) != 0 ? low_bits(pattern.size()) : 0;
    const uint32_t top = mirror & 1U << (pattern.size() - 2);
    return static_cast<int32_t>(top | ((digit * step + spread) ^ mirror) >> 2);
  }
};

// By the number of bits, from 1.
constexpr Scaling kColorTrits[] = {{204, "000000000"}, {93, "b000b0bb0"}, {44, "cb000cbcb"},
                                   {22, "dcb000dcb"},  {11, "edcb000ed"}, {5, "fedcb000f"}};
constexpr Scaling kColorQuints[] = {
    {113, "000000000"}, {54, "b0000bb00"}, {26, "cb0000cbc"}, {13, "dcb0000dc"}, {6, "edcb0000e"}};
constexpr Scaling kWeightTrits[] = {{50, "0000000"}, {23, "b000b0b"}, {11, "cb000cb"}};
constexpr Scaling kWeightQuints[] = {{28, "0000000"}, {13, "b0000b0"}};

}  // namespace

void read_astc_colors(AstcRange range, __uint128_t bits, std::span<int32_t> out) {
  read(range, bits, out, [&](uint32_t digit, uint32_t low) {
    if (range.base == 1) return replicate(low, range.bits, 8);
    return (range.base == 3 ? kColorTrits : +kColorQuints)[range.bits - 1].apply(digit, low);
  });
}

void read_astc_weights(AstcRange range, __uint128_t bits, std::span<int32_t> out) {
  read(range, bits, out, [&](uint32_t digit, uint32_t low) {
    if (range.bits == 0) return static_cast<int32_t>(64 * digit / (range.base - 1));
    const int32_t weight =
        range.base == 1
            ? replicate(low, range.bits, 6)
            : (range.base == 3 ? kWeightTrits : +kWeightQuints)[range.bits - 1].apply(digit, low);
    return weight > 32 ? weight + 1 : weight;
  });
}

}  // namespace lockstep::emu::texture
