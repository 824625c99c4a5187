// Loads that compiled code makes itself. It only moves the words: finding their memory beforehand,
// and telling of faults and accesses afterwards, is done here as for any other load.
#pragma once

#include "emu/lanes/kernels/frame.h"

namespace lockstep::emu::lanes {

inline constexpr unsigned kMaxInlineLoads = 16;  // In one kernel.
inline constexpr unsigned kMaxInlineWords = 4;

struct LoadSite {
  // What the code leaves.
  alignas(64) std::array<uint32_t, kGroupLanes> offsets;  // As in a Window.
  LaneBits lanes;
  LaneBits inside;
  uint32_t gathers;  // How many vectors lay in more than two pieces.

  // What it is given.
  const uint8_t* base;
  const uint32_t* slices;  // For an arena.
  uint32_t stride;
  uint32_t limit;
  std::array<uint32_t, kMaxInlineWords> ends;  // By word: it is in bounds at any offset below this.
  uint32_t quick_end;                          // Below this, all are, and 16 bytes may be read.
  uint32_t piece_end;  // A vector may be read for each word, from anywhere below this. 0 skips the
                       // attempt.
};

// Returns false if the lanes do not all name the buffer that the step last bound.
bool open_inline_load(const Step& step, Frame& frame, LoadSite& site);
void close_inline_load(const Step& step, Frame& frame, const LoadSite& site);
// The part of that which tells listeners and reports faults.
void review_inline_load(const Step& step, Frame& frame, const LoadSite& site);

}  // namespace lockstep::emu::lanes
