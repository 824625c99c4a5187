// Vulkan's happens-before, for one class of storage, as the invocations of one launch build it up.
//
// Invocations are numbered so that a shift gives the subgroup, and another the workgroup. One clock
// ticks at every fence. A barrier then says "all that this workgroup did before time t", and a
// release says the same of one invocation, together with all that it knew.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace lockstep::harness::referee {

enum class Scope : uint8_t { kSubgroup, kWorkgroup, kDevice };

struct Numbering {
  unsigned subgroup_shift = 0;
  unsigned workgroup_shift = 0;

  uint32_t subgroup(uint32_t invocation) const { return invocation >> subgroup_shift; }
  uint32_t workgroup(uint32_t invocation) const { return invocation >> workgroup_shift; }
};

class Ordering {
 public:
  explicit Ordering(Numbering numbering) : numbering_(numbering) {}

  // Whether what `other` did at `time` happens before what `invocation` does now, by barriers.
  bool is_behind_barrier(uint32_t other, uint32_t time, uint32_t invocation) const {
    if (numbering_.workgroup(other) != numbering_.workgroup(invocation)) return false;
    return time < workgroups_[numbering_.workgroup(other) % kTeams].synchronized ||
           (numbering_.subgroup(other) == numbering_.subgroup(invocation) &&
            time < subgroups_[numbering_.subgroup(other) % kTeams].synchronized);
  }
  // All that the workgroup did before this time is behind a barrier.
  uint32_t last_barrier(uint32_t invocation) const {
    return workgroups_[numbering_.workgroup(invocation) % kTeams].synchronized;
  }
  // The same as the first, by releases and acquires.
  bool is_acquired(uint32_t other, uint32_t time, uint32_t invocation);

  // What a fence means for the next barrier of the invocation's subgroup and workgroup.
  void fence(uint32_t invocation, uint32_t time, Scope scope);
  void pass_barrier(uint32_t invocation, Scope scope);

  // The rest matters only in a shader that has both atomics and fences.
  void release(uint32_t invocation, uint32_t time, Scope scope);
  void acquire(uint32_t invocation);
  // At a barrier, what one invocation has acquired becomes known to the rest.
  void share(uint32_t invocation, Scope scope);
  // Whether the atomics of the invocation's workgroup can neither release nor acquire anything.
  bool is_quiet(uint32_t invocation) const;
  void atomic(uint32_t invocation, uint64_t location, bool reads, bool writes);

 private:
  // Enough for all that can be running at once.
  static constexpr uint32_t kTeams = 1024;
  static constexpr uint32_t kInvocations = 4096;

  using Knowledge = uint32_t;  // An index into `releases_`. Zero is none.

  // A release, or with no time just the union of two others.
  struct Release {
    Knowledge parents[2] = {};
    uint32_t invocation = 0;
    uint32_t time = 0;
    uint32_t subgroup_time = 0;
    uint32_t workgroup_time = 0;
    Scope scope = Scope::kDevice;
  };

  struct Team {
    uint32_t fenced = 0;
    uint32_t synchronized = 0;
    uint32_t released = 0;  // The last time at which a member did, or never after a wide release.
  };

  // Of an invocation, a subgroup or a workgroup.
  struct Agent {
    uint32_t owner = ~uint32_t{0};
    Knowledge acquired = 0;
    Knowledge pending = 0;  // Seen by an atomic, and waiting for an acquire.
    Knowledge released = 0;
    Release last_fence;  // It becomes part of `released` at the next atomic.
  };

  // A walk back through the releases, which goes only as far as the questions so far have needed.
  struct Search {
    std::vector<Knowledge> frontier;
    size_t next = 0;
    std::unordered_set<Knowledge> seen;
    std::unordered_map<uint32_t, uint32_t> invocations;  // The time up to which each is known.
    std::unordered_map<uint32_t, uint32_t> subgroups;
    std::unordered_map<uint32_t, uint32_t> workgroups;
  };

  Agent& agent(Scope scope, uint32_t invocation);
  Agent& own(uint32_t invocation);
  Knowledge add(const Release& release);
  Knowledge join(Knowledge one, Knowledge other);
  bool knows(Knowledge root, uint32_t other, uint32_t time, uint32_t workgroup);

  Numbering numbering_;
  std::vector<Team> subgroups_ = std::vector<Team>(kTeams);
  std::vector<Team> workgroups_ = std::vector<Team>(kTeams);
  std::vector<Agent> agents_;  // Invocations, then subgroups, then workgroups.
  std::vector<Release> releases_{1};
  std::unordered_map<uint64_t, Knowledge> locations_;
  std::unordered_map<uint64_t, Search> searches_;
};

}  // namespace lockstep::harness::referee
