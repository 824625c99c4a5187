#include "emu/lanes/run/queue.h"

namespace lockstep::emu::lanes {

void Queue::add(uint32_t block, const LaneSet& lanes) {
  auto after = entries_.end();
  while (after != entries_.begin() && after[-1].block < block) --after;
  if (after == entries_.begin() || after[-1].block != block) {
    entries_.insert(after, {block, lanes});
    return;
  }
  LaneSet merged = after[-1].lanes;
  for (unsigned plane = 0; plane < kMaxPlanes; ++plane) {
    for (unsigned chunk = 0; chunk < kChunks; ++chunk) merged[plane][chunk] |= lanes[plane][chunk];
  }
  after[-1].lanes = merged;
}

void Queue::move_to(Queue& other) {
  if (other.empty()) return entries_.swap(other.entries_);
  for (const Entry& entry : entries_) other.add(entry.block, entry.lanes);
  clear();
}

void Queue::move_waves_to(Queue& other, const LaneBits& waves) {
  for (Entry& entry : entries_) {
    LaneSet moved;
    for (unsigned plane = 0; plane < kMaxPlanes; ++plane) {
      for (unsigned chunk = 0; chunk < kChunks; ++chunk) {
        moved[plane][chunk] = entry.lanes[plane][chunk] & waves[chunk];
        entry.lanes[plane][chunk] &= ~waves[chunk];
      }
    }
    if (!is_empty(any_plane(moved))) other.add(entry.block, moved);
  }
  std::erase_if(entries_, [](const Entry& entry) { return is_empty(any_plane(entry.lanes)); });
}

LaneBits Queue::lanes() const {
  LaneBits bits{};
  for (const Entry& entry : entries_) bits = any_plane({bits, any_plane(entry.lanes)});
  return bits;
}

}  // namespace lockstep::emu::lanes
