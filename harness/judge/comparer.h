// Compares one resource between two devices, asking the referee for as many runs as that takes.
#pragma once

#include "harness/judge/judge.h"
#include "harness/judge/series.h"
#include "harness/judge/spread.h"

namespace lockstep::harness::judge {

class Comparer {
 public:
  Comparer(const script::Test& test, script::ResourceId id, Runs& runs, const Results& ours,
           const Results& theirs);

  ResourceComparison run();

 private:
  // From the mildest on.
  enum class Outcome : uint8_t {
    kAllowed,
    kUnchecked,
    kOursConfirmed,
    kTheirsConfirmed,
    kUnexplained
  };

  // A value that differs.
  struct Case {
    size_t rank = 0;  // Among the values of its group.
    uint64_t ours = 0;
    uint64_t theirs = 0;
    uint64_t exact = 0;
    Spread shaders;  // Over the runs that vary only what shaders may.
    Spread all;
    bool is_open = false;
  };

  // Values of one series that are judged together: each by itself, or sorted, as a set.
  struct Group {
    std::vector<uint64_t> read(const script::Bytes& bytes) const;

    const Series* series = nullptr;
    std::vector<uint64_t> indices;
    bool is_set = false;
    std::vector<Case> cases;
  };

  // Of the values of one series.
  struct Counts {
    uint64_t written = 0;
    uint64_t unchecked = 0;
    bool varies = false;  // Those that were written are not all the same.
  };

  struct Verdict {
    uint64_t offset = 0;
    Outcome outcome = Outcome::kAllowed;
    const Series* series = nullptr;
    uint64_t index = 0;
  };

  const script::Bytes* contents(const Run* run) const;
  void find_differences();
  void find_cases(Group& group);
  void split_off_sets();
  void add_run(const Run* run, Spread Case::* spread, bool opens = false);
  void vary_scheduling(Variation variation, size_t count, std::string_view remark);
  void vary_values(Variation variation, Spread Case::* spread);
  bool admits(const Group& group, const Case& each, bool is_ours) const;
  size_t count_waiting(Spread Case::* spread) const;
  Outcome outcome_of(const Group& group, const Case& each);
  void note_causes(const Run& run, std::string_view rule);
  void record(const Series& series, uint64_t index, Outcome outcome);
  bool is_mostly_unchecked() const;
  void tally();

  const script::Test& test_;
  const script::Resource& resource_;
  Runs& runs_;
  const Results& ours_;
  const Results& theirs_;
  const script::Bytes& our_bytes_;
  const script::Bytes& their_bytes_;
  std::optional<script::Tolerance> tolerance_;
  std::vector<Series> series_;
  std::vector<Counts> counts_;
  std::vector<Group> groups_;
  // By offset. The channels of a texel have one, and count once.
  std::vector<bool> is_judged_;
  uint64_t judged_ = 0;
  std::vector<Verdict> verdicts_;  // But for those that are allowed.
  ResourceComparison result_;
};

}  // namespace lockstep::harness::judge
