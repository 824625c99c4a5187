// Branch clean-up. Each pass takes a graph without empty blocks, and leaves one. It asks of a
// branch:
//   bool only_branches() const;               It has no other effect, so it may be removed.
//   bool implies(const Emitted& next) const;  Once it is taken, `next` is sure to be taken too.
//   bool invert();                            Makes it test the opposite, if it can.
#pragma once

#include "compiler/cfg/graph.h"

namespace lockstep::compiler::cfg {

// Sends a branch past the branches that it would be sure to take next, and removes one that leads
// where the code goes anyway. A jump back is never followed: lanes that took the short cut would
// start a loop's next round before the others had joined them.
template <class Emitted>
void thread_jumps(Graph<Emitted>& graph, uint32_t first = 0) {
  const auto destination = [&](uint32_t index, const Emitted* branch) {
    for (; index < graph.size(); ++index) {
      const Block<Emitted>& block = graph.blocks[index];
      if (block.instructions.empty()) continue;
      const bool is_taken = block.is_lone_jump() || (branch != nullptr && block.branches() &&
                                                     branch->implies(block.instructions.front()));
      if (!is_taken || block.target <= index || block.divergent) break;
      index = block.target - 1;
    }
    return index;
  };
  // Backwards, so that every later block is final.
  for (uint32_t index = graph.size(); index-- > first;) {
    Block<Emitted>& block = graph.blocks[index];
    if (!block.branches() || block.target <= index) continue;
    const Emitted& branch = block.instructions.back();
    block.target = destination(block.target, &branch);
    if (branch.only_branches() && block.target == destination(index + 1, nullptr))
      block.instructions.pop_back();
  }
  graph.remove_empty_blocks();
}

// Removes the blocks that nothing leads to, if `may_drop(index, block)`.
template <class Emitted, class MayDrop>
void drop_unreachable(Graph<Emitted>& graph, MayDrop may_drop) {
  std::vector<bool> is_target(graph.size());
  bool reached = true;
  for (uint32_t index = 0; index < graph.size(); ++index) {
    Block<Emitted>& block = graph.blocks[index];
    if (!reached && !is_target[index] && may_drop(index, block)) {
      block.instructions.clear();
      continue;
    }
    if (block.branches()) is_target[block.target] = true;
    reached = block.falls_through();
  }
  graph.remove_empty_blocks();
}

// `if (p) goto a; goto b; a:` is `if (!p) goto b;`.
template <class Emitted>
void invert_over_jumps(Graph<Emitted>& graph) {
  std::vector<uint32_t> entries = graph.count_branches();
  for (uint32_t index = 0; index + 1 < graph.size(); ++index) {
    Block<Emitted>& block = graph.blocks[index];
    Block<Emitted>& jump = graph.blocks[index + 1];
    if (!block.branches() || block.target != index + 2 || !jump.is_lone_jump() ||
        entries[index + 1] != 0 || !block.instructions.back().invert()) {
      continue;
    }
    --entries[std::exchange(block.target, jump.target)];
    block.divergent |= jump.divergent;
    jump.instructions.clear();
  }
  graph.remove_empty_blocks();
}

}  // namespace lockstep::compiler::cfg
