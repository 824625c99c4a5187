// Reads and writes of a short record for each lane of a host vector, at scattered places. Plain
// loads and a transposition beat gather instructions on most hosts. Highway includes this once for
// each host target.
#if defined(LOCKSTEP_CORE_RECORDS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_CORE_RECORDS_INL_H
#undef LOCKSTEP_CORE_RECORDS_INL_H
#else
#define LOCKSTEP_CORE_RECORDS_INL_H
#endif

#include <hwy/highway.h>

#include <cstring>

#include "support/bits.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::records::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<uint32_t, 16>;
using Words = hn::Vec<Tag>;

template <class T>
HWY_INLINE T read(const uint8_t* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

// For AVX2, GCC does a memcpy in two halves, and a load of the whole must then wait for both.
HWY_INLINE Words read_vector(const uint8_t* place) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(Tag(), read<uint32_t>(place));
#else
  return hn::BitCast(Tag(), hn::LoadU(hn::Repartition<uint8_t, Tag>(), place));
#endif
}

// Keeps the compiler from taking words that were just stored out of their vector one by one, which
// is slower than loading them.
HWY_INLINE const uint32_t* in_memory(const uint32_t* words) {
  asm("" : "+r"(words));
  return words;
}

#if HWY_TARGET != HWY_SCALAR
using FourWords = uint32_t __attribute__((vector_size(16)));
using TwoPairs = uint64_t __attribute__((vector_size(16)));

// A vector whose lanes from n to n + 3 are the 16 bytes that `block(n)` gives.
template <class D = Tag, class Block>
HWY_INLINE hn::Vec<D> from_blocks(const Block& block, unsigned first = 0) {
  constexpr unsigned kLanes = hn::MaxLanes(D());
  if constexpr (kLanes == 4) {
    return __builtin_bit_cast(hn::Vec<D>, block(first));
  } else {
    return hn::Combine(D(), from_blocks<hn::Half<D>>(block, first + kLanes / 2),
                       from_blocks<hn::Half<D>>(block, first));
  }
}

// In each block: from x0 x1 y0 y1 and x2 x3 y2 y3, to all of x and all of y.
HWY_INLINE void join_pairs(Words a, Words b, Words* out) {
  const hn::Repartition<uint64_t, Tag> pairs;
  out[0] =
      hn::BitCast(Tag(), hn::InterleaveLower(pairs, hn::BitCast(pairs, a), hn::BitCast(pairs, b)));
  out[1] =
      hn::BitCast(Tag(), hn::InterleaveUpper(pairs, hn::BitCast(pairs, a), hn::BitCast(pairs, b)));
}
#endif

// A record has 1, 2, 4, 8 or 16 bytes, and every lane's must be readable. Word n of each goes to
// out[n].
template <unsigned kBytes>
HWY_INLINE void gather(const uint8_t* base, const uint32_t* offsets, Words* out) {
  using Word = hwy::UnsignedFromSize < kBytes<4 ? kBytes : 4>;
#if HWY_TARGET == HWY_SCALAR
  for (unsigned word = 0; 4 * word < kBytes; ++word)
    out[word] = hn::Set(Tag(), read<Word>(base + offsets[0] + 4 * word));
#else
  if constexpr (kBytes <= 4) {
    const auto word = [&](unsigned lane) HWY_ATTR { return read<Word>(base + offsets[lane]); };
    out[0] = from_blocks([&](unsigned lane) HWY_ATTR {
      return FourWords{word(lane), word(lane + 1), word(lane + 2), word(lane + 3)};
    });
  } else {
    const auto block = [&](unsigned lane) HWY_ATTR {
      if constexpr (kBytes == 8) {
        return TwoPairs{read<uint64_t>(base + offsets[lane]),
                        read<uint64_t>(base + offsets[lane + 2])};
      } else {
        return read<FourWords>(base + offsets[lane]);
      }
    };
    const Words a = from_blocks(block, 0);
    const Words b = from_blocks(block, 1);
    const Words low = hn::InterleaveLower(Tag(), a, b);
    const Words high = hn::InterleaveUpper(Tag(), a, b);
    if constexpr (kBytes == 8) {
      join_pairs(low, high, out);
    } else {
      const Words c = from_blocks(block, 2);
      const Words d = from_blocks(block, 3);
      join_pairs(low, hn::InterleaveLower(Tag(), c, d), out);
      join_pairs(high, hn::InterleaveUpper(Tag(), c, d), out + 2);
    }
  }
#endif
}

