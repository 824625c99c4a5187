// Coalescing. A compound is a set of values at fixed distances from each other, placed as one, so
// that the copies, collects and splits between them cost nothing. Two of its values may be live
// together as long as they have no unit in common.
#pragma once

#include <optional>

#include "compiler/regalloc/graph/intervals.h"

namespace lockstep::compiler::regalloc::graph {

class Compounds {
 public:
  struct Compound {
    mir::Value first;  // None once it has been merged into another.
    uint32_t members = 1;
    uint64_t length = 0;
    uint16_t units = 0;
    uint16_t align = 0;
    bool is_narrow = false;
    uint32_t refused = kNone;  // The last compound that it was found to interfere with.
  };

  // A value would like to start `distance` units after `partner` does.
  struct Affinity {
    mir::Value partner;
    int32_t distance = 0;
    uint32_t next = kNone;
  };

  static constexpr uint32_t kNone = ~uint32_t{0};

  Compounds(const mir::Program& program, const mir::Target& target, const Intervals& intervals,
            mir::File file);

  // A compound is named by the index of one of its values.
  uint32_t compound_of(mir::Value value) const { return members_[value.index].compound; }
  uint32_t offset_of(mir::Value value) const { return members_[value.index].offset; }
  const Compound& operator[](uint32_t compound) const { return compounds_[compound]; }

  template <class Visit>
  void for_each_member(uint32_t compound, Visit visit) const {
    for (mir::Value value = compounds_[compound].first; value; value = members_[value.index].next) {
      visit(value);
    }
  }

  template <class Visit>
  void for_each_affinity(mir::Value value, Visit visit) const {
    for (uint32_t at = members_[value.index].affinities; at != kNone; at = affinities_[at].next) {
      visit(affinities_[at]);
    }
  }

 private:
  struct Member {
    uint32_t compound = kNone;
    int32_t offset = 0;
    mir::Value next;
    uint32_t affinities = kNone;
  };

  // `a` would like to start `distance` units after `b`.
  struct Move {
    mir::Value a;
    mir::Value b;
    int32_t distance;
  };

  void add_moves(const mir::Instruction& instruction, std::vector<Move>& moves);
  std::optional<Move> relate(const mir::Operand& a, const mir::Operand& b, uint32_t skipped_bytes);
  void coalesce(const Move& move);
  bool interfere(uint32_t small, uint32_t large, int32_t distance) const;
  void absorb(uint32_t into, uint32_t from, int32_t distance);

  const Intervals& intervals_;
  mir::File file_;
  int32_t unit_;
  std::vector<Member> members_;
  std::vector<Compound> compounds_;
  std::vector<Affinity> affinities_;
};

}  // namespace lockstep::compiler::regalloc::graph
