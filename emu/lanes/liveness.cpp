#include "emu/lanes/liveness.h"

#include <algorithm>

namespace lockstep::emu::lanes {
namespace {

using Role = Cell::Role;

constexpr uint32_t kNoBlock = ~uint32_t{0};

}  // namespace

Liveness::Liveness(Draft& draft)
    : draft_(draft), bit_of_(draft.cells.size()), needed_(draft.cells.size()) {
  uint32_t registers = 0;
  for (CellIndex cell = 0; cell < draft.cells.size(); ++cell) {
    if (draft.cells[cell].role == Role::kRegister) bit_of_[cell] = registers++;
  }
  entries_.assign(draft.waves_stay_whole ? draft.blocks.size() : 1, Set(registers / 64 + 1));
  for (bool changed = true; changed;) {
    changed = false;
    for (uint32_t block = draft.blocks.size(); block-- != 0;) changed |= update(block);
  }
}

bool Liveness::has(const Set& set, CellIndex reg) const {
  return (set[bit_of_[reg] / 64] >> bit_of_[reg] % 64 & 1) != 0;
}

// As indices of `entries_`.
std::array<uint32_t, 2> Liveness::successors(uint32_t block) const {
  if (!draft_.waves_stay_whole) return {0, kNoBlock};
  const DraftBlock& from = draft_.blocks[block];
  if (from.exit == Exit::kEnd) return {kNoBlock, kNoBlock};
  return {from.target ? draft_.label_blocks[from.target.index] : block + 1,
          from.exit == Exit::kBranch ? block + 1 : kNoBlock};
}

bool Liveness::live_after(uint32_t block, CellIndex reg) const {
  return std::ranges::any_of(successors(block), [&](uint32_t next) {
    return next != kNoBlock && has(entries_[next], reg);
  });
}

bool Liveness::live_at_start(CellIndex reg) const {
  return has(entries_[0], reg) || (draft_.waves_stay_whole && draft_.preamble);
}

bool Liveness::update(uint32_t block) {
  Set live(entries_[0].size());
  for (const uint32_t next : successors(block)) {
    if (next != kNoBlock) std::ranges::transform(live, entries_[next], live.begin(), std::bit_or());
  }
  const auto bit = [&](CellIndex reg) { return uint64_t{1} << bit_of_[reg] % 64; };
  const auto read = [&](CellIndex cell) {
    if (cell == kAbsent) return;
    needed_[cell] = true;
    if (draft_.cells[cell].role == Role::kRegister) live[bit_of_[cell] / 64] |= bit(cell);
  };
  const auto is_needed = [&](CellIndex cell) -> bool {
    const Role role = draft_.cells[cell].role;
    return role == Role::kRegister ? has(live, cell) : role == Role::kVisible || needed_[cell];
  };

  std::ranges::for_each(draft_.blocks[block].taken, read);
  const std::vector<Node>& nodes = draft_.blocks[block].nodes;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    if (!has_effects(node->code) && std::ranges::none_of(draft_.results(*node), is_needed))
      continue;
    for (const CellIndex result : draft_.results(*node)) {
      const bool replaced = node->under == kAllMask && draft_.cells[result].role == Role::kRegister;
      if (replaced) live[bit_of_[result] / 64] &= ~bit(result);
    }
    read(node->under);
    std::ranges::for_each(draft_.sources(*node), read);
  }

  Set& entry = entry_set(block);
  std::ranges::transform(live, entry, live.begin(), std::bit_or());
  entry.swap(live);
  return entry != live;
}

}  // namespace lockstep::emu::lanes
