// Where a branch diverges, the wave runs the lower address and parks the other lanes. A jump over
// parked lanes parks the jumpers instead, and (jp) wakes whoever waits at an instruction.
#include <algorithm>
#include <numeric>
#include <set>

#include "compiler/adreno/assembly.h"
#include "compiler/cfg/branches.h"

namespace lockstep::compiler::adreno {
namespace {

// Predication ends with ten idle cycles on this chip. Below this length that still beats parking.
constexpr size_t kMaxPredicated = 6;

bool can_predicate(std::span<const Emitted> instructions) {
  return instructions.size() <= kMaxPredicated &&
         std::ranges::none_of(instructions, [](const Emitted& each) {
           const chip::Category category = chip::category(each.opcode());
           return category == chip::Category::kFlow || category == chip::Category::kBarrier ||
                  each.writes[0].is_control() || each.writes[0].is_shared();
         });
}

// Both sides of a short if and else run under predt and predf, which take their lanes from p0.x.
void predicate_ifs(Assembly& assembly) {
  std::vector<uint32_t> entries = assembly.count_branches();
  for (uint32_t index = 0; index + 2 < assembly.size(); ++index) {
    Block& block = assembly.blocks[index];
    Block& then_side = assembly.blocks[index + 1];
    Block& else_side = assembly.blocks[index + 2];
    Emitted& branch = block.instructions.back();
    const bool is_diamond = branch.opcode() == Opcode::kBr && block.target == index + 2 &&
                            !then_side.falls_through() && then_side.target == index + 3 &&
                            entries[index + 1] == 0 && entries[index + 2] == 1;
    if (!is_diamond || !block.divergent || branch.instruction.src[0].value != chip::kP0 ||
        !can_predicate(else_side.instructions) ||
        !can_predicate(
            std::span(then_side.instructions).first(then_side.instructions.size() - 1))) {
      continue;
    }
    const bool then_is_true = branch.instruction.src[0].negate;
    branch.instruction = {.opcode = then_is_true ? Opcode::kPredt : Opcode::kPredf};
    then_side.instructions.back() = branch;
    then_side.instructions.back().instruction.opcode =
        then_is_true ? Opcode::kPredf : Opcode::kPredt;
    else_side.instructions.push_back(
        {.instruction = {.opcode = Opcode::kPrede}, .line = branch.line});
    --entries[then_side.target];
  }
}

}  // namespace

bool Emitted::invert() {
  if (!is_conditional()) return false;
  for (chip::Operand& predicate : instruction.src) {
    if (chip::is_register(predicate)) predicate.negate = !predicate.negate;
  }
  if (opcode() != Opcode::kBr)
    instruction.opcode = opcode() == Opcode::kBraa ? Opcode::kBrao : Opcode::kBraa;
  return true;
}

void simplify_flow(Assembly& assembly) {
  assembly.remove_empty_blocks();
  cfg::thread_jumps(assembly, assembly.body());
  // Threading leaves jumps that nothing leads to. The chip needs `end` even if no lane gets there.
  cfg::drop_unreachable(assembly, [](uint32_t index, const Block& block) {
    return block.is_lone_jump() && block.target > index;
  });
  cfg::invert_over_jumps(assembly);
  predicate_ifs(assembly);
}

void mark_reconvergence(Assembly& assembly, unsigned& depth) {
  std::vector<Block>& blocks = assembly.blocks;
  // For each place, the first block during which lanes may be waiting there.
  std::vector<uint32_t> since(blocks.size(), blocks.size());
  std::set<uint32_t> waiting;
  for (uint32_t index = 0; index < blocks.size(); ++index) {
    waiting.erase(index);
    const Block& block = blocks[index];
    if (!block.branches()) continue;
    const bool passes_over = !waiting.empty() && *waiting.begin() < block.target;
    if (block.divergent || passes_over) {
      const uint32_t place = std::max(block.target, index + 1);
      blocks[place].reconverges = true;
      since[place] = std::min(since[place], index);
      waiting.insert(place);
    }
    if (block.target > index) continue;
    for (const uint32_t place : waiting) since[place] = std::min(since[place], block.target);
  }

  std::vector<int> change(blocks.size() + 1);
  for (uint32_t place = 0; place < blocks.size(); ++place) {
    if (!blocks[place].reconverges) continue;
    ++change[since[place]];
    --change[place];
  }
  std::partial_sum(change.begin(), change.end(), change.begin());
  depth = std::ranges::max(change);
}

}  // namespace lockstep::compiler::adreno
