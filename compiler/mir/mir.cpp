#include "compiler/mir/mir.h"

#include <algorithm>

#include "support/error.h"

namespace lockstep::compiler::mir {
namespace {

constexpr size_t kChunkOperands = 1024;

}  // namespace

BlockId Program::add_block() {
  blocks.emplace_back();
  return BlockId(blocks.size() - 1);
}

void Program::add_edge(Graph graph, BlockId from, BlockId to) {
  auto& successors = (*this)[from].successors[graph];
  LOCKSTEP_ASSERT(!successors[1]);
  successors[successors[0] ? 1 : 0] = to;
  (*this)[to].predecessors[graph].push_back(from);
}

Operand* Program::allocate_operands(size_t count) {
  if (chunks_.empty() || chunks_.back().size() + count > chunks_.back().capacity()) {
    chunks_.emplace_back().reserve(std::max(count, kChunkOperands));
  }
  std::vector<Operand>& chunk = chunks_.back();
  for (size_t i = 0; i < count; ++i) chunk.emplace_back();
  return chunk.data() + (chunk.size() - count);
}

Instruction Program::make(uint16_t opcode, std::span<const Operand> defs,
                          std::span<const Operand> uses) {
  Instruction instruction{.opcode = opcode,
                          .def_count = static_cast<uint16_t>(defs.size()),
                          .use_count = static_cast<uint16_t>(uses.size()),
                          .operands = allocate_operands(defs.size() + uses.size())};
  LOCKSTEP_ASSERT(instruction.use_count == uses.size());
  Operand* next = instruction.operands;
  for (const Operand& def : defs) *next++ = def;
  for (const Operand& use : uses) *next++ = use;
  return instruction;
}

Instruction Program::make_copy(const Operand& to, const Operand& from, uint32_t line) {
  Instruction copy = make(kCopy, {&to, 1}, {&from, 1});
  copy.line = line;
  return copy;
}

Instruction Program::duplicate(const Instruction& instruction) {
  Instruction result = instruction;
  result.operands = make(instruction.opcode, instruction.defs(), instruction.uses()).operands;
  return result;
}

Program Program::clone() const {
  Program result;
  result.blocks = blocks;
  result.values = values;
  result.usage = usage;
  result.demand = demand;
  result.spills = spills;
  result.reloads = reloads;
  for (Block& block : result.blocks) {
    for (Instruction& instruction : block.instructions) instruction = result.duplicate(instruction);
  }
  return result;
}

}  // namespace lockstep::compiler::mir
