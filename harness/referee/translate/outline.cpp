#include "harness/referee/translate/outline.h"

#include <algorithm>

#include "support/error.h"

namespace lockstep::harness::referee {
namespace {

using enum spv::Op;
using Blocks = std::unordered_map<uint32_t, const spirv::Block*>;

// Depth first, without recursion: a function may have very many blocks.
template <class Next>
std::vector<const spirv::Block*> post_order(const Blocks& blocks, uint32_t entry,
                                            const Next& next) {
  std::vector<const spirv::Block*> order;
  std::unordered_set<uint32_t> seen{entry};
  std::vector<std::pair<uint32_t, std::vector<uint32_t>>> path{{entry, next(*blocks.at(entry))}};
  while (!path.empty()) {
    auto& [label, pending] = path.back();
    if (pending.empty()) {
      order.push_back(blocks.at(label));
      path.pop_back();
      continue;
    }
    const uint32_t successor = pending.back();
    pending.pop_back();
    if (!blocks.contains(successor)) invalid("%{} is no block of its function", successor);
    if (seen.insert(successor).second) path.emplace_back(successor, next(*blocks.at(successor)));
  }
  return order;
}

}  // namespace

std::vector<uint32_t> successors(const spirv::Instruction& last, bool wide) {
  if (last.op == OpBranch) return {last[0]};
  if (last.op == OpBranchConditional) return {last[1], last[2]};
  std::vector<uint32_t> labels;
  for (size_t i = 1; last.op == OpSwitch && i < last.operands.size(); i += wide ? 3 : 2)
    labels.push_back(last[i]);
  return labels;
}

Outline::Outline(const spirv::Module& module, const spirv::Function& function, bool is_reversed) {
  Blocks blocks;
  std::unordered_map<uint32_t, uint32_t> types;
  for (const spirv::Instruction& parameter : function.parameters)
    types[parameter.id] = parameter.type;
  for (const spirv::Block& block : function.blocks) {
    if (block.instructions.empty()) invalid("block %{} has no end", block.label);
    blocks[block.label] = &block;
    for (const spirv::Instruction& in : block.instructions) types[in.id] = in.type;
  }
  const auto branches = [&](const spirv::Block& block) {
    const spirv::Instruction& last = block.instructions.back();
    if (last.op != OpSwitch) return successors(last, false);
    const auto own = types.find(last[0]);
    return successors(
        last, module.type(own != types.end() ? own->second : module.type_of(last[0])).bits == 64);
  };
  // What is visited first ends up last.
  const auto structured = [&](const spirv::Block& block) {
    std::vector<uint32_t> labels = branches(block);
    if (is_reversed) std::ranges::reverse(labels);
    const spirv::Instruction& merge =
        block.instructions.end()[block.instructions.size() > 1 ? -2 : -1];
    if (merge.op == OpLoopMerge) labels.push_back(merge[1]);
    if (merge.op == OpLoopMerge || merge.op == OpSelectionMerge) labels.push_back(merge[0]);
    return labels;
  };
  const uint32_t entry = function.blocks[0].label;
  const auto reached = post_order(blocks, entry, branches);
  const std::unordered_set is_reached(reached.begin(), reached.end());
  order = post_order(blocks, entry, structured);
  std::erase_if(order, [&](const spirv::Block* block) { return !is_reached.contains(block); });
  std::ranges::reverse(order);

  std::unordered_map<uint32_t, size_t>
      stretches;  // That in which each id arose, or each block ends.
  size_t stretch = 0;
  const auto note_read = [&](uint32_t id, size_t where) {
    read.insert(id);
    if (const auto found = stretches.find(id); found != stretches.end() && found->second != where)
      lasting.insert(id);
  };
  for (const spirv::Block* block : order) {
    positions.emplace(block->label, positions.size());
    ++stretch;
    for (const spirv::Instruction& in : block->instructions) {
      if (in.op == OpFunctionCall || in.op == OpControlBarrier) ++stretch;
      for (const uint32_t id : in.op == OpPhi ? std::span<const uint32_t>() : in.ids())
        note_read(id, stretch);
      stretches[in.id] = stretch;
    }
    stretches[block->label] = stretch;
  }
  // A phi's operand is read at the end of the block that it comes from.
  for (const spirv::Block* block : order) {
    for (const spirv::Instruction& in : block->instructions) {
      for (size_t i = 0; in.op == OpPhi && i < in.operands.size(); i += 2)
        note_read(in[i], stretches[in[i + 1]]);
    }
  }
}

}  // namespace lockstep::harness::referee
