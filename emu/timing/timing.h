// What the timing model says of one stage of one dispatch or draw.
#pragma once

#include "emu/timing/model.h"

namespace lockstep::emu::timing {

enum class Stall : uint8_t {
  kNop,
  kWait,        // For a counter.
  kScoreboard,  // For a register.
  kUnit,        // For a unit that other work holds.
  kBank,        // Register and shared-memory bank conflicts.
  kBarrier,
};
inline constexpr std::array<std::string_view, 6> kStallNames{"nop",  "wait", "scoreboard",
                                                             "unit", "bank", "barrier"};

// Cycles in which a wave could not issue, summed over waves.
using Stalls = std::array<uint64_t, kStallNames.size()>;

// A stretch of one replayed wave's life.
struct Span {
  uint32_t slot = 0;  // The place on the core that the wave had.
  uint64_t begin = 0;
  uint64_t end = 0;
  std::optional<Stall> stall;  // Absent for the whole wave.
  uint32_t offset = 0;         // Of the instruction that stalled.
};

struct Timing {
  uint64_t cycles = 0;  // From the first wave's start to the last one's end.
  uint64_t nanoseconds = 0;
  // How many of those cycles each unit was busy for, on the core that finishes last.
  std::array<uint64_t, kUnits> busy{};
  // Absent where no unit is busy for most of the time: latency is then the limit.
  std::optional<Unit> limit;
  Stalls stalls{};
  std::vector<Stalls> stalls_by_instruction;
  std::vector<Span> timeline;
};

}  // namespace lockstep::emu::timing
