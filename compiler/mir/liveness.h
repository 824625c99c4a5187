// Which values are live where, in a program without phis. Each value follows its file's graph.
#pragma once

#include "compiler/mir/target.h"

namespace lockstep::compiler::mir {

using FileBytes = std::array<uint32_t, kMaxFiles>;

// In bytes, with each value padded to its alignment.
struct Pressure {
  FileBytes all{};
  FileBytes narrow{};  // The part that must lie below RegisterFile::narrow_end.
};

class Liveness {
 public:
  // Finds the values that are live into each block. Reordering or adding to a block's instructions
  // keeps them right, as long as any new value stays inside the block.
  Liveness(const Program& program, const Target& target);

  // Sets Operand::kLast and the pressures below.
  void measure(Program& program);

  Pressure peak;
  std::vector<FileBytes> block_peaks;

  std::span<const Value> live_in(BlockId block) const {
    return {live_.data() + starts_[block.index], live_.data() + starts_[block.index + 1]};
  }
  // For tables that run beside the live-in lists.
  uint32_t first_entry(BlockId block) const { return starts_[block.index]; }
  size_t entry_count() const { return live_.size(); }

  Graph graph_of(Value value) const { return graphs_[program_[value].type.file]; }

  // A value that is live into two successors is visited twice.
  template <class Visit>
  void for_each_live_out(BlockId block, Visit visit) const {
    for (const Graph graph : {kLogical, kPhysical}) {
      for (const BlockId successor : program_[block].successors[graph]) {
        if (!successor) continue;
        for (const Value value : live_in(successor)) {
          if (graph_of(value) == graph) visit(value);
        }
      }
    }
  }

 private:
  const Program& program_;
  const Target& target_;
  std::array<Graph, kMaxFiles> graphs_{};
  std::vector<uint32_t> starts_;
  std::vector<Value> live_;
};

// Whether a definition needs its value's earlier contents.
inline bool is_update(const Operand& def) { return def.has(Operand::kUpdate); }

// An instruction that only defines values, none of which is read. It needs Operand::kLast.
bool is_dead(const Instruction& instruction);

}  // namespace lockstep::compiler::mir
