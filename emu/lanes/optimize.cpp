// Clean-up within blocks.
#include <algorithm>

#include "emu/lanes/liveness.h"

namespace lockstep::emu::lanes {
namespace {

using Role = Cell::Role;

// Nodes are numbered from 1 through the whole program, so that a note made in another block needs
// no clearing: it lies outside the block's range.
using Position = uint32_t;

class Optimizer {
 public:
  explicit Optimizer(Draft& draft) : draft_(draft), liveness_(draft), notes_(draft.cells.size()) {}

  std::vector<bool> run() {
    for (DraftBlock& block : draft_.blocks) {
      end_ = first_ + block.nodes.size();
      drop_unread(block);
      forward_snapshots(block);
      write_results_in_place(block);
      std::erase_if(block.nodes, [](const Node& node) { return node.dead; });
      first_ = end_ + 1;
      ++block_;
    }
    std::vector<bool> read_first(draft_.cells.size());
    for (CellIndex cell = 0; cell < read_first.size(); ++cell) {
      read_first[cell] =
          draft_.cells[cell].role == Role::kRegister && liveness_.live_at_start(cell);
    }
    return read_first;
  }

 private:
  struct Note {
    Position liveness_from = 0;  // The start of the block in which `live` was set.
    bool live = false;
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

  bool is_copy(const Node& node) {
    if (node.code == Code::kAlu) return node.op == static_cast<uint8_t>(Op::kMove);
    return node.code == Code::kMaskOp && node.op == static_cast<uint8_t>(MaskOp::kAnd) &&
           draft_.sources(node)[1] == kAllMask;
  }

  bool is_live(CellIndex cell) const {
    const Role role = draft_.cells[cell].role;
    if (role == Role::kVisible) return true;
    if (notes_[cell].liveness_from == first_) return notes_[cell].live;
    return role == Role::kRegister && liveness_.live_after(block_, cell);
  }

  void set_live(CellIndex cell, bool live) {
    notes_[cell].liveness_from = first_;
    notes_[cell].live = live;
  }

  // Backward. Also marks each snapshot whose register outlasts it.
  void drop_unread(DraftBlock& block) {
    Position position = end_;
    Position next_indirect_write = end_;
    const auto use = [&](CellIndex cell) {
      set_live(cell, true);
      if (notes_[cell].uses++ == 0) notes_[cell].last_use = position;
    };
    std::ranges::for_each(block.taken, use);
    while (position-- > first_) {
      Node& node = block.nodes[position - first_];
      const std::span<CellIndex> results = draft_.results(node);
      node.dead = !has_effects(node.code) &&
                  std::ranges::none_of(results, [&](CellIndex cell) { return is_live(cell); });
      if (node.dead) continue;
      if (node.code == Code::kWriteIndexed) next_indirect_write = position;
      if (is_copy(node) && draft_.cells[results[0]].role == Role::kResult) {
        const CellIndex reg = draft_.sources(node)[0];
        const Position write = notes_[reg].next_write >= first_ ? notes_[reg].next_write : end_;
        const Position last_use = notes_[results[0]].last_use;
        const bool safe_from_indirect =
            last_use < next_indirect_write || next_indirect_write == end_;
        if (last_use <= write && safe_from_indirect) notes_[results[0]].same_as = reg;
      }
      for (const CellIndex result : results) {
        notes_[result].next_write = position;
        if (node.under == kAllMask) set_live(result, false);
      }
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
    const bool may_narrow = maker.under == kAllMask && maker.results == 1 &&
                            !has_effects(maker.code) && maker.code != Code::kLoad;
    return maker.under == copy.under || may_narrow;
  }

  void write_results_in_place(DraftBlock& block) {
    for (Position position = first_; position < end_; ++position) {
      Node& node = block.nodes[position - first_];
      if (node.dead) continue;
      if (is_copy(node) && draft_.cells[draft_.sources(node)[0]].role == Role::kResult) {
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
  const Liveness liveness_;
  std::vector<Note> notes_;
  uint32_t block_ = 0;
  Position first_ = 1;
  Position end_ = 1;
  Position last_indexed_ = 0;
};

}  // namespace

std::vector<bool> optimize(Draft& draft) {
  if (draft.watch == Watch::kRegisters) return std::vector<bool>(draft.cells.size(), true);
  return Optimizer(draft).run();
}

}  // namespace lockstep::emu::lanes
