// ETC2 and EAC. Their blocks are big-endian, and number texels column by column.
#include <algorithm>

#include "emu/texture/blocks/decoders.h"

namespace lockstep::emu::texture {
namespace {

constexpr int32_t kModifiers[8][2] = {{2, 8},   {5, 17},  {9, 29},   {13, 42},
                                      {18, 60}, {24, 80}, {33, 106}, {47, 183}};
constexpr int32_t kDistances[8] = {3, 6, 11, 16, 23, 32, 41, 64};
// Indices 4 to 7 take these, and 0 to 3 their one's complements.
constexpr int32_t kEacModifiers[16][4] = {
    {2, 5, 8, 14}, {2, 6, 9, 12}, {1, 4, 7, 12}, {1, 3, 5, 12}, {2, 5, 7, 11}, {2, 6, 8, 10},
    {3, 6, 7, 10}, {2, 4, 7, 10}, {1, 5, 7, 9},  {1, 4, 7, 9},  {1, 3, 7, 9},  {1, 4, 6, 9},
    {2, 3, 6, 9},  {0, 1, 2, 9},  {3, 5, 7, 8},  {2, 4, 6, 8}};

constexpr unsigned transposed(unsigned texel) { return texel % 4 * 4 + texel / 4; }

BlockTexel lightened(const BlockTexel& color, int32_t amount) {
  const auto channel = [&](unsigned c) { return std::clamp(color[c] + amount, 0, 255); };
  return {channel(0), channel(1), channel(2), 255};
}

class ColorBlock {
 public:
  // With punch-through alpha, the bit that would choose the differential mode means "opaque".
  ColorBlock(uint64_t bits, bool punches_through)
      : bits_(bits),
        is_differential_(punches_through || field(33, 33) != 0),
        is_opaque_(!punches_through || field(33, 33) != 0) {}

  // A differential colour that leaves its range chooses another mode.
  void decode(BlockTexels& out) const {
    std::array<BlockTexel, 2> bases{};
    for (unsigned c = 0; c < 3; ++c) {
      const unsigned top = 63 - 8 * c;
      if (!is_differential_) {
        bases[0][c] = replicate(field(top, top - 3), 4, 8);
        bases[1][c] = replicate(field(top - 4, top - 7), 4, 8);
        continue;
      }
      const int64_t second = field(top, top - 4) + sign_extend(field(top - 5, top - 7), 3);
      if (second < 0 || second > 31) {
        return c == 0 ? decode_t(out) : c == 1 ? decode_h(out) : decode_planar(out);
      }
      bases[0][c] = replicate(field(top, top - 4), 5, 8);
      bases[1][c] = replicate(second, 5, 8);
    }
    decode_halves(bases, out);
  }

 private:
  using Palette = std::array<BlockTexel, 4>;

  uint32_t field(unsigned high, unsigned low) const {
    return extract_bits(bits_, low, high - low + 1);
  }
  static BlockTexel from_444(uint32_t color) {
    return {replicate(color >> 8, 4, 8), replicate(color >> 4 & 15, 4, 8),
            replicate(color & 15, 4, 8), 255};
  }

  BlockTexel pick(const Palette& palette, unsigned texel) const {
    const unsigned bit = transposed(texel);
    const unsigned index = 2 * field(16 + bit, 16 + bit) + field(bit, bit);
    return !is_opaque_ && index == 2 ? BlockTexel{} : palette[index];
  }

  void paint(const Palette& palette, BlockTexels& out) const {
    for (unsigned i = 0; i < kTexels; ++i) out[i] = pick(palette, i);
  }

  void decode_halves(const std::array<BlockTexel, 2>& bases, BlockTexels& out) const {
    std::array<Palette, 2> palettes;
    for (unsigned half = 0; half < 2; ++half) {
      const int32_t* modifiers = kModifiers[field(39 - 3 * half, 37 - 3 * half)];
      const int32_t small = is_opaque_ ? modifiers[0] : 0;
      const BlockTexel& base = bases[half];
      palettes[half] = {lightened(base, small), lightened(base, modifiers[1]),
                        lightened(base, -small), lightened(base, -modifiers[1])};
    }
    const bool is_flipped = field(32, 32) != 0;
    for (unsigned i = 0; i < kTexels; ++i)
      out[i] = pick(palettes[is_flipped ? i / 8 : i % 4 / 2], i);
  }

