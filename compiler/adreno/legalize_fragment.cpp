// Two hints that free a fragment shader's resources early. Each holds for the whole wave from where
// it stands, so it goes only where no branch passes.
#include <algorithm>

#include "compiler/adreno/assembly.h"

namespace lockstep::compiler::adreno {
namespace {

using chip::Category;
using chip::Format;

// Retiring helpers is worth an instruction of its own if it spares them this many accesses.
constexpr unsigned kAccessesWorthANop = 4;

std::vector<uint8_t> find_trunk(const Assembly& assembly) {
  const std::vector<Block>& blocks = assembly.blocks;
  std::vector<int> change(blocks.size() + 1);
  for (uint32_t index = 0; index < blocks.size(); ++index) {
    const Block& block = blocks[index];
    if (block.branches()) {
      ++change[std::min(block.target, index + 1)];
      --change[std::max(block.target, index + 1)];
    } else if (!block.instructions.empty() &&
               block.instructions.back().opcode() == Opcode::kPrede) {
      ++change[index];
      --change[index + 1];
    }
  }
  std::vector<uint8_t> trunk(blocks.size());
  int passing = 0;
  bool predicated = false;
  for (uint32_t index = 0; index < blocks.size(); ++index) {
    passing += change[index];
    trunk[index] = passing == 0 && !predicated ? 1 : 0;
    for (const Emitted& emitted : blocks[index].instructions) {
      if (emitted.opcode() >= Opcode::kPredt && emitted.opcode() <= Opcode::kPrede) {
        predicated = emitted.opcode() != Opcode::kPrede;
        trunk[index] = 0;
      }
    }
  }
  return trunk;
}

struct Place {
  uint32_t block = 0;
  uint32_t index = 0;
};

template <class Predicate>
std::optional<Place> find_last(const Assembly& assembly, Predicate matches) {
  for (uint32_t block = assembly.blocks.size(); block-- > assembly.body();) {
    const std::vector<Emitted>& instructions = assembly.blocks[block].instructions;
    for (uint32_t index = instructions.size(); index-- > 0;) {
      if (matches(instructions[index])) return Place{block, index};
    }
  }
  return std::nullopt;
}

// Subgroup operations are among them, since they must see the same lanes throughout.
bool needs_helpers(const Emitted& emitted) {
  const Opcode opcode = emitted.opcode();
  const Format format = chip::format(opcode);
  return opcode == Opcode::kSam || opcode == Opcode::kSamb || opcode == Opcode::kGetlod ||
         format == Format::kDerivative || format == Format::kFineDerivative ||
         (format >= Format::kBroadcast && format <= Format::kQuadShuffle2) ||
         opcode == Opcode::kGetone || opcode == Opcode::kGetlast || opcode == Opcode::kBany ||
         opcode == Opcode::kBall || emitted.writes[0].is_shared();
}

bool is_access(const Emitted& emitted) {
  const Category category = chip::category(emitted.opcode());
  return category == Category::kTexture || category == Category::kMemory;
}

}  // namespace

void release_varyings(Assembly& assembly) {
  const std::optional<Place> last = find_last(assembly, [](const Emitted& emitted) {
    return chip::format(emitted.opcode()) == Format::kVarying;
  });
  if (last) {
    // The chip misbehaves if a kill comes before (ei). Without the flag, `end` releases them.
    const auto is_kill = [](const Emitted& emitted) { return emitted.opcode() == Opcode::kKill; };
    const auto has_kill = [&](const Block& block) {
      return std::ranges::any_of(block.instructions, is_kill);
    };
    std::vector<Emitted>& instructions = assembly.blocks[last->block].instructions;
    instructions[last->index].instruction.ei =
        find_trunk(assembly)[last->block] != 0 &&
        std::none_of(assembly.blocks.begin(), assembly.blocks.begin() + last->block, has_kill) &&
        std::none_of(instructions.begin(), instructions.begin() + last->index, is_kill);
  } else if (!assembly.prefetched.empty()) {
    // Prefetches hold on to the varyings until something releases them.
    std::vector<Emitted>& instructions = assembly.blocks[assembly.body()].instructions;
    const chip::Instruction dummy{.opcode = Opcode::kBaryF,
                                  .ei = true,
                                  .dst = chip::reg(chip::kNoRegister),
                                  .src = {chip::immediate(0), chip::reg(0)}};
    instructions.insert(instructions.begin(), {dummy});
  }
}

bool uses_helpers(const Assembly& assembly) {
  return !assembly.prefetched.empty() || find_last(assembly, needs_helpers);
}

void retire_helpers(Assembly& assembly) {
  const std::optional<Place> last = find_last(assembly, needs_helpers);
  if (!last) return;
  const std::vector<uint8_t> trunk = find_trunk(assembly);
  std::optional<Place> first_chance;
  unsigned accesses = 0;
  for (Place at{last->block, last->index + 1}; at.block < trunk.size(); at = {at.block + 1, 0}) {
    std::vector<Emitted>& instructions = assembly.blocks[at.block].instructions;
    for (; at.index < instructions.size(); ++at.index) {
      if (trunk[at.block] != 0 && accesses == 0 &&
          instructions[at.index].opcode() == Opcode::kNop) {
        instructions[at.index].instruction.eq = true;
        return;
      }
      if (trunk[at.block] != 0 && !first_chance && is_access(instructions[at.index]))
        first_chance = at;
      if (first_chance && is_access(instructions[at.index])) ++accesses;
    }
  }
  if (!first_chance || accesses < kAccessesWorthANop) return;
  std::vector<Emitted>& instructions = assembly.blocks[first_chance->block].instructions;
  instructions.insert(
      instructions.begin() + first_chance->index,
      {.instruction = {.eq = true}, .line = instructions[first_chance->index].line});
}

}  // namespace lockstep::compiler::adreno
