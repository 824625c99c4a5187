#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace lockstep::emu::timing {

// An address in lines. Only the low 30 bits tell lines apart.
using Line = uint32_t;

// The tags of a cache with eight ways, of which the one used longest ago goes. Its sets are made as
// they are first used, so a small launch does not pay for a large cache.
class Cache {
 public:
  enum class Found : uint8_t {
    kAbsent,
    kCrowdedOut,  // Absent, from a set that is full.
    kClean,
    kDirty,
  };

  explicit Cache(uint32_t lines)
      : set_bits_(std::bit_width(std::max(lines / kWays, 1u)) - 1),
        block_sets_(std::min(1u << set_bits_, kBlockSets)),
        blocks_((1u << set_bits_) / block_sets_) {}

  // Says how the line was, and makes it the latest.
  Found touch(Line line, bool writes) {
    // Neighbouring lines take neighbouring sets, from a place that the upper bits scatter.
    const uint32_t index =
        (line + ((line << 2 >> 2 >> set_bits_) * 0x9e3779b1 >> 12)) & ((1u << set_bits_) - 1);
    std::unique_ptr<Set[]>& block = blocks_[index / kBlockSets];
    if (!block) block = std::make_unique<Set[]>(block_sets_);
    Set& set = block[index % kBlockSets];
    const uint32_t tag = line << 2 | kValid;
    uint32_t carried = tag | (writes ? kDirtyBit : 0);
    for (uint32_t& way : set) {
      std::swap(carried, way);
      if ((carried & ~kDirtyBit) != tag) continue;
      set[0] |= carried;
      return carried == tag ? Found::kClean : Found::kDirty;
    }
    return carried == 0 ? Found::kAbsent : Found::kCrowdedOut;
  }

  void clear() {
    for (const std::unique_ptr<Set[]>& block : blocks_) {
      if (block) std::fill_n(block.get(), block_sets_, Set{});
    }
  }

 private:
  static constexpr uint32_t kWays = 8;
  static constexpr uint32_t kBlockSets = 64;
  static constexpr uint32_t kDirtyBit = 1;
  static constexpr uint32_t kValid = 2;
  using Set = std::array<uint32_t, kWays>;

  uint32_t set_bits_;
  uint32_t block_sets_;
  std::vector<std::unique_ptr<Set[]>> blocks_;
};

constexpr bool misses(Cache::Found found) { return found < Cache::Found::kClean; }

// Whether the next level hears of an access. A write goes on when its line becomes dirty, which
// counts the write-back that must follow, however late.
constexpr bool goes_on(Cache::Found found, bool writes) {
  return writes ? found != Cache::Found::kDirty : misses(found);
}

}  // namespace lockstep::emu::timing
