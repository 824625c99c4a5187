#include "compiler/adreno/fill_branch_delays.h"

#include <algorithm>

#include "compiler/adreno/machine.h"

namespace lockstep::compiler::adreno {
namespace {

using mir::Instruction;
using mir::Operand;

constexpr size_t kSearchLength = 24;

class DelayFiller {
 public:
  DelayFiller(mir::Program& program, unsigned delay)
      : delay_(delay), program_(program), marked_in_(program.values.size()) {}

  void run() {
    for (mir::BlockId block(0); block.index + 1 < program_.blocks.size(); ++block.index) {
      const mir::Block& before = program_[block];
      if (!before.has_terminator() || before.instructions.back().use_count == 0) continue;
      block_ = block;
      fill(program_[block].instructions, program_.blocks[block.index + 1].instructions);
    }
  }

 private:
  void mark(mir::Operands operands) {
    for (const Operand& operand : operands) {
      if (operand.is_value()) marked_in_[operand.bits] = block_;
    }
  }
  bool is_marked(const Operand& operand) const {
    return operand.is_value() && marked_in_[operand.bits] == block_;
  }
  bool any_marked(mir::Operands operands) const {
    return std::ranges::any_of(operands,
                               [&](const Operand& operand) { return is_marked(operand); });
  }

  static bool is_plain_alu(const Instruction& instruction) {
    return !is_macro(instruction) && chip::is_alu(opcode_of(instruction)) &&
           instruction.flags == 0 && is_vector(instruction.def());
  }

  // Marks what the predicate is made from, and counts the ALU instructions that it is not.
  unsigned own_fillers(const std::vector<Instruction>& instructions) {
    unsigned count = 0;
    mark(instructions.back().uses());
    for (size_t at = instructions.size() - 1; at-- > 0 && count < delay_;) {
      const Instruction& instruction = instructions[at];
      if (any_marked(instruction.defs())) {
        mark(instruction.uses());
      } else if (is_plain_alu(instruction)) {
        ++count;
      }
    }
    return count;
  }

  void fill(std::vector<Instruction>& before, std::vector<Instruction>& after) {
    unsigned free_cycles = delay_ - own_fillers(before);
    std::vector<mir::Value> made;
    const auto is_made_there = [&](const Operand& use) {
      return use.is_value() && std::ranges::find(made, use.value()) != made.end();
    };
    for (size_t at = 0; at < std::min(after.size(), kSearchLength) && free_cycles != 0;) {
      const Instruction& instruction = after[at];
      const auto updates = [](const Operand& def) { return def.has(Operand::kUpdate); };
      if (std::ranges::any_of(instruction.defs(), updates)) return;
      for (const Operand& def : instruction.defs()) made.push_back(def.value());
      if (!is_plain_alu(instruction) || std::ranges::any_of(instruction.uses(), is_made_there)) {
        ++at;
        continue;
      }
      before.insert(before.end() - 1, instruction);
      after.erase(after.begin() + at);
      --free_cycles;
    }
  }

  const unsigned delay_;
  mir::Program& program_;
  std::vector<mir::BlockId> marked_in_;  // By value.
  mir::BlockId block_;
};

}  // namespace

void fill_branch_delays(mir::Program& program, unsigned delay) {
  DelayFiller(program, delay).run();
}

}  // namespace lockstep::compiler::adreno
