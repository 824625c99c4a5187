#include <algorithm>

#include "emu/lanes/passes/passes.h"

namespace lockstep::emu::lanes {

void cluster_varyings(Draft& draft) {
  // Each holds a row until it is used, so a larger cluster would crowd the host's cache.
  constexpr unsigned kMostInCluster = 12;
  for (DraftBlock& block : draft.blocks) {
    auto cluster_end = block.nodes.begin();
    unsigned room = 0;
    for (auto node = block.nodes.begin(); node != block.nodes.end(); ++node) {
      if (room != 0 && node->float_mode != cluster_end[-1].float_mode) room = 0;
      if (node->code != Code::kVarying) continue;
      if (room == 0) {
        room = kMostInCluster;
        cluster_end = node;
      }
      node->under = kAllMask;
      std::rotate(cluster_end++, node, node + 1);
      --room;
    }
  }
}

}  // namespace lockstep::emu::lanes
