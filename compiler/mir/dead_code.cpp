#include "compiler/mir/dead_code.h"

#include <algorithm>

namespace lockstep::compiler::mir {

void remove_dead_code(Program& program) {
  std::vector<uint32_t> readers(program.values.size());
  const auto count_uses = [&](const Instruction& instruction, int change) {
    for (const Operand& use : instruction.uses()) {
      if (use.is_value()) readers[use.bits] += change;
    }
  };
  const auto is_read = [&](const Operand& def) { return def.is_value() && readers[def.bits] != 0; };
  for (const Block& block : program.blocks) {
    for (const Instruction& instruction : block.instructions) count_uses(instruction, 1);
  }
  for (auto block = program.blocks.rbegin(); block != program.blocks.rend(); ++block) {
    std::vector<Instruction>& instructions = block->instructions;
    size_t kept = instructions.size();
    for (size_t at = instructions.size(); at-- > 0;) {
      const Instruction& instruction = instructions[at];
      if (instruction.def_count == 0 || instruction.opcode == kInput ||
          instruction.has(~unsigned{Instruction::kRemat}) || instruction.writes != 0 ||
          std::ranges::any_of(instruction.defs(), is_read)) {
        instructions[--kept] = instruction;
      } else {
        count_uses(instruction, -1);
      }
    }
    instructions.erase(instructions.begin(), instructions.begin() + kept);
  }
}

}  // namespace lockstep::compiler::mir
