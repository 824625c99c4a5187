#pragma once

#include <algorithm>

#include "emu/lanes/run/lane_bits.h"

namespace lockstep::emu::lanes {

// Lanes that wait at blocks. Those at one block merge, which is how waves and groups come together.
class Queue {
 public:
  struct Entry {
    uint32_t block = 0;
    LaneSet lanes{};
  };

  static constexpr uint32_t kNoBlock = ~uint32_t{0};

  bool empty() const { return size_ == 0; }
  uint32_t earliest() const { return empty() ? kNoBlock : entries_[size_ - 1].block; }
  const Entry& front() const { return entries_[size_ - 1]; }
  void pop() { --size_; }
  void clear() { size_ = 0; }

  // Planes from `kPlanes` on are taken to be empty.
  template <unsigned kPlanes = kMaxPlanes>
  void add(uint32_t block, const LaneBits* lanes) {
    size_t place = size_;
    while (place != 0 && entries_[place - 1].block < block) --place;
    if (place == 0 || entries_[place - 1].block != block) {
      if (size_ == entries_.size()) entries_.resize(2 * size_ + 4);
      for (size_t later = size_++; later > place; --later) {
        entries_[later].block = entries_[later - 1].block;
        std::copy_n(entries_[later - 1].lanes.begin(), kPlanes, entries_[later].lanes.begin());
      }
      entries_[place].block = block;
      std::copy_n(lanes, kPlanes, entries_[place].lanes.begin());
      return;
    }
    LaneSet& waiting = entries_[place - 1].lanes;
    for (unsigned plane = 0; plane < kPlanes; ++plane)
      waiting[plane] = waiting[plane] | lanes[plane];
  }
  void move_to(Queue& other);
  void move_waves_to(Queue& other, const LaneBits& waves);
  LaneBits lanes() const;

 private:
  std::span<Entry> used() { return {entries_.data(), size_}; }

  std::vector<Entry> entries_;  // The earliest block in use is last.
  size_t size_ = 0;
};

}  // namespace lockstep::emu::lanes
