#include "isa/adreno/formats.h"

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
    {{5, 6, 5}, {0x0e}},
    {{10, 10, 10, 2}, {0x36, 0x39, 0, 0x3a, 0x3b}},
    {{11, 11, 10}, {0, 0, 0x42}},
};

constexpr uint32_t kSharedExponentCode = 0x35;
constexpr uint32_t kUnorm1010102AsTarget = 0x37;
constexpr uint32_t kDepth24Code = 0xa0;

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
