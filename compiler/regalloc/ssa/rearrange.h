// Makes room in a register file, for one instruction that does not fit as things lie.
#pragma once

#include <span>

#include "compiler/regalloc/unit_set.h"

namespace lockstep::compiler::regalloc::ssa {

// Something that needs registers while the instruction reads, while it writes, or both.
// Everything is in the file's units.
struct Interval {
  enum Phase : uint8_t { kReading = 1, kWriting = 2, kThroughout = 3 };

  uint32_t size = 1;
  uint32_t align = 1;
  uint32_t end = mir::kMaxUnits;  // Of the units that it can reach.
  uint32_t now = kNowhere;
  uint32_t required = kNowhere;
  uint32_t place = kNowhere;  // The answer.
  uint8_t phases = kThroughout;
};

// Each places every interval, below `limit` unless it is required or already lies beyond, and
// returns false if it cannot. The first moves as few as it can. The second packs the file.
bool evict(std::span<Interval> intervals, uint32_t limit);
bool compact(std::span<Interval> intervals, uint32_t limit);

}  // namespace lockstep::compiler::regalloc::ssa
