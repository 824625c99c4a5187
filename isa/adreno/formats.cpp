#include "isa/adreno/formats.h"

#include <algorithm>

#include "support/error.h"

namespace lockstep::isa::adreno {
namespace {

using enum Numeric;

// Formats of the same channel widths. A code of 0 means that there is none.
struct Family {
  std::array<uint8_t, 4> widths;
  std::array<uint8_t, 5> codes;
};

constexpr std::array kNumerics{kUnorm, kSnorm, kFloat, kUint, kSint};

constexpr Family kFamilies[] = {
    {{8}, {0x03, 0x04, 0, 0x05, 0x06}},
    {{8, 8}, {0x0f, 0x10, 0, 0x11, 0x12}},
    {{8, 8, 8}, {0x21, 0x22, 0, 0x23, 0x24}},
    {{8, 8, 8, 8}, {0x30, 0x32, 0, 0x33, 0x34}},
    {{16}, {0x15, 0x16, 0x17, 0x18, 0x19}},
    {{16, 16}, {0x43, 0x44, 0x45, 0x46, 0x47}},
    {{16, 16, 16}, {0x58, 0x59, 0x5a, 0x5b, 0x5c}},
    {{16, 16, 16, 16}, {0x60, 0x61, 0x62, 0x63, 0x64}},
    {{32}, {0, 0, 0x4a, 0x4b, 0x4c}},
    {{32, 32}, {0, 0, 0x67, 0x68, 0x69}},
    {{32, 32, 32}, {0, 0, 0x74, 0x72, 0x73}},
    {{32, 32, 32, 32}, {0, 0, 0x82, 0x83, 0x84}},
    {{4, 4, 4, 4}, {0x08}},
    {{5, 5, 5, 1}, {0x0a}},
    {{1, 5, 5, 5}, {0x0c}},
    {{5, 6, 5}, {0x0e}},
    {{10, 10, 10, 2}, {0x36, 0x39, 0, 0x3a, 0x3b}},
    {{11, 11, 10}, {0, 0, 0x42}},
};

constexpr uint32_t kSharedExponentCode = 0x35;
constexpr uint32_t kUnorm1010102AsTarget = 0x37;
constexpr uint32_t kDepth24Code = 0xa0;

// Formats that only Turnip asks for.
constexpr std::pair<uint32_t, isa::Format> kDecodedOnly[] = {
    {0x02, {kUnorm, 1, {{{}, {}, {}, {0, 8}}}}},  // Alpha alone.
    {0x91, array_format(kUnorm, 8, 4)},           // Depth and stencil, as bytes.
    {0xea, packed_format(kUint, {24, 8})}};       // The same, as integers.

struct CompressedCode {
  uint32_t code;
  Compression compression;
  Numeric numeric = kUnorm;
};

constexpr CompressedCode kCompressedCodes[] = {{0xab, Compression::kEacRg},
                                               {0xac, Compression::kEacRg, kSnorm},
                                               {0xad, Compression::kEacR},
                                               {0xae, Compression::kEacR, kSnorm},
                                               {0xb0, Compression::kEtc2Rgb},
                                               {0xb1, Compression::kEtc2Rgba},
                                               {0xb2, Compression::kEtc2PunchThrough},
                                               {0xb3, Compression::kBc1},
                                               {0xb4, Compression::kBc2},
                                               {0xb5, Compression::kBc3},
                                               {0xb7, Compression::kBc4},
                                               {0xb8, Compression::kBc4, kSnorm},
                                               {0xbb, Compression::kBc5},
                                               {0xbc, Compression::kBc5, kSnorm},
                                               {0xbe, Compression::kBc6h},
                                               {0xbf, Compression::kBc6h, kSnorm},
                                               {0xc0, Compression::kBc7}};
constexpr uint32_t kFirstAstcCode = 0xc1;

// For each swap, the channels from the lowest bits up.
constexpr std::array<std::array<uint8_t, 4>, 4> kOrders{
    {{0, 1, 2, 3}, {2, 1, 0, 3}, {3, 0, 1, 2}, {3, 2, 1, 0}}};

isa::Format arrange(Numeric numeric, const Family& family, uint32_t swap) {
  isa::Format format{.numeric = numeric};
  uint8_t shift = 0;
  for (const uint8_t channel : kOrders[swap]) {
    const uint8_t width = family.widths[channel];
    if (width != 0) format.channels[channel] = {shift, width};
    shift += width;
  }
  format.bytes = shift / 8;
  return format;
}

}  // namespace

std::optional<FormatCode> encode_format(const isa::Format& format) {
  if (format == kRgb9E5) return FormatCode{kSharedExponentCode};
  if (format == kDepth24) return FormatCode{kDepth24Code};
  const bool srgb = format.numeric == kSrgb;
  if (format.compression == Compression::kAstc) {
    const auto* block =
        std::ranges::find(kAstcBlocks, std::array{format.block_width, format.block_height});
    return FormatCode{kFirstAstcCode + static_cast<uint32_t>(block - kAstcBlocks.begin()), 0, srgb};
  }
  for (const auto [code, compression, numeric] : kCompressedCodes) {
    if (compression == format.compression && numeric == (srgb ? kUnorm : format.numeric))
      return FormatCode{code, 0, srgb};
  }
  const auto& [red, green, blue, alpha] = format.channels;
  for (const Family& family : kFamilies) {
    if (family.widths != std::array{red.bits, green.bits, blue.bits, alpha.bits}) continue;
    for (unsigned n = 0; n < kNumerics.size(); ++n) {
      if (family.codes[n] == 0 || kNumerics[n] != (srgb ? kUnorm : format.numeric)) continue;
      for (uint32_t swap = 0; swap < kOrders.size(); ++swap) {
        if (arrange(format.numeric, family, swap) == format) return {{family.codes[n], swap, srgb}};
      }
    }
  }
  return std::nullopt;
}

isa::Format decode_format(FormatCode code) {
  if (code.code == kSharedExponentCode) return kRgb9E5;
  if (code.code == kDepth24Code) return kDepth24;
  for (const auto& [number, format] : kDecodedOnly) {
    if (number == code.code) return format;
  }
  if (const uint32_t block = code.code - kFirstAstcCode; block < kAstcBlocks.size()) {
    return compressed_format(Compression::kAstc, code.srgb ? kSrgb : kUnorm, kAstcBlocks[block]);
  }
  for (const auto [number, compression, numeric] : kCompressedCodes) {
    const Numeric wanted = code.srgb ? kSrgb : numeric;
    if (number == code.code && can_decode_to(compression, wanted))
      return compressed_format(compression, wanted);
  }
  if (code.code == kUnorm1010102AsTarget) --code.code;
  for (const Family& family : kFamilies) {
    for (unsigned n = 0; n < kNumerics.size(); ++n) {
      if (family.codes[n] != code.code || code.code == 0) continue;
      return arrange(code.srgb ? kSrgb : kNumerics[n], family, code.swap % kOrders.size());
    }
  }
  unsupported("texel format {:#x} is not emulated", code.code);
}

}  // namespace lockstep::isa::adreno
