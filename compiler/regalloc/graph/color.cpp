#include "compiler/regalloc/graph/color.h"

#include <queue>
#include <utility>

namespace lockstep::compiler::regalloc::graph {
namespace {

using namespace mir;
using Compound = Compounds::Compound;

uint32_t end_for(bool is_narrow, uint32_t end, const Limits& limits) {
  return is_narrow ? std::min(end, limits.narrow_end) : end;
}

// The relative degree: how many of the places that `own` could start at `other` may block.
int32_t blocked_by(const Compound& own, const Compound& other) {
  const uint32_t step = std::min(own.align, other.align);
  const auto round = [step](uint32_t units) { return (units + step - 1) & ~(step - 1); };
  const uint32_t reach = round(own.units) + round(other.units) - step;
  return static_cast<int32_t>((reach + own.align - 1) >> std::countr_zero(own.align));
}

class Simplifier {
 public:
  Simplifier(const Intervals& intervals, const Compounds& compounds, const Limits& limits)
      : intervals_(intervals), compounds_(compounds), nodes_(intervals.size()) {
    for (const Value value : intervals.values()) {
      const uint32_t id = compounds.compound_of(value);
      if (intervals[value].fixed != kNoRegister || nodes_[id].is_waiting) continue;
      const Compound& compound = compounds[id];
      const auto end = static_cast<int32_t>(end_for(compound.is_narrow, limits.budget, limits));
      nodes_[id] = {.is_waiting = true,
                    .rank = static_cast<uint32_t>(by_rank_.size()),
                    .free_places = (end - compound.units + compound.align) / compound.align};
      by_rank_.push_back(id);
    }
  }

  std::vector<uint32_t> run() {
    for (const uint32_t id : by_rank_) {
      Node& node = nodes_[id];
      for_each_neighbour(id, [&](uint32_t other) {
        node.free_places -= blocked_by(compounds_[id], compounds_[other]);
      });
      queue_if_sure(id);
    }
    if (sure_.size() == by_rank_.size()) return by_rank_;

    std::vector<uint32_t> order(by_rank_.size());
    const std::vector<uint32_t> candidates = cheapest_first();
    auto candidate = candidates.begin();
    for (size_t left = order.size(); left > 0; --left) {
      if (sure_.empty()) {
        while (!nodes_[*candidate].is_waiting) ++candidate;
        queue(*candidate);
      }
      const uint32_t id = order[left - 1] = by_rank_[sure_.top()];
      sure_.pop();
      for_each_neighbour(id, [&](uint32_t other) {
        if (!nodes_[other].is_waiting) return;
        nodes_[other].free_places += blocked_by(compounds_[other], compounds_[id]);
        queue_if_sure(other);
      });
    }
    return order;
  }

 private:
  struct Node {
    bool is_waiting = false;
    uint32_t rank = 0;        // By where it begins: the order that suits intervals best.
    int32_t free_places = 0;  // At worst.
    uint32_t seen_in = 0;
  };

  template <class Visit>
  void for_each_neighbour(uint32_t id, Visit visit) {
    nodes_[id].seen_in = ++search_;
    compounds_.for_each_member(id, [&](Value value) {
      intervals_.for_each_neighbour(value, [&](Value neighbour) {
        const uint32_t other = compounds_.compound_of(neighbour);
        if (std::exchange(nodes_[other].seen_in, search_) != search_) visit(other);
      });
    });
  }

  void queue(uint32_t id) {
    nodes_[id].is_waiting = false;
    sure_.push(nodes_[id].rank);
  }
  void queue_if_sure(uint32_t id) {
    if (nodes_[id].free_places > 0) queue(id);
  }

  std::vector<uint32_t> cheapest_first() const {
    std::vector<float> costs(nodes_.size());
    for (const Value value : intervals_.values()) {
      const uint32_t id = compounds_.compound_of(value);
      const auto share = static_cast<float>(intervals_[value].length) / compounds_[id].length;
      costs[id] += intervals_[value].spill_cost() * share;
    }
    std::vector<uint32_t> ids = by_rank_;
    std::ranges::stable_sort(ids, {}, [&](uint32_t id) { return costs[id]; });
    return ids;
  }

  const Intervals& intervals_;
  const Compounds& compounds_;
  std::vector<Node> nodes_;
  std::vector<uint32_t> by_rank_;
  std::priority_queue<uint32_t> sure_;  // Ranks.
  uint32_t search_ = 0;
};

class Selector {
 public:
  Selector(const Program& program, const RegisterFile& file, const Intervals& intervals,
           const Compounds& compounds, const Limits& limits)
      : program_(program),
        file_(file),
        intervals_(intervals),
        compounds_(compounds),
        limits_(limits),
        places_(intervals.size(), kNowhere) {}

