// A PM4 packet, as both AMD's and Qualcomm's command processors read them.
#pragma once

#include <span>

#include "isa/common/target.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::harness::shim {

struct Packet {
  uint32_t operator[](size_t index) const {
    if (index >= body.size()) invalid("the PM4 packet {:#04x} is too short", opcode);
    return body[index];
  }
  uint32_t field(size_t index, unsigned first, unsigned count) const {
    return extract_bits((*this)[index], first, count);
  }
  isa::GpuAddress address(size_t index) const {
    return isa::GpuAddress{(*this)[index] | uint64_t{(*this)[index + 1]} << 32};
  }

  unsigned opcode = 0;
  std::span<const uint32_t> body;
};

}  // namespace lockstep::harness::shim
