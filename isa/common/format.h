// Texel and vertex formats, by their bits alone.
#pragma once

#include <array>
#include <cstdint>

namespace lockstep::isa {

enum class Numeric : uint8_t {
  kUnorm,
  kSnorm,
  kUscaled,
  kSscaled,
  kUint,
  kSint,
  kFloat,           // 32 or 16 bits; or, without a sign, 11 or 10.
  kSrgb,            // Alpha is kUnorm.
  kSharedExponent,  // Three 9-bit mantissas below one 5-bit exponent.
};

// A field of the little-endian texel. None crosses a 32-bit boundary.
struct Channel {
  uint8_t shift = 0;
  uint8_t bits = 0;  // Zero if the format lacks the channel.

  constexpr bool operator==(const Channel&) const = default;
};

enum class Compression : uint8_t {
  kNone,
  kBc1,
  kBc2,
  kBc3,
  kBc4,
  kBc5,
  kBc6h,  // Its halves are unsigned if the format says kUnorm, and signed if kSnorm.
  kBc7,
  kEtc2Rgb,
  kEtc2PunchThrough,
  kEtc2Rgba,
  kEacR,
  kEacRg,
  kAstc,
};

// An image is stored in blocks, which are single texels unless it is compressed.
// Depth and stencil live in separate planes, each with a format that has only red.
struct Format {
  Numeric numeric = Numeric::kUnorm;
  uint8_t bytes = 0;                  // Of a block. Zero means no format.
  std::array<Channel, 4> channels{};  // Red, green, blue, alpha; as decoded, if it is compressed.
  Compression compression = Compression::kNone;
  uint8_t block_width = 1;
  uint8_t block_height = 1;

  constexpr bool operator==(const Format&) const = default;
  constexpr explicit operator bool() const { return bytes != 0; }

  constexpr bool is_compressed() const { return compression != Compression::kNone; }
  constexpr bool is_integer() const {
    return numeric == Numeric::kUint || numeric == Numeric::kSint;
  }
  constexpr unsigned channel_count() const {
    unsigned count = 0;
    while (count < channels.size() && channels[count].bits != 0) ++count;
    return count;
  }
};

// Channels of these widths, red in the lowest bits.
constexpr Format packed_format(Numeric numeric, std::array<uint8_t, 4> widths) {
  Format format{.numeric = numeric};
  uint8_t shift = 0;
  for (unsigned c = 0; c < widths.size() && widths[c] != 0; ++c) {
    format.channels[c] = {shift, widths[c]};
    shift += widths[c];
  }
  format.bytes = (shift + 7) / 8;
  return format;
}

// `count` channels of one width, red first.
constexpr Format array_format(Numeric numeric, uint8_t bits, unsigned count) {
  std::array<uint8_t, 4> widths{};
  for (unsigned c = 0; c < count; ++c) widths[c] = bits;
  return packed_format(numeric, widths);
}

// The same fields with red and blue exchanged, as in BGRA.
constexpr Format swap_red_blue(Format format) {
  format.channels = {format.channels[2], format.channels[1], format.channels[0],
                     format.channels[3]};
  return format;
}

// ASTC's blocks, in the order in which Vulkan numbers them.
inline constexpr std::array<std::array<uint8_t, 2>, 14> kAstcBlocks{{{4, 4},
                                                                     {5, 4},
                                                                     {5, 5},
                                                                     {6, 5},
                                                                     {6, 6},
                                                                     {8, 5},
                                                                     {8, 6},
                                                                     {8, 8},
                                                                     {10, 5},
                                                                     {10, 6},
                                                                     {10, 8},
                                                                     {10, 10},
                                                                     {12, 10},
                                                                     {12, 12}}};
inline constexpr unsigned kMaxBlockTexels = 12 * 12;

constexpr Format compressed_format(Compression compression, Numeric numeric,
                                   std::array<uint8_t, 2> block = {4, 4}) {
  const auto with = [&](uint8_t bytes, uint8_t bits, unsigned count) {
    return Format{numeric,     bytes,    array_format(numeric, bits, count).channels,
                  compression, block[0], block[1]};
  };
  using enum Compression;
  switch (compression) {
    case kBc1:
    case kEtc2PunchThrough: return with(8, 8, 4);
    case kEtc2Rgb: return with(8, 8, 3);
    case kBc4:
    case kEacR: return with(8, 16, 1);
    case kBc5:
    case kEacRg: return with(16, 16, 2);
    case kBc6h: return with(16, 16, 3);
    case kAstc: return with(16, numeric == Numeric::kSrgb ? 8 : 16, 4);
    default: return with(16, 8, 4);
  }
}

// Whether a compression can have that numeric kind.
constexpr bool can_decode_to(Compression compression, Numeric numeric) {
  using enum Compression;
  const bool has_sign = (compression >= kBc4 && compression <= kBc6h) || compression == kEacR ||
                        compression == kEacRg;
  return numeric == Numeric::kUnorm || numeric == (has_sign ? Numeric::kSnorm : Numeric::kSrgb);
}

// The plain format of a texel once its block is decoded.
constexpr Format decoded_format(const Format& format) {
  if (!format.is_compressed()) return format;
  return {format.compression == Compression::kBc6h ? Numeric::kFloat : format.numeric,
          static_cast<uint8_t>(format.channels[0].bits / 2), format.channels};
}

inline constexpr Format kR11G11B10Float = packed_format(Numeric::kFloat, {11, 11, 10});
inline constexpr Format kRgb9E5 = packed_format(Numeric::kSharedExponent, {9, 9, 9});
inline constexpr Format kDepth16 = array_format(Numeric::kUnorm, 16, 1);
inline constexpr Format kDepth24{Numeric::kUnorm, 4, {{{0, 24}}}};
inline constexpr Format kDepth32 = array_format(Numeric::kFloat, 32, 1);
inline constexpr Format kStencil8 = array_format(Numeric::kUint, 8, 1);

}  // namespace lockstep::isa