  Places run(std::span<const uint32_t> order) {
    for (const Value value : intervals_.values()) {
      if (intervals_[value].fixed == kNoRegister) continue;
      consider_value(value);
      take(intervals_[value].fixed / file_.unit, file_.bytes / file_.unit);
    }
    // Values that arrive in or leave from fixed registers get them, if nothing else needs to.
    for (const uint32_t id : order) {
      if (!has_fixed_partner(id)) continue;
      consider_compound(id);
      take_preferred(true);
    }
    for (const uint32_t id : order) {
      if (places_[compounds_[id].first.index] != kNowhere) continue;
      consider_compound(id);
      if (take_preferred(false) || take_any() || compounds_[id].members == 1) continue;
      compounds_.for_each_member(id, [&](Value value) {
        consider_value(value);
        if (!take_preferred(false)) take_any();
      });
    }
    return std::move(places_);
  }

 private:
  struct Part {
    Value value;
    int32_t offset;
  };

  bool has_fixed_partner(uint32_t id) const {
    bool found = false;
    compounds_.for_each_member(id, [&](Value value) {
      compounds_.for_each_affinity(value, [&](const Compounds::Affinity& affinity) {
        found |= intervals_[affinity.partner].fixed != kNoRegister;
      });
    });
    return found;
  }

  void consider_value(Value value) {
    const Intervals::LiveRange& range = intervals_[value];
    shape_ = {.units = range.units, .align = range.align, .is_narrow = range.is_narrow};
    parts_.assign(1, {value, 0});
    find_blocked();
  }

  void consider_compound(uint32_t id) {
    shape_ = compounds_[id];
    parts_.clear();
    compounds_.for_each_member(id, [&](Value value) {
      parts_.push_back({value, static_cast<int32_t>(compounds_.offset_of(value))});
    });
    find_blocked();
  }

  // A neighbour blocks only the starts that would lay this very part over it.
  void find_blocked() {
    blocked_ = {};
    for (const auto& [value, offset] : parts_) {
      const int32_t reach = offset + intervals_[value].units - 1;
      intervals_.for_each_neighbour(value, [&, offset = offset](Value other) {
        if (places_[other.index] == kNowhere) return;
        const auto place = static_cast<int32_t>(places_[other.index]);
        const int32_t first = std::max(place - reach, 0);
        const int32_t end = place + intervals_[other].units - offset;
        if (end > first) blocked_.insert(first, end - first);
      });
    }
  }

  bool take(int64_t start, uint32_t end) {
    if (start < 0 || start + shape_.units > end_for(shape_.is_narrow, end, limits_) ||
        start % shape_.align != 0 || blocked_.has_any(start, 1)) {
      return false;
    }
    for (const Part& part : parts_) places_[part.value.index] = start + part.offset;
    return true;
  }

  bool take_preferred(bool only_fixed) {
    const uint32_t hint = program_[parts_[0].value].hint;
    const auto has_hint = [&](const Part& part) {
      return part.offset == 0 && program_[part.value].hint == hint;
    };
    if (hint != kNoRegister && std::ranges::all_of(parts_, has_hint) &&
        take(hint / file_.unit, file_.bytes / file_.unit)) {
      return true;
    }
    bool taken = false;
    for (const Part& part : parts_) {
      compounds_.for_each_affinity(part.value, [&](const Compounds::Affinity& affinity) {
        const uint32_t place = places_[affinity.partner.index];
        if (taken || place == kNowhere) return;
        if (only_fixed && intervals_[affinity.partner].fixed == kNoRegister) return;
        taken = take(int64_t{place} + affinity.distance - part.offset, limits_.budget);
      });
    }
    return taken;
  }

  bool take_between(uint32_t begin, uint32_t end) {
    end = end_for(shape_.is_narrow, end, limits_);
    if (end < shape_.units) return false;
    const uint32_t start =
        blocked_.find_gap(blocked_, 1, shape_.align, begin, end - shape_.units + 1);
    if (start == kNowhere) return false;
    rotation_ = start + shape_.units;
    return take(start, end);
  }

  bool take_any() {
    return (file_.rotation != 0 &&
            take_between(rotation_, std::min(limits_.needed, limits_.budget))) ||
           take_between(0, limits_.budget);
  }

  const Program& program_;
  const RegisterFile& file_;
  const Intervals& intervals_;
  const Compounds& compounds_;
  const Limits& limits_;
  Places places_;
  uint32_t rotation_ = 0;

  // What is being placed.
  Compound shape_;
  std::vector<Part> parts_;
  UnitSet blocked_;
};

}  // namespace

std::vector<uint32_t> simplify(const Intervals& intervals, const Compounds& compounds,
                               const Limits& limits) {
  return Simplifier(intervals, compounds, limits).run();
}

Places select(const Program& program, const RegisterFile& file, const Intervals& intervals,
              const Compounds& compounds, std::span<const uint32_t> order, const Limits& limits) {
  return Selector(program, file, intervals, compounds, limits).run(order);
}

}  // namespace lockstep::compiler::regalloc::graph
