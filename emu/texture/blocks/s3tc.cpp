// BC1 to BC5: two endpoints, and for each texel an index into the steps between them.
#include <algorithm>
#include <cmath>

#include "emu/texture/blocks/decoders.h"

namespace lockstep::emu::texture {
namespace {

BlockTexel from_565(uint32_t color) {
  return {replicate(color >> 11, 5, 8), replicate(color >> 5 & 63, 6, 8),
          replicate(color & 31, 5, 8), 255};
}

// In BC1, endpoints that are not in descending order choose three colours and a transparent black.
void decode_colors(uint64_t block, bool may_be_transparent, BlockTexels& out) {
  BitReader bits(block);
  const uint32_t first = bits.take(16);
  const uint32_t second = bits.take(16);
  const bool has_three = may_be_transparent && first <= second;
  std::array<BlockTexel, 4> palette{from_565(first), from_565(second)};
  for (unsigned c = 0; c < 4; ++c) {
    const int32_t a = palette[0][c];
    const int32_t b = palette[1][c];
    palette[2][c] = has_three ? (a + b + 1) / 2 : (2 * a + b + 1) / 3;
    palette[3][c] = has_three ? 0 : (a + 2 * b + 1) / 3;
  }
  for (unsigned i = 0; i < kTexels; ++i) out[i] = palette[bits.take(2)];
}

// `one` is what stands for 1.0 in the result. Endpoints that are not in descending order choose six
// steps, and the two ends of the range.
void decode_channel(uint64_t block, bool is_signed, int32_t one, unsigned channel,
                    BlockTexels& out) {
  BitReader bits(block);
  const auto endpoint = [&] { return is_signed ? sign_extend(bits.take(8), 8) : bits.take(8); };
  const auto normalized = [&](int64_t value) {
    return std::max(static_cast<double>(value) / (is_signed ? 127 : 255), -1.0);
  };
  const int64_t first = endpoint();
  const int64_t second = endpoint();
  std::array<double, 8> palette{normalized(first), normalized(second)};
  palette[6] = is_signed ? -1 : 0;
  palette[7] = 1;
  const int steps = first > second ? 7 : 5;
  for (int step = 1; step < steps; ++step) {
    palette[step + 1] = (palette[0] * (steps - step) + palette[1] * step) / steps;
  }
  for (unsigned i = 0; i < kTexels; ++i) {
    out[i][channel] = static_cast<int32_t>(std::lround(palette[bits.take(3)] * one));
  }
}

}  // namespace

void decode_s3tc(const isa::Format& format, __uint128_t block, BlockTexels& out) {
  using enum isa::Compression;
  const std::array halves{static_cast<uint64_t>(block), static_cast<uint64_t>(block >> 64)};
  if (format.compression == kBc1) return decode_colors(halves[0], true, out);
  if (format.compression == kBc2 || format.compression == kBc3) {
    decode_colors(halves[1], false, out);
    if (format.compression == kBc3) return decode_channel(halves[0], false, 255, 3, out);
    BitReader alphas(halves[0]);
    for (unsigned i = 0; i < kTexels; ++i) out[i][3] = replicate(alphas.take(4), 4, 8);
    return;
  }
  const bool is_signed = format.numeric == isa::Numeric::kSnorm;
  for (unsigned c = 0; c < format.channel_count(); ++c) {
    decode_channel(halves[c], is_signed, is_signed ? INT16_MAX : UINT16_MAX, c, out);
  }
}

}  // namespace lockstep::emu::texture
