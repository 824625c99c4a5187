#include "harness/driver/sync/history.h"

#include <algorithm>
#include <optional>

namespace lockstep::harness::driver::sync {
namespace {

constexpr size_t kMostEntries = 1 << 16;

// The stages that wait for an access, and those that wait until its write is available.
struct Chains {
  Stages after_access = 0;
  Stages after_available = 0;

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
  Entry& entry = entries_.emplace_back(Entry{advance()});
  for (Dependency dependency : dependencies) {
    dependency.source = expanded(dependency.source);
    dependency.target = expanded(dependency.target);
    entry.steps.push_back(
        {dependency, with_earlier(dependency.source.stages), with_later(dependency.target.stages)});
  }
}

void History::forget_until(Position position) {
  while (!entries_.empty() && entries_.front().position <= position) entries_.pop_front();
}

Position History::overflow() const {
  return entries_.size() > kMostEntries ? entries_[entries_.size() / 2].position : 0;
}

Need History::lacking(Need need, Position position, Scope earlier, Scope later, Range range) const {
  // How the chains grew, since a signal sees them as they were then.
  std::vector<std::pair<Position, Chains>> growth{{position, {}}};
  const auto first = std::ranges::upper_bound(entries_, position, {}, &Entry::position);
  for (auto entry = first; entry != entries_.end(); ++entry) {
    Chains chains = growth.back().second;
    for (const auto& [dependency, waits_for, holds_back] : entry->steps) {
      if (dependency.signalled < position) continue;
      const Chains before = std::prev(std::ranges::upper_bound(growth, dependency.signalled, {},
                                                               &std::pair<Position, Chains>::first))
                                ->second;
      if ((waits_for & (earlier.stages | before.after_access)) == 0) continue;
      chains.after_access |= holds_back;
      if (need == Need::kExecution) continue;
      const Cover cover = cover_of(dependency.ranges.get(), range);
      if (cover.boundary) {
        const Need low = lacking(need, position, earlier, later, {range.first, *cover.boundary});
        if (low != Need::kNothing) return low;
        return lacking(need, position, earlier, later, {*cover.boundary, range.end});
      }
      const bool flushes =
          dependency.is_semaphore || (cover.is_whole && names(dependency.source, earlier));
      if (!flushes && (waits_for & before.after_available) == 0) continue;
      chains.after_available |= holds_back;
      if (cover.is_whole && names(dependency.target, later)) return Need::kNothing;
    }
    if (need == Need::kExecution && (chains.after_access & later.stages) != 0)
      return Need::kNothing;
    if (need == Need::kAvailability && (chains.after_available & later.stages) != 0)
      return Need::kNothing;
    if (chains != growth.back().second) growth.emplace_back(entry->position, chains);
  }
  const Chains& chains = growth.back().second;
  if ((chains.after_access & later.stages) == 0) return Need::kExecution;
  return (chains.after_available & later.stages) == 0 ? Need::kAvailability : Need::kVisibility;
}

}  // namespace lockstep::harness::driver::sync
