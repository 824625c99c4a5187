// What a program has said that it is done with: a register by (last), local memory by (eolm), and
// all memory by (eogm). These follow from the path alone, so the static walk settles them.
#pragma once

#include <bitset>

#include "emu/adreno/program.h"
#include "emu/hazard/rules.h"

namespace lockstep::emu::adreno {

class Releases {
 public:
  void step(const Program& program, uint32_t index, hazard::Findings& findings);
  bool merge(const Releases& other);

 private:
  std::bitset<kHalves> registers_;
  std::optional<uint32_t> local_memory_;
  std::optional<uint32_t> memory_;
};

}  // namespace lockstep::emu::adreno
