// Code after allocation, on every target: the chip's own instructions, in blocks that stand in
// their final order.
//
// `Emitted` is the target's instruction, with its source line. This folder asks of it:
//   bool branches() const;       It has a target, and so ends its block.
//   bool falls_through() const;  The next instruction in memory may follow it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace lockstep::compiler::cfg {

template <class Emitted>
struct Block {
  std::vector<Emitted> instructions;
  uint32_t target = 0;       // The block that its last instruction branches to.
  bool divergent = false;    // Some lanes may take that branch and others not.
  bool reconverges = false;  // Lanes may wait at its start.

  bool branches() const { return !instructions.empty() && instructions.back().branches(); }
  bool falls_through() const { return instructions.empty() || instructions.back().falls_through(); }
  bool is_lone_jump() const { return instructions.size() == 1 && branches() && !falls_through(); }
};

template <class Emitted>
struct Graph {
  using Block = cfg::Block<Emitted>;

  std::vector<Block> blocks;

  uint32_t size() const { return blocks.size(); }
  uint32_t start_block() {
    blocks.emplace_back();
    return size() - 1;
  }

  // By block: how many branches lead to it.
  std::vector<uint32_t> count_branches() const {
    std::vector<uint32_t> counts(size());
    for (const Block& block : blocks) {
      if (block.branches()) ++counts[block.target];
    }
    return counts;
  }

  // By block, and then for the end: how many instructions come before it.
  std::vector<uint32_t> starts() const {
    std::vector<uint32_t> result{0};
    for (const Block& block : blocks) result.push_back(result.back() + block.instructions.size());
    return result;
  }

  // Makes the list of blocks anew. `add(index, block)` appends what it likes for each old block,
  // with old numbers as targets, and returns the new block to which branches to the old one lead.
  template <class Add>
  void rebuild(Add add) {
    std::vector<Block> old = std::exchange(blocks, {});
    blocks.reserve(old.size());
    std::vector<uint32_t> places;
    for (Block& block : old) places.push_back(add(places.size(), std::move(block)));
    for (Block& block : blocks) {
      if (block.branches()) block.target = places[block.target];
    }
  }

  void remove_empty_blocks() {
    rebuild([&](uint32_t /*index*/, Block&& block) {
      const uint32_t place = size();
      if (!block.instructions.empty()) blocks.push_back(std::move(block));
      return place;
    });
  }
};

enum class Edge : uint8_t {
  kFollowed,
  kNextInMemory,  // After a jump. No lane takes it, but a wave that parks its lanes does.
};

// Finds what holds at the start of each block, as a fixed point. `transfer(index, state)` takes a
// state through a block. `merge(entry, arriving, edge)` returns whether the entry grew; entries
// must only ever grow. The last call for each block has its final entry.
template <class Emitted, class State, class Transfer, class Merge>
void solve_forward(const Graph<Emitted>& graph, State state, Transfer transfer, Merge merge) {
  std::vector<State> entries(graph.size());
  std::vector<bool> stale(graph.size(), true);
  entries[0] = state;
  for (uint32_t index = 0, next = 1; index < graph.size(); index = next++) {
    if (!stale[index]) continue;
    stale[index] = false;
    state = entries[index];
    transfer(index, state);
    const Block<Emitted>& block = graph.blocks[index];
    const Edge edge = block.falls_through() ? Edge::kFollowed : Edge::kNextInMemory;
    if (next < graph.size() && merge(entries[next], state, edge)) stale[next] = true;
    if (block.branches() && merge(entries[block.target], state, Edge::kFollowed)) {
      stale[block.target] = true;
      next = std::min(next, block.target);
    }
  }
}

}  // namespace lockstep::compiler::cfg
