#include "isa/gcn/formats.h"

#include <algorithm>
#include <span>

#include "support/bits.h"
#include "support/error.h"

namespace lockstep::isa::gcn {
namespace {

// The chip's names list widths from the highest bits; these start from the lowest.
struct DataFormat {
  uint8_t code;
  std::array<uint8_t, 4> widths;
  uint8_t bytes;
};
constexpr uint8_t kDataFormat5999 = 34;
constexpr std::array<DataFormat, 20> kDataFormats{{
    {1, {8}, 1},
    {2, {16}, 2},
    {3, {8, 8}, 2},
    {4, {32}, 4},
    {5, {16, 16}, 4},
    {6, {11, 11, 10}, 4},
    {7, {10, 11, 11}, 4},
    {8, {2, 10, 10, 10}, 4},
    {9, {10, 10, 10, 2}, 4},
    {10, {8, 8, 8, 8}, 4},
    {11, {32, 32}, 8},
    {12, {16, 16, 16, 16}, 8},
    {13, {32, 32, 32}, 12},
    {14, {32, 32, 32, 32}, 16},
    {16, {5, 6, 5}, 2},
    {17, {5, 5, 5, 1}, 2},
    {18, {1, 5, 5, 5}, 2},
    {19, {4, 4, 4, 4}, 2},
    {20, {24}, 4},
    {kDataFormat5999, {9, 9, 9}, 4},
}};
// By Compression, from kBc1. The chip has no ASTC.
constexpr std::array<uint8_t, 12> kCompressedFormats{35, 36, 37, 38, 39, 40,
                                                     41, 24, 28, 25, 26, 27};
// By Numeric.
constexpr std::array<uint8_t, 9> kNumFormats{0, 1, 2, 3, 4, 5, kNumFormatFloat, 9, kNumFormatFloat};

// The unified formats of gfx11-rsrc.json. Each row numbers those of one data format in turn.
struct UnifiedFormats {
  uint8_t first;
  uint8_t data;
  uint16_t numbers;  // A bit for each number format.
};

constexpr uint16_t kUnorm = 0x1, kNorms = 0x3, kIntegers = 0x30, kFixed = 0x3f, kFloat = 0x80,
                   kSrgb = 0x200;
// clang-format off
constexpr UnifiedFormats kUnifiedFormats[] = {
    {1, 1, kFixed}, {7, 2, kFixed | kFloat}, {14, 3, kFixed}, {20, 4, kIntegers | kFloat},
    {23, 5, kFixed | kFloat}, {30, 6, kFloat}, {31, 7, kFloat}, {32, 8, kNorms | kIntegers},
    {36, 9, kFixed}, {42, 10, kFixed}, {48, 11, kIntegers | kFloat}, {51, 12, kFixed | kFloat},
    {58, 13, kIntegers | kFloat}, {61, 14, kIntegers | kFloat}, {64, 1, kSrgb}, {65, 3, kSrgb},
    {66, 10, kSrgb}, {67, kDataFormat5999, kFloat}, {68, 16, kUnorm}, {69, 17, kUnorm},
    {70, 18, kUnorm}, {71, 19, kUnorm}, {76, 20, kUnorm}, {109, 35, kUnorm | kSrgb},
    {111, 36, kUnorm | kSrgb}, {113, 37, kUnorm | kSrgb}, {115, 38, kNorms}, {117, 39, kNorms},
    {119, 40, kNorms}, {121, 41, kUnorm | kSrgb}};
// clang-format on

}  // namespace

std::optional<uint8_t> unify_format(const FormatCode& format) {
  for (const auto [first, data, numbers] : kUnifiedFormats) {
    if (data == format.data && (numbers >> format.number & 1) != 0)
      return first + std::popcount(numbers & low_bits(format.number));
  }
  return std::nullopt;
}

FormatCode split_format(unsigned unified) {
  FormatCode format;
  for (const UnifiedFormats& row : kUnifiedFormats) {
    unsigned code = row.first;
    for_each_bit(row.numbers, [&](unsigned number) {
      if (code++ == unified) format = {row.data, static_cast<uint8_t>(number)};
    });
  }
  return format;
}

std::optional<FormatCode> encode_format(const Format& format) {
  FormatCode chip{.number = kNumFormats[static_cast<unsigned>(format.numeric)]};
  std::array<uint8_t, 4> widths{};
  const unsigned count = format.channel_count();
  for (unsigned c = 0; c < count; ++c) {
    for (unsigned other = 0; other < count; ++other) {
      chip.place[c] += format.channels[other].shift < format.channels[c].shift;
    }
    widths[chip.place[c]] = format.channels[c].bits;
  }
  if (format.compression == Compression::kAstc) return std::nullopt;
  if (format.is_compressed()) {
    chip.data = kCompressedFormats[static_cast<unsigned>(format.compression) - 1];
    return chip;
  }
  for (const DataFormat& row : kDataFormats) {
    if (row.widths != widths || row.bytes != format.bytes) continue;
    chip.data = row.code;
    return chip;
  }
  return std::nullopt;
}

Format decode_format(unsigned data, unsigned number) {
  if (data == 0) return {};
  const auto* row = std::ranges::find(kDataFormats, data, &DataFormat::code);
  const auto* numeric = std::ranges::find(kNumFormats, number);
  if (const auto* found = std::ranges::find(kCompressedFormats, data);
      found != kCompressedFormats.end()) {
    const auto compression = static_cast<Compression>(found - kCompressedFormats.begin() + 1);
    const auto kind = static_cast<Numeric>(numeric - kNumFormats.begin());
    if (can_decode_to(compression, kind)) return compressed_format(compression, kind);
  }
  if (row == kDataFormats.end() || numeric == kNumFormats.end()) {
    unsupported("data format {} with number format {} is not emulated", data, number);
  }
  if (data == kDataFormat5999) return kRgb9E5;
  Format format = packed_format(static_cast<Numeric>(numeric - kNumFormats.begin()), row->widths);
  format.bytes = row->bytes;
  return format;
}

Format decode_color_format(unsigned data, unsigned number, unsigned swap) {
  constexpr unsigned kColorSrgb = 6, kColor5999 = 24;
  if (data == kColor5999) return kRgb9E5;
  enum Swap : uint8_t { kStandard, kAlternate, kReversed, kAlternateReversed };
  Format format = decode_format(
      data, number == kColorSrgb ? kNumFormats[static_cast<unsigned>(Numeric::kSrgb)] : number);
  const std::span channels(format.channels.data(), format.channel_count());
  if (format.is_compressed() || channels.empty() || (swap % 2 != 0 && channels.size() != 4))
    unsupported("the colour format {} with COMP_SWAP {} is not emulated", data, swap);
  if (swap == kAlternate) return swap_red_blue(format);
  if (swap == kReversed) std::ranges::reverse(channels);
  if (swap == kAlternateReversed) std::ranges::rotate(channels, channels.begin() + 1);
  return format;
}

}  // namespace lockstep::isa::gcn
