// Chips tile their images, whatever the emulator does: a line holds a block of texels that is as
// near to square as can be, and a page holds eight by eight lines.
#pragma once

#include "emu/lanes/run/listener.h"
#include "emu/timing/cache.h"

namespace lockstep::emu::timing {

// The lines of an image access, from the start of its level, at each corner of its filter.
struct TexelLines {
  struct Corner {
    // Room for lanes before the first.
    static constexpr unsigned kPadding = 16;

    Line of(unsigned lane) const { return lines[kPadding + lane]; }

    alignas(64) std::array<Line, kPadding + lanes::kChunkLanes> lines;
    uint64_t fresh;  // Leaves out lanes whose line an earlier corner, or a lane just before, has.
  };

  std::array<Corner, 8> corners;
};

// Lanes are compared only within runs of `run_lanes`.
void find_texel_lines(const lanes::AccessEvent& event, unsigned run_lanes, TexelLines& found);

}  // namespace lockstep::emu::timing