// A word for each lane, where each eight lanes often read words that follow each other.
HWY_INLINE Words gather_runs(const uint8_t* base, Words offsets) {
  constexpr unsigned kLanes = hn::MaxLanes(Tag());
#if HWY_TARGET != HWY_SCALAR
  const hn::Repartition<uint8_t, Tag> bytes;
  const Words starts = offsets - hn::ShiftLeft<2>(hn::Iota(Tag(), 0));
  const uint32_t low = hn::GetLane(starts);
  if (hn::AllTrue(Tag(), starts == hn::Set(Tag(), low)))
    return hn::BitCast(Tag(), hn::LoadU(bytes, base + low));
  if constexpr (kLanes == 16) {
    const hn::Half<decltype(bytes)> half;
    const uint32_t high = hn::GetLane(hn::UpperHalf(hn::Half<Tag>(), starts));
    if (hn::AllTrue(Tag(), starts == hn::ConcatLowerLower(Tag(), hn::Set(Tag(), high),
                                                          hn::Set(Tag(), low))))
      return hn::BitCast(Tag(), hn::Combine(bytes, hn::LoadU(half, base + (high + 32)),
                                            hn::LoadU(half, base + low)));
  }
#endif
  HWY_ALIGN uint32_t places[kLanes];
  hn::Store(offsets, Tag(), places);
  Words words;
  gather<4>(base, in_memory(places), &words);
  return words;
}

// Lanes that are neighbours in an image mostly read from two short pieces of memory, one in each
// of two rows. A word for every lane then takes two permutations.
class Pieces {
 public:
  static constexpr uint32_t kBytes = 4 * hn::MaxLanes(Tag());

  // `lanes` is not empty, and the others get arbitrary words. `alignment` is 1, 2 or 4.
  HWY_INLINE Pieces(const uint32_t* offsets, uint64_t lanes, uint32_t alignment) {
    const Words all = hn::LoadU(Tag(), offsets);
    const Words outside = hn::Set(Tag(), ~(kBytes - alignment));
    first_ = offsets[__builtin_ctzll(lanes)];
    const Words from_first = all - hn::Set(Tag(), first_);
    in_second_ = (from_first & outside) != hn::Zero(Tag());
    const uint64_t rest = lanes & bits_of(in_second_);
    second_ = offsets[__builtin_ctzll(rest != 0 ? rest : lanes)];
    distances_ = hn::IfThenElse(in_second_, all - hn::Set(Tag(), second_), from_first);
    left_out_ = lanes & bits_of((distances_ & outside) != hn::Zero(Tag()));
  }

  // Whether they hold every lane, and `read` may skip so many bytes in memory of that size.
  HWY_INLINE bool serve(uint64_t skip, uint32_t size) const {
    return kBytes > 4 && left_out_ == 0 && HWY_MAX(first_, second_) + skip + kBytes <= size;
  }

  // The word at each lane's offset from `base`. Less than an aligned word ends in other bits.
  template <bool kWholeWords>
  HWY_INLINE Words read(const uint8_t* base) const {
    const auto picks =
        hn::IndicesFromVec(Tag(), hn::ShiftRight<2>(distances_) & hn::Set(Tag(), kBytes / 4 - 1));
    const auto from = [&](uint32_t start) HWY_ATTR {
      return hn::TableLookupLanes(read_vector(base + start), picks);
    };
    const Words words = hn::IfThenElse(in_second_, from(second_), from(first_));
    return kWholeWords ? words : words >> hn::ShiftLeft<3>(distances_ & hn::Set(Tag(), 3));
  }

 private:
  HWY_INLINE static uint64_t bits_of(hn::Mask<Tag> mask) {
    uint64_t bits = 0;
    hn::StoreMaskBits(Tag(), mask, reinterpret_cast<uint8_t*>(&bits));
    return bits;
  }

  Words distances_;
  hn::Mask<Tag> in_second_;
  uint32_t first_;
  uint32_t second_;
  uint64_t left_out_;
};

// The reverse of `gather`, for the lanes that have a bit. A later lane wins over an earlier one.
template <unsigned kBytes>
HWY_INLINE void scatter(const Words* in, uint64_t lanes, uint8_t* base, const uint32_t* offsets) {
  constexpr unsigned kLanes = hn::MaxLanes(Tag());
  constexpr unsigned kWords = (kBytes + 3) / 4;
  HWY_ALIGN uint32_t words[kWords * kLanes];
  if constexpr (kWords == 1) hn::Store(in[0], Tag(), words);
  if constexpr (kWords == 2) hn::StoreInterleaved2(in[0], in[1], Tag(), words);
  if constexpr (kWords == 4) hn::StoreInterleaved4(in[0], in[1], in[2], in[3], Tag(), words);
  const uint32_t* const records = in_memory(words);
  const auto write = [&](size_t lane) HWY_ATTR {
    std::memcpy(base + offsets[lane], records + kWords * lane, kBytes);
  };
  if (lanes != low_bits(kLanes)) return for_each_bit(lanes, write);
  HWY_UNROLL(16)
  for (size_t lane = 0; lane < kLanes; ++lane) write(lane);
}

}  // namespace lockstep::emu::records::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
