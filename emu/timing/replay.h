#pragma once

#include "emu/timing/recording.h"
#include "emu/timing/timing.h"

namespace lockstep::emu::timing {

struct Replay {
  Timing timing;                     // With no limit and no nanoseconds.
  std::vector<uint64_t> executions;  // By instruction.
  std::vector<uint64_t> cycles;      // By instruction: from the wave's last issue to its next.
};

// Runs recorded waves on one core. Workgroups start in the order given, as room comes free.
Replay replay(const Description& description, std::span<const WaveRecord> waves);

// What a whole launch ran.
struct Totals {
  std::span<const uint64_t> executions;  // By instruction.
  uint64_t workgroups = 0;
};

// The timing of a launch whose workgroups go to the cores in turn, from a sample of the first
// core's.
Timing time_launch(const Description& description, std::span<const WaveRecord> sample,
                   const Totals& totals);

}  // namespace lockstep::emu::timing
