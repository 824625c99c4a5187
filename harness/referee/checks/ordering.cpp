#include "harness/referee/checks/ordering.h"

#include <algorithm>
#include <array>
#include <utility>

namespace lockstep::harness::referee {
namespace {

constexpr size_t kSearchesKept = 256;
// Past this, whatever an atomic may have ordered counts as ordered.
constexpr size_t kMaxReleases = 1 << 22;

}  // namespace

void Ordering::fence(uint32_t invocation, uint32_t time, Scope scope) {
  subgroups_[numbering_.subgroup(invocation) % kTeams].fenced = time;
  if (scope != Scope::kSubgroup)
    workgroups_[numbering_.workgroup(invocation) % kTeams].fenced = time;
}

void Ordering::pass_barrier(uint32_t invocation, Scope scope) {
  Team& team = scope == Scope::kSubgroup ? subgroups_[numbering_.subgroup(invocation) % kTeams]
                                         : workgroups_[numbering_.workgroup(invocation) % kTeams];
  team.synchronized = team.fenced;
}

// Here the widest scope stands for the invocation itself.
Ordering::Agent& Ordering::agent(Scope scope, uint32_t invocation) {
  agents_.resize(kInvocations + 2 * kTeams);
  const uint32_t owner = scope == Scope::kSubgroup    ? numbering_.subgroup(invocation)
                         : scope == Scope::kWorkgroup ? numbering_.workgroup(invocation)
                                                      : invocation;
  Agent& found =
      agents_[scope == Scope::kDevice
                  ? owner % kInvocations
                  : kInvocations + static_cast<uint32_t>(scope) * kTeams + owner % kTeams];
  if (found.owner != owner) found = {owner};
  return found;
}

Ordering::Agent& Ordering::own(uint32_t invocation) { return agent(Scope::kDevice, invocation); }

Ordering::Knowledge Ordering::add(const Release& release) {
  if (releases_.size() < kMaxReleases) releases_.push_back(release);
  return releases_.size() - 1;
}

Ordering::Knowledge Ordering::join(Knowledge one, Knowledge other) {
  const auto includes = [&](Knowledge whole, Knowledge part) {
    return part == 0 || whole == part || std::ranges::count(releases_[whole].parents, part) != 0;
  };
  if (includes(one, other)) return one;
  if (includes(other, one)) return other;
  return add({{one, other}});
}

void Ordering::release(uint32_t invocation, uint32_t time, Scope scope) {
  const Knowledge shared = join(agent(Scope::kSubgroup, invocation).acquired,
                                agent(Scope::kWorkgroup, invocation).acquired);
  Team& workgroup = workgroups_[numbering_.workgroup(invocation) % kTeams];
  workgroup.released = scope == Scope::kDevice ? ~uint32_t{0} : std::max(workgroup.released, time);
  Agent& self = own(invocation);
  // A narrow fence does not undo a wide one before it.
  if (self.last_fence.time != 0 && self.last_fence.scope > scope)
    self.released = add(self.last_fence);
  self.last_fence = {{self.acquired, shared},
                     invocation,
                     time,
                     subgroups_[numbering_.subgroup(invocation) % kTeams].synchronized,
                     workgroup.synchronized,
                     scope};
}

// What a workgroup has released only to itself is old news after its next barrier.
bool Ordering::is_quiet(uint32_t invocation) const {
  const Team& workgroup = workgroups_[numbering_.workgroup(invocation) % kTeams];
  return locations_.empty() && workgroup.released <= workgroup.synchronized;
}

void Ordering::acquire(uint32_t invocation) {
  Agent& self = own(invocation);
  self.acquired = join(std::exchange(self.pending, 0), self.acquired);
}

void Ordering::share(uint32_t invocation, Scope scope) {
  Agent& team = agent(scope, invocation);
  team.acquired = join(team.acquired, own(invocation).acquired);
}

// A read-modify-write carries on the releases before it, and a store starts afresh.
void Ordering::atomic(uint32_t invocation, uint64_t location, bool reads, bool writes) {
  Agent& self = own(invocation);
  if (const Release fence = self.last_fence; writes && fence.time != 0) {
    self.last_fence = {};
    if (fence.scope == Scope::kDevice) self.released = add(fence);
    if (fence.scope != Scope::kDevice && fence.time > last_barrier(invocation))
      self.released = join(add(fence), self.released);
  }
  const auto found = locations_.find(location);
  const Knowledge before = found == locations_.end() ? 0 : found->second;
  if (reads) self.pending = join(before, self.pending);
  if (writes && (before != 0 || self.released != 0))
    locations_[location] = join(self.released, reads ? before : 0);
}

bool Ordering::knows(Knowledge root, uint32_t other, uint32_t time, uint32_t workgroup) {
  if (root == 0) return false;
  if (searches_.size() > kSearchesKept) searches_.clear();
  Search& search = searches_[uint64_t{workgroup} << 32 | root];
  if (search.frontier.empty()) search.frontier.push_back(root);
  const auto covers = [&](const auto& times, uint32_t key) {
    const auto found = times.find(key);
    return found != times.end() && time < found->second;
  };
  while (!covers(search.invocations, other) &&
         !covers(search.subgroups, numbering_.subgroup(other)) &&
         !covers(search.workgroups, numbering_.workgroup(other))) {
    if (search.next == search.frontier.size()) return false;
    const Release& release = releases_[search.frontier[search.next++]];
    const uint32_t from = release.invocation;
    if (release.scope != Scope::kDevice && numbering_.workgroup(from) != workgroup) continue;
    const auto raise = [](uint32_t& known, uint32_t until) { known = std::max(known, until); };
    if (release.time != 0) {
      raise(search.invocations[from], release.time);
      raise(search.subgroups[numbering_.subgroup(from)], release.subgroup_time);
      raise(search.workgroups[numbering_.workgroup(from)], release.workgroup_time);
    }
    for (const Knowledge parent : release.parents) {
      if (parent != 0 && search.seen.insert(parent).second) search.frontier.push_back(parent);
    }
  }
  return true;
}

bool Ordering::is_acquired(uint32_t other, uint32_t time, uint32_t invocation) {
  if (releases_.size() == 1 || releases_.size() == kMaxReleases) return releases_.size() != 1;
  return std::ranges::any_of(std::array{Scope::kDevice, Scope::kSubgroup, Scope::kWorkgroup},
                             [&](Scope scope) {
                               return knows(agent(scope, invocation).acquired, other, time,
                                            numbering_.workgroup(invocation));
                             });
}

}  // namespace lockstep::harness::referee
