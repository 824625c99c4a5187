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

// The first lanes of the quads that need more than one, two and three passes over banks of one
// word.
HWY_INLINE std::array<uint64_t, 3> quad_conflicts(const uint32_t* offsets, uint64_t lanes,
                                                  uint32_t bytes, uint32_t banks) {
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
  return {timing::quads_of(a | b | c), timing::quads_of((a & b) | (c & (a | b))),
          timing::quads_of(a & b & c)};
}

// Leaves out the lanes whose line a lane before them has, in runs of twice `half`. Each half has no
// repeats left.
HWY_INLINE uint64_t without_repeats(const uint32_t* lines, uint64_t lanes, unsigned half) {
  const uint64_t repeats = lanes_where([&](unsigned first) HWY_ATTR {
    const U own = hn::Load(kU, lines + first);
    U nearest = own ^ partners(lines, first, half);
    HWY_UNROLL(3)
    for (unsigned flip = half + 1; flip < 2 * half; ++flip)
      nearest = hn::Min(nearest, own ^ partners(lines, first, flip));
    return nearest == splat(0);
  });
  return lanes & (~repeats | kWholeChunk / low_bits(2 * half) * low_bits(half));
}

HWY_INLINE uint32_t count(uint64_t lanes) { return hwy::PopCount(lanes); }

}  // namespace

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

HWY_FLATTEN void survey_lanes(const timing::BufferAccess& access, const timing::Tariff& tariff,
                              timing::Survey& found) {
  constexpr int kLineBits = std::countr_zero(timing::kLineBytes);
  const uint32_t* const offsets = access.offsets;
  const uint64_t lanes = access.lanes;
  const U skip = splat(access.skip);
  const U origin = splat(access.origin);
  const U bytes = splat(tariff.bytes);
  uint32_t* const lines = found.lines.data();
  uint64_t sampled = 0;
  found.straddling =
      lanes & lanes_where([&](unsigned first) HWY_ATTR {
        const U start = hn::LoadU(kU, offsets + first) + skip;
        const U line = hn::ShiftRight<kLineBits>(start) + origin;
        // A lane that is off gets a line that no other has.
        hn::Store(hn::IfThenElse(mask_of(lanes >> first), line, origin - splat(1)), kU,
                  lines + first);
        const U hash = hn::ShiftRight<28>(hn::ShiftRight<4>(line) * splat(timing::kLineHash));
        sampled |= bits_of(((line + hash) & splat(timing::kSetsPerSample - 1)) == splat(0))
                   << first;
        return (start & splat(timing::kLineBytes - 1)) + bytes > splat(timing::kLineBytes);
      });

  uint32_t ticks = count(timing::quads_of(lanes)) * tariff.quad;
  uint64_t fresh = lanes;
  if (access.finds_repeats || tariff.line != 0) {
    uint64_t passes = lanes;  // Each pass's lanes gather in its first.
    HWY_UNROLL(3)
    for (unsigned half = 1; half < 8; half *= 2) {
      fresh = without_repeats(lines, fresh, half);
      passes = (passes | passes >> half) & kWholeChunk / low_bits(2 * half);
      if (2 * half == tariff.pass_lanes) ticks += (count(fresh) - count(passes)) * tariff.line;
    }
  }
  if (const timing::LaneWords* earlier = access.earlier) {
    fresh &= ~lanes_where([&](unsigned first) HWY_ATTR {
      return hn::Load(kU, lines + first) == partners(earlier->data(), first, 0, 7);
    });
  }
  if (tariff.scattered_quad != 0 || tariff.banks != 0) {
    const uint64_t scattered = tariff.neighbours != 0 ? far_quads(offsets, lanes, tariff.neighbours)
                                                      : timing::quads_of(lanes);
    ticks += count(scattered) * tariff.scattered_quad;
    if (scattered != 0 && tariff.banks != 0) {
      const std::array conflicts = quad_conflicts(offsets, lanes, tariff.bytes, tariff.banks);
      for (size_t n = 0; n < conflicts.size(); ++n)
        ticks += count(scattered & conflicts[n]) * tariff.conflicts[n];
    }
  }
  found.fresh = fresh;
  found.sampled = fresh & sampled;
  found.fresh_count = count(fresh);
  found.sampled_count = count(fresh & sampled);
  found.ticks = ticks;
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

HWY_EXPORT(survey_lanes);
HWY_EXPORT(far_quads);
HWY_EXPORT(lane_distances);

}  // namespace lockstep::emu::lanes

namespace lockstep::emu::timing {

using namespace lanes;

void survey(const BufferAccess& access, const Tariff& tariff, Survey& found) {
  HWY_DYNAMIC_DISPATCH(survey_lanes)(access, tariff, found);
}

uint64_t find_far_quads(const uint32_t* words, uint64_t lanes, uint32_t distance) {
  return words != nullptr ? HWY_DYNAMIC_DISPATCH(far_quads)(words, lanes, distance) : 0;
}

uint32_t find_distances(const uint32_t* offsets, uint64_t lanes, LaneWords& distances) {
  return HWY_DYNAMIC_DISPATCH(lane_distances)(offsets, lanes, distances.data());
}

}  // namespace lockstep::emu::timing
#endif
