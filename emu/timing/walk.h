// How long waves take when each has a core to itself.
#pragma once

#include <functional>
#include <span>

#include "emu/timing/work.h"

namespace lockstep::emu::timing {

// For each instruction that heads a loop, one past the loop's last; otherwise 0.
std::vector<uint32_t> loop_ends(const std::vector<Instruction>& instructions);

struct Walk {
  std::span<const Load> loads;  // By instruction.
  std::span<const double>
      holdups;  // By instruction, if any: cycles that it waits before it starts.
  bool guesses_latencies = false;
  std::function<void(uint32_t index, Stall cause, double cycles)> on_stall;
};

// The time of all the waves that `loads` were summed over, one after another.
//
// It goes through the code once, and each instruction moves the clock by all its runs at once. A
// result is then there, for an instruction that needs it, a latency later for each run that the two
// have in common. The time is a longest path, so no larger load can shorten it.
double serial_cycles(const Description& code, const Walk& walk);

}  // namespace lockstep::emu::timing
