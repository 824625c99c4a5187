// Sets of a group's lanes. They are worked on two chunks at a time, in vectors that every host has.
#pragma once

#include "emu/lanes/run/program.h"

namespace lockstep::emu::lanes {

// Lanes of a group, by plane.
using LaneSet = std::array<LaneBits, kMaxPlanes>;

using ChunkPair = uint64_t __attribute__((vector_size(16)));

template <class Function, class... Bits>
[[gnu::always_inline]] inline LaneBits by_pairs(const Function& function, const Bits&... bits) {
  using Pairs = std::array<ChunkPair, 2>;
  return std::bit_cast<LaneBits>(Pairs{function(std::bit_cast<Pairs>(bits)[0]...),
                                       function(std::bit_cast<Pairs>(bits)[1]...)});
}

inline LaneBits operator&(const LaneBits& a, const LaneBits& b) {
  return by_pairs(std::bit_and(), a, b);
}
inline LaneBits operator|(const LaneBits& a, const LaneBits& b) {
  return by_pairs(std::bit_or(), a, b);
}
inline LaneBits operator~(const LaneBits& a) { return by_pairs(std::bit_not(), a); }

inline bool is_empty(const LaneBits& bits) { return (bits[0] | bits[1] | bits[2] | bits[3]) == 0; }

inline LaneBits any_plane(const LaneSet& lanes) {
  return lanes[0] | lanes[1] | lanes[2] | lanes[3];
}

// A bit at the start of every cluster of a chunk. Clusters are aligned powers of two.
inline uint64_t cluster_starts(unsigned cluster) {
  static constexpr std::array<uint64_t, 8> kStarts{kWholeChunk,
                                                   kWholeChunk / 3,
                                                   kWholeChunk / 0xf,
                                                   kWholeChunk / 0xff,
                                                   kWholeChunk / 0xffff,
                                                   kWholeChunk / 0xffffffff,
                                                   1,
                                                   1};
  return kStarts[std::countr_zero(cluster)];
}

// Sets every lane of each cluster that has a lane set.
[[gnu::always_inline]] inline LaneBits spread(const LaneBits& bits, unsigned cluster) {
  const unsigned top = std::min(cluster, kChunkLanes) - 1;
  const uint64_t tops = cluster_starts(cluster) << top;
  return by_pairs(
      [&](ChunkPair pair) {
        if (cluster > kChunkLanes) pair |= ChunkPair{pair[1], pair[0]};
        // Any lower bit of a cluster carries into its top one.
        const ChunkPair set = (((pair & ~tops) + ~tops) | pair) & tops;
        return (set << 1) - (set >> top);
      },
      bits);
}

}  // namespace lockstep::emu::lanes
