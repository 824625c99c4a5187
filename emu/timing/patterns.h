// How the places that the lanes of a chunk reach lie to each other.
#pragma once

#include <array>

#include "emu/core/host_vectors.h"
#include "emu/lanes/run/program.h"
#include "emu/timing/cache.h"

namespace lockstep::emu::timing {

using LaneWords = std::array<uint32_t, lanes::kChunkLanes>;

// What a unit charges for an access to a buffer, in ticks.
struct Tariff {
  uint32_t bytes = 0;  // For each lane.
  uint32_t quad = 0;
  // More for a quad whose lanes are over `neighbours` bytes apart, or for any if that is 0.
  uint32_t neighbours = 0;
  uint32_t scattered_quad = 0;
  // And more if such a quad needs a second, third and fourth pass over the banks, if there are
  // banks.
  uint32_t banks = 0;
  std::array<uint32_t, 3> conflicts{};
  // For each line of a pass but its first. A pass has up to eight lanes.
  uint32_t pass_lanes = 8;
  uint32_t line = 0;
};

struct BufferAccess {
  // A lane reaches from byte `skip + offsets[lane]` of line `origin`.
  Line origin = 0;
  uint32_t skip = 0;
  const uint32_t* offsets = nullptr;
  uint64_t lanes = 0;
  bool finds_repeats = true;
  // If given, a line is also a repeat if the last of its eight lanes has it here.
  const LaneWords* earlier = nullptr;
};

struct Survey {
  alignas(64) LaneWords lines;  // Of each lane's first byte.
  uint64_t
      fresh;  // The lanes, but for those that repeat the line of one before them among their eight.
  uint64_t sampled;     // Those of them whose line is in the sample of sets.
  uint64_t straddling;  // Lanes that reach into another line.
  uint32_t fresh_count;
  uint32_t sampled_count;
  uint32_t ticks;
};

void survey(const BufferAccess& access, const Tariff& tariff, Survey& found);

// The first lanes of the quads in which two lanes are more than `distance` apart. Null reads as
// zero.
uint64_t find_far_quads(const uint32_t* words, uint64_t lanes, uint32_t distance);

// Writes each lane's offset from the first's, or 0 outside `lanes`, and returns a hash of those.
uint32_t find_distances(const uint32_t* offsets, uint64_t lanes, LaneWords& distances);

inline constexpr uint64_t kQuadStarts = 0x1111'1111'1111'1111;
constexpr uint64_t quads_of(uint64_t lanes) {
  return (lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & kQuadStarts;
}

}  // namespace lockstep::emu::timing
