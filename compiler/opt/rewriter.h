// The frame of every pass that changes a shader: it copies the instructions, in order, through a
// Builder, and lets the pass put something else in the place of any of them.
#pragma once

#include "compiler/ir/builder.h"

namespace lockstep::compiler::opt {

class Rewriter {
 public:
  explicit Rewriter(ir::Shader& shader);
  virtual ~Rewriter() = default;

  // Replaces the shader with its rewritten form. Branches on constants go on the way.
  void run();

 protected:
  // Called for each instruction but constants, markers, phis and results, with its operands as new
  // values. It must define the results, as `copy` and `replace` do.
  virtual void visit(ir::Value at, ir::Values operands) { copy(at, operands); }
  // These handle a whole construct with the phis that follow it.
  virtual void visit_if(ir::Value at);
  virtual void visit_loop(ir::Value at);
  virtual void visit_break(ir::Value at);

  ir::Value copy(ir::Value at, ir::Values operands);
  void replace(ir::Value at, ir::Value with) { map_[at.index] = with; }
  // Every result of `at`, with those of the instruction whose first result is `with`.
  void replace_results(ir::Value at, ir::Value with);
  ir::Value mapped(ir::Value old_value);

  // Visits the old instructions from `first` up to `end`.
  void visit_range(uint32_t first, uint32_t end);
  ir::Value partner(ir::Value marker) const { return partners_[marker.index]; }
  // Leaves the innermost loop that visit_loop is copying, with these values for its phis.
  void emit_break(ir::Value condition, ir::Values exit_values);
  // The old operands that the phis after the innermost loop take from this break.
  std::vector<ir::Value> exit_values(ir::Value old_break);

  const ir::Shader& old;
  ir::Shader next;
  ir::Builder b;

 private:
  struct OpenLoop {
    std::vector<ir::Value> exits;  // For each new break, a value for each phi.
    unsigned breaks = 0;
  };

  ir::Shader& target_;
  std::vector<ir::Value> map_;
  std::vector<ir::Value> partners_;
  std::vector<OpenLoop> loops_;
};

}  // namespace lockstep::compiler::opt
