// All that the waves of one stage of a launch did, as the timing model needs it.
#pragma once

#include "emu/timing/model.h"

namespace lockstep::emu::timing {

// What one instruction was asked to do, summed over some waves.
struct Load {
  double runs = 0;
  double extra_busy = 0;  // Beyond its own `busy`, for conflicts, filters and scattered lanes.
  double delay = 0;       // Beyond its own latency, for the lines that missed.
};

// What a draw asks of the fixed-function hardware.
struct RasterWork {
  struct Attachment {
    uint32_t bytes = 0;  // Of a sample.
    bool is_color = true;
    bool reads = false;
    bool writes = true;
  };

  uint64_t primitives = 0;
  uint64_t covered_quads = 0;
  uint64_t passed_quads = 0;    // Those that the early tests let through.
  uint64_t distinct_quads = 0;  // Places covered, each counted once while its tile is on the chip.
  uint32_t samples = 1;
  std::vector<Attachment> attachments;
};

struct Work {
  uint64_t waves = 0;
  // 0 for a draw, whose waves go to any core.
  uint32_t waves_per_workgroup = 0;

  // By site. The last two take each instruction's largest load, so no workgroup or wave has more.
  std::vector<Load> total;
  std::vector<Load> heaviest_workgroup;
  std::vector<Load> longest_wave;

  uint64_t cache_lines = 0;
  double bus_cycles = 0;
  uint64_t most_updates_of_a_word = 0;
  RasterWork raster;
};

}  // namespace lockstep::emu::timing
