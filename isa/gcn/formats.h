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

// With its channels in the order of their bits. Throws for a format that is not emulated.
Format decode_format(unsigned data, unsigned number);
// From the FORMAT, NUMBER_TYPE and COMP_SWAP of a colour attachment.
Format decode_color_format(unsigned data, unsigned number, unsigned swap);

}  // namespace lockstep::isa::gcn
