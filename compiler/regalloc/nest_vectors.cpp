#include <algorithm>

#include "compiler/regalloc/passes.h"

namespace lockstep::compiler::regalloc {
namespace {

using namespace mir;

class Nester {
 public:
  Nester(Program& program, const Target& target)
      : program_(program), target_(target), facts_(program.values.size()) {}

  void run() {
    if (!find_parts()) return;
    for_each_instruction([&](Instruction& instruction) {
      if (instruction.opcode == kCollect) undo_split(instruction);
    });
    find_readers();
    for_each_instruction([&](Instruction& instruction) {
      if (instruction.opcode == kSplit) nest_parts(instruction);
    });
    for_each_instruction([&](Instruction& instruction) {
      for (Operand& use : instruction.uses()) redirect(use);
    });
    for (Block& block : program_.blocks) {
      std::erase_if(block.instructions, [&](const Instruction& instruction) {
        return instruction.opcode == kCollect && facts_[instruction.def().bits].nested;
      });
    }
  }

 private:
  struct Facts {
    Value parent;  // The vector that holds the same bytes, at `offset`.
    uint16_t offset = 0;
    bool defined = false;
    bool updated = false;  // Or defined again, as a phi's value is.
    bool nested = false;   // Its uses are to read the parent.
    bool read = false;     // By anything but a split.
  };

  template <class Visit>
  void for_each_instruction(Visit visit) {
    for (Block& block : program_.blocks) {
      for (Instruction& instruction : block.instructions) visit(instruction);
    }
  }

  bool find_parts() {
    bool found = false;
    for_each_instruction([&](const Instruction& instruction) {
      for (const Operand& def : instruction.defs()) {
        if (!def.is_value()) continue;
        Facts& facts = facts_[def.bits];
        facts.updated |= is_update(def) || facts.defined;
        facts.defined = true;
      }
      if (instruction.opcode != kSplit || !instruction.use(0).is_value()) return;
      found = true;
      unsigned offset = instruction.use(0).offset;
      for (const Operand& part : instruction.defs()) {
        if (part.is_value()) {
          facts_[part.bits].parent = instruction.use(0).value();
          facts_[part.bits].offset = offset;
        }
        offset += part.bytes;
      }
    });
    return found;
  }

  bool fits_inside(Value value, Value parent, unsigned offset) const {
    const ValueClass& inner = program_[value].type;
    const ValueClass& outer = program_[parent].type;
    const RegisterFile& file = target_.files[inner.file];
    return !facts_[value.index].updated && !facts_[parent.index].updated &&
           inner.file == outer.file && inner.layout == outer.layout && offset % inner.align == 0 &&
           outer.align >= inner.align && file.is_narrow(inner) == file.is_narrow(outer);
  }

  void undo_split(const Instruction& collect) {
    if (!collect.use(0).is_value() || is_update(collect.def())) return;
    const Facts first = facts_[collect.use(0).bits];
    unsigned offset = first.offset;
    for (const Operand& use : collect.uses()) {
      if (!program_.is_whole(use)) return;
      const Facts& part = facts_[use.bits];
      if (!part.parent || part.parent != first.parent || part.offset != offset || part.updated) {
        return;
      }
      offset += use.bytes;
    }
    const Operand& vector = collect.def();
    if (offset - first.offset != vector.bytes ||
        vector.bytes != program_[first.parent].type.bytes ||
        !fits_inside(vector.value(), first.parent, 0)) {
      return;
    }
    facts_[vector.bits] = {.parent = first.parent, .nested = true};
  }

  void find_readers() {
    for_each_instruction([&](Instruction& instruction) {
      if (instruction.opcode == kSplit) return;
      for (Operand& use : instruction.uses()) {
        redirect(use);
        if (use.is_value()) facts_[use.bits].read = true;
      }
    });
  }

  // A vector that is also read whole would otherwise stand beside copies of its parts.
  void nest_parts(const Instruction& split) {
    for (Operand& part : split.defs()) {
      if (!part.is_value()) continue;
      Facts& facts = facts_[part.bits];
      if (!facts.parent || !facts_[facts.parent.index].read ||
          !fits_inside(part.value(), facts.parent, facts.offset)) {
        continue;
      }
      facts.nested = true;
      part = Operand::undefined(part.bytes);
    }
  }

  void redirect(Operand& use) const {
    while (use.is_value() && facts_[use.bits].nested) {
      use.offset += facts_[use.bits].offset;
      use.bits = facts_[use.bits].parent.index;
    }
  }

  Program& program_;
  const Target& target_;
  std::vector<Facts> facts_;
};

}  // namespace

void nest_vectors(Program& program, const Target& target) { Nester(program, target).run(); }

}  // namespace lockstep::compiler::regalloc
