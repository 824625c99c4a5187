// ASTC's sequences of integers, whose range may be a power of two times 3 or 5.
#pragma once

#include <span>

#include "emu/texture/blocks/decoders.h"

namespace lockstep::emu::texture {

// Each integer is a digit in base 1, 3 or 5 above so many bits.
struct AstcRange {
  uint8_t base = 1;
  uint8_t bits = 0;

  unsigned bits_for(unsigned count) const {
    return count * bits + (base == 3   ? divide_up(8 * count, 5U)
                           : base == 5 ? divide_up(7 * count, 3U)
                                       : 0);
  }
};

// From 2 values up to 256.
inline constexpr AstcRange kAstcRanges[] = {{1, 1}, {3, 0}, {1, 2}, {5, 0}, {3, 1}, {1, 3}, {5, 1},
                                            {3, 2}, {1, 4}, {5, 2}, {3, 3}, {1, 5}, {5, 3}, {3, 4},
                                            {1, 6}, {5, 4}, {3, 5}, {1, 7}, {5, 5}, {3, 6}, {1, 8}};

// These fill `out` from the low bits of `bits`: with colours up to 255, or weights up to 64.
void read_astc_colors(AstcRange range, __uint128_t bits, std::span<int32_t> out);
void read_astc_weights(AstcRange range, __uint128_t bits, std::span<int32_t> out);

}  // namespace lockstep::emu::texture
