#include "emu/lanes/run/queue.h"

namespace lockstep::emu::lanes {

void Queue::move_to(Queue& other) {
  if (other.empty()) return entries_.swap(other.entries_);
  for (const Entry& entry : entries_) other.add(entry.block, entry.lanes.data());
  clear();
}

void Queue::move_waves_to(Queue& other, const LaneBits& waves) {
  for (Entry& entry : entries_) {
    LaneSet moved;
    for (unsigned plane = 0; plane < kMaxPlanes; ++plane) {
      moved[plane] = entry.lanes[plane] & waves;
      entry.lanes[plane] = entry.lanes[plane] & ~waves;
    }
    if (!is_empty(any_plane(moved))) other.add(entry.block, moved.data());
  }
  std::erase_if(entries_, [](const Entry& entry) { return is_empty(any_plane(entry.lanes)); });
}

LaneBits Queue::lanes() const {
  LaneBits bits{};
  for (const Entry& entry : entries_) bits = bits | any_plane(entry.lanes);
  return bits;
}

}  // namespace lockstep::emu::lanes
