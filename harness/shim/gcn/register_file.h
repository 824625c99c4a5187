// The shader, context and user-config registers, by byte address.
#pragma once

#include <vector>

#include "harness/shim/state_words.h"
#include "isa/common/target.h"

namespace lockstep::harness::shim::gcn {

class RegisterFile : public StateWords {
 public:
  // Programs and surfaces are placed in units of 256 bytes, by a register and a byte of the next.
  isa::GpuAddress base(uint32_t address) const {
    return isa::GpuAddress{((*this)[address] | uint64_t{(*this)[address + 4] & 0xff} << 32) << 8};
  }
  std::vector<uint32_t> row(uint32_t first, unsigned count) const;

  // CLEAR_STATE gives the context registers their defaults, on which drivers rely.
  void clear_state();
};

}  // namespace lockstep::harness::shim::gcn
