#include <algorithm>

#include "emu/lanes/passes/passes.h"

namespace lockstep::emu::lanes {
namespace {

using Role = Cell::Role;

// Nodes are numbered from 1 through the whole program, so that a note made in another block needs
// no clearing: it lies outside the block's range.
using Position = uint32_t;

class CopyRemover {
 public:
  explicit CopyRemover(Draft& draft) : draft_(draft), notes_(draft.cells.size()) {}

  void run() {
    for (DraftBlock& block : draft_.blocks) {
      end_ = first_ + block.nodes.size();
      find_uses(block);
      forward_snapshots(block);
      write_results_in_place(block);
      std::erase_if(block.nodes, [](const Node& node) { return node.dead; });
      first_ = end_ + 1;
    }
  }

 private:
  struct Note {
    uint32_t uses = 0;
    Position last_use = 0;
    Position next_write = 0;
    CellIndex same_as = kAbsent;
    Position written = 0;
    Position touched = 0;
  };

  template <class Visit>
  void for_each_read(Node& node, Visit visit) {
    visit(node.under);
    for (CellIndex& source : draft_.sources(node)) {
      if (source != kAbsent) visit(source);
    }
  }

  // Backward. Counts uses, and marks each snapshot whose register outlasts it.
  void find_uses(DraftBlock& block) {
    Position position = end_;
    Position next_indirect_write = end_;
    const auto use = [&](CellIndex cell) {
      if (notes_[cell].uses++ == 0) notes_[cell].last_use = position;
    };
    std::ranges::for_each(block.taken, use);
    while (position-- > first_) {
      Node& node = block.nodes[position - first_];
      const std::span<CellIndex> results = draft_.results(node);
      if (node.code == Code::kWriteIndexed) next_indirect_write = position;
      if (draft_.is_copy(node) && draft_.cells[results[0]].role == Role::kResult &&
          draft_.cells[draft_.sources(node)[0]].is_register()) {
        const CellIndex reg = draft_.sources(node)[0];
        const Position write = notes_[reg].next_write >= first_ ? notes_[reg].next_write : end_;
        const Position last_use = notes_[results[0]].last_use;
        const bool safe_from_indirect =
            last_use < next_indirect_write || next_indirect_write == end_;
        if (last_use <= write && safe_from_indirect) notes_[results[0]].same_as = reg;
      }
      for (const CellIndex result : results) notes_[result].next_write = position;
      for_each_read(node, use);
    }
  }

  void forward_snapshots(DraftBlock& block) {
    const auto forward = [&](CellIndex& cell) {
      if (notes_[cell].same_as != kAbsent) cell = notes_[cell].same_as;
    };
    for (Node& node : block.nodes) {
      if (node.results != 0 && notes_[draft_.results(node)[0]].same_as != kAbsent) node.dead = true;
      for_each_read(node, forward);
    }
    std::ranges::for_each(block.taken, forward);
  }

  // Whether `maker` could itself write the register that `copy` moves its result to.
  bool can_write_in_place(Node& maker, Position made_at, const Node& copy) {
    const CellIndex reg = draft_.results(copy)[0];
    const CellIndex result = draft_.sources(copy)[0];
    if (notes_[result].uses != 1 || notes_[reg].touched > made_at) return false;
    if (notes_[reg].written == made_at || notes_[copy.under].written >= made_at) return false;
    if (last_indexed_ >= made_at && draft_.cells[reg].role == Role::kVisible) return false;

    const bool any_width = maker.code == Code::kAlu || maker.code == Code::kSelect;
    if (!any_width && draft_.cells[reg].width != draft_.cells[result].width) return false;
    if (!works_in_place(maker.code) && std::ranges::count(draft_.sources(maker), reg) != 0) {
      return false;
    }
    const bool is_wider =
        maker.under == kAllMask || maker.under == draft_.active_around(copy.under);
    const bool may_narrow =
        is_wider && maker.results == 1 && !has_effects(maker.code) && maker.code != Code::kLoad;
    return maker.under == copy.under || may_narrow;
  }

  void write_results_in_place(DraftBlock& block) {
    for (Position position = first_; position < end_; ++position) {
      Node& node = block.nodes[position - first_];
      if (node.dead) continue;
      if (draft_.is_copy(node) && draft_.cells[draft_.sources(node)[0]].role == Role::kResult) {
        const CellIndex reg = draft_.results(node)[0];
        const CellIndex result = draft_.sources(node)[0];
        const Position made_at = notes_[result].written;
        Node& maker = block.nodes[made_at - first_];
        if (can_write_in_place(maker, made_at, node)) {
          std::ranges::replace(draft_.results(maker), result, reg);
          maker.under = node.under;
          notes_[reg].written = notes_[reg].touched = made_at;
          notes_[node.under].touched = std::max(notes_[node.under].touched, made_at);
          node.dead = true;
          continue;
        }
      }
      if (node.code == Code::kReadIndexed || node.code == Code::kWriteIndexed) {
        last_indexed_ = position;
      }
      for_each_read(node, [&](CellIndex cell) { notes_[cell].touched = position; });
      for (const CellIndex result : draft_.results(node)) {
        notes_[result].written = notes_[result].touched = position;
      }
    }
  }

  Draft& draft_;

  std::vector<Note> notes_;

  Position first_ = 1;
  Position end_ = 1;
  Position last_indexed_ = 0;
};

}  // namespace

void remove_copies(Draft& draft) { CopyRemover(draft).run(); }

}  // namespace lockstep::emu::lanes
