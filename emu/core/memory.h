#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "isa/common/target.h"

namespace lockstep::emu {

// The GPU's address space: ranges of addresses, each backed by host memory that the caller owns.
// Shaders reach host memory only through it. It must not change while work is running.
class Memory {
 public:
  // Addresses have 48 bits. The rest are sign extension, and are ignored.
  static constexpr uint64_t kAddressMask = (uint64_t{1} << 48) - 1;

  struct Range {
    uint64_t first = 0;
    std::span<uint8_t> bytes;
  };

  // Replaces whatever overlaps the new range. `bytes` is aligned as `address` is, up to 8.
  void map(isa::GpuAddress address, std::span<uint8_t> bytes);
  void unmap(isa::GpuAddress address, uint64_t size);

  // The range that holds `address`; its bytes are empty if there is none.
  Range range(isa::GpuAddress address) const;

  // From `address` to the end of its range, or empty.
  std::span<uint8_t> find(isa::GpuAddress address) const;

  // Exactly `size` bytes. Throws an error that names the address if they are not all mapped.
  std::span<uint8_t> at(isa::GpuAddress address, uint64_t size) const;
  void read(isa::GpuAddress address, std::span<uint32_t> words) const;
  uint32_t read_word(isa::GpuAddress address) const;

 private:
  std::vector<Range> ranges_;  // Sorted and disjoint.
};

}  // namespace lockstep::emu
