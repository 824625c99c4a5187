#include "emu/timing/patterns.h"

#include "emu/timing/chip.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emu/timing/patterns.cpp"
#include <hwy/foreach_target.h>

#include "emu/lanes/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::lanes::HWY_NAMESPACE {
namespace {

// For each lane from `first` on, the word of lane `(lane | set) ^ flip`, which is among its eight.
HWY_INLINE U partners(const uint32_t* words, unsigned first, unsigned flip, unsigned set = 0) {
  const U own = hn::LoadU(kU, words + (((first | set) ^ flip) & ~(kWidth - 1)));
  return hn::TableLookupLanes(
      own,
      hn::IndicesFromVec(kU, ((hn::Iota(kU, 0) | splat(set)) ^ splat(flip)) & splat(kWidth - 1)));
}

// The same for bits.
HWY_INLINE uint64_t partner_bits(uint64_t lanes, unsigned flip) {
  HWY_UNROLL(3)
  for (unsigned bit = 1; bit < 8; bit *= 2) {
    const uint64_t lower = kWholeChunk / low_bits(2 * bit) * low_bits(bit);
    if ((flip & bit) != 0) lanes = (lanes & lower) << bit | (lanes >> bit & lower);
  }
  return lanes;
}

template <class Test>
HWY_INLINE uint64_t lanes_where(const Test& test) {
  uint64_t lanes = 0;
  HWY_UNROLL(4)
  for (unsigned first = 0; first < kChunkLanes; first += kWidth)
    lanes |= bits_of(test(first)) << first;
  return lanes;
}

}  // namespace

HWY_FLATTEN void buffer_lines(timing::Line origin, uint32_t skip, const uint32_t* offsets,
                              uint32_t bytes, uint64_t lanes, unsigned pass_lanes,
                              timing::BufferLines& found) {
  constexpr int kLineBits = std::countr_zero(timing::kLineBytes);
  uint32_t* const lines = found.lines.data();
  found.straddling =
      lanes & lanes_where([&](unsigned first) HWY_ATTR {
        const U start = hn::LoadU(kU, offsets + first) + splat(skip);
        const U line = hn::ShiftRight<kLineBits>(start) + splat(origin);
        // A lane that is off gets a line that no other has.
        hn::Store(hn::IfThenElse(mask_of(lanes >> first), line, splat(origin - 1)), kU,
                  lines + first);
        return (start & splat(timing::kLineBytes - 1)) + splat(bytes) > splat(timing::kLineBytes);
      });
  // Each round compares the upper half of every run with its lower half.
  found.first_in_pass = lanes;
  HWY_UNROLL(3)
  for (unsigned half = 1; half < 8; half *= 2) {
    const uint64_t repeats = lanes_where([&](unsigned first) HWY_ATTR {
      const U own = hn::Load(kU, lines + first);
      U nearest = own ^ partners(lines, first, half);
      HWY_UNROLL(3)
      for (unsigned flip = half + 1; flip < 2 * half; ++flip)
        nearest = hn::Min(nearest, own ^ partners(lines, first, flip));
      return nearest == splat(0);
    });
    lanes &= ~repeats | kWholeChunk / low_bits(2 * half) * low_bits(half);
    if (half < pass_lanes) found.first_in_pass = lanes;
  }
  found.first_in_eight = lanes;
}

HWY_FLATTEN uint64_t same_as_last(const uint32_t* words, const uint32_t* others) {
  return lanes_where([&](unsigned first) HWY_ATTR {
    return hn::LoadU(kU, words + first) == partners(others, first, 0, 7);
  });
}

HWY_FLATTEN uint64_t far_quads(const uint32_t* words, uint64_t lanes, uint32_t distance) {
  uint64_t far = 0;
  HWY_UNROLL(3)
  for (unsigned flip = 1; flip < 4; ++flip) {
    far |= partner_bits(lanes, flip) & lanes_where([&](unsigned first) HWY_ATTR {
             return hn::LoadU(kU, words + first) - partners(words, first, flip) + splat(distance) >
                    splat(2 * distance);
           });
  }
  return timing::quads_of(far & lanes);
}

