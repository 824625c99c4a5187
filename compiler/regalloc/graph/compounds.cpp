#include "compiler/regalloc/graph/compounds.h"

#include <utility>

namespace lockstep::compiler::regalloc::graph {

using namespace mir;

Compounds::Compounds(const Program& program, const Target& target, const Intervals& intervals,
                     File file)
    : intervals_(intervals),
      file_(file),
      unit_(target.files[file].unit),
      members_(intervals.size()),
      compounds_(intervals.size()) {
  for (const Value value : intervals.values()) {
    const Intervals::LiveRange& range = intervals[value];
    members_[value.index].compound = value.index;
    compounds_[value.index] = {value, 1, range.length, range.units, range.align, range.is_narrow};
  }
  // Copies in loops are coalesced first, since they run most often.
  std::vector<Move> in_loops;
  std::vector<Move> others;
  for (const Block& block : program.blocks) {
    for (const Instruction& instruction : block.instructions) {
      add_moves(instruction, block.loop ? in_loops : others);
    }
  }
  for (const Move& move : in_loops) coalesce(move);
  for (const Move& move : others) coalesce(move);
}

void Compounds::add_moves(const Instruction& instruction, std::vector<Move>& moves) {
  const auto add = [&](const Operand& part, const Operand& whole, uint32_t skipped_bytes) {
    if (const std::optional<Move> move = relate(part, whole, skipped_bytes)) moves.push_back(*move);
  };
  uint32_t skipped = 0;
  if (instruction.opcode == kCollect) {
    for (const Operand& use : instruction.uses()) {
      add(use, instruction.def(), std::exchange(skipped, skipped + use.bytes));
    }
    return;
  }
  for (unsigned n = 0; n < instruction.def_count; ++n) {
    const Operand& def = instruction.def(n);
    if (instruction.opcode == kCopy) add(def, instruction.use(n), 0);
    if (instruction.opcode == kSplit) {
      add(def, instruction.use(0), std::exchange(skipped, skipped + def.bytes));
    }
    // A preferred tie is never coalesced: a longer encoding costs less than a longer live range.
    if (def.has(Operand::kPreferTied)) relate(def, instruction.use(def.tied_use), 0);
  }
}

// Records that `a` would like to lie `skipped_bytes` into `b`.
std::optional<Compounds::Move> Compounds::relate(const Operand& a, const Operand& b,
                                                 uint32_t skipped_bytes) {
  if (!a.is_value() || !b.is_value() || a.file != file_ || b.file != file_ || a.bits == b.bits) {
    return std::nullopt;
  }
  const int32_t bytes = static_cast<int32_t>(b.offset + skipped_bytes) - a.offset;
  if (bytes % unit_ != 0) return std::nullopt;
  const auto link = [&](Value value, Value partner, int32_t distance) {
    const uint32_t next = std::exchange(members_[value.index].affinities, affinities_.size());
    affinities_.push_back({partner, distance, next});
  };
  link(a.value(), b.value(), bytes / unit_);
  link(b.value(), a.value(), -bytes / unit_);
  return Move{a.value(), b.value(), bytes / unit_};
}

// One compound must fit inside the other, so that none is ever wider than its widest value. Fixed
// values stay alone: their partners are only drawn to them.
void Compounds::coalesce(const Move& move) {
  if (intervals_[move.a].fixed != kNoRegister || intervals_[move.b].fixed != kNoRegister) return;
  uint32_t inner = compound_of(move.a);
  uint32_t outer = compound_of(move.b);
  if (inner == outer || compounds_[inner].refused == outer) return;
  int32_t distance = members_[move.b.index].offset + move.distance - members_[move.a.index].offset;
  if (compounds_[inner].units > compounds_[outer].units) {
    std::swap(inner, outer);
    distance = -distance;
  }
  if (distance < 0 || distance + compounds_[inner].units > compounds_[outer].units ||
      distance % compounds_[inner].align != 0) {
    return;
  }
  const bool inner_is_shorter = compounds_[inner].length <= compounds_[outer].length;
  if (inner_is_shorter ? interfere(inner, outer, distance) : interfere(outer, inner, -distance)) {
    compounds_[inner].refused = outer;
    compounds_[outer].refused = inner;
    return;
  }
  absorb(outer, inner, distance);
}

// With `small` starting `distance` units after `large`.
bool Compounds::interfere(uint32_t small, uint32_t large, int32_t distance) const {
  bool found = false;
  for_each_member(small, [&](Value value) {
    if (found) return;
    const int32_t first = members_[value.index].offset + distance;
    const int32_t end = first + intervals_[value].units;
    intervals_.for_each_neighbour(value, [&](Value other) {
      const Member& member = members_[other.index];
      found |= member.compound == large && member.offset < end &&
               first < member.offset + intervals_[other].units;
    });
  });
  return found;
}

void Compounds::absorb(uint32_t into, uint32_t from, int32_t distance) {
  const Compound& outer = compounds_[into];
  const Compound& inner = compounds_[from];
  Compound merged{.members = outer.members + inner.members,
                  .length = outer.length + inner.length,
                  .units = outer.units,
                  .align = std::max(outer.align, inner.align),
                  .is_narrow = outer.is_narrow || inner.is_narrow};
  // Renaming the smaller of two compounds keeps the total work low. One that lies at an offset must
  // be the one renamed, but a value can move to a wider compound only a few times.
  if (distance == 0 && inner.members > outer.members) std::swap(into, from);
  merged.first = compounds_[into].first;
  for (Value value = std::exchange(compounds_[from].first, Value()); value;) {
    Member& member = members_[value.index];
    member.compound = into;
    member.offset += distance;
    merged.first = std::exchange(value, std::exchange(member.next, merged.first));
  }
  compounds_[into] = merged;
}

}  // namespace lockstep::compiler::regalloc::graph
