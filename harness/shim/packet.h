// A packet of a command stream, and the refusals that the three command processors share.
#pragma once

#include <span>

#include "isa/common/field.h"
#include "isa/common/target.h"
#include "support/error.h"

namespace lockstep::harness::shim {

struct Packet {
  // The dwords from `index` on. Every read checks the packet's length by this.
  std::span<const uint32_t> from(size_t index, size_t fewest = 0) const {
    if (index + fewest > body.size()) invalid("the packet {:#04x} is too short", opcode);
    return body.subspan(index);
  }
  uint32_t operator[](size_t index) const { return from(index, 1).front(); }
  uint32_t operator[](isa::Field field) const { return field.of((*this)[field.word]); }
  isa::GpuAddress address(size_t index) const {
    return isa::GpuAddress{(*this)[index] | uint64_t{(*this)[index + 1]} << 32};
  }

  unsigned opcode = 0;
  std::span<const uint32_t> body;  // A PM4 packet's starts after its header, and Gen's with it.
};

// Takes a PM4 header and the `size` dwords after it off a stream, and gives those.
inline std::span<const uint32_t> take_body(std::span<const uint32_t>& stream, size_t size) {
  if (size >= stream.size()) invalid("a PM4 packet runs past the end of its buffer");
  const std::span<const uint32_t> body = stream.subspan(1, size);
  stream = stream.subspan(1 + size);
  return body;
}

// Nothing else runs during a submission, so what does not hold now never will.
inline void require_no_wait(bool holds) {
  if (!holds) unsupported("the driver waits for a write by the host or by another queue");
}

}  // namespace lockstep::harness::shim
