// Appends machine instructions to a list.
#pragma once

#include <initializer_list>

#include "compiler/mir/mir.h"

namespace lockstep::compiler::mir {

using Operands = std::span<const Operand>;

class Builder {
 public:
  Builder(Program& program, std::vector<Instruction>* out) : program(program), out(out) {}

  Program& program;
  std::vector<Instruction>* out;
  uint32_t line = 0;  // What the instructions built from now on carry.

  Operand temp(ValueClass type) { return program.add_value(type); }

  // The reference lasts until the next instruction is built.
  Instruction& emit(uint16_t opcode, Operands defs, Operands uses);
  Instruction& emit(uint16_t opcode, std::initializer_list<Operand> defs,
                    std::initializer_list<Operand> uses) {
    return emit(opcode, Operands(defs.begin(), defs.size()), Operands(uses.begin(), uses.size()));
  }

  // These return a new value.
  Operand undef(ValueClass type);
  Operand copy(ValueClass type, const Operand& source);
  Operand collect(ValueClass type, Operands parts);
  // Fills `parts` with new values of one class, from the start of `vector`.
  void split(const Operand& vector, ValueClass type, std::span<Operand> parts);
};

}  // namespace lockstep::compiler::mir
