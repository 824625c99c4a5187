// Highway vectors over the texture unit's lanes. Only operations that give the same bits on every
// target are used: in particular no Min or Max of a value that may be NaN.
#if defined(LOCKSTEP_TEXTURE_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_TEXTURE_VECTORS
#undef LOCKSTEP_TEXTURE_VECTORS
#else
#define LOCKSTEP_TEXTURE_VECTORS
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "emu/core/records-inl.h"
#include "emu/texture/texels.h"
#include "support/bits.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::texture::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
namespace records = emu::records::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, 16>;
using IntTag = hn::Rebind<int32_t, FloatTag>;
using WordTag = hn::Rebind<uint32_t, FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;
using FloatMask = hn::Mask<FloatTag>;
using IntMask = hn::Mask<IntTag>;

constexpr unsigned kWidth = hn::MaxLanes(FloatTag());
constexpr unsigned kVectors = kLanes / kWidth;

// Four channels, or the four words of a texel. Float channels are held as their bits.
struct Quad {
  Ints& operator[](unsigned index) { return values[index]; }
  const Ints& operator[](unsigned index) const { return values[index]; }
  Ints values[4];
};

HWY_INLINE Floats floats(float value) { return hn::Set(FloatTag(), value); }
HWY_INLINE Ints ints(int64_t value) { return hn::Set(IntTag(), static_cast<int32_t>(value)); }
HWY_INLINE Floats as_floats(Ints bits) { return hn::BitCast(FloatTag(), bits); }
HWY_INLINE Ints as_ints(Floats value) { return hn::BitCast(IntTag(), value); }
HWY_INLINE Floats to_floats(Ints value) { return hn::ConvertTo(FloatTag(), value); }
HWY_INLINE Ints truncate(Floats value) { return hn::ConvertTo(IntTag(), value); }
HWY_INLINE IntMask for_ints(FloatMask mask) { return hn::RebindMask(IntTag(), mask); }
HWY_INLINE FloatMask for_floats(IntMask mask) { return hn::RebindMask(FloatTag(), mask); }
HWY_INLINE bool any(IntMask mask) { return !hn::AllFalse(IntTag(), mask); }
HWY_INLINE bool all(IntMask mask) { return hn::AllTrue(IntTag(), mask); }

// Unsigned arithmetic, which the portable target may wrap.
HWY_INLINE auto as_words(Ints value) { return hn::BitCast(WordTag(), value); }
HWY_INLINE Ints times(Ints value, uint32_t factor) {
  return hn::BitCast(IntTag(), hn::Mul(as_words(value), hn::Set(WordTag(), factor)));
}
HWY_INLINE Ints shift_left(Ints value, int bits) {
  return hn::BitCast(IntTag(), hn::ShiftLeftSame(as_words(value), bits));
}
HWY_INLINE Ints shift_right(Ints value, int bits) {
  return hn::BitCast(IntTag(), hn::ShiftRightSame(as_words(value), bits));
}
HWY_INLINE IntMask below(Ints value, uint32_t limit) {
  return hn::RebindMask(IntTag(), hn::Lt(as_words(value), hn::Set(WordTag(), limit)));
}

// These give `bound` if `value` is NaN.
HWY_INLINE Floats at_least(Floats value, Floats bound) {
  return hn::IfThenElse(value > bound, value, bound);
}
HWY_INLINE Floats at_most(Floats value, Floats bound) {
  return hn::IfThenElse(value < bound, value, bound);
}
HWY_INLINE Floats clamp(Floats value, float low, float high) {
  return at_most(at_least(value, floats(low)), floats(high));
}
HWY_INLINE Floats zero_nan(Floats value) { return hn::IfThenZeroElse(hn::IsNaN(value), value); }

