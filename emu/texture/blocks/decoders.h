// The decoders of compressed blocks, by the Khronos Data Format Specification. Any bits are a
// block.
#pragma once

#include <array>
#include <cstdint>

#include "isa/common/format.h"
#include "support/bits.h"

namespace lockstep::emu::texture {

// The channels of each texel, row by row, as the fields of isa::decoded_format hold them.
using BlockTexel = std::array<int32_t, 4>;
using BlockTexels = std::array<BlockTexel, isa::kMaxBlockTexels>;

// Of a block of 4 by 4, which all formats but ASTC have.
inline constexpr unsigned kTexels = 16;

// Reads the fields of a little-endian block in order. Those past its end are zero.
class BitReader {
 public:
  explicit BitReader(__uint128_t bits) : bits_(bits) {}

  uint32_t take(unsigned count) {
    const auto field = static_cast<uint32_t>(bits_ & low_bits(count));
    bits_ >>= count;
    return field;
  }

 private:
  __uint128_t bits_;
};

// Widens a field by repeating its bits, so that its largest value stays the largest.
constexpr int32_t replicate(uint32_t field, unsigned from, unsigned to) {
  uint32_t wide = 0;
  for (int shift = static_cast<int>(to - from); shift > -static_cast<int>(from); shift -= from) {
    wide |= shift >= 0 ? field << shift : field >> -shift;
  }
  return static_cast<int32_t>(wide);
}

// A block of eight bytes is in the low half of `block`.
void decode_s3tc(const isa::Format& format, __uint128_t block, BlockTexels& out);  // BC1 to BC5.
void decode_bc6h(bool is_signed, __uint128_t block, BlockTexels& out);
void decode_bc7(__uint128_t block, BlockTexels& out);
void decode_etc(const isa::Format& format, __uint128_t block, BlockTexels& out);  // And EAC.
void decode_astc(const isa::Format& format, __uint128_t block, BlockTexels& out);

}  // namespace lockstep::emu::texture
