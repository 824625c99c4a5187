#include "emu/lanes/passes/passes.h"

namespace lockstep::emu::lanes {
namespace {

using Role = Cell::Role;

class Narrower {
 public:
  explicit Narrower(Draft& draft)
      : draft_(draft), wanted_(draft.cells.size()), writes_(draft.cells.size()) {}

  // Backward, so that every use of a result is known at its node.
  void run(DraftBlock& block) {
    for (uint32_t plane = 0; plane < block.taken.size(); ++plane)
      want(block.taken[plane], kActiveMasks + plane);
    for (auto node = block.nodes.rbegin(); node != block.nodes.rend(); ++node) {
      for (const CellIndex result : draft_.results(*node)) ++writes_[result];
      if (can_narrow(*node)) {
        const Want wanted = wanted_[draft_.results(*node)[0]];
        if (wanted.mask == kAbsent) continue;
        node->under = holds(wanted) ? wanted.mask : draft_.active_around(wanted.mask);
      }
      want(node->under, kAllMask);
      const std::span<CellIndex> sources = draft_.sources(*node);
      for (size_t i = 0; i < sources.size(); ++i) want(sources[i], draft_.lanes_read(*node, i));
    }
  }

 private:
  // The lanes that a mask had after so many of the writes that follow.
  struct Want {
    CellIndex mask = kAbsent;
    uint32_t writes = 0;
  };

  bool holds(Want wanted) const { return writes_[wanted.mask] == wanted.writes; }

  bool can_narrow(const Node& node) {
    if (node.under != kAllMask || node.results != 1 || has_effects(node.code) ||
        node.code == Code::kLoad)
      return false;
    const Cell& result = draft_.cells[draft_.results(node)[0]];
    return result.role == Role::kResult && result.width != Cell::Width::kScalar &&
           !result.whole_waves;
  }

  void want(CellIndex cell, CellIndex mask) {
    if (cell == kAbsent) return;
    Want& known = wanted_[cell];
    if (known.mask != kAbsent && (known.mask != mask || !holds(known))) {
      const CellIndex around = draft_.active_around(mask);
      mask = around == draft_.active_around(known.mask) ? around : kAllMask;
    }
    known = {mask, writes_[mask]};
  }

  Draft& draft_;
  std::vector<Want> wanted_;
  std::vector<uint32_t> writes_;
};

}  // namespace

void narrow_results(Draft& draft) {
  Narrower narrower(draft);
  for (DraftBlock& block : draft.blocks) narrower.run(block);
}

}  // namespace lockstep::emu::lanes
