#include "compiler/regalloc/ssa/merge_sets.h"

namespace lockstep::compiler::regalloc::ssa {

using namespace mir;

MergeSets::MergeSets(const Program& program) : program_(program), members_(program.values.size()) {
  for (uint32_t index = 0; index < members_.size(); ++index) members_[index].root = Value(index);
  for (const Block& block : program.blocks) {
    for (const Instruction& instruction : block.instructions) join_operands(instruction);
  }
  for (uint32_t index = 0; index < members_.size(); ++index) find(Value(index));
}

void MergeSets::join_operands(const Instruction& instruction) {
  uint32_t offset = 0;
  switch (instruction.opcode) {
    case kCopy:
      if (instruction.use(0).has(Operand::kLast)) join(instruction.use(0), instruction.def(), 0);
      break;
    case kCollect:
      for (const Operand& use : instruction.uses()) {
        if (use.has(Operand::kLast)) join(use, instruction.def(), offset);
        offset += use.bytes;
      }
      break;
    case kSplit:
      if (!instruction.use(0).has(Operand::kLast)) break;
      for (const Operand& def : instruction.defs()) {
        join(def, instruction.use(0), offset);
        offset += def.bytes;
      }
      break;
    default:
      for (const Operand& def : instruction.defs()) {
        if (!def.has(Operand::kTied | Operand::kPreferTied)) continue;
        const Operand& use = instruction.use(def.tied_use);
        if (use.has(Operand::kLast)) join(use, def, 0);
      }
  }
}

// One set must fit inside the other, so none outgrows the largest value.
void MergeSets::join(const Operand& part, const Operand& whole, uint32_t offset) {
  if (!program_.is_whole(part) || !program_.is_whole(whole) || part.file != whole.file) return;
  const Member a = find(part.value());
  const Member b = find(whole.value());
  if (a.root == b.root) return;
  const auto nest = [&](Value inner, Value outer, int at) {
    const ValueClass& type = program_[inner].type;
    if (at < 0 || at + type.bytes > program_[outer].type.bytes || at % type.align != 0)
      return false;
    members_[inner.index] = {outer, static_cast<uint32_t>(at)};
    return true;
  };
  const int a_within_b = static_cast<int>(b.offset + offset) - static_cast<int>(a.offset);
  if (!nest(a.root, b.root, a_within_b)) nest(b.root, a.root, -a_within_b);
}

MergeSets::Member MergeSets::find(Value value) {
  Member found{value, 0};
  while (members_[found.root.index].root != found.root) {
    found = {members_[found.root.index].root, found.offset + members_[found.root.index].offset};
  }
  for (uint32_t offset = found.offset; value != found.root;) {
    const Member next = members_[value.index];
    members_[value.index] = {found.root, offset};
    offset -= next.offset;
    value = next.root;
  }
  return found;
}

}  // namespace lockstep::compiler::regalloc::ssa
