// Finds the stores whose data comes from a register that nothing can have written: no earlier
// instruction, and none in a loop around them. It follows copies and arithmetic. One write in any
// lane on any path clears a register, so every finding is certain.
#include <algorithm>

#include "emu/lanes/passes/passes.h"

namespace lockstep::emu::lanes {
namespace {

// Compilers pack what has no value with what has, and then store only the latter.
bool may_hide_a_source(Op op) {
  constexpr Op kMerges[] = {Op::kAnd,   Op::kAndNot,    Op::kOr,          Op::kBitSelect,
                            Op::kShlOr, Op::kFunnelShr, Op::kInsertLow16, Op::kInsertHigh16};
  return std::ranges::count(kMerges, op) != 0;
}

class Search {
 public:
  explicit Search(Draft& draft)
      : draft_(draft),
        taints_(draft.cells.size()),
        writes_(draft.cells.size()),
        loop_end_(draft.blocks.size()) {
    for (CellIndex cell = 0; cell < draft.cells.size(); ++cell) {
      const Cell& each = draft.cells[cell];
      if (each.is_register() && each.width != Cell::Width::kMask) taints_[cell].origin = cell;
    }
    for (uint32_t block = 0; block < draft.blocks.size(); ++block) {
      const Label target = draft.blocks[block].target;
      if (target && draft.label_blocks[target.index] <= block)
        loop_end_[draft.label_blocks[target.index]] = block + 1;
    }
  }

  void run() {
    for (uint32_t looped_until = 0; block_ < draft_.blocks.size(); ++block_) {
      // Loops that overlap are taken as one.
      uint32_t end = loop_end_[block_];
      for (looped_until = std::max(looped_until, block_); looped_until < end; ++looped_until) {
        end = std::max(end, loop_end_[looped_until]);
        for (const Node& node : draft_.blocks[looped_until].nodes) clear_written_by(node);
      }
      visit(draft_.blocks[block_].nodes);
    }
  }

 private:
  // A value from the unwritten register `origin`. Once it has replaced a real one, it is known to
  // be there only in one block, in the lanes that a mask had after so many writes.
  struct Taint {
    CellIndex origin = kAbsent;
    std::optional<uint32_t> block;
    CellIndex lanes = kAllMask;
    uint32_t mask_writes = 0;

    explicit operator bool() const { return origin != kAbsent; }
  };

  Taint taint_among(std::span<const CellIndex> sources) const {
    for (const CellIndex source : sources) {
      const Taint taint = source != kAbsent ? taints_[source] : Taint{};
      if (taint && taint.block.value_or(block_) == block_) return taint;
    }
    return {};
  }

  bool covers(const Taint& taint, CellIndex lanes) const {
    return taint.lanes == kAllMask || taint.lanes == draft_.active_around(lanes) ||
           (taint.lanes == lanes && taint.mask_writes == writes_[lanes]);
  }

  // A stage writes its entry of on-chip memory in whole slots, with the words that no one reads.
  bool fills_entry() const {
    return std::ranges::count(draft_.inputs, static_cast<uint32_t>(Input::kOutputEntry),
                              &Draft::PortCells::id) != 0;
  }

  // Spills may rightly save what has no value yet, and a format may lack any channel but its first.
  std::span<const CellIndex> stored_by(const Node& node) {
    if (node.code == Code::kImageWrite) return draft_.sources(node).subspan(kImageData, 1);
    if (node.code < Code::kStore || node.code > Code::kAtomic) return {};
    const Access& access = draft_.tables.memory[node.detail].access;
    if (access.space == Space::kLaneScratch || access.space == Space::kWaveScratch) return {};
    if (access.space == Space::kShared && fills_entry()) return {};
    const auto data = draft_.sources(node).subspan(kMemoryKey + access.buffer.key.size());
    return node.code == Code::kStoreFormatted ? data.first(1) : data;
  }

  Taint taint_of_result(const Node& node) {
    if (node.code != Code::kAlu) return {};
    const auto op = static_cast<Op>(node.op);
    const std::span<const CellIndex> sources = draft_.sources(node);
    const bool cancels = (op == Op::kXor || op == Op::kSub) && sources[0] == sources[1];
    const Taint taint = cancels || may_hide_a_source(op) ? Taint{} : taint_among(sources);
    const CellIndex result = draft_.results(node)[0];
    if (!taint || !draft_.cells[result].is_register()) return taint;
    if (!covers(taint, node.under)) return {};
    const bool never_had_a_value = taints_[result] && !taints_[result].block && !taint.block;
    if (never_had_a_value) return taint;
    return {taint.origin, block_, node.under, writes_[node.under]};
  }

  void clear_written_by(const Node& node) {
    if (node.code == Code::kWriteIndexed)
      std::fill_n(&taints_[draft_.sources(node)[0]], node.detail, Taint{});
    for (const CellIndex result : draft_.results(node)) {
      taints_[result] = {};
      ++writes_[result];
    }
  }

  void visit(std::vector<Node>& nodes) {
    for (size_t i = 0; i < nodes.size(); ++i) {
      const Node node = nodes[i];
      if (const Taint stored = taint_among(stored_by(node)); stored && covers(stored, node.under))
        nodes.insert(nodes.begin() + i++, warning(node, stored.origin));
      const Taint taint = taint_of_result(node);
      clear_written_by(node);
      if (taint) taints_[draft_.results(node)[0]] = taint;
    }
  }

  Node warning(const Node& store, CellIndex origin) {
    std::string name = "a register";
    for (const Draft::File& file : draft_.files) {
      if (origin >= file.first && origin - file.first < file.count)
        name = file.name(origin - file.first);
    }
    const Finding finding{.kind = Finding::Kind::kFault,
                          .advisory = true,
                          .rule = "register.unwritten",
                          .offset = store.offset,
                          .message = "stores a value from " + name + ", which is never written"};
    return draft_.fault({finding}, store.under);
  }

  Draft& draft_;
  std::vector<Taint> taints_;  // By cell.
  std::vector<uint32_t> writes_;
  std::vector<uint32_t> loop_end_;  // For a loop's first block, the block after its last.
  uint32_t block_ = 0;
};

}  // namespace

void warn_of_unwritten_stores(Draft& draft) { Search(draft).run(); }

}  // namespace lockstep::emu::lanes
