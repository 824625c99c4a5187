// Register pressure through a block, as it would be if all that is not yet scheduled kept its
// order.
#pragma once

#include <algorithm>

#include "compiler/mir/liveness.h"

namespace lockstep::compiler::schedule {

// The live bytes in each file.
struct Pressure {
  std::array<int32_t, mir::kMaxFiles> bytes{};

  void operator+=(const Pressure& other) {
    for (unsigned file = 0; file < mir::kMaxFiles; ++file) bytes[file] += other.bytes[file];
  }
  void raise_to(const Pressure& other) {
    for (unsigned file = 0; file < mir::kMaxFiles; ++file) {
      bytes[file] = std::max(bytes[file], other.bytes[file]);
    }
  }
};

class PressureModel {
 public:
  PressureModel(const mir::Program& program, const mir::Target& target,
                const mir::Liveness& liveness);

  void begin_block(mir::BlockId block);
  // Nodes are indices into these instructions.
  void begin_run(std::span<const mir::Instruction> instructions);

  const Pressure& peak_at(uint32_t node) const { return peaks_[node]; }
  // Whether a node may go now, ahead of instructions whose pressure reaches `passed`.
  bool allows(uint32_t node, const Pressure& passed) const;
  void issue(uint32_t node, std::span<const uint32_t> passed);

 private:
  struct ValueState {
    uint32_t reads_left = 0;
    bool dies = false;  // In this run.
  };
  struct Effect {
    Pressure during;  // Never negative.
    Pressure after;
  };

  Effect effect_now(uint32_t node) const;
  template <class Frees>
  Effect effect_of(const mir::Instruction& instruction, Frees frees) const;

  const mir::Program& program_;
  const mir::Liveness& liveness_;
  std::vector<ValueState> values_;
  std::span<const mir::Instruction> instructions_;
  std::vector<Pressure> peaks_;  // By node.
  Pressure limit_;
  Pressure now_;
  Pressure after_run_;
};

}  // namespace lockstep::compiler::schedule
