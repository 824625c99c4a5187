#include <algorithm>

#include "compiler/regalloc/passes.h"

namespace lockstep::compiler::regalloc {
namespace {

using namespace mir;

const Operand* tied_def(const Instruction& instruction, unsigned use) {
  for (const Operand& def : instruction.defs()) {
    if (def.has(Operand::kTied) && def.tied_use == use) return &def;
  }
  return nullptr;
}

bool is_constrained(const Instruction& instruction, unsigned use) {
  return instruction.use(use).has(Operand::kFixed) || tied_def(instruction, use) != nullptr;
}

bool needs_copy(const Program& program, const Instruction& instruction, unsigned n) {
  const Operand& use = instruction.use(n);
  if (!is_constrained(instruction, n)) return false;
  const Operand* def = tied_def(instruction, n);
  if (!use.is_value()) return def != nullptr;
  if (!program.is_whole(use) || !use.has(Operand::kLast)) return true;
  if (def != nullptr) {
    const ValueClass& wanted = program[def->value()].type;
    const ValueClass& given = program[use.value()].type;
    if (wanted.file != given.file || wanted.align != given.align || wanted.bytes != given.bytes) {
      return true;
    }
  }
  const bool clobbered_early = def != nullptr && def->has(Operand::kEarlyClobber);
  for (unsigned other = 0; other < instruction.use_count; ++other) {
    const Operand& rival = instruction.use(other);
    if (other != n && rival.is_value() && rival.bits == use.bits &&
        (clobbered_early || is_constrained(instruction, other))) {
      return true;
    }
  }
  return false;
}

Instruction isolate(Program& program, const Instruction& instruction, unsigned n) {
  Operand& use = instruction.use(n);
  const Operand* def = tied_def(instruction, n);
  ValueClass type = program[(def != nullptr ? *def : use).value()].type;
  if (def == nullptr) {
    type.bytes = use.bytes;
    while (use.reg % type.align != 0) type.align /= 2;
  }
  Operand source = use;
  source.flags = 0;
  source.modifiers = 0;
  source.reg = kNoRegister;
  const Operand temp = program.add_value(type);
  use.kind = Operand::kValue;
  use.bits = temp.bits;
  use.file = temp.file;
  use.offset = 0;
  return program.make_copy(temp.slice(0, use.bytes), source, instruction.line);
}

bool has_constraints(const Instruction& instruction) {
  return std::ranges::any_of(instruction.all_operands(), [](const Operand& operand) {
    return operand.has(Operand::kFixed | Operand::kTied);
  });
}

}  // namespace

bool isolate_constraints(Program& program) {
  bool changed = false;
  std::vector<Instruction> rewritten;
  for (Block& block : program.blocks) {
    if (std::ranges::none_of(block.instructions, has_constraints)) continue;
    rewritten.clear();
    for (const Instruction& instruction : block.instructions) {
      for (unsigned n = 0; n < instruction.use_count; ++n) {
        if (!needs_copy(program, instruction, n)) continue;
        rewritten.push_back(isolate(program, instruction, n));
        changed = true;
      }
      rewritten.push_back(instruction);
    }
    block.instructions.swap(rewritten);
  }
  return changed;
}

uint32_t instruction_demand(const Program& program, File file) {
  uint32_t demand = 0;
  std::vector<const Instruction*> counted_in(program.values.size());
  for (const Block& block : program.blocks) {
    for (const Instruction& instruction : block.instructions) {
      uint32_t before = 0;
      uint32_t after = 0;
      const auto read = [&](const Operand& operand) {
        if (counted_in[operand.bits] == &instruction) return;
        counted_in[operand.bits] = &instruction;
        before += program[operand.value()].type.footprint();
      };
      for (const Operand& use : instruction.uses()) {
        if (use.is_value() && use.file == file) read(use);
      }
      for (const Operand& def : instruction.defs()) {
        if (!def.is_value() || def.file != file) continue;
        after += program[def.value()].type.footprint();
        if (def.has(Operand::kUpdate | Operand::kEarlyClobber)) read(def);
      }
      demand = std::max({demand, before, after});
    }
  }
  return demand;
}

}  // namespace lockstep::compiler::regalloc
