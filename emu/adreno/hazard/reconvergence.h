// Where lanes that a branch has parked may wake up.
#pragma once

#include <vector>

#include "emu/adreno/program.h"

namespace lockstep::emu::adreno {

struct Reconvergence {
  struct Point {
    uint32_t index = 0;
    uint32_t branch = 0;  // One that parks lanes here.
    uint32_t since = 0;   // Lanes may wait here while the wave is at this index or later.
    bool certain = false;
  };

  // A forward branch that may leave the wave with lanes parked short of its target.
  struct Detour {
    auto operator<=>(const Detour&) const = default;

    uint32_t branch = 0;
    uint32_t resumed = 0;
  };

  std::vector<Point> points;    // By index.
  std::vector<Detour> detours;  // Sorted.
  // The most points with (jp) that may be waited at together, and a branch that reaches it.
  unsigned depth = 0;
  uint32_t deepest_branch = 0;
};

// A branch is taken to diverge unless its condition is provably the same in all its lanes.
Reconvergence find_reconvergence(const Program& program);

}  // namespace lockstep::emu::adreno
