// Uncompressed texel and vertex formats, by their bits alone.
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

// Depth and stencil live in separate planes, each with a format that has only red.
struct Format {
  Numeric numeric = Numeric::kUnorm;
  uint8_t bytes = 0;                  // Zero means no format.
  std::array<Channel, 4> channels{};  // Red, green, blue, alpha.

  constexpr bool operator==(const Format&) const = default;
  constexpr explicit operator bool() const { return bytes != 0; }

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

inline constexpr Format kR11G11B10Float = packed_format(Numeric::kFloat, {11, 11, 10});
inline constexpr Format kRgb9E5 = packed_format(Numeric::kSharedExponent, {9, 9, 9});
inline constexpr Format kDepth16 = array_format(Numeric::kUnorm, 16, 1);
inline constexpr Format kDepth24{Numeric::kUnorm, 4, {{{0, 24}}}};
inline constexpr Format kDepth32 = array_format(Numeric::kFloat, 32, 1);
inline constexpr Format kStencil8 = array_format(Numeric::kUint, 8, 1);

}  // namespace lockstep::isa
