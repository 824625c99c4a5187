#pragma once

#include <bitset>

#include "emu/adreno/program.h"
#include "emu/hazard/rules.h"

namespace lockstep::emu::adreno {

// The rule adreno.eq. A retired helper keeps its registers, so a derivative may still be taken of
// what was computed before (eq), but of nothing later.
class Helpers {
 public:
  // As ENDOFQUAD does, once the prefetches are done.
  void retire_at_start() { retired_ = hazard::kEveryLane; }
  void step(const Program& program, uint32_t index, const hazard::Lanes& lanes,
            hazard::Findings& findings);
  void widen_to_every_lane();
  bool merge(const Helpers& other);

 private:
  bool differentiates_stale(const Program& program, uint32_t index) const;

  hazard::Lanes retired_{};
  std::optional<uint32_t> retired_by_;
  std::bitset<kHalves> stale_;  // Written since, and so not in the helpers.
};

}  // namespace lockstep::emu::adreno
