// What a block holds, whatever construct it stands in: its instructions, phis and source lines.
#pragma once

#include "compiler/frontend/context.h"

namespace lockstep::compiler::frontend {

// How a block ends.
struct Ending {
  Instruction terminator;
  std::optional<Instruction> merge;

  bool is_loop_header() const { return merge && merge->op() == Op::OpLoopMerge; }
};

inline bool is_terminator(Op op) {
  return (op >= Op::OpBranch && op <= Op::OpUnreachable) || op == Op::OpTerminateInvocation;
}

Ending ending_of(Context& c, SpirvId label);

class Blocks {
 public:
  explicit Blocks(Context& context) : c(context), b(context.b) {}

  // Any instruction but a call or a terminator.
  void translate(Instruction in);
  // OpPhi becomes variables, which each predecessor stores before it branches.
  void store_phis(SpirvId from, SpirvId to);

 private:
  struct Phi {
    std::optional<uint32_t> variables;
    uint32_t next_pair = 0;  // Predecessors mostly come in order.
  };

  Phi& phi(Instruction in);
  void extended_instruction(Instruction in);
  void set_line(SpirvId file, uint32_t line);

  Context& c;
  ir::Builder& b;
  std::vector<Phi> phis_;  // By id.
  std::optional<SpirvId> main_file_;
};

}  // namespace lockstep::compiler::frontend
