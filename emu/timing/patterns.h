// How the places that the lanes of a chunk reach lie to each other.
#pragma once

#include <array>

#include "emu/core/host_vectors.h"
#include "emu/lanes/run/program.h"
#include "emu/timing/cache.h"

namespace lockstep::emu::timing {

using LaneWords = std::array<uint32_t, lanes::kChunkLanes>;

struct BufferLines {
  alignas(64) LaneWords lines;  // Of each lane's first byte.
  uint64_t first_in_pass;       // Lanes whose line no lane before them in their pass has.
  uint64_t first_in_eight;      // The same among eight.
  uint64_t straddling;          // Lanes that reach into another line.
};

// A lane reaches `bytes` from byte `skip + offsets[lane]` of `origin`. A pass has up to eight
// lanes.
void find_buffer_lines(Line origin, uint32_t skip, const uint32_t* offsets, uint32_t bytes,
                       uint64_t lanes, unsigned pass_lanes, BufferLines& found);

// The lanes whose word is that of the last lane of their eight in `others`.
uint64_t find_same_as_last(const LaneWords& words, const LaneWords& others);

// The first lanes of the quads in which two lanes are more than `distance` apart. Null reads as
// zero.
uint64_t find_far_quads(const uint32_t* words, uint64_t lanes, uint32_t distance);

// The first lanes of the quads that need more than one, two and three passes over banks of one
// word.
std::array<uint64_t, 3> find_quad_conflicts(const uint32_t* offsets, uint64_t lanes, uint32_t bytes,
                                            uint32_t banks);

// Writes each lane's offset from the first's, or 0 outside `lanes`, and returns a hash of those.
uint32_t find_distances(const uint32_t* offsets, uint64_t lanes, LaneWords& distances);

inline constexpr uint64_t kQuadStarts = 0x1111'1111'1111'1111;
constexpr uint64_t quads_of(uint64_t lanes) {
  return (lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & kQuadStarts;
}

}  // namespace lockstep::emu::timing
