#include "emu/timing/cache.h"

#include <algorithm>
#include <bit>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emu/timing/cache.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::timing::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr uint32_t kWays = 8;
constexpr uint32_t kDirtyBit = 1;
constexpr uint32_t kValid = 2;

// A bit for each way that holds the tag.
HWY_INLINE unsigned ways_holding(const Cache::Set& set, uint32_t tag, uint32_t ignored) {
  const hn::CappedTag<uint32_t, kWays> d;
  unsigned ways = 0;
  for (unsigned first = 0; first < kWays; first += hn::MaxLanes(d)) {
    uint8_t bits[8] = {};
    hn::StoreMaskBits(
        d, (hn::Load(d, &set.tags[first]) | hn::Set(d, ignored)) == hn::Set(d, tag | ignored),
        bits);
    ways |= bits[0] << first;
  }
  return ways;
}

// Puts the tag first, in place of the way that has a bit, or else of the last.
HWY_INLINE void make_latest(Cache::Set& set, uint32_t tag, unsigned way) {
  using Tags = uint32_t __attribute__((vector_size(sizeof set), may_alias));
  static constexpr auto kMoved = [] {
    std::array<Cache::Set, kWays + 1> masks{};
    for (unsigned last = 0; last <= kWays; ++last)
      std::fill_n(masks[last].tags.begin(), std::min(last + 1, kWays), ~0u);
    return masks;
  }();
  Tags& tags = reinterpret_cast<Tags&>(set);
  const Tags older = __builtin_shufflevector(Tags{} + tag, tags, 7, 8, 9, 10, 11, 12, 13, 14);
  tags ^= (tags ^ older) & reinterpret_cast<const Tags&>(kMoved[__builtin_ctz(way | 1u << kWays)]);
}

// A line counts as there only in one of `ways`.
template <bool kMayWrite>
HWY_INLINE size_t serve(std::span<Cache::Set> sets, std::span<const Request> requests,
                        Request* rest, unsigned ways) {
  const uint32_t last_set = sets.size() - 1;
  const unsigned upper_bits = std::countr_zero(sets.size()) + 2;
  const uint32_t last_run = last_set / kSetsPerSample;
  const unsigned run_bits = std::bit_width(last_run);
  size_t count = 0;
  for (const Request request : requests) {
    const Line line = request.line;
    uint32_t tag = line << 2 | kValid;
    // Neighbouring runs take neighbouring sets, from a place that the upper bits scatter.
    const uint32_t run = line / kSetsPerSample + ((tag >> upper_bits) * kLineHash >> 12);
    // The sets of the sample lie together, so that they suit the host's own caches.
    Cache::Set& set = sets[(set_in_run(line) << run_bits | (run & last_run)) & last_set];
    const unsigned way = ways_holding(set, tag, kMayWrite ? kDirtyBit : 0);
    uint32_t goes_on = (way & ways) == 0 ? 1 : 0;
    if constexpr (kMayWrite) {
      const uint32_t writes = request.access / Request::kWrites;
      const uint32_t dirty = ways_holding(set, tag | kDirtyBit, 0) != 0 ? kDirtyBit : 0;
      goes_on |= writes & ~dirty;
      tag |= writes | dirty;
    }
    make_latest(set, tag, way);
    rest[count] = request;
    count += goes_on;
  }
  return count;
}

}  // namespace

size_t serve_any(std::span<Cache::Set> sets, std::span<const Request> requests, Request* rest) {
  return serve<true>(sets, requests, rest, ~0u);
}

size_t serve_read_only(std::span<Cache::Set> sets, std::span<const Request> requests, Request* rest,
                       unsigned ways) {
  return serve<false>(sets, requests, rest, ways);
}

}  // namespace lockstep::emu::timing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::emu::timing {

HWY_EXPORT(serve_any);
HWY_EXPORT(serve_read_only);

Cache::Cache(uint32_t lines)
    : set_count_(std::bit_floor(std::max<uint32_t>(lines / Set().tags.size(), 1))) {}

std::span<Cache::Set> Cache::sets() {
  if (std::exchange(is_clear_, false)) sets_.assign(set_count_, {});
  return sets_;
}

void Cache::clear() { is_clear_ = true; }

size_t Cache::serve(std::span<const Request> requests, Request* rest) {
  return requests.empty() ? 0 : HWY_DYNAMIC_DISPATCH(serve_any)(sets(), requests, rest);
}

size_t Cache::serve_reads(std::span<const Request> requests, Request* rest, bool is_sample) {
  const uint32_t ways = is_sample ? std::clamp<uint32_t>(lines() / kSetsPerSample, 1, 8) : 8;
  return requests.empty()
             ? 0
             : HWY_DYNAMIC_DISPATCH(serve_read_only)(sets(), requests, rest, (1u << ways) - 1);
}

}  // namespace lockstep::emu::timing
#endif
