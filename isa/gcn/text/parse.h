// One line of assembly to one instruction.
#pragma once

#include <string_view>

#include "isa/common/assembler.h"
#include "isa/common/scanner.h"
#include "isa/gcn/instruction.h"

namespace lockstep::isa::gcn {

struct Parsed {
  Instruction instruction;
  std::string_view label;  // A branch's target, whose distance is still to be filled in.
};

// Throws unless the instruction is valid and can be encoded.
// With a `statement`, a literal may name symbols.
Parsed parse_instruction(Scanner& scanner, const Model& model, Statement* statement = nullptr);

// The parts that are not plain operands. Each reads what `type` or its name says, or throws.
int32_t parse_immediate(Scanner& scanner, Type type, const Model& model);
int32_t parse_export_target(Scanner& scanner);
void parse_modifier(Scanner& scanner, Instruction& instruction);

}  // namespace lockstep::isa::gcn
