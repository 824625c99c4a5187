#pragma once

#include "emu/lanes/run/program.h"

namespace lockstep::emu::lanes {

// Lanes of a group, by plane.
using LaneSet = std::array<LaneBits, kMaxPlanes>;

inline LaneBits any_plane(const LaneSet& lanes) {
  LaneBits bits{};
  for (const LaneBits& plane : lanes) {
    for (unsigned chunk = 0; chunk < kChunks; ++chunk) bits[chunk] |= plane[chunk];
  }
  return bits;
}

inline bool is_empty(const LaneBits& bits) { return (bits[0] | bits[1] | bits[2] | bits[3]) == 0; }

// Lanes that wait at blocks. Those at one block merge, which is how waves and groups come together.
class Queue {
 public:
  struct Entry {
    uint32_t block = 0;
    LaneSet lanes{};
  };

  static constexpr uint32_t kNoBlock = ~uint32_t{0};

  bool empty() const { return entries_.empty(); }
  uint32_t earliest() const { return empty() ? kNoBlock : entries_.back().block; }
  const Entry& front() const { return entries_.back(); }
  void pop() { entries_.pop_back(); }
  void clear() { entries_.clear(); }

  void add(uint32_t block, const LaneSet& lanes);
  void move_to(Queue& other);
  void move_waves_to(Queue& other, const LaneBits& waves);
  LaneBits lanes() const;

 private:
  std::vector<Entry> entries_;  // The earliest block is last.
};

}  // namespace lockstep::emu::lanes
