// Finds the stores whose data comes from a register that nothing can have written: no earlier
// instruction, and none in a loop around them. It follows copies and plain arithmetic. One write
// in any lane on any path clears a register, so every finding is certain.
#include <algorithm>

#include "emu/lanes/passes.h"

namespace lockstep::emu::lanes {
namespace {

constexpr size_t kAddressSources = 4;

// Whether every bit of the result depends on every source. A merge of two halves does not.
bool spreads(const Node& node) {
  constexpr Op kOps[] = {Op::kMove, Op::kAdd,  Op::kFAdd, Op::kFSub,
                         Op::kFMul, Op::kFMad, Op::kFFma};
  return node.code == Code::kAlu && std::ranges::count(kOps, static_cast<Op>(node.op)) != 0;
}

class Search {
 public:
  explicit Search(Draft& draft)
      : draft_(draft), origin_(draft.cells.size(), kAbsent), loop_end_(draft.blocks.size()) {
    for (CellIndex cell = 0; cell < draft.cells.size(); ++cell) {
      const Cell& each = draft.cells[cell];
      if (each.role == Cell::Role::kRegister && each.width != Cell::Width::kMask)
        origin_[cell] = cell;
    }
    for (uint32_t block = 0; block < draft.blocks.size(); ++block) {
      const Label target = draft.blocks[block].target;
      if (target && draft.label_blocks[target.index] <= block)
        loop_end_[draft.label_blocks[target.index]] = block + 1;
    }
  }

  void run() {
    for (uint32_t block = 0, looped_until = 0; block < draft_.blocks.size(); ++block) {
      // Loops that overlap are taken as one.
      uint32_t end = loop_end_[block];
      for (looped_until = std::max(looped_until, block); looped_until < end; ++looped_until) {
        end = std::max(end, loop_end_[looped_until]);
        clear_written_in(draft_.blocks[looped_until]);
      }
      visit(draft_.blocks[block].nodes);
    }
  }

 private:
  void clear_written_in(const DraftBlock& block) {
    for (const Node& node : block.nodes) {
      if (node.results == 0) continue;
      for (const CellIndex result : draft_.results(node)) origin_[result] = kAbsent;
    }
  }

  CellIndex origin_among(std::span<const CellIndex> sources) const {
    for (const CellIndex source : sources) {
      if (source != kAbsent && origin_[source] != kAbsent) return origin_[source];
    }
    return kAbsent;
  }

  // Spills may rightly save what has no value yet.
  CellIndex origin_of_stored(const Node& node) {
    if (node.code != Code::kStore) return kAbsent;
    const Access& access = draft_.tables.memory[node.detail].access;
    if (access.space == Space::kLaneScratch || access.space == Space::kWaveScratch) return kAbsent;
    return origin_among(draft_.sources(node).subspan(kAddressSources + access.buffer.key.size()));
  }

  void visit(std::vector<Node>& nodes) {
    for (size_t i = 0; i < nodes.size(); ++i) {
      const Node node = nodes[i];
      if (const CellIndex origin = origin_of_stored(node); origin != kAbsent)
        nodes.insert(nodes.begin() + i++, warning(node, origin));
      if (node.results == 0) continue;
      const CellIndex origin = spreads(node) ? origin_among(draft_.sources(node)) : kAbsent;
      for (const CellIndex result : draft_.results(node)) {
        // The lanes that a write leaves out keep what they had.
        if (!draft_.cells[result].is_register() || origin_[result] != kAbsent)
          origin_[result] = origin;
      }
    }
  }

  Node warning(const Node& store, CellIndex origin) {
    std::string name = "a register";
    for (const Draft::File& file : draft_.files) {
      if (origin >= file.first && origin - file.first < file.count)
        name = file.name(origin - file.first);
    }
    draft_.tables.faults.push_back(
        {"register.unwritten", "stores a value from " + name + ", which is never written", true});
    return {.code = Code::kFault,
            .detail = static_cast<uint32_t>(draft_.tables.faults.size() - 1),
            .offset = store.offset,
            .under = store.under};
  }

  Draft& draft_;
  std::vector<CellIndex> origin_;   // The unwritten register that a cell's value comes from.
  std::vector<uint32_t> loop_end_;  // For a loop's first block, the block after its last.
};

}  // namespace

void warn_of_unwritten_stores(Draft& draft) { Search(draft).run(); }

}  // namespace lockstep::emu::lanes
