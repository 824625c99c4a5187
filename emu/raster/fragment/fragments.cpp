#include "emu/raster/fragment/fragments.h"

#include "emu/lanes/kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emu/raster/fragment/fragments.cpp"
#include <hwy/foreach_target.h>

#include "emu/lanes/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::raster::HWY_NAMESPACE {

using namespace lanes::HWY_NAMESPACE;

using lanes::HWY_NAMESPACE::bits_of;

namespace {

// The word of each lane's slot, for the vector at a position.
HWY_INLINE U of_lanes(const Fragments& all, const Fragments::BySlot& words, unsigned position) {
  return hn::TableLookupLanes(hn::LoadU(kU, &words[all.slot_at[position / 4]]),
                              hn::IndicesFromVec(kU, hn::Load(kU, all.slot_steps.data())));
}

HWY_INLINE U pixels_at(unsigned position) { return hn::Iota(kU, position % 4) & splat(3); }

// Calls `visit(position)` for the vectors that hold some lanes of each plane.
template <class Visit>
HWY_INLINE void for_each_position(const Fragments& all, unsigned first, unsigned end,
                                  const Visit& visit) {
  for (unsigned plane = 0; plane < all.shape.planes; ++plane) {
    for (unsigned lane = first & ~(kWidth - 1); lane < end; lane += kWidth)
      visit(plane * lanes::kGroupLanes + lane);
  }
}

// Starts a run if the last one has any of the samples.
HWY_INLINE void add_to_run(Fragments& all, const QuadRow& row, uint64_t columns, U samples) {
  const unsigned index = row.y % kTileSize / 2;
  Coverage* const taken = all.in_run[index].data();
  const auto own = [&](unsigned first, uint64_t bits) HWY_ATTR {
    return hn::IfThenElseZero(mask_of(bits), hn::Load(kU, &row.coverage[first]) & samples);
  };
  if ((all.rows_in_run >> index & 1) != 0) {
    U shared = splat(0);
    for_each_vector(columns, [&](unsigned first, uint64_t bits) HWY_ATTR {
      const U before = hn::Load(kU, taken + first);
      shared = shared | (before & own(first, bits));
      hn::Store(before | own(first, bits), kU, taken + first);
    });
    if (bits_of(shared != splat(0)) == 0) return;
    all.run_starts.push_back(all.count);
    all.rows_in_run = 0;
  }
  all.rows_in_run |= uint64_t{1} << index;
  HWY_UNROLL(4)
  for (unsigned first = 0; first < kTileQuads; first += kWidth)
    hn::Store(own(first, columns >> first), kU, taken + first);
}

}  // namespace

HWY_FLATTEN void append_row(Fragments& all, const QuadRow& row, uint64_t columns, Coverage samples,
                            unsigned sample) {
  constexpr unsigned kBits = Fragments::kCoordinateBits;
  add_to_run(all, row, columns, splat(samples));
  const U start = splat(row.x | row.y << kBits | sample << 2 * kBits);
  const U facet = splat(all.facets.size() - 1);
  unsigned slot = all.count;
  for_each_vector(columns, [&](unsigned first, uint64_t bits) HWY_ATTR {
    const U kept = hn::Compress(hn::Iota(kU, 0), mask_of(bits)) & splat(kWidth - 1);
    const U coverage =
        hn::TableLookupLanes(hn::Load(kU, &row.coverage[first]), hn::IndicesFromVec(kU, kept));
    hn::StoreU(start + hn::ShiftLeft<1>(kept + splat(first)), kU, &all.places[slot]);
    hn::StoreU(coverage & splat(samples), kU, &all.coverage[slot]);
    hn::StoreU(coverage, kU, &all.pixel_coverage[slot]);
    hn::StoreU(facet, kU, &all.facet_of[slot]);
    slot += hwy::PopCount(bits);
  });
  all.count = slot;
}

void skip_slots(Fragments& all, unsigned end) {
  for (unsigned slot = all.count; slot < end; slot += kWidth) {
    hn::StoreU(splat(all.places[all.count - 1]), kU, &all.places[slot]);
    hn::StoreU(splat(0), kU, &all.coverage[slot]);
    hn::StoreU(splat(0), kU, &all.pixel_coverage[slot]);
    hn::StoreU(splat(all.facets.size() - 1), kU, &all.facet_of[slot]);
  }
}

