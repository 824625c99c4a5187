#include "emu/lanes/run/queue.h"

namespace lockstep::emu::lanes {

void Queue::move_to(Queue& other) {
  if (other.empty()) return std::swap(*this, other);
  for (const Entry& entry : used()) other.add(entry.block, entry.lanes.data());
  clear();
}

void Queue::move_waves_to(Queue& other, const LaneBits& waves) {
  for (Entry& entry : used()) {
    LaneSet moved;
    for (unsigned plane = 0; plane < kMaxPlanes; ++plane) {
      moved[plane] = entry.lanes[plane] & waves;
      entry.lanes[plane] = entry.lanes[plane] & ~waves;
    }
    if (!is_empty(any_plane(moved))) other.add(entry.block, moved.data());
  }
  size_ -= std::ranges::remove_if(used(), [](const Entry& entry) {
             return is_empty(any_plane(entry.lanes));
           }).size();
}

LaneBits Queue::lanes() const {
  LaneBits bits{};
  for (const Entry& entry : std::span(entries_).first(size_)) bits = bits | any_plane(entry.lanes);
  return bits;
}

}  // namespace lockstep::emu::lanes
