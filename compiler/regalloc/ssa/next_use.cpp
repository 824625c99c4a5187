#include "compiler/regalloc/ssa/next_use.h"

#include <algorithm>

namespace lockstep::compiler::regalloc::ssa {
namespace {

using namespace mir;

constexpr uint64_t kLoopExitCost = uint64_t{1} << 32;

template <class Visit>
void for_each_read(const Program& program, File file, Visit visit) {
  uint32_t position = 0;
  for (const Block& block : program.blocks) {
    for (const Instruction& instruction : block.instructions) {
      for (const Operand& use : instruction.uses()) {
        if (use.is_value() && use.file == file) visit(use.value(), position);
      }
      for (const Operand& def : instruction.defs()) {
        if (def.file == file && def.has(Operand::kUpdate)) visit(def.value(), position);
      }
      ++position;
    }
  }
}

}  // namespace

NextUses::NextUses(const Program& program, File file)
    : program_(program), block_starts_{0}, starts_(program.values.size() + 2) {
  for (const Block& block : program.blocks) {
    block_starts_.push_back(block_starts_.back() + block.instructions.size());
  }
  for_each_read(program, file, [&](Value value, uint32_t) { ++starts_[value.index + 2]; });
  for (size_t at = 2; at < starts_.size(); ++at) starts_[at] += starts_[at - 1];
  positions_.resize(starts_.back());
  for_each_read(program, file, [&](Value value, uint32_t position) {
    positions_[starts_[value.index + 1]++] = position;
  });
}

uint64_t NextUses::next(Value value, BlockId block, uint32_t position) const {
  const std::span<const uint32_t> all = reads(value);
  const auto ahead = std::ranges::lower_bound(all, position);
  uint64_t exits = 0;
  for (BlockId loop = program_[block].loop; loop; loop = program_[loop].outer) {
    if (ahead != all.end() && *ahead < loop_end(loop)) break;
    const auto behind = std::lower_bound(all.begin(), ahead, block_start(loop));
    if (behind != ahead) return exits + loop_end(loop) + (*behind - block_start(loop));
    exits += kLoopExitCost;
  }
  return exits + (ahead != all.end() ? *ahead : kLoopExitCost - 1);
}

bool NextUses::is_read_in_loop(Value value, BlockId header) const {
  const std::span<const uint32_t> all = reads(value);
  const auto first = std::ranges::lower_bound(all, block_start(header));
  return first != all.end() && *first < loop_end(header);
}

}  // namespace lockstep::compiler::regalloc::ssa
