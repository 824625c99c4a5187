// One allocated machine IR instruction as the chip's.
#pragma once

#include <vector>

#include "compiler/gen/machine.h"

namespace lockstep::compiler::gen {

// Appends as many instructions as the limits on regions and types need. Not for branches.
void append_split(const mir::Instruction& instruction, std::vector<isa::gen::Instruction>& out);

// The opcode, channels, predicate and modifiers, without operands.
isa::gen::Instruction outline(Opcode opcode, const Fields& fields);

}  // namespace lockstep::compiler::gen
