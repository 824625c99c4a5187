// Which results in vector registers a lane may yet read. The engine's own liveness comes too late
// for two choices: whether an atomic returns a value, which no bit says and which keeps a dispatch
// on one thread; and whether a half must be merged into its full register at all.
#pragma once

#include "emu/adreno/program.h"

namespace lockstep::emu::adreno {

struct Fate {
  bool is_read = false;
  // Bit n: the instruction's nth write may be read after the block, or the predicated arm, ends.
  uint8_t lasting = 0;
};

// By instruction. `end` reads the outputs.
std::vector<Fate> find_fates(const Program& program, std::span<const Use> outputs);

}  // namespace lockstep::emu::adreno
