#pragma once

#include "compiler/mir/mir.h"

namespace lockstep::compiler::regalloc::ssa {

// When the values of one file are next read. Positions count instructions in program order.
class NextUses {
 public:
  NextUses(const mir::Program& program, mir::File file);

  uint32_t block_start(mir::BlockId block) const { return block_starts_[block.index]; }

  // The time of the first read at or after `position`, which is in `block`. A read behind it in a
  // loop comes round again; one outside the loop is later than all inside.
  uint64_t next(mir::Value value, mir::BlockId block, uint32_t position) const;
  bool is_read_in_loop(mir::Value value, mir::BlockId header) const;

 private:
  std::span<const uint32_t> reads(mir::Value value) const {
    return {positions_.data() + starts_[value.index], positions_.data() + starts_[value.index + 1]};
  }
  uint32_t loop_end(mir::BlockId header) const {
    return block_starts_[program_[header].latch.index + 1];
  }

  const mir::Program& program_;
  std::vector<uint32_t> block_starts_;
  std::vector<uint32_t> starts_;  // By value, in positions_.
  std::vector<uint32_t> positions_;
};

}  // namespace lockstep::compiler::regalloc::ssa
