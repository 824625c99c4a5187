#pragma once

#include <map>
#include <tuple>

#include "emu/lanes/jit/graph.h"

namespace lockstep::emu::lanes::jit {

// Adds nodes to a graph, each once, and spells the vocabulary's arithmetic in them. Tests hold
// every operation here to its kernel, bit for bit.
class Nodes {
 public:
  Nodes(Graph& graph, unsigned width) : graph_(graph), wide_(width == 16) {}

  NodeIndex add(Kind kind, NodeIndex a, NodeIndex b = kNoNode, NodeIndex c = kNoNode,
                uint32_t detail = 0);
  NodeIndex leaf(Kind kind, uint32_t detail) {
    return add(kind, kNoNode, kNoNode, kNoNode, detail);
  }
  NodeIndex literal(uint32_t bits) { return repeated({&bits, 1}); }
  NodeIndex repeated(std::span<const uint32_t> pattern);
  NodeIndex select(NodeIndex mask, NodeIndex yes, NodeIndex no) {
    return add(Kind::kSelect, mask, yes, no);
  }

  // kNoNode for an operation that has only a kernel.
  NodeIndex arithmetic(Op op, NodeIndex a, NodeIndex b, NodeIndex c);
  NodeIndex compare(Compare compare, NodeIndex a, NodeIndex b);
  NodeIndex permute(NodeIndex words, NodeIndex lanes, unsigned cluster);

 private:
  const Node& node(NodeIndex index) const { return graph_.nodes[index]; }
  std::optional<uint32_t> bits_of(NodeIndex index) const;
  NodeIndex words(const std::array<uint32_t, kScalarWords>& words);

  NodeIndex integer(Op op, NodeIndex a, NodeIndex b, NodeIndex c);
  NodeIndex shift(Kind kind, NodeIndex a, NodeIndex count);
  NodeIndex low_bits_of(NodeIndex a, uint32_t mask);
  NodeIndex funnel_shift(NodeIndex high, NodeIndex low, NodeIndex count);
  NodeIndex by_nibbles(NodeIndex a, const std::array<uint32_t, 4>& table);
  NodeIndex leading_zeros(NodeIndex a);
  NodeIndex bit_select(NodeIndex mask, NodeIndex set, NodeIndex clear);
  NodeIndex high_product(Kind kind, NodeIndex a, NodeIndex b);
  NodeIndex invert(NodeIndex mask);

  NodeIndex real(Op op, NodeIndex a, NodeIndex b, NodeIndex c);
  NodeIndex float_compare(uint32_t predicate, NodeIndex a, NodeIndex b);
  NodeIndex one_nan(NodeIndex a);
  NodeIndex any_nan(NodeIndex a);
  NodeIndex quiet(NodeIndex a);
  NodeIndex at_most(NodeIndex a, float limit);
  NodeIndex extreme(bool least, NodeIndex a, NodeIndex b);
  NodeIndex to_signed(NodeIndex a);

  Graph& graph_;
  bool wide_;
  std::map<std::tuple<Kind, std::array<NodeIndex, 3>, uint32_t>, NodeIndex> known_;
  std::map<std::array<uint32_t, kScalarWords>, NodeIndex> literals_;
  std::map<NodeIndex, NodeIndex> before_one_nan_;
};

}  // namespace lockstep::emu::lanes::jit
