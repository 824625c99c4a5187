// Conversion between texels in memory and 32-bit channels in lanes.
//
// Throughout emu/texture, a `const uint32_t*` or `uint32_t*` points at 64 lanes of raw bits, with
// no alignment beyond a word's. Only the lanes in `mask` are written or touch memory. In this file,
// an output may be the same array as an input.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "isa/common/format.h"

namespace lockstep::emu::texture {

inline constexpr unsigned kLanes = 64;

// Red, green, blue and alpha: integers for integer formats, otherwise floats. A null output is
// skipped. A null input, like a channel that the format lacks, reads as 0, 0, 0, 1.
using ChannelsOut = std::array<uint32_t*, 4>;
using ChannelsIn = std::array<const uint32_t*, 4>;

template <class Word>
Word* lanes_from(Word* lanes, unsigned first) {
  return lanes != nullptr ? lanes + first : nullptr;
}
template <class Word, size_t kCount>
std::array<Word*, kCount> lanes_from(std::array<Word*, kCount> arrays, unsigned first) {
  for (Word*& lanes : arrays) lanes = lanes_from(lanes, first);
  return arrays;
}

// Each lane's texel is at `base + offsets[lane]`. The caller has checked the bounds, and offsets
// are below 2^31. All from `base` up to the last texel is readable.
void load_texels(const isa::Format& format, const uint8_t* base, const uint32_t* offsets,
                 uint64_t mask, const ChannelsOut& out);

// Clamps to the format's range and rounds to nearest. Channels outside `channel_mask` keep what
// memory holds. Where lanes share a texel, the highest wins.
void store_texels(const isa::Format& format, uint8_t* base, const uint32_t* offsets, uint64_t mask,
                  const ChannelsIn& in, unsigned channel_mask = 0xf);

// The same conversions without memory. `words[i]` is bits 32 i and up of each lane's texel.
void unpack_texels(const isa::Format& format, const ChannelsIn& words, uint64_t mask,
                   const ChannelsOut& out);
void pack_texels(const isa::Format& format, const ChannelsIn& in, uint64_t mask,
                 const ChannelsOut& words);

// One texel at a time, for clear values and the like.
using Texel = std::array<uint32_t, 4>;
Texel unpack_texel(const isa::Format& format, const uint8_t* bytes);
void pack_texel(const isa::Format& format, const Texel& channels, uint8_t* bytes);

}  // namespace lockstep::emu::texture
