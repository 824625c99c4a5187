// Figures that the code alone gives, whichever compiler made it.
#pragma once

#include <map>

#include "emu/timing/model.h"

namespace lockstep::emu::timing {

struct Estimate {
  uint32_t instructions = 0;
  uint32_t nops = 0;
  uint32_t moves = 0;
  uint32_t syncs = 0;  // Instructions that wait for a counter.
  uint32_t sends = 0;  // Instructions for memory, textures and exports.
  uint32_t loops = 0;
  // Of one wave alone on its core that runs both sides of each branch, ten times in each loop,
  // with Mesa's latencies. A preamble is left out.
  uint64_t cycles = 0;
  std::map<uint32_t, uint64_t> stalls;  // The part of those in which it cannot issue, by offset.
};

Estimate estimate(const Description& description);

// For each instruction, how many vector registers hold something that is read later.
std::vector<uint16_t> live_registers(const Description& description);

}  // namespace lockstep::emu::timing