HWY_INLINE uint64_t bits_at(uint64_t mask, unsigned first) {
  return (mask >> first) & low_bits(kWidth);
}
// Calls `visit(first lane, lanes from there)` for each vector that has a lane.
template <class Visit>
HWY_INLINE void for_each_vector(std::span<const uint64_t> masks, const Visit& visit) {
  for (unsigned first = 0; first < masks.size() * kLanes; first += kWidth) {
    const uint64_t bits = bits_at(masks[first / kLanes], first % kLanes);
    if (bits != 0) visit(first, bits);
  }
}
HWY_INLINE IntMask to_mask(uint64_t bits) {
  return hn::LoadMaskBits(IntTag(), reinterpret_cast<const uint8_t*>(&bits));
}
HWY_INLINE uint64_t to_bits(IntMask mask) {
  uint64_t bits = 0;
  hn::StoreMaskBits(IntTag(), mask, reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

HWY_INLINE Ints load_ints(const uint32_t* lanes, unsigned first) {
  if (lanes == nullptr) return ints(0);
  return hn::BitCast(IntTag(), hn::LoadU(WordTag(), lanes + first));
}
HWY_INLINE Floats load_floats(const uint32_t* lanes, unsigned first) {
  return as_floats(load_ints(lanes, first));
}
HWY_INLINE void store_all(Ints value, uint32_t* lanes, unsigned first) {
  hn::StoreU(as_words(value), WordTag(), lanes + first);
}

// `bits` has one bit for each lane from `first` on.
HWY_INLINE void store_lanes(Ints value, uint64_t bits, uint32_t* lanes, unsigned first) {
  if (lanes == nullptr) return;
  if (bits != low_bits(kWidth))
    value = hn::IfThenElse(to_mask(bits), value, load_ints(lanes, first));
  store_all(value, lanes, first);
}
HWY_INLINE void store_quad(const Quad& quad, uint64_t bits, const ChannelsOut& out,
                           unsigned first) {
  store_lanes(quad[0], bits, out[0], first);
  store_lanes(quad[1], bits, out[1], first);
  store_lanes(quad[2], bits, out[2], first);
  store_lanes(quad[3], bits, out[3], first);
}

// Gives every lane the value of lane `kCorner` of its quad.
template <int kCorner>
HWY_INLINE Floats load_quad_corner(const uint32_t* lanes, unsigned first) {
#if HWY_TARGET == HWY_SCALAR
  return load_floats(lanes, (first & ~3u) + kCorner);
#else
  return hn::Broadcast<kCorner>(load_floats(lanes, first));
#endif
}

// Word n of each lane's record of 1 to 16 bytes goes to words[n].
template <unsigned kBytes>
HWY_INLINE void gather_records(const void* base, const uint32_t* offsets, Ints* words) {
  records::Words found[(kBytes + 3) / 4];
  records::gather<kBytes>(static_cast<const uint8_t*>(base), records::in_memory(offsets), found);
  HWY_UNROLL(4)
  for (unsigned w = 0; 4 * w < kBytes; ++w) words[w] = hn::BitCast(IntTag(), found[w]);
}

template <unsigned kBytes>
HWY_INLINE void gather_records(const void* base, Ints offsets, Ints* words) {
  HWY_ALIGN uint32_t places[kWidth];
  store_all(offsets, places, 0);
  gather_records<kBytes>(base, places, words);
}

HWY_INLINE Ints gather_words(const void* base, Ints offsets) {
  Ints words;
  gather_records<4>(base, offsets, &words);
  return words;
}

HWY_INLINE Ints read_words(const uint8_t* base, Ints offsets) {
  return hn::BitCast(IntTag(), records::gather_runs(base, as_words(offsets)));
}

inline HWY_NOINLINE void read_other_texels(const uint8_t* base, Ints offsets, unsigned size,
                                           Quad& words) {
  switch (size) {
    case 1: return gather_records<1>(base, offsets, words.values);
    case 2: return gather_records<2>(base, offsets, words.values);
    case 8: return gather_records<8>(base, offsets, words.values);
    case 16: return gather_records<16>(base, offsets, words.values);
    default: break;
  }
  uint32_t places[kWidth];
  uint32_t texels[4 * kWidth] = {};
  store_all(offsets, places, 0);
  for (unsigned lane = 0; lane < kWidth; ++lane)
    std::memcpy(texels + 4 * lane, base + places[lane], size);
  gather_records<16>(texels, shift_left(hn::Iota(IntTag(), 0), 4), words.values);
}

// Reads texels of `size` bytes. Words past their end are zero.
HWY_INLINE Quad read_texels(const uint8_t* base, Ints offsets, unsigned size) {
  Quad words{{ints(0), ints(0), ints(0), ints(0)}};
  if (size == 4) {
    words[0] = read_words(base, offsets);
  } else {
    read_other_texels(base, offsets, size, words);
  }
  return words;
}

HWY_INLINE void write_texels(uint8_t* base, Ints offsets, uint64_t bits, unsigned size,
                             const Quad& words) {
  HWY_ALIGN uint32_t places[kWidth];
  store_all(offsets, places, 0);
  const uint32_t* const at = records::in_memory(places);
  const records::Words in[] = {as_words(words[0]), as_words(words[1]), as_words(words[2]),
                               as_words(words[3])};
  switch (size) {
    case 1: return records::scatter<1>(in, bits, base, at);
    case 2: return records::scatter<2>(in, bits, base, at);
    case 4:
      if (bits != low_bits(kWidth) ||
          any(offsets != ints(at[0]) + shift_left(hn::Iota(IntTag(), 0), 2)))
        return records::scatter<4>(in, bits, base, at);
      std::memcpy(base + at[0], in, sizeof in[0]);
      return;
    case 8: return records::scatter<8>(in, bits, base, at);
    case 16: return records::scatter<16>(in, bits, base, at);
    default: break;
  }
  uint32_t texels[4 * kWidth];
  hn::StoreInterleaved4(in[0], in[1], in[2], in[3], WordTag(), texels);
  for_each_bit(
      bits, [&](unsigned lane) HWY_ATTR { std::memcpy(base + at[lane], texels + 4 * lane, size); });
}

}  // namespace lockstep::emu::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
