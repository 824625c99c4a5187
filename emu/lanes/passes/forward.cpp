#include "emu/lanes/passes/passes.h"

namespace lockstep::emu::lanes {
namespace {

class Forwarder {
 public:
  explicit Forwarder(Draft& draft)
      : draft_(draft), held_(draft.cells.size()), writes_(draft.cells.size()) {}

  void run(DraftBlock& block) {
    ++epoch_;
    for (Node& node : block.nodes) {
      forward(node.under, kAllMask, false);
      const std::span<CellIndex> sources = draft_.sources(node);
      const bool indexed = node.code == Code::kReadIndexed || node.code == Code::kWriteIndexed;
      const bool any_width = node.code <= Code::kCompare || node.code >= Code::kLoad;
      // Reading one source may depend on another, so all are judged before any changes.
      std::array<CellIndex, 2> lanes{};
      for (size_t i = 0; i < std::min(sources.size(), lanes.size()); ++i)
        lanes[i] = draft_.lanes_read(node, i);
      for (size_t i = indexed ? 1 : 0; i < sources.size(); ++i) {
        forward(sources[i], i < lanes.size() ? lanes[i] : draft_.lanes_read(node, i), any_width);
      }
      if (node.code == Code::kWriteIndexed || node.code == Code::kWriteUniform) ++epoch_;
      note_writes(node);
    }
    for (uint32_t plane = 0; plane < block.taken.size(); ++plane)
      forward(block.taken[plane], kActiveMasks + plane, false);
  }

 private:
  // A register has `value` in the lanes that `mask` had after so many writes.
  struct Held {
    uint32_t epoch = 0;
    CellIndex value = kAbsent;
    CellIndex mask = kAbsent;
    uint32_t mask_writes = 0;
  };

  void forward(CellIndex& cell, CellIndex lanes, bool any_width) const {
    if (cell == kAbsent || held_[cell].epoch != epoch_) return;
    const Held& held = held_[cell];
    const bool covers = held.mask == kAllMask || held.mask == draft_.active_around(lanes) ||
                        (held.mask == lanes && held.mask_writes == writes_[lanes]);
    if (covers && (any_width || draft_.cells[held.value].width == draft_.cells[cell].width))
      cell = held.value;
  }

  void note_writes(const Node& node) {
    for (const CellIndex reg : draft_.results(node)) {
      const bool known =
          draft_.is_copy(node) && !draft_.cells[draft_.sources(node)[0]].is_register() &&
          (node.under == kAllMask || draft_.cells[reg].width != Cell::Width::kScalar);
      held_[reg] =
          known ? Held{epoch_, draft_.sources(node)[0], node.under, writes_[node.under]} : Held{};
      ++writes_[reg];
    }
  }

  Draft& draft_;
  std::vector<Held> held_;
  std::vector<uint32_t> writes_;
  uint32_t epoch_ = 0;
};

}  // namespace

void forward_writes(Draft& draft) {
  Forwarder forwarder(draft);
  for (DraftBlock& block : draft.blocks) forwarder.run(block);
}

}  // namespace lockstep::emu::lanes
