#include "isa/gen/formats.h"

namespace lockstep::isa::gen {
namespace {

constexpr int16_t kNo = -1;

// One arrangement of bits, and its number under each Numeric (Mesa: isl.h).
struct Family {
  Format layout;
  // unorm, snorm, uscaled, sscaled, uint, sint, float, srgb
  std::array<int16_t, 8> numbers;
};

constexpr Format array(uint8_t bits, unsigned count) {
  return array_format(Numeric::kUnorm, bits, count);
}
constexpr Format packed(std::array<uint8_t, 4> widths) {
  return packed_format(Numeric::kUnorm, widths);
}
// Alpha in the lowest bits, then blue, green and red.
constexpr Format alpha_first(uint8_t alpha, uint8_t color) {
  Format format = packed({alpha, color, color, color});
  format.channels = {format.channels[3], format.channels[2], format.channels[1],
                     format.channels[0]};
  return format;
}

constexpr Family kFamilies[] = {
    {array(8, 1), {320, 321, 330, 329, 323, 322, kNo, 332}},  // sRGB only as luminance.
    {array(8, 2), {262, 263, 285, 284, 265, 264, kNo, kNo}},
    {array(8, 3), {403, 404, 406, 405, 456, 457, kNo, 424}},
    {array(8, 4), {199, 201, 245, 244, 203, 202, kNo, 200}},
    {swap_red_blue(array(8, 4)), {192, kNo, kNo, kNo, kNo, kNo, kNo, 193}},
    {array(16, 1), {266, 267, 287, 286, 269, 268, 270, kNo}},
    {array(16, 2), {204, 205, 247, 246, 207, 206, 208, kNo}},
    {array(16, 3), {412, 413, 415, 414, 432, 433, 411, kNo}},
    {array(16, 4), {128, 129, 148, 147, 131, 130, 132, kNo}},
    {array(32, 1), {kNo, kNo, kNo, kNo, 215, 214, 216, kNo}},
    {array(32, 2), {kNo, kNo, kNo, kNo, 135, 134, 133, kNo}},
    {array(32, 3), {kNo, kNo, kNo, kNo, 66, 65, 64, kNo}},
    {array(32, 4), {kNo, kNo, kNo, kNo, 2, 1, 0, kNo}},
    {packed({10, 10, 10, 2}), {194, 435, 436, 437, 196, 438, kNo, kNo}},
    {swap_red_blue(packed({10, 10, 10, 2})), {209, 439, 440, 441, 442, 443, kNo, kNo}},
    {kR11G11B10Float, {kNo, kNo, kNo, kNo, kNo, kNo, 211, kNo}},
    {kDepth24, {217, kNo, kNo, kNo, kNo, kNo, kNo, kNo}},
    {swap_red_blue(packed({5, 6, 5})), {256, kNo, kNo, kNo, kNo, kNo, kNo, kNo}},
    {swap_red_blue(packed({5, 5, 5, 1})), {258, kNo, kNo, kNo, kNo, kNo, kNo, kNo}},
    {swap_red_blue(packed({4, 4, 4, 4})), {260, kNo, kNo, kNo, kNo, kNo, kNo, kNo}},
    {alpha_first(1, 5), {292, kNo, kNo, kNo, kNo, kNo, kNo, kNo}},
    {alpha_first(4, 4), {293, kNo, kNo, kNo, kNo, kNo, kNo, kNo}},
};

constexpr uint32_t kSharedExponentFormat = 237;

// By Compression, from kBc1: the number as unorm, and as sRGB or snorm, whichever it can be.
constexpr uint32_t kCompressedNumbers[][2] = {{390, 395}, {391, 396}, {392, 397}, {393, 409},
                                              {394, 410}, {420, 417}, {418, 419}, {426, 431},
                                              {448, 449}, {450, 451}, {427, 429}, {428, 430}};

uint32_t compressed_number(const Format& format) {
  const bool is_unorm = format.numeric == Numeric::kUnorm;
  if (format.compression != Compression::kAstc) {
    return kCompressedNumbers[static_cast<unsigned>(format.compression) - 1][is_unorm ? 0 : 1];
  }
  // By a block's side, from 4.
  constexpr std::array<uint32_t, 9> kSides{0, 1, 2, 0, 4, 0, 6, 0, 7};
  return (is_unorm ? 576 : 512) + 8 * kSides[format.block_width - 4] +
         kSides[format.block_height - 4];
}

std::optional<Format> find_compressed(uint32_t number) {
  for (unsigned kind = 1; kind <= static_cast<unsigned>(Compression::kAstc); ++kind) {
    const auto compression = static_cast<Compression>(kind);
    for (const Numeric numeric : {Numeric::kUnorm, Numeric::kSnorm, Numeric::kSrgb}) {
      if (!can_decode_to(compression, numeric)) continue;
      for (size_t block = 0; block < (compression == Compression::kAstc ? kAstcBlocks.size() : 1);
           ++block) {
        const Format format = compressed_format(compression, numeric, kAstcBlocks[block]);
        if (compressed_number(format) == number) return format;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<uint32_t> encode_format(const Format& format) {
  if (format.is_compressed()) return compressed_number(format);
  if (format.numeric == Numeric::kSharedExponent) return kSharedExponentFormat;
  for (const Family& family : kFamilies) {
    if (family.layout.channels != format.channels || family.layout.bytes != format.bytes) continue;
    const int number = family.numbers[static_cast<int>(format.numeric)];
    if (number != kNo) return number;
  }
  return std::nullopt;
}

std::optional<Format> decode_format(uint32_t number) {
  if (number == kSharedExponentFormat) return kRgb9E5;
  for (const Family& family : kFamilies) {
    for (unsigned i = 0; i < family.numbers.size(); ++i) {
      if (family.numbers[i] != static_cast<int>(number)) continue;
      Format format = family.layout;
      format.numeric = static_cast<Numeric>(i);
      return format;
    }
  }
  return find_compressed(number);
}

std::optional<Format> decode_vertex_format(uint32_t number) {
  constexpr uint32_t kOneDouble = 161, kTwoDoubles = 33;
  if (number == kOneDouble || number == kTwoDoubles)
    return array_format(Numeric::kUint, 32, number == kOneDouble ? 2 : 4);
  const std::optional<Format> format = decode_format(number);
  return format && !format->is_compressed() ? format : std::nullopt;
}

}  // namespace lockstep::isa::gen
