// The chip's numbers for texel and vertex formats.
#pragma once

#include <optional>

#include "isa/common/format.h"

namespace lockstep::isa::gcn {

struct FormatCode {
  uint8_t data = 0;
  uint8_t number = 0;
  std::array<uint8_t, 4> place{};  // Of each channel, counted from the lowest bits.
};

// The last of each that a buffer descriptor has.
inline constexpr uint8_t kLastBufferDataFormat = 14, kNumFormatFloat = 7;

std::optional<FormatCode> encode_format(const Format& format);

// The one number that a chip with unified formats has for the two, if it has the format.
std::optional<uint8_t> unify_format(const FormatCode& format);
// The data format is 0 for a number that stands for none here.
FormatCode split_format(unsigned unified);
inline constexpr uint8_t kLastUnifiedBufferFormat = 63;

// With its channels in the order of their bits. Throws for a format that is not emulated.
Format decode_format(unsigned data, unsigned number);
// From the FORMAT, NUMBER_TYPE and COMP_SWAP of a colour attachment.
Format decode_color_format(unsigned data, unsigned number, unsigned swap);

}  // namespace lockstep::isa::gcn
