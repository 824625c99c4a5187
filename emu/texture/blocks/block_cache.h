#pragma once

#include <vector>

#include "isa/common/format.h"

namespace lockstep::emu::texture {

// The blocks of one compressed format that were decoded last. They are known by their bits, not by
// where they lie, so a write to the image can never leave a stale one. For one thread at a time.
class BlockCache {
 public:
  explicit BlockCache(const isa::Format& format) : format_(format) {}

  // The bits of a texel of isa::decoded_format. Its place is counted within the block.
  uint64_t read(const uint8_t* block, unsigned x, unsigned y);

 private:
  struct Entry {
    __uint128_t block = 0;
    std::vector<uint64_t> texels;  // Empty until the entry is used.
  };

  void decode(Entry& entry) const;

  isa::Format format_;
  std::array<Entry, 256> entries_;
};

}  // namespace lockstep::emu::texture
