#include "harness/driver/sync/ranges.h"

#include <algorithm>

#include "support/bits.h"

namespace lockstep::harness::driver::sync {

void append(Ranges& ranges, Range range) {
  if (range.first >= range.end) return;
  if (!ranges.empty() && range.first >= ranges.back().first && range.first <= ranges.back().end) {
    ranges.back().end = std::max(ranges.back().end, range.end);
  } else {
    ranges.push_back(range);
  }
}

void normalize(Ranges& ranges) {
  std::ranges::sort(ranges, {}, &Range::first);
  Ranges joined;
  for (const Range range : ranges) append(joined, range);
  ranges = std::move(joined);
}

Footprint::Page& Footprint::page(uint64_t number) {
  Recent& recent = recent_[number % recent_.size()];
  if (recent.page == nullptr || recent.number != number) recent = {number, &pages_[number]};
  return *recent.page;
}

void Footprint::add(Range range) {
  for (uint64_t at = range.first; at < range.end;) {
    const uint64_t count = std::min(range.end - at, kWordBits - at % kWordBits);
    page(at / kPageBytes)[at % kPageBytes / kWordBits] |= low_bits(count) << at % kWordBits;
    at += count;
  }
}

void Footprint::append_to(Ranges& ranges) const {
  for (const auto& [number, words] : pages_) {
    for (size_t i = 0; i < words.size(); ++i) {
      const uint64_t base = number * kPageBytes + i * kWordBits;
      for (uint64_t bits = words[i]; bits != 0;) {
        const unsigned first = std::countr_zero(bits);
        const unsigned end = first + std::countr_one(bits >> first);
        append(ranges, {base + first, base + end});
        bits &= ~low_bits(end);
      }
    }
  }
}

}  // namespace lockstep::harness::driver::sync
