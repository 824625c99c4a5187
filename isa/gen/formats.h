// The chip's numbers for texel formats.
#pragma once

#include <optional>

#include "isa/common/format.h"

namespace lockstep::isa::gen {

inline constexpr uint32_t kRawFormat = 511;

std::optional<uint32_t> encode_format(const Format& format);
std::optional<Format> decode_format(uint32_t number);
// The vertex fetcher also passes doubles on, as pairs of words.
std::optional<Format> decode_vertex_format(uint32_t number);

}  // namespace lockstep::isa::gen
