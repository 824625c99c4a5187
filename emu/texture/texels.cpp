#include "emu/texture/texels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emu/texture/texels.cpp"
#include <hwy/foreach_target.h>

#include "emu/texture/convert-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::texture::HWY_NAMESPACE {
namespace {

// Lanes outside the mask read the first active lane's texel.
HWY_INLINE Quad read_active(const uint8_t* base, const uint32_t* offsets, uint64_t bits,
                            unsigned first, unsigned size) {
  const Ints at = hn::IfThenElse(to_mask(bits), load_ints(offsets, first),
                                 ints(offsets[first + std::countr_zero(bits)]));
  return read_texels(base, at, size);
}

// The bits of each word that belong to channels outside `channel_mask`.
Texel kept_bits(const isa::Format& format, unsigned channel_mask) {
  Texel kept{};
  for (unsigned c = 0; c < 4; ++c) {
    const auto [shift, bits] = format.channels[c];
    if ((channel_mask >> c & 1) == 0) kept[shift / 32] |= low_bits(bits) << shift % 32;
  }
  return kept;
}

// Colour attachments are mostly RGBA8, in quads that are scattered over a tile. Plain loads and
// stores of all 64 lanes beat gathers, and loops that branch on coverage. A lane outside the mask
// stands in for the last that is inside.
HWY_INLINE void fill_gaps(const uint32_t* words, uint64_t mask, uint32_t* filled) {
  const Ints last = ints(words[std::bit_width(mask) - 1]);
  for (unsigned first = 0; first < kLanes; first += kWidth)
    store_all(hn::IfThenElse(to_mask(mask >> first), load_ints(words, first), last), filled, first);
}

void load_unorm8x4(const isa::Format& format, const uint8_t* base, const uint32_t* offsets,
                   uint64_t mask, ChannelsOut out) {
  HWY_ALIGN uint32_t at[kLanes];
  fill_gaps(offsets, mask, at);
  if (is_bgra8(format)) std::swap(out[0], out[2]);
  for (unsigned first = 0; first < kLanes; first += kWidth) {
    Ints words;
    gather_records<4>(base, at + first, &words);
    store_quad(decode_rgba8(words), bits_at(mask, first), out, first);
  }
}

void store_unorm8x4(const isa::Format& format, uint8_t* base, const uint32_t* offsets,
                    uint64_t mask, ChannelsIn in) {
  HWY_ALIGN uint32_t at[kLanes];
  HWY_ALIGN uint32_t words[kLanes];
  if (is_bgra8(format)) std::swap(in[0], in[2]);
  for (unsigned first = 0; first < kLanes; first += kWidth)
    store_all(encode_rgba8(load_channels(kRgba8, in, first)), words, first);
  fill_gaps(offsets, mask, at);
  if (mask != ~uint64_t{0}) fill_gaps(words, mask, words);
  HWY_UNROLL(16)
  for (unsigned lane = 0; lane < kLanes; ++lane) std::memcpy(base + at[lane], &words[lane], 4);
}

// With few lanes it is quicker to skip the rest.
HWY_INLINE bool is_dense_unorm8x4(const isa::Format& format, uint64_t mask) {
  return is_unorm8x4(format) && hwy::PopCount(mask) > kLanes / 4;
}

void load_vectors(const isa::Format& format, const uint8_t* base, const uint32_t* offsets,
                  uint64_t mask, const ChannelsOut& out) {
  if (is_dense_unorm8x4(format, mask)) return load_unorm8x4(format, base, offsets, mask, out);
  for (unsigned first = 0; first < kLanes; first += kWidth) {
    const uint64_t bits = bits_at(mask, first);
    if (bits == 0) continue;
    const Quad words = read_active(base, offsets, bits, first, format.bytes);
    store_quad(decode(format, words), bits, out, first);
  }
}

HWY_FLATTEN void store_vectors(const isa::Format& format, uint8_t* base, const uint32_t* offsets,
                               uint64_t mask, const ChannelsIn& in, unsigned channel_mask) {
  if (channel_mask == 0xf && is_dense_unorm8x4(format, mask))
    return store_unorm8x4(format, base, offsets, mask, in);
  const Texel kept = kept_bits(format, channel_mask);
  const bool merges = (kept[0] | kept[1] | kept[2] | kept[3]) != 0;
  for (unsigned first = 0; first < kLanes; first += kWidth) {
    const uint64_t bits = bits_at(mask, first);
    if (bits == 0) continue;
    Quad words = encode(format, load_channels(format, in, first));
    if (merges) {
      const Quad old = read_active(base, offsets, bits, first, format.bytes);
      for (unsigned w = 0; w < 4; ++w) {
        words[w] = (old[w] & ints(kept[w])) | hn::AndNot(ints(kept[w]), words[w]);
      }
    }
    write_texels(base, load_ints(offsets, first), bits, format.bytes, words);
  }
}

void convert_vectors(const isa::Format& format, bool packs, const ChannelsIn& in, uint64_t mask,
                     const ChannelsOut& out) {
  for (unsigned first = 0; first < kLanes; first += kWidth) {
    const uint64_t bits = bits_at(mask, first);
    if (bits == 0) continue;
    const Quad input = load_channels(format, in, first);
    store_quad(packs ? encode(format, input) : decode_fields(format, input), bits, out, first);
  }
}

}  // namespace
}  // namespace lockstep::emu::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::emu::texture {
namespace {

HWY_EXPORT(load_vectors);
HWY_EXPORT(store_vectors);
HWY_EXPORT(convert_vectors);

Texel convert_texel(const isa::Format& format, bool packs, const Texel& input) {
  uint32_t lanes[4][kLanes] = {{input[0]}, {input[1]}, {input[2]}, {input[3]}};
  HWY_DYNAMIC_DISPATCH(convert_vectors)
  (format, packs, {lanes[0], lanes[1], lanes[2], lanes[3]}, 1,
   {lanes[0], lanes[1], lanes[2], lanes[3]});
  return {lanes[0][0], lanes[1][0], lanes[2][0], lanes[3][0]};
}

}  // namespace

void load_texels(const isa::Format& format, const uint8_t* base, const uint32_t* offsets,
                 uint64_t mask, const ChannelsOut& out) {
  HWY_DYNAMIC_DISPATCH(load_vectors)(format, base, offsets, mask, out);
}

void store_texels(const isa::Format& format, uint8_t* base, const uint32_t* offsets, uint64_t mask,
                  const ChannelsIn& in, unsigned channel_mask) {
  HWY_DYNAMIC_DISPATCH(store_vectors)(format, base, offsets, mask, in, channel_mask);
}

void unpack_texels(const isa::Format& format, const ChannelsIn& words, uint64_t mask,
                   const ChannelsOut& out) {
  HWY_DYNAMIC_DISPATCH(convert_vectors)(format, false, words, mask, out);
}

void pack_texels(const isa::Format& format, const ChannelsIn& in, uint64_t mask,
                 const ChannelsOut& words) {
  HWY_DYNAMIC_DISPATCH(convert_vectors)(format, true, in, mask, words);
}

Texel unpack_texel(const isa::Format& format, const uint8_t* bytes) {
  Texel words{};
  std::memcpy(words.data(), bytes, format.bytes);
  return convert_texel(format, false, words);
}

void pack_texel(const isa::Format& format, const Texel& channels, uint8_t* bytes) {
  std::memcpy(bytes, convert_texel(format, true, channels).data(), format.bytes);
}

}  // namespace lockstep::emu::texture
#endif