HWY_FLATTEN void quad_conflicts(const uint32_t* offsets, uint64_t lanes, uint32_t bytes,
                                uint32_t banks, std::array<uint64_t, 3>& quads) {
  const uint32_t overlap = (bytes - 1) / 4;
  uint64_t differs[4];
  uint64_t meets[4];
  HWY_UNROLL(3)
  for (unsigned flip = 1; flip < 4; ++flip) {
    const auto apart = [&](unsigned first) HWY_ATTR {
      return hn::ShiftRight<2>(hn::LoadU(kU, offsets + first)) -
             hn::ShiftRight<2>(partners(offsets, first, flip));
    };
    const uint64_t both = lanes & partner_bits(lanes, flip);
    differs[flip] =
        ~both | lanes_where([&](unsigned first) HWY_ATTR { return apart(first) != splat(0); });
    meets[flip] =
        both & differs[flip] & lanes_where([&](unsigned first) HWY_ATTR {
          return ((apart(first) + splat(overlap)) & splat(banks - 1)) < splat(2 * overlap + 1);
        });
  }
  // Lanes that read the same words share a pass.
  const uint64_t a = meets[1];
  const uint64_t b = meets[2] & partner_bits(differs[3], 2);
  const uint64_t c = meets[3] & partner_bits(differs[2] & differs[1], 3);
  quads = {timing::quads_of(a | b | c), timing::quads_of((a & b) | (c & (a | b))),
           timing::quads_of(a & b & c)};
}

uint32_t lane_distances(const uint32_t* offsets, uint64_t lanes, uint32_t* distances) {
  const U origin = splat(offsets[__builtin_ctzll(lanes)] & ~3u);
  for (unsigned first = 0; first < kChunkLanes; first += kWidth)
    hn::StoreU(hn::IfThenElseZero(mask_of(lanes >> first), hn::LoadU(kU, offsets + first) - origin),
               kU, distances + first);
  return (distances[1] + distances[5] * 3 + distances[38] * 7 + distances[63] * 11 +
          (lanes ^ lanes >> 29)) *
         0x9e37'79b1;
}

}  // namespace lockstep::emu::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::emu::lanes {

HWY_EXPORT(buffer_lines);
HWY_EXPORT(same_as_last);
HWY_EXPORT(far_quads);
HWY_EXPORT(quad_conflicts);
HWY_EXPORT(lane_distances);

}  // namespace lockstep::emu::lanes

namespace lockstep::emu::timing {

using namespace lanes;

void find_buffer_lines(Line origin, uint32_t skip, const uint32_t* offsets, uint32_t bytes,
                       uint64_t lanes, unsigned pass_lanes, BufferLines& found) {
  HWY_DYNAMIC_DISPATCH(buffer_lines)(origin, skip, offsets, bytes, lanes, pass_lanes, found);
}

uint64_t find_same_as_last(const LaneWords& words, const LaneWords& others) {
  return HWY_DYNAMIC_DISPATCH(same_as_last)(words.data(), others.data());
}

uint64_t find_far_quads(const uint32_t* words, uint64_t lanes, uint32_t distance) {
  return words != nullptr ? HWY_DYNAMIC_DISPATCH(far_quads)(words, lanes, distance) : 0;
}

std::array<uint64_t, 3> find_quad_conflicts(const uint32_t* offsets, uint64_t lanes, uint32_t bytes,
                                            uint32_t banks) {
  std::array<uint64_t, 3> quads;
  HWY_DYNAMIC_DISPATCH(quad_conflicts)(offsets, lanes, bytes, banks, quads);
  return quads;
}

uint32_t find_distances(const uint32_t* offsets, uint64_t lanes, LaneWords& distances) {
  return HWY_DYNAMIC_DISPATCH(lane_distances)(offsets, lanes, distances.data());
}

}  // namespace lockstep::emu::timing
#endif
