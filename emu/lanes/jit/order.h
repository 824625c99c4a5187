// The passes over a graph, in the order that they run.
#pragma once

#include "emu/lanes/jit/graph.h"

namespace lockstep::emu::lanes::jit {

// AVX-512 computes any function of three inputs in one instruction.
void merge_logic(Graph& graph);

// Fills `order`. The graph ends with its stores: `replaced` has the node that must come before
// each, and `planes` has an entry for every other node.
void put_in_order(Graph& graph, std::vector<uint8_t> planes, std::span<const NodeIndex> replaced);

// Fills `paired_order`, if that would be quicker.
void pair_vectors(Graph& graph);

}  // namespace lockstep::emu::lanes::jit
