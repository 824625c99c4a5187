// From the final assembly to bytes, with relays for branches that cannot reach.
#include <algorithm>

#include "compiler/common/line_table.h"
#include "compiler/gcn/assembly.h"
#include "isa/gcn/codec.h"

namespace lockstep::compiler::gcn {
namespace {

// In dwords, with a margin for the relays that are added.
constexpr uint32_t kBranchReach = 30000;

uint32_t dwords_of(const Emitted& emitted) { return hw::encoded_size(emitted.instruction) / 4; }

// By block, and then for the end.
std::vector<uint32_t> offsets_of(const Assembly& assembly) {
  std::vector<uint32_t> offsets{0};
  for (const Block& block : assembly.blocks) {
    offsets.push_back(offsets.back());
    for (const Emitted& emitted : block.instructions) offsets.back() += dwords_of(emitted);
  }
  return offsets;
}

// Sends the branch of block `from` to a relay as far as it can reach, which branches on.
void add_relay(Assembly& assembly, const std::vector<uint32_t>& offsets, uint32_t from) {
  std::vector<Block>& blocks = assembly.blocks;
  const uint32_t stop =
      offsets[from + 1] + (blocks[from].target > from ? kBranchReach : -kBranchReach);
  const uint32_t cut = std::ranges::upper_bound(offsets, stop) - offsets.begin() - 1;
  for (Block& block : blocks) block.target += block.target > cut ? 2 : 0;
  std::vector<Emitted>& before = blocks[cut].instructions;
  auto middle = before.begin();
  for (uint32_t offset = offsets[cut]; offset + 2 <= stop && middle != before.end(); ++middle)
    offset += dwords_of(*middle);

  const Emitted jump = assembly.make(Opcode::s_branch);
  const Block relay{{jump}, std::exchange(blocks[from].target, cut + 1)};
  const Block rest{{middle, before.end()}, std::exchange(blocks[cut].target, cut + 2)};
  before.erase(middle, before.end());
  before.push_back(jump);
  blocks.insert(blocks.begin() + cut + 1, {relay, rest});
}

}  // namespace

void encode(Assembly& assembly, CompiledStage& compiled) {
  std::vector<uint32_t> offsets = offsets_of(assembly);
  const auto distance = [&](uint32_t index) {
    return static_cast<int32_t>(offsets[assembly.blocks[index].target] - offsets[index + 1]);
  };
  for (uint32_t index = 0; index < assembly.size();) {
    if (!assembly.blocks[index].branches() || std::abs(distance(index)) < INT16_MAX) {
      ++index;
      continue;
    }
    add_relay(assembly, offsets, std::exchange(index, 0));
    offsets = offsets_of(assembly);
  }
  compiled.code.reserve(offsets.back() * 4);
  Statistics& statistics = compiled.statistics;
  for (uint32_t index = 0; index < assembly.size(); ++index) {
    for (Emitted& emitted : assembly.blocks[index].instructions) {
      if (emitted.branches()) emitted.instruction.imm = distance(index);
      note_line(compiled, compiled.code.size(), emitted.line);
      hw::encode(emitted.instruction, compiled.code);
      ++statistics.instructions;
      if (emitted.is(Opcode::s_nop)) statistics.nops += emitted.instruction.imm + 1;
      if (emitted.is(Opcode::s_waitcnt) || emitted.is(Opcode::s_waitcnt_vscnt) ||
          emitted.is(Opcode::s_waitcnt_depctr))
        ++statistics.syncs;
    }
  }
}

}  // namespace lockstep::compiler::gcn
