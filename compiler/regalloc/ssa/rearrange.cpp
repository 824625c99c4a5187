#include "compiler/regalloc/ssa/rearrange.h"

#include <numeric>
#include <tuple>

namespace lockstep::compiler::regalloc::ssa {
namespace {

constexpr unsigned kPhases = 2;
constexpr uint16_t kFree = 0xffff;
constexpr uint32_t kImpossible = ~uint32_t{0};

class Placement {
 public:
  Placement(std::span<Interval> intervals, uint32_t limit)
      : intervals_(intervals), limit_(limit), settled_(intervals.size()) {
    for (auto& phase : owners_) phase.fill(kFree);
    for (Interval& interval : intervals) interval.place = kNowhere;
  }

  // Places each waiting interval, evicting others if there is no gap. One that has been placed here
  // is never evicted again, so the loop ends.
  bool evict() {
    for (unsigned index = 0; index < intervals_.size(); ++index) {
      const Interval& interval = intervals_[index];
      if (interval.now != kNowhere && interval.required == kNowhere) {
        occupy(index, interval.now);
      } else {
        waiting_.push_back(index);
      }
    }
    while (!waiting_.empty()) {
      const auto first = std::ranges::min_element(
          waiting_, {}, [&](uint16_t index) { return urgency(intervals_[index]); });
      const uint16_t index = *first;
      waiting_.erase(first);
      const Interval& interval = intervals_[index];
      uint32_t place = interval.required != kNowhere ? interval.required : first_gap(interval);
      if (place == kNowhere) place = cheapest_place(interval);
      if (place == kNowhere || eviction_cost(interval, place) == kImpossible) return false;
      clear(interval, place);
      occupy(index, place);
      settled_[index] = 1;
    }
    return true;
  }

  // Falling alignment leaves no holes, and the old order leaves many intervals where they are.
  // With `vectors_only`, single registers stay too unless a vector is packed onto them.
  bool compact(bool vectors_only) {
    std::vector<uint16_t> order(intervals_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](uint16_t index) {
      const Interval& t = intervals_[index];
      return std::tuple(t.required == kNowhere, std::min(t.end, limit_),
                        t.phases != Interval::kThroughout, ~t.align,
                        t.phases == Interval::kThroughout ? 0 : ~t.size, t.now, index);
    });
    const auto place_anywhere = [&](uint16_t index) {
      const Interval& interval = intervals_[index];
      return try_place(index,
                       interval.required != kNowhere ? interval.required : first_gap(interval));
    };
    const auto singles = std::stable_partition(order.begin(), order.end(), [&](uint16_t index) {
      const Interval& interval = intervals_[index];
      return !vectors_only || interval.size > interval.align || interval.required != kNowhere ||
             interval.now == kNowhere;
    });
    if (!std::all_of(order.begin(), singles, place_anywhere)) return false;
    const auto displaced = std::remove_if(singles, order.end(), [&](uint16_t index) {
      return try_place(index, intervals_[index].now);
    });
    return std::all_of(singles, displaced, place_anywhere);
  }

 private:
  static bool is_present(const Interval& interval, unsigned phase) {
    return (interval.phases >> phase & 1) != 0;
  }
  static std::tuple<bool, uint32_t, uint32_t> urgency(const Interval& interval) {
    return {interval.required == kNowhere, ~interval.size, interval.end};
  }

  // Whether `a` may evict `b`. That helps only if `b` is easier to place somewhere else.
  static bool outranks(const Interval& a, const Interval& b) {
    return a.required != kNowhere || a.size > b.size || a.align > b.align || a.end < b.end ||
           b.phases != Interval::kThroughout;
  }

  uint32_t first_gap(const Interval& interval) const {
    const UnitSet& one = taken_[is_present(interval, 0) ? 0 : 1];
    const UnitSet& other = taken_[is_present(interval, 1) ? 1 : 0];
    return one.find_gap(other, interval.size, interval.align, 0, std::min(interval.end, limit_));
  }

  uint32_t eviction_cost(const Interval& interval, uint32_t place) const {
    uint32_t cost = 0;
    for (unsigned phase = 0; phase < kPhases; ++phase) {
      if (!is_present(interval, phase)) continue;
      for (uint32_t unit = place; unit < place + interval.size; ++unit) {
        const uint16_t owner = owners_[phase][unit];
        if (owner == kFree) continue;
        if (settled_[owner] != 0 || !outranks(interval, intervals_[owner])) return kImpossible;
        // Each unit adds the whole size, so an interval costs the square of it: a large one will
        // have to evict others in turn.
        cost += intervals_[owner].size;
      }
    }
    return cost;
  }

  uint32_t cheapest_place(const Interval& interval) const {
    uint32_t best = kNowhere;
    uint32_t best_cost = kImpossible;
    const uint32_t end = std::min(interval.end, limit_);
    for (uint32_t place = 0; place + interval.size <= end; place += interval.align) {
      if (const uint32_t cost = eviction_cost(interval, place); cost < best_cost) {
        best_cost = cost;
        best = place;
      }
    }
    return best;
  }

  void clear(const Interval& interval, uint32_t place) {
    for (unsigned phase = 0; phase < kPhases; ++phase) {
      if (!is_present(interval, phase)) continue;
      for (uint32_t unit = place; unit < place + interval.size; ++unit) {
        const uint16_t owner = owners_[phase][unit];
        if (owner == kFree) continue;
        mark(intervals_[owner], kFree);
        waiting_.push_back(owner);
      }
    }
  }

  bool try_place(uint16_t index, uint32_t place) {
    if (place == kNowhere || eviction_cost(intervals_[index], place) != 0) return false;
    occupy(index, place);
    return true;
  }

  void occupy(uint16_t index, uint32_t place) {
    intervals_[index].place = place;
    mark(intervals_[index], index);
  }

  void mark(const Interval& interval, uint16_t owner) {
    for (unsigned phase = 0; phase < kPhases; ++phase) {
      if (!is_present(interval, phase)) continue;
      std::fill_n(owners_[phase].begin() + interval.place, interval.size, owner);
      if (owner == kFree) {
        taken_[phase].erase(interval.place, interval.size);
      } else {
        taken_[phase].insert(interval.place, interval.size);
      }
    }
  }

  std::span<Interval> intervals_;
  uint32_t limit_;
  std::vector<uint8_t> settled_;
  std::vector<uint16_t> waiting_;
  std::array<UnitSet, kPhases> taken_;
  std::array<std::array<uint16_t, mir::kMaxUnits>, kPhases> owners_;
};

}  // namespace

bool evict(std::span<Interval> intervals, uint32_t limit) {
  return Placement(intervals, limit).evict();
}

bool compact(std::span<Interval> intervals, uint32_t limit) {
  return Placement(intervals, limit).compact(true) || Placement(intervals, limit).compact(false);
}

}  // namespace lockstep::compiler::regalloc::ssa
