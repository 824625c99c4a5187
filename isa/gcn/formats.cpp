#include "isa/gcn/formats.h"

#include <algorithm>
#include <span>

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

}  // namespace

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
  constexpr unsigned kColorSrgb = 6;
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
