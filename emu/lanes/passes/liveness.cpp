// A lane follows the edges of the flow graph, so a register that each lane reads for itself is live
// along them. A wave does not, unless it stays whole: it goes to whichever block has lanes waiting.
// So a register that is read across lanes, or regardless of them, is live wherever it is live at
// any block.
#include <algorithm>
#include <bit>
#include <utility>

#include "emu/lanes/passes/passes.h"
#include "support/bits.h"

namespace lockstep::emu::lanes {
namespace {

using Role = Cell::Role;

// Who reads a register later: the active lanes of a plane, as bits 0 to 3; lanes that wait at other
// blocks, as bits 4 to 7; or any lane at all.
using Readers = uint16_t;
constexpr Readers kActive = 0xf;
constexpr Readers kAnyLane = 0x100;

// Sets are merged so many registers at a time, since a large shader has thousands of them and of
// blocks.
using Run = Readers __attribute__((vector_size(16), aligned(2), may_alias));
constexpr uint32_t kRunLength = sizeof(Run) / sizeof(Readers);

Run& run_at(std::vector<Readers>& set, size_t reg) { return reinterpret_cast<Run&>(set[reg]); }

class Liveness {
 public:
  explicit Liveness(Draft& draft)
      : draft_(draft),
        number_(draft.cells.size()),
        needed_(draft.cells.size()),
        writes_(draft.cells.size()) {
    uint32_t registers = 0;
    for (CellIndex cell = 0; cell < draft.cells.size(); ++cell) {
      if (draft.cells[cell].role == Role::kRegister) number_[cell] = registers++;
    }
    registers = align_up(registers, kRunLength);
    entries_.assign(draft.blocks.size(), Set(registers));
    anywhere_.resize(registers);
    overwritten_.resize(registers);
  }

  std::vector<bool> run() {
    for (bool changed = true; changed;) {
      changed = false;
      for (uint32_t block = draft_.blocks.size(); block-- != 0;) changed |= update(block);
    }
    for (DraftBlock& block : draft_.blocks)
      std::erase_if(block.nodes, [](const Node& node) { return node.dead; });

    std::vector<bool> read_first(draft_.cells.size());
    for (CellIndex cell = 0; cell < read_first.size(); ++cell) {
      if (draft_.cells[cell].role != Role::kRegister) continue;
      const uint32_t reg = number_[cell];
      const Readers by_preamble =
          draft_.preamble ? entries_[draft_.label_blocks[draft_.preamble.index]][reg] : 0;
      read_first[cell] = (entries_[0][reg] | by_preamble | (anywhere_[reg] & kAnyLane)) != 0;
    }
    return read_first;
  }

 private:
  using Set = std::vector<Readers>;

  // A later write under this mask, as it was after so many of its own, with no read before it.
  struct Overwrite {
    uint32_t visit = 0;
    CellIndex mask = kAbsent;
    uint32_t mask_writes = 0;

    bool operator==(const Overwrite&) const = default;
  };

  Readers lanes_of(CellIndex mask, CellIndex reg) const {
    const CellIndex around = draft_.active_around(mask);
    if (around == kAllMask || draft_.cells[reg].width == Cell::Width::kScalar) return kAnyLane;
    return 1 << (around - kActiveMasks);
  }

  void start_at_end(uint32_t block) {
    const DraftBlock& from = draft_.blocks[block];
    live_.assign(anywhere_.size(), 0);
    const auto add = [&](uint32_t next) {
      for (size_t reg = 0; reg < live_.size(); reg += kRunLength)
        run_at(live_, reg) |= run_at(entries_[next], reg);
    };
    if (from.exit != Exit::kEnd)
      add(from.target ? draft_.label_blocks[from.target.index] : block + 1);
    if (from.exit == Exit::kBranch) add(block + 1);
    if (draft_.waves_stay_whole) return;
    for (size_t reg = 0; reg < live_.size(); reg += kRunLength) {
      const Run anywhere = run_at(anywhere_, reg);
      run_at(live_, reg) |= (anywhere & kActive) << 4 | (anywhere & kAnyLane);
    }
  }

  void read(CellIndex cell, CellIndex lanes) {
    if (cell == kAbsent) return;
    needed_[cell] = true;
    if (draft_.cells[cell].role != Role::kRegister) return;
    live_[number_[cell]] |= lanes_of(lanes, cell);
    overwritten_[number_[cell]] = {};
  }

  // Returns whether anything sees the write.
  bool write(CellIndex cell, CellIndex under) {
    ++writes_[cell];
    const Role role = draft_.cells[cell].role;
    if (role != Role::kRegister) return role == Role::kVisible || needed_[cell];

    const Overwrite own{visit_, under, writes_[under]};
    if (under != cell && std::exchange(overwritten_[number_[cell]], own) == own) return false;
    Readers& readers = live_[number_[cell]];
    const Readers lanes = lanes_of(under, cell) & kActive;
    // Lanes of the same plane that wait elsewhere are not among the active ones.
    const bool seen = (readers & ~(lanes << 4)) != 0;
    if (under == kAllMask) readers = 0;
    if (under == draft_.active_around(under)) readers &= ~lanes;
    return seen;
  }

  bool update(uint32_t block) {
    ++visit_;
    start_at_end(block);
    DraftBlock& from = draft_.blocks[block];
    for (uint32_t plane = 0; plane < from.taken.size(); ++plane)
      read(from.taken[plane], kActiveMasks + plane);
    for (auto node = from.nodes.rbegin(); node != from.nodes.rend(); ++node) {
      node->dead = !has_effects(node->code);
      for (const CellIndex result : draft_.results(*node))
        node->dead &= !write(result, node->under);
      if (node->dead) continue;
      read(node->under, kAllMask);
      const std::span<CellIndex> sources = draft_.sources(*node);
      for (size_t i = 0; i < sources.size(); ++i) read(sources[i], draft_.lanes_read(*node, i));
    }

    Run added{};
    for (size_t reg = 0; reg < live_.size(); reg += kRunLength) {
      const Run readers = run_at(live_, reg) & (kActive | kAnyLane);
      added |= readers & ~run_at(entries_[block], reg);
      run_at(entries_[block], reg) |= readers;
      if (!draft_.waves_stay_whole) run_at(anywhere_, reg) |= readers;
    }
    return std::bit_cast<__uint128_t>(added) != 0;
  }

  Draft& draft_;
  std::vector<uint32_t> number_;  // Of each register, by cell.
  std::vector<bool> needed_;      // Results, by cell.
  std::vector<uint32_t> writes_;
  std::vector<Set> entries_;
  Set anywhere_;  // All the entries together.
  Set live_;
  std::vector<Overwrite> overwritten_;
  uint32_t visit_ = 0;
};

}  // namespace

std::vector<bool> drop_dead_nodes(Draft& draft) { return Liveness(draft).run(); }

}  // namespace lockstep::emu::lanes
