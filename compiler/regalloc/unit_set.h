#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "compiler/mir/target.h"
#include "support/bits.h"

namespace lockstep::compiler::regalloc {

inline constexpr uint32_t kNowhere = ~uint32_t{0};

// A set of a register file's units.
class UnitSet {
 public:
  void insert(uint32_t first, uint32_t count) {
    for_each_word(first, count, [&](uint32_t word, uint64_t mask) { words_[word] |= mask; });
  }
  void erase(uint32_t first, uint32_t count) {
    for_each_word(first, count, [&](uint32_t word, uint64_t mask) { words_[word] &= ~mask; });
  }
  bool has_any(uint32_t first, uint32_t count) const {
    uint64_t found = 0;
    for_each_word(first, count,
                  [&](uint32_t word, uint64_t mask) { found |= words_[word] & mask; });
    return found != 0;
  }

  uint32_t count(uint32_t first, uint32_t units) const {
    uint32_t found = 0;
    for_each_word(first, units, [&](uint32_t word, uint64_t mask) {
      found += std::popcount(words_[word] & mask);
    });
    return found;
  }

  // The first aligned run of `count` units, from `begin` and ending by `end`, that has none of this
  // set or of `other`.
  uint32_t find_gap(const UnitSet& other, uint32_t count, uint32_t align, uint32_t begin,
                    uint32_t end) const {
    for (uint32_t at = round_up(begin, align); at + count <= end; at = round_up(at, align)) {
      const uint64_t taken = (words_[at / 64] | other.words_[at / 64]) >> (at % 64);
      if ((taken & 1) != 0) {
        at += std::countr_one(taken);
      } else if (count == 1 || (!has_any(at, count) && !other.has_any(at, count))) {
        return at;
      } else {
        ++at;
      }
    }
    return kNowhere;
  }

 private:
  static uint32_t round_up(uint32_t value, uint32_t align) {
    return (value + align - 1) & ~(align - 1);
  }

  template <class Visit>
  static void for_each_word(uint32_t first, uint32_t count, Visit visit) {
    while (count != 0) {
      const uint32_t here = std::min(count, 64 - first % 64);
      visit(first / 64, low_bits(here) << (first % 64));
      first += here;
      count -= here;
    }
  }

  std::array<uint64_t, mir::kMaxUnits / 64> words_{};
};

}  // namespace lockstep::compiler::regalloc
