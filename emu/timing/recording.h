// What some waves did, kept for the replay: the blocks that they ran, and what their accesses
// touched.
#pragma once

#include <span>

#include "emu/timing/model.h"

namespace lockstep::emu::timing {

struct WaveRecord {
  // Instructions that ran one after the other, by index.
  struct Run {
    uint32_t first = 0;
    uint32_t count = 0;
  };

  struct Access {
    uint32_t run = 0;
    uint32_t offset = 0;     // Of the instruction.
    uint32_t end_line = 0;   // Its lines end here in `lines`, and start at the last access's end.
    uint32_t conflicts = 0;  // Extra passes over shared memory.
    uint32_t filter_passes = 1;
  };

  // False once the wave has used up its share of the replay, and nothing more is kept.
  bool add_run(Run run);
  // `addresses` has one for each lane that took part.
  void add_memory_access(const Chip& chip, uint32_t offset, std::span<const uint64_t> addresses,
                         uint32_t bytes);
  void add_shared_access(const Chip& chip, uint32_t offset, std::span<const uint64_t> addresses,
                         uint32_t bytes, bool atomic);
  void add_filtering(uint32_t offset, uint32_t passes);

  uint64_t workgroup = 0;  // Waves that have the same start together and share barriers.
  int64_t budget = 0;      // Instructions that may still be kept.
  std::vector<Run> runs;
  std::vector<Access> accesses;
  std::vector<uint32_t> lines;

 private:
  Access& access_at(uint32_t offset);
};

}  // namespace lockstep::emu::timing
