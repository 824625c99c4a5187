// The chip's names for texel formats.
#pragma once

#include <optional>

#include "isa/common/format.h"

namespace lockstep::isa::adreno {

struct FormatCode {
  uint32_t code = 0;  // FMT6
  uint32_t swap = 0;  // The order of the channels in memory.
  bool srgb = false;
};

// isa::Format in full, since this namespace has a Format of its own.
std::optional<FormatCode> encode_format(const isa::Format& format);

// Throws for compressed and planar formats.
isa::Format decode_format(FormatCode code);

}  // namespace lockstep::isa::adreno
