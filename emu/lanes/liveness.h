#pragma once

#include "emu/lanes/draft.h"

namespace lockstep::emu::lanes {

// Which registers some later effect depends on, at the end of each block.
//
// Where lanes part, a wave goes from a block to whichever has lanes waiting, and not along an edge.
// So unless waves stay whole, any block is taken to follow any other.
class Liveness {
 public:
  explicit Liveness(Draft& draft);

  bool live_after(uint32_t block, CellIndex reg) const;
  // Whether a wave may read what the register held when it started.
  bool live_at_start(CellIndex reg) const;

 private:
  using Set = std::vector<uint64_t>;

  bool has(const Set& set, CellIndex reg) const;
  Set& entry_set(uint32_t block) { return entries_[draft_.waves_stay_whole ? block : 0]; }
  std::array<uint32_t, 2> successors(uint32_t block) const;
  bool update(uint32_t block);

  Draft& draft_;
  std::vector<uint32_t> bit_of_;  // By cell.
  std::vector<Set> entries_;      // By block; or one for them all.
  std::vector<bool> needed_;      // Results, by cell.
};

}  // namespace lockstep::emu::lanes
