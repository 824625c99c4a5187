#pragma once

#include "emu/lanes/run/group.h"
#include "emu/raster/quad.h"

namespace lockstep::emu::raster {

inline constexpr unsigned kMaxLanes = lanes::kMaxPlanes * lanes::kGroupLanes;
inline constexpr unsigned kMaxQuads = kMaxLanes / 4;

// A word for each lane of a group, at its position.
struct alignas(64) LaneWords : std::array<uint32_t, kMaxLanes> {};

// The quads that wait to be shaded, each in a slot of a wave. Each property is an array, so that
// the host's vectors can take in a row of a tile, and hand out the words of lanes.
struct Fragments {
  // Whole vectors are read and written from any slot.
  using BySlot = std::array<uint32_t, kMaxQuads + lanes::kScalarWords>;

  static constexpr unsigned kCoordinateBits = std::countr_zero(kMaxFramebufferSize);

  Fragments(lanes::Shape shape, unsigned waves);

  Quad at(unsigned slot) const {
    const auto field = [&](unsigned n) -> int32_t {
      return places[slot] >> n * kCoordinateBits & (kMaxFramebufferSize - 1);
    };
    return {field(0), field(1), coverage[slot], places[slot] >> 2 * kCoordinateBits,
            &facets[facet_of[slot]]};
  }

  // Appends one sample, or with `samples` all set every sample, of some columns. They are of the
  // last facet, and there is room for them.
  void append(const QuadRow& row, uint64_t columns, Coverage samples, unsigned sample);
  // Leaves the slots up to `end` empty. They take the last facet.
  void skip_to(unsigned end);
  void clear();

  // Empties the slots that are left, and sets `x`, `y` and the facet of each lane.
  void spread(uint32_t* facet_of_lane);
  // The lanes of the slots from `first` up to `end` that cover one of these samples of pixel 0.
  lanes::LaneSet lanes_covering(Coverage samples, unsigned first, unsigned end) const;
  // Of one sample of each lane's pixel. They may be outside the surface where that is not covered.
  void find_offsets(const texture::Surface& surface, unsigned sample, LaneWords& offsets) const;

  // The lanes of each plane that hold the waves of the slots before `end`.
  unsigned lanes_before(unsigned end) const {
    return (end + quads_per_wave - 1) >> std::countr_zero(quads_per_wave)
                                             << std::countr_zero(shape.row_lanes);
  }

  const lanes::Shape shape;
  const unsigned quads_per_wave;
  const unsigned slots;
  unsigned count = 0;  // Of the slots so far, the empty ones too.
  std::vector<Facet> facets;

  BySlot places{};  // x, y and the sample that is shaded.
  BySlot coverage{};
  BySlot pixel_coverage{};  // Of all samples, before any late test.
  BySlot facet_of{};
  std::array<uint16_t, kMaxQuads> positions{};  // Of each slot's first lane.
  std::array<uint16_t, kMaxQuads> slot_at{};    // By position / 4.
  // In any vector of lanes: how far each one's slot is after the first's.
  alignas(64) std::array<uint32_t, lanes::kScalarWords> slot_steps{};
  LaneWords x;
  LaneWords y;

  // No two quads of a run cover the same sample, so they can be written at once.
  std::vector<uint32_t> run_starts;
  // What the last run covers in each row of the tile, if that has a bit.
  uint64_t rows_in_run = 0;
  alignas(64) std::array<std::array<Coverage, kTileQuads>, kTileQuads> in_run;
};

}  // namespace lockstep::emu::raster
