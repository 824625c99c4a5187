#include "harness/driver/sync/history.h"

#include <algorithm>
#include <optional>

namespace lockstep::harness::driver::sync {
namespace {

constexpr size_t kMostEntries = 1 << 16;

// The stages of one queue that wait for an access, and those that wait until its write is
// available.
struct Chains {
  Stages after_access = 0;
  Stages after_available = 0;
  bool is_visible = false;  // To the later access.

  Need lacking(Need need, Stages later) const {
    if (is_visible) return Need::kNothing;
    if ((after_access & later) == 0) return Need::kExecution;
    if (need == Need::kExecution) return Need::kNothing;
    if ((after_available & later) == 0) return Need::kAvailability;
    return need == Need::kAvailability ? Need::kNothing : Need::kVisibility;
  }
  bool operator==(const Chains&) const = default;
};

// Where a barrier's bytes begin or end within `range`; or else whether they cover it.
struct Cover {
  std::optional<uint64_t> boundary;
  bool is_whole = false;
};

Cover cover_of(const Ranges* ranges, Range range) {
  if (ranges == nullptr) return {.is_whole = true};
  const auto next = std::ranges::upper_bound(*ranges, range.first, {}, &Range::end);
  if (next == ranges->end() || next->first >= range.end) return {};
  if (next->first > range.first) return {next->first};
  return next->end < range.end ? Cover{next->end} : Cover{.is_whole = true};
}

bool names(Scope scope, Scope access) {
  return (scope.stages & access.stages) != 0 && (scope.accesses & access.accesses) != 0;
}

}  // namespace

void History::add(const std::vector<Dependency>& dependencies) {
  Entry& entry = entries_.emplace_back(Entry{advance(), queue, !subpass_starts_.empty()});
  for (Dependency dependency : dependencies) {
    dependency.source = expanded(dependency.source);
    dependency.target = expanded(dependency.target);
    entry.steps.push_back(
        {dependency, with_earlier(dependency.source.stages), with_later(dependency.target.stages)});
  }
}

void History::add_subpass(uint32_t index, const std::vector<Dependency>& waits) {
  if (index == 0) subpass_starts_.clear();
  subpass_starts_.push_back(now_);
  add(waits);
  Entry& entry = entries_.back();
  entry.restarts_from = subpass_starts_.front();
  for (Step& step : entry.steps) {
    const std::optional<uint32_t> source = step.dependency.subpass;
    if (source == VK_SUBPASS_EXTERNAL) {
      step.dependency.signalled = subpass_starts_.front();
    } else if (source) {
      step.scope_start = subpass_starts_.at(*source);
      step.dependency.signalled = subpass_starts_.at(*source + 1);
    }
  }
  if (index != VK_SUBPASS_EXTERNAL) return;
  entry.is_in_pass = false;
  subpass_starts_.clear();
}

void History::forget_until(Position position) {
  while (!entries_.empty() && entries_.front().position <= position) entries_.pop_front();
}

Position History::overflow() const {
  return entries_.size() > kMostEntries ? entries_[entries_.size() / 2].position : 0;
}

Need History::lacking(Need need, const Earlier& earlier, Scope later, Range range) const {
  // How the chains grew, since a signal sees them as they were then.
  using Moment = std::pair<Position, std::array<Chains, kMaxQueues>>;
  std::vector<Moment> growth{{earlier.position, {}}};
  const auto chains_at = [&](Position place, unsigned on) {
    const auto next = std::ranges::upper_bound(growth, place, {}, &Moment::first);
    return next == growth.begin() ? Chains() : std::prev(next)->second[on];
  };
  const auto first = std::ranges::upper_bound(entries_, earlier.position, {}, &Entry::position);
  for (auto entry = first; entry != entries_.end(); ++entry) {
    Chains chains = chains_at(entry->restarts_from, entry->queue);
    for (const auto& [dependency, waits_for, holds_back, scope_start] : entry->steps) {
      if (dependency.signalled < earlier.position) continue;
      const unsigned source = dependency.queue.value_or(entry->queue);
      const Chains before = chains_at(dependency.signalled, source);
      const bool is_in_scope = earlier.queue == source && earlier.position > scope_start;
      if ((waits_for & (before.after_access | (is_in_scope ? earlier.scope.stages : 0))) == 0)
        continue;
      chains.after_access |= holds_back;
      chains.is_visible |= before.is_visible;
      if (need == Need::kExecution) continue;
      const Cover cover = cover_of(dependency.ranges.get(), range);
      if (cover.boundary) {
        const Need low = lacking(need, earlier, later, {range.first, *cover.boundary});
        if (low != Need::kNothing) return low;
        return lacking(need, earlier, later, {*cover.boundary, range.end});
      }
      const bool flushes =
          dependency.is_semaphore || (cover.is_whole && names(dependency.source, earlier.scope));
      if (!flushes && (waits_for & before.after_available) == 0) continue;
      chains.after_available |= holds_back;
      chains.is_visible |= cover.is_whole && names(dependency.target, later);
    }
    if (entry->queue == queue && !entry->is_in_pass &&
        chains.lacking(need, later.stages) == Need::kNothing)
      return Need::kNothing;
    if (chains == growth.back().second[entry->queue]) continue;
    growth.push_back({entry->position, growth.back().second});
    growth.back().second[entry->queue] = chains;
  }
  return growth.back().second[queue].lacking(need, later.stages);
}

}  // namespace lockstep::harness::driver::sync