  void decode_t(BlockTexels& out) const {
    const BlockTexel second = from_444(field(47, 36));
    const int32_t distance = kDistances[2 * field(35, 34) + field(32, 32)];
    paint({from_444(field(60, 59) << 10 | field(57, 48)), lightened(second, distance), second,
           lightened(second, -distance)},
          out);
  }

  void decode_h(BlockTexels& out) const {
    const uint32_t first = field(62, 56) << 5 | field(52, 51) << 3 | field(49, 47);
    const uint32_t second = field(46, 35);
    const int32_t distance =
        kDistances[4 * field(34, 34) + 2 * field(32, 32) + (first >= second ? 1 : 0)];
    paint({lightened(from_444(first), distance), lightened(from_444(first), -distance),
           lightened(from_444(second), distance), lightened(from_444(second), -distance)},
          out);
  }

  void decode_planar(BlockTexels& out) const {
    const auto color = [](uint32_t r, uint32_t g, uint32_t b) {
      return BlockTexel{replicate(r, 6, 8), replicate(g, 7, 8), replicate(b, 6, 8)};
    };
    const BlockTexel origin = color(field(62, 57), field(56, 56) << 6 | field(54, 49),
                                    field(48, 48) << 5 | field(44, 43) << 3 | field(41, 39));
    const BlockTexel right =
        color(field(38, 34) << 1 | field(32, 32), field(31, 25), field(24, 19));
    const BlockTexel below = color(field(18, 13), field(12, 6), field(5, 0));
    for (int32_t i = 0; i < int32_t{kTexels}; ++i) {
      BlockTexel texel{};
      for (unsigned c = 0; c < 3; ++c) {
        texel[c] =
            (i % 4 * (right[c] - origin[c]) + i / 4 * (below[c] - origin[c]) + 4 * origin[c] + 2) >>
            2;
      }
      out[i] = lightened(texel, 0);
    }
  }

  uint64_t bits_;
  bool is_differential_;
  bool is_opaque_;
};

struct EacBlock {
  uint64_t bits;

  int32_t base() const { return static_cast<int32_t>(bits >> 56); }
  int32_t multiplier() const { return static_cast<int32_t>(extract_bits(bits, 52, 4)); }
  int32_t modifier(unsigned texel) const {
    const uint64_t index = extract_bits(bits, 45 - 3 * transposed(texel), 3);
    const int32_t size = kEacModifiers[extract_bits(bits, 48, 4)][index % 4];
    return index >= 4 ? size : ~size;
  }

  int32_t alpha(unsigned texel) const {
    return std::clamp(base() + modifier(texel) * multiplier(), 0, 255);
  }

  // Eleven bits, widened to sixteen.
  int32_t channel(unsigned texel, bool is_signed) const {
    const int32_t change = modifier(texel) * std::max(8 * multiplier(), 1);
    if (!is_signed) return replicate(std::clamp(8 * base() + 4 + change, 0, 2047), 11, 16);
    const auto signed_base = static_cast<int32_t>(std::max<int64_t>(sign_extend(base(), 8), -127));
    const int32_t value = std::clamp(8 * signed_base + change, -1023, 1023);
    const int32_t magnitude = replicate(std::abs(value), 10, 15);
    return value < 0 ? -magnitude : magnitude;
  }
};

}  // namespace

void decode_etc(const isa::Format& format, __uint128_t block, BlockTexels& out) {
  using enum isa::Compression;
  const std::array<uint64_t, 2> halves{__builtin_bswap64(block), __builtin_bswap64(block >> 64)};
  if (format.compression == kEacR || format.compression == kEacRg) {
    for (unsigned c = 0; c < format.channel_count(); ++c) {
      for (unsigned i = 0; i < kTexels; ++i) {
        out[i][c] = EacBlock{halves[c]}.channel(i, format.numeric == isa::Numeric::kSnorm);
      }
    }
    return;
  }
  const bool has_alpha = format.compression == kEtc2Rgba;
  ColorBlock(halves[has_alpha ? 1 : 0], format.compression == kEtc2PunchThrough).decode(out);
  for (unsigned i = 0; has_alpha && i < kTexels; ++i) out[i][3] = EacBlock{halves[0]}.alpha(i);
}

}  // namespace lockstep::emu::texture
