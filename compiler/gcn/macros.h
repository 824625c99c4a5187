// The macro instructions that work across lanes, and what they are written with.
#pragma once

#include "compiler/gcn/assembly.h"
#include "compiler/gcn/encodings.h"

namespace lockstep::compiler::gcn {

// Appends real instructions to the last block.
class Appender {
 public:
  Appender(const Frame& frame, Assembly& assembly) : frame(frame), assembly(assembly) {}

  Emitted& append(Opcode opcode, mir::Operands defs, mir::Operands uses, const Fields& fields) {
    return assembly.blocks.back().instructions.emplace_back(
        Emitted{.instruction = make_instruction(opcode, defs, uses, fields, frame), .line = line});
  }

  Emitted& add(Opcode opcode, std::initializer_list<Operand> defs,
               std::initializer_list<Operand> uses, const Fields& fields = {}) {
    return append(opcode, {defs.begin(), defs.size()}, {uses.begin(), uses.size()}, fields);
  }

  // The SGPR that no value has, to be written.
  Operand spare() {
    spare_holds.reset();
    return Operand::physical(kSgprs, frame.spare_sgpr * 4, 4);
  }

  const Frame& frame;
  Assembly& assembly;
  uint32_t line = 0;
  std::optional<uint32_t> spare_holds;
};

// For kReduce and the macros after it.
void expand_across_lanes(Appender& out, const mir::Instruction& macro);

}  // namespace lockstep::compiler::gcn
