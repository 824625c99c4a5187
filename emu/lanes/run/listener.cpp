#include "emu/lanes/run/listener.h"

#include "emu/lanes/run/reporter.h"

namespace lockstep::emu::lanes {

Invocation AccessEvent::invocation(unsigned lane) const {
  return reporter->invocation_at(origin, chunk * kChunkLanes + lane);
}

void AccessEvent::for_each_range(
    const std::function<void(unsigned lane, uint64_t address, uint32_t bytes)>& visit) const {
  if (taps == nullptr) {
    const uint32_t run = word_stride == 4 ? bytes : std::min(bytes, 4u);
    for_each_bit(lanes, [&](unsigned lane) {
      for (uint32_t done = 0; done < bytes; done += run)
        visit(lane, address + offsets[lane] + uint64_t{done} / 4 * word_stride, run);
    });
    return;
  }
  std::array<uint32_t, kChunkLanes> level;
  level.fill(taps->level);
  std::array<uint32_t, kChunkLanes> found;
  for (unsigned corner = 0; corner < 1u << taps->filtered_axes; ++corner) {
    const texture::TexelRequest request{taps->x[corner & 1], taps->y[corner >> 1 & 1],
                                        taps->slice[corner >> 2], level.data(), taps->sample};
    for_each_bit(texture::locate(*surface, request, lanes, found.data()),
                 [&](unsigned lane) { visit(lane, address + found[lane], bytes); });
  }
}

}  // namespace lockstep::emu::lanes
