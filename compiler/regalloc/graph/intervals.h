// When the values of one register file are live, along the program's order of instructions.
//
// This is also the interference graph. Its edges would number values times pressure, so they are
// never stored: two values are neighbours if they have segments that overlap, and those are looked
// up in time proportional to their number.
#pragma once

#include <algorithm>

#include "compiler/mir/liveness.h"

namespace lockstep::compiler::regalloc::graph {

// Each instruction has two moments: it reads at an even one, and writes at the next. Each block has
// two more, at its start.
inline constexpr uint32_t kStep = 2;

struct Segment {
  uint32_t begin = 0;
  uint32_t end = 0;  // The first moment at which it is not live.
  mir::Value value;
  uint32_t next = kEnd;  // Another segment of the same value.

  static constexpr uint32_t kEnd = ~uint32_t{0};
};

class Intervals {
 public:
  struct LiveRange {
    uint32_t first_segment = Segment::kEnd;
    uint32_t length = 0;
    float references = 0;  // Weighted by loop depth.
    uint32_t definitions = 0;
    const mir::Instruction* remat = nullptr;  // What recomputes it, if anything does.
    uint32_t fixed = mir::kNoRegister;        // Where some operand needs the value to start.
    uint16_t units = 0;
    uint16_t align = 0;  // In units.
    bool is_narrow = false;

    // What each unit of register and moment that a spill frees would cost.
    float spill_cost() const;
  };

  Intervals(const mir::Program& program, const mir::Target& target, const mir::Liveness& liveness,
            mir::File file);

  // In the order in which they begin.
  std::span<const mir::Value> values() const { return values_; }
  const LiveRange& operator[](mir::Value value) const { return ranges_[value.index]; }
  size_t size() const { return ranges_.size(); }

  template <class Visit>
  void for_each_overlap(uint32_t begin, uint32_t end, Visit visit) const {
    const auto later = std::ranges::lower_bound(segments_, begin, {}, &Segment::begin);
    const size_t mark = std::max<ptrdiff_t>(later - segments_.begin() - 1, 0) / kMarkSpacing;
    for (uint32_t at = marks_[mark]; at < marks_[mark + 1]; ++at) {
      if (crossing_[at].end > begin) visit(crossing_[at]);
    }
    for (size_t at = mark * kMarkSpacing; at < segments_.size() && segments_[at].begin < end;
         ++at) {
      if (segments_[at].end > begin) visit(segments_[at]);
    }
  }

  // A neighbour may be visited more than once.
  template <class Visit>
  void for_each_neighbour(mir::Value value, Visit visit) const {
    for (uint32_t at = (*this)[value].first_segment; at != Segment::kEnd; at = segments_[at].next) {
      for_each_overlap(segments_[at].begin, segments_[at].end, [&](const Segment& other) {
        if (other.value != value) visit(other.value);
      });
    }
  }

 private:
  static constexpr size_t kMarkSpacing = 32;

  void step_over(const mir::Instruction& instruction, uint32_t block_begin, uint32_t moment,
                 float weight);
  void cover(mir::Value value, uint32_t begin, uint32_t end);
  void index_segments();

  mir::File file_;
  std::vector<LiveRange> ranges_;
  std::vector<mir::Value> values_;
  std::vector<Segment> segments_;  // Sorted by `begin`.
  // At every kMarkSpacing segments, those before it that are still live.
  std::vector<uint32_t> marks_;
  std::vector<Segment> crossing_;
};

}  // namespace lockstep::compiler::regalloc::graph
