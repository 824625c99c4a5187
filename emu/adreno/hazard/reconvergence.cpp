#include "emu/adreno/hazard/reconvergence.h"

#include <algorithm>
#include <bitset>
#include <map>
#include <set>

namespace lockstep::emu::adreno {
namespace {

// The halves of registers that may differ between the lanes that are running.
using Varying = std::bitset<kHalves>;

constexpr uint32_t kNone = ~0U;

bool is_loop(const Program& program, uint32_t index) {
  return has_branch_target(program[index].opcode) && program.target(index) <= index;
}

// Where the lanes of a diverging branch wait: the later of its two ways on.
uint32_t parking_place(const Program& program, uint32_t branch) {
  return std::max(program.target(branch), branch + 1);
}

// Lanes parked by a branch in a loop stay parked while others go round again.
class Loops {
 public:
  explicit Loops(const Program& program) : enclosing_(program.size(), kNone) {
    std::vector<uint32_t> open;
    for (uint32_t index = program.size(); index-- > 0;) {
      while (!open.empty() && loops_[open.back()].head > index) open.pop_back();
      if (is_loop(program, index)) {
        loops_.push_back({program.target(index), index, open.empty() ? kNone : open.back()});
        open.push_back(loops_.size() - 1);
      }
      if (!open.empty()) enclosing_[index] = open.back();
    }
  }

  // The lowest index that the wave can go back to from `branch` without passing `place`.
  uint32_t reach(uint32_t branch, uint32_t place) const {
    uint32_t lowest = branch + 1;
    for (uint32_t n = enclosing_[branch]; n != kNone && loops_[n].last < place;
         n = loops_[n].outer) {
      lowest = std::min(lowest, loops_[n].head);
    }
    return lowest;
  }

 private:
  struct Loop {
    uint32_t head;
    uint32_t last;
    uint32_t outer;
  };

  std::vector<Loop> loops_;
  std::vector<uint32_t> enclosing_;
};

bool any_varies(std::span<const Use> uses, const Varying& varying) {
  return std::ranges::any_of(
      uses, [&](const Use& use) { return varying[use.first()] || varying[use.end() - 1]; });
}

void mark(std::span<const Use> uses, Varying& varying, bool varies) {
  for (const Use& use : uses)
    varying[use.first()] = varying[use.end() - 1] = varies && !use.shared();
}

bool varies_by_itself(const Instruction& in) {
  const Format form = format(in.opcode);
  return is_atomic(in.opcode) || form == Format::kVarying || form == Format::kLoadVarying ||
         form == Format::kBroadcast || in.opcode == Opcode::kLdp ||
         in.opcode == Opcode::kGetfiberid || has_relative_register(in);
}

// Finds the diverging branches and the points that they make together, since each point where
// lanes meet makes what was written on the way to it vary.
class Analysis {
 public:
  explicit Analysis(const Program& program) : program_(program), loops_(program) {}

  Reconvergence run() {
    do {
      changed_ = false;
      sweep();
    } while (changed_);
    for (const auto& [index, point] : points_) result_.points.push_back(point);
    return std::move(result_);
  }

 private:
  void sweep() {
    Varying varying;
    for (unsigned half = 0; half < 2 * kVectorRegisters; ++half) varying.set(half);
    last_write_.fill(0);
    result_ = {};
    waiting_.clear();
    std::multimap<uint32_t, uint32_t> by_start;
    for (const auto& [index, point] : points_) by_start.emplace(point.since, index);

    for (uint32_t index = 0; index < program_.size(); ++index) {
      for (; !by_start.empty() && by_start.begin()->first <= index;
           by_start.erase(by_start.begin())) {
        waiting_.insert(by_start.begin()->second);
      }
      if (index > 0 && !program_.falls_through(index - 1)) varying.reset();
      if (program_.is_target(index)) varying |= arriving_[index];
      if (waiting_.erase(index) != 0) meet(index, varying);
      step(index, varying);
    }
  }

  void meet(uint32_t index, Varying& varying) const {
    const Reconvergence::Point& point = points_.at(index);
    // The start of an else: its lanes all come from one branch, and have run nothing since.
    const auto ways = ways_in_.find(index);
    if (!program_.falls_through(index - 1) && point.since > point.branch &&
        ways != ways_in_.end() && ways->second.size() == 1)
      return;
    for (unsigned half = 0; half < kHalves; ++half) {
      if (last_write_[half] > point.since) varying.set(half);
    }
  }

  void step(uint32_t index, Varying& varying) {
    const Instruction& in = program_[index];
    const bool varies = any_varies(program_.reads(index), varying);
    if (has_branch_target(in.opcode)) return branch(index, varies, varying);
    mark(program_.writes(index), varying,
         varies || varies_by_itself(in) || program_.predication(index) != Predication::kNone);
    for (const Use& use : program_.writes(index)) {
      if (!use.shared()) last_write_[use.first()] = last_write_[use.end() - 1] = index + 1;
    }
  }

  void branch(uint32_t index, bool condition_varies, const Varying& varying) {
    const Opcode opcode = program_[index].opcode;
    const uint32_t target = program_.target(index);
    Varying& arriving = arriving_[target];
    changed_ |= target <= index && (varying & ~arriving).any();
    arriving |= varying;
    ways_in_[target].insert(index);

    const bool elects = opcode == Opcode::kGetone || opcode == Opcode::kGetlast;
    if (elects || (condition_varies && opcode != Opcode::kBany && opcode != Opcode::kBall)) {
      park(index, parking_place(program_, index), opcode == Opcode::kGetone);
    }
    // More than the stack holds would make this quadratic, and are reported anyway.
    unsigned depth = 0;
    bool passes_over = false;
    for (auto place = waiting_.begin();
         place != waiting_.end() && *place < target && depth <= kMaxBranchDepth; ++place, ++depth) {
      if (*place != index + 1 || !program_.falls_through(index))
        result_.detours.push_back({index, *place});
      passes_over = true;
    }
    if (passes_over) park(index, target, false);
    measure_depth(index);
  }

  void park(uint32_t branch, uint32_t place, bool certain) {
    if (place >= program_.size()) return;
    const uint32_t since = loops_.reach(branch, place);
    const auto [found, is_new] =
        points_.try_emplace(place, Reconvergence::Point{place, branch, since});
    Reconvergence::Point& point = found->second;
    changed_ |= (is_new || since < point.since) && since <= branch;
    point.since = std::min(point.since, since);
    if (certain) point = {place, branch, point.since, true};
    waiting_.insert(place);
  }

  void measure_depth(uint32_t branch) {
    unsigned depth = 0;
    for (auto place = waiting_.begin(); place != waiting_.end() && depth <= kMaxBranchDepth;
         ++place)
      depth += program_[*place].jp;
    if (depth <= result_.depth) return;
    result_.depth = depth;
    result_.deepest_branch = branch;
  }

  const Program& program_;
  Loops loops_;
  std::map<uint32_t, Reconvergence::Point> points_;
  std::map<uint32_t, Varying> arriving_;
  std::map<uint32_t, std::set<uint32_t>> ways_in_;
  std::set<uint32_t> waiting_;
  std::array<uint32_t, kHalves> last_write_{};  // The index, plus one.
  Reconvergence result_;
  bool changed_ = false;
};

}  // namespace

Reconvergence find_reconvergence(const Program& program) { return Analysis(program).run(); }

}  // namespace lockstep::emu::adreno
