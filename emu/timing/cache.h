#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "emu/timing/quad.h"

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
  [[gnu::always_inline]] Found touch(Line line, bool writes) {
    // Neighbouring lines take neighbouring sets, from a place that the upper bits scatter.
    const uint32_t index =
        (line + ((line << 2 >> 2 >> set_bits_) * 0x9e3779b1 >> 12)) & ((1u << set_bits_) - 1);
    std::unique_ptr<Set[]>& block = blocks_[index / kBlockSets];
    if (!block) [[unlikely]]
      block = std::make_unique<Set[]>(block_sets_);
    Set& set = block[index % kBlockSets];
    const uint32_t tag = line << 2 | kValid;
    // Hits and misses are hard to predict, so nothing from here on branches.
    const unsigned matches =
        bits_of((set[0] & ~kDirtyBit) == tag) | bits_of((set[1] & ~kDirtyBit) == tag) << 4;
    const unsigned way = std::countr_zero(matches | 1u << (kWays - 1));
    const uint32_t old = set[way / 4][way % 4];
    const uint32_t hit = matches != 0 ? 1 : 0;
    const uint32_t dirty = old & hit;
    constexpr Quad kZero{};
    const Quad front = __builtin_shufflevector(kZero, set[0], 3, 4, 5, 6) |
                       Quad{tag | dirty | (writes ? kDirtyBit : 0)};
    const Quad back = __builtin_shufflevector(kZero, set[1], 3, 4, 5, 6) |
                      __builtin_shufflevector(set[0], kZero, 3, 4, 5, 6);
    set[0] ^= (set[0] ^ front) & load_quad(kMoved[way].data());
    set[1] ^= (set[1] ^ back) & load_quad(kMoved[way].data() + 4);
    return static_cast<Found>((old >> 1 & 1) + hit + dirty);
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
  using Set = std::array<Quad, 2>;  // The latest way is first.

  // By the way that is taken: a mask of it and those before it.
  static constexpr auto kMoved = [] {
    std::array<std::array<uint32_t, kWays>, kWays> masks{};
    for (unsigned way = 0; way < kWays; ++way) std::fill_n(masks[way].begin(), way + 1, ~0u);
    return masks;
  }();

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