HWY_FLATTEN void spread_slots(Fragments& all, uint32_t* facet_of_lane) {
  constexpr unsigned kBits = Fragments::kCoordinateBits;
  skip_slots(all, kMaxQuads / lanes::kMaxPlanes * all.shape.planes);
  for_each_position(all, 0, lanes::kGroupLanes, [&](unsigned position) HWY_ATTR {
    const U places = of_lanes(all, all.places, position);
    const U pixels = pixels_at(position);
    const U field = splat(kMaxFramebufferSize - 1);
    hn::Store((places & field) + (pixels & splat(1)), kU, &all.x[position]);
    hn::Store((hn::ShiftRight<kBits>(places) & field) + hn::ShiftRight<1>(pixels), kU,
              &all.y[position]);
    hn::Store(of_lanes(all, all.facet_of, position), kU, facet_of_lane + position);
  });
}

HWY_FLATTEN void find_lanes(const Fragments& all, Coverage samples, unsigned first, unsigned end,
                            lanes::LaneSet& found) {
  const unsigned first_lane = all.lanes_before(first + 1) - all.shape.row_lanes;
  for_each_position(all, first_lane, all.lanes_before(end), [&](unsigned position) HWY_ATTR {
    const U slots = hn::Load(kU, all.slot_steps.data()) + splat(all.slot_at[position / 4] - first);
    const U covered = of_lanes(all, all.coverage, position) >> pixels_at(position) & splat(samples);
    lanes::add_position(found, position,
                        bits_of(hn::And(covered != splat(0), slots < splat(end - first))));
  });
}

HWY_FLATTEN void find_linear_offsets(const Fragments& all, const texture::Surface& surface,
                                     unsigned sample, LaneWords& offsets) {
  const U start = splat(surface.offset_of(surface.levels[0], 0, 0, 0, sample));
  const U right = splat(surface.step_right);
  const U down = splat(surface.step_down);
  for_each_position(all, 0, lanes::kGroupLanes, [&](unsigned position) HWY_ATTR {
    hn::Store(
        start + hn::Load(kU, &all.x[position]) * right + hn::Load(kU, &all.y[position]) * down, kU,
        &offsets[position]);
  });
}

}  // namespace lockstep::emu::raster::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::emu::raster {

HWY_EXPORT(append_row);
HWY_EXPORT(skip_slots);
HWY_EXPORT(spread_slots);
HWY_EXPORT(find_lanes);
HWY_EXPORT(find_linear_offsets);

Fragments::Fragments(lanes::Shape shape, unsigned waves)
    : shape(shape), quads_per_wave(shape.wave_size() / 4), slots(quads_per_wave * waves) {
  for (unsigned slot = 0; slot < shape.planes * lanes::kGroupQuads; ++slot) {
    positions[slot] = lanes::position_of(shape, slot / quads_per_wave, slot % quads_per_wave * 4);
    slot_at[positions[slot] / 4] = slot;
  }
  const unsigned width = lanes::host_vector_lanes();
  for (unsigned lane = 0; lane < width; ++lane) slot_steps[lane] = slot_at[lane / 4];
  facets.reserve(slots);
}

void Fragments::append(const QuadRow& row, uint64_t columns, Coverage samples, unsigned sample) {
  HWY_DYNAMIC_DISPATCH(append_row)(*this, row, columns, samples, sample);
}

void Fragments::skip_to(unsigned end) {
  HWY_DYNAMIC_DISPATCH(skip_slots)(*this, end);
  count = end;
}

void Fragments::clear() {
  count = 0;
  facets.clear();
  run_starts.clear();
  rows_in_run = 0;
}

void Fragments::spread(uint32_t* facet_of_lane) {
  HWY_DYNAMIC_DISPATCH(spread_slots)(*this, facet_of_lane);
}

lanes::LaneSet Fragments::lanes_covering(Coverage samples, unsigned first, unsigned end) const {
  lanes::LaneSet found{};
  HWY_DYNAMIC_DISPATCH(find_lanes)(*this, samples, first, end, found);
  return found;
}

void Fragments::find_offsets(const texture::Surface& surface, unsigned sample,
                             LaneWords& offsets) const {
  if (!surface.tiled && surface.layers * surface.levels[0].extent.depth == 1)
    return HWY_DYNAMIC_DISPATCH(find_linear_offsets)(*this, surface, sample, offsets);
  for (unsigned slot = 0; slot < count; ++slot) {
    const Int4 found = at(slot).offsets(surface, sample);
    std::memcpy(&offsets[positions[slot]], &found, sizeof found);
  }
}

}  // namespace lockstep::emu::raster
#endif
