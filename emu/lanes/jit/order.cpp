#include "emu/lanes/jit/order.h"

#include <algorithm>

namespace lockstep::emu::lanes::jit {
namespace {

std::vector<uint32_t> count_uses(const Graph& graph) {
  std::vector<uint32_t> uses(graph.nodes.size());
  for (NodeIndex index = graph.nodes.size(); index-- != 0;) {
    if (uses[index] == 0 && !is_store(graph.nodes[index].kind)) continue;
    for (const NodeIndex source : graph.nodes[index].src) {
      if (source != kNoNode) ++uses[source];
    }
  }
  return uses;
}

bool is_logic(Kind kind) { return kind >= Kind::kAnd && kind <= Kind::kLogic; }

// The node's value for each row of a truth table of `inputs`, or none if it needs a fourth.
std::optional<uint32_t> truth_table(const Graph& graph, NodeIndex index,
                                    std::span<const NodeIndex> inside,
                                    std::vector<NodeIndex>& inputs) {
  if (std::ranges::count(inside, index) == 0) {
    const size_t place = std::ranges::find(inputs, index) - inputs.begin();
    if (place == 3) return std::nullopt;
    if (place == inputs.size()) inputs.push_back(index);
    return std::array{0xf0u, 0xccu, 0xaau}[place];
  }
  const Node& node = graph.nodes[index];
  std::array<uint32_t, 3> in{};
  for (size_t i = 0; i < in.size() && node.src[i] != kNoNode; ++i) {
    const std::optional<uint32_t> table = truth_table(graph, node.src[i], inside, inputs);
    if (!table) return std::nullopt;
    in[i] = *table;
  }
  const uint32_t function =
      node.kind == Kind::kLogic
          ? node.detail
          : std::array{0xc0u, 0x0cu, 0xfcu,
                       0x3cu}[static_cast<int>(node.kind) - static_cast<int>(Kind::kAnd)];
  uint32_t result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    result |=
        (function >> ((in[0] >> row & 1) << 2 | (in[1] >> row & 1) << 1 | (in[2] >> row & 1)) & 1)
        << row;
  }
  return result;
}

// The nodes to compute. Those for a later plane wait, if they can, until an earlier one is done.
std::vector<NodeIndex> order_by_plane(const Graph& graph, std::vector<uint8_t> planes) {
  const std::vector<uint32_t> uses = count_uses(graph);
  std::vector<NodeIndex> order;
  for (NodeIndex index = planes.size(); index-- != 0;) {
    if (uses[index] == 0 || is_in_memory(graph.nodes[index].kind)) continue;
    order.push_back(index);
    for (const NodeIndex source : graph.nodes[index].src) {
      if (source != kNoNode) planes[source] = std::min(planes[source], planes[index]);
    }
  }
  std::ranges::sort(order, {}, [&](NodeIndex index) { return std::pair(planes[index], index); });
  return order;
}

// Whether the host would mostly wait for one result after another. It overlaps only short runs by
// itself.
bool is_bound_by_latency(const Graph& graph) {
  constexpr size_t kShortRun = 24;
  constexpr size_t kHostParallelism = 8;  // Four units, and two cycles for each result.
  std::vector<uint32_t> depths(graph.nodes.size());
  for (const NodeIndex index : graph.order) {
    for (const NodeIndex source : graph.nodes[index].src) {
      if (source != kNoNode) depths[index] = std::max(depths[index], depths[source] + 1);
    }
  }
  return graph.order.size() > kShortRun &&
         kHostParallelism * std::ranges::max(depths) > graph.order.size();
}

}  // namespace

void merge_logic(Graph& graph) {
  const std::vector<uint32_t> uses = count_uses(graph);
  for (NodeIndex index = 0; index < graph.nodes.size(); ++index) {
    if (uses[index] == 0 || !is_logic(graph.nodes[index].kind)) continue;
    const std::array<NodeIndex, 3> sources = graph.nodes[index].src;
    for (const NodeIndex source : std::span(sources).first(2)) {
      if (uses[source] != 1 || !is_logic(graph.nodes[source].kind)) continue;
      std::vector<NodeIndex> inputs;
      const std::optional<uint32_t> table =
          truth_table(graph, index, std::array{index, source}, inputs);
      if (!table) continue;
      inputs.resize(3, inputs[0]);
      graph.nodes[index] = {Kind::kLogic, {inputs[0], inputs[1], inputs[2]}, *table};
    }
  }
}

// A store comes as early as it can, which frees its register: once its value is there, and nothing
// needs what it replaces.
void put_in_order(Graph& graph, std::vector<uint8_t> planes, std::span<const NodeIndex> replaced) {
  std::vector<uint32_t> done_at(graph.nodes.size());
  std::vector<std::pair<uint32_t, NodeIndex>> places;
  for (const NodeIndex index : order_by_plane(graph, std::move(planes))) {
    done_at[index] = places.size();
    for (const NodeIndex source : graph.nodes[index].src) {
      if (source != kNoNode && is_in_memory(graph.nodes[source].kind))
        done_at[source] = places.size();
    }
    places.emplace_back(places.size(), index);
  }
  for (NodeIndex index = graph.nodes.size() - replaced.size(); const NodeIndex old : replaced) {
    places.emplace_back(
        std::max(done_at[graph.nodes[index].src[0]], old != kNoNode ? done_at[old] : 0), index);
    ++index;
  }
  std::ranges::sort(places);
  for (const auto& [after, index] : places) graph.order.push_back(index);
}

void pair_vectors(Graph& graph) {
  if (!is_bound_by_latency(graph)) return;
  std::vector<NodeIndex> twins(graph.nodes.size());
  for (NodeIndex index = 0; index < twins.size(); ++index) {
    Node twin = graph.nodes[index];
    for (NodeIndex& source : twin.src) source = source != kNoNode ? twins[source] : kNoNode;
    const bool differs = twin != graph.nodes[index] || twin.kind == Kind::kRow ||
                         twin.kind == Kind::kLoadMask || twin.kind == Kind::kLoadRunning ||
                         is_store(twin.kind);
    twin.vector = 1;
    twins[index] = differs && twin.kind != Kind::kStoreScalarRow ? graph.nodes.size() : index;
    if (twins[index] != index) graph.nodes.push_back(twin);
  }
  // What only a scalar's store needs has no use in the second vector.
  const std::vector<uint32_t> uses = count_uses(graph);
  for (const NodeIndex index : graph.order) {
    graph.paired_order.push_back(index);
    const NodeIndex twin = twins[index];
    if (twin != index && (uses[twin] != 0 || is_store(graph.nodes[twin].kind)))
      graph.paired_order.push_back(twin);
  }
}

}  // namespace lockstep::emu::lanes::jit
