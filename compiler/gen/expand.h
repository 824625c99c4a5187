// One allocated machine IR instruction as the chip's.
#pragma once

#include <vector>

#include "compiler/gen/machine.h"

namespace lockstep::compiler::gen {

// Appends as many instructions as the limits on regions and types need. Not for branches.
void append_expanded(const Model& model, const mir::Instruction& instruction,
                     std::vector<isa::gen::Instruction>& out);

// Builds a send's header in the staging register, which may hold a copy of r0 already. Returns
// whether it then still does, but for the control word.
bool append_sampler_header(const mir::Instruction& send, bool has_copy,
                           std::vector<isa::gen::Instruction>& out);

// The opcode, channels, predicate and modifiers, without operands.
isa::gen::Instruction outline(Opcode opcode, const Fields& fields);

}  // namespace lockstep::compiler::gen
