// Branch clean-up, and peepholes on the final order.
#include <algorithm>

#include "compiler/cfg/branches.h"
#include "compiler/gcn/assembly.h"

namespace lockstep::compiler::gcn {
namespace {

using enum Opcode;

// Running this many instructions without lanes takes about as long as the branch around them.
constexpr size_t kMaxUnskipped = 8;
constexpr size_t kMaxLookBack = 16;
constexpr hw::Operand kExecRegister = hw::Operand::kExec;

bool is_harmless_without_lanes(const Emitted& emitted) {
  const hw::OpcodeInfo& row = hw::info(emitted.instruction);
  return row.unit == hw::Unit::kSalu || row.unit == hw::Unit::kValu;
}

void remove_short_skips(Assembly& assembly) {
  const std::vector<uint32_t> starts = assembly.starts();
  const auto is_harmless = [](const Block& block) {
    return std::ranges::all_of(block.instructions, is_harmless_without_lanes);
  };
  for (uint32_t index = 0; index < assembly.size(); ++index) {
    Block& block = assembly.blocks[index];
    if (block.instructions.back().is(s_cbranch_execz) && block.target > index &&
        starts[block.target] - starts[index + 1] <= kMaxUnskipped &&
        std::all_of(&block + 1, &assembly.blocks[block.target], is_harmless)) {
      block.instructions.pop_back();
    }
  }
}

// Makes `last` do the work of the next instruction too.
bool merge(Emitted& last, const Emitted& next) {
  const hw::Instruction first = last.instruction;
  const hw::Instruction& second = next.instruction;
  if (last.is(s_cmp_lg_u64) && first.src[0] == hw::Operand::kVcc &&
      first.src[1] == hw::Operand::kZero && (next.is(s_cbranch_scc0) || next.is(s_cbranch_scc1))) {
    last = next;
    last.instruction.opcode = next.is(s_cbranch_scc0) ? s_cbranch_vccz : s_cbranch_vccnz;
    return true;
  }
  // What an empty else, or the end of a branch, leaves behind.
  const bool sets_exec = second.dst == kExecRegister;
  if (first.dst == kExecRegister && (next.is(s_endpgm) || (sets_exec && next.is(s_mov_b64)))) {
    last = next;
    return true;
  }
  if (sets_exec && next.is(s_or_b64) && last.is(s_andn2_saveexec_b64) &&
      first.dst == second.src[1]) {
    last = next;
    last.instruction.src[1] = first.src[0];
    return true;
  }
  return false;
}

// Whether SCC still holds the result of the same compare, going by the end of blocks that are
// entered only at the first.
bool repeats_compare(std::span<const Block> blocks, const Emitted& emitted) {
  const hw::OpcodeInfo& row = hw::info(emitted.instruction);
  if (!row.has(hw::kWritesScc) || row.dst != hw::Type::kNone) return false;
  const Footprint compare(emitted);
  size_t seen = 0;
  for (auto block = blocks.rbegin(); block != blocks.rend(); ++block) {
    for (auto earlier = block->instructions.rbegin(); earlier != block->instructions.rend();
         ++earlier) {
      if (++seen > kMaxLookBack) return false;
      if (earlier->instruction == emitted.instruction) return true;
      const Footprint between(*earlier);
      if (hw::info(earlier->instruction).has(hw::kWritesScc) || between.writes(compare.read[0]) ||
          between.writes(compare.read[1])) {
        return false;
      }
    }
  }
  return false;
}

// Joins each block that no branch leads to onto the one before, and merges instructions on the way.
void merge_neighbours(Assembly& assembly) {
  const std::vector<uint32_t> entries = assembly.count_branches();
  std::vector<Block>& kept = assembly.blocks;
  uint32_t entered = 0;
  assembly.rebuild([&](uint32_t index, Block&& block) {
    if (index == 0 || entries[index] != 0) {
      entered = assembly.start_block();
    } else if (kept.back().branches()) {
      assembly.start_block();
    }
    std::vector<Emitted>& out = kept.back().instructions;
    if (out.empty()) out.reserve(block.instructions.size());
    for (const Emitted& next : block.instructions) {
      const bool merged = !out.empty() && merge(out.back(), next);
      if (!merged && !repeats_compare(std::span(kept).subspan(entered), next)) out.push_back(next);
    }
    kept.back().target = block.target;
    return assembly.size() - 1;
  });
  assembly.remove_empty_blocks();
}

}  // namespace

// A skip that is removed may let the one around it go too, so there are a few rounds.
void tidy(Assembly& assembly) {
  constexpr int kMaxRounds = 4;
  assembly.remove_empty_blocks();
  for (int round = 0; round < kMaxRounds; ++round) {
    const uint32_t before = assembly.starts().back();
    cfg::thread_jumps(assembly);
    cfg::drop_unreachable(assembly, [](uint32_t, const Block&) { return true; });
    cfg::invert_over_jumps(assembly);
    remove_short_skips(assembly);
    merge_neighbours(assembly);
    if (assembly.starts().back() == before) break;
  }
}

}  // namespace lockstep::compiler::gcn
