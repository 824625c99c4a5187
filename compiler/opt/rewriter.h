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
  virtual void visit_shader() { visit_range(0, old.size()); }
  // These handle a whole construct with the phis that follow it.
  virtual void visit_if(ir::Value at);
  virtual void visit_loop(ir::Value at);
  // Returns the values for the back edge, if that is reachable.
  virtual std::vector<ir::Value> visit_body(ir::Value loop);
  virtual void visit_break(ir::Value at);
  virtual ir::Value negate(ir::Value condition) { return b.alu(ir::Op::kNot, condition); }

  ir::Value copy(ir::Value at, ir::Values operands);
  void replace(ir::Value at, ir::Value with) { map_[at.index] = with; }
  // Every result of `at`, with those of the instruction whose first result is `with`.
  void replace_results(ir::Value at, ir::Value with);
  ir::Value mapped(ir::Value old_value);

  // Visits the old instructions from `first` up to `end`.
  void visit_range(uint32_t first, uint32_t end);
  ir::Value partner(ir::Value marker) const { return partners_[marker.index]; }
  // Whether the old range has nothing but constants.
  bool is_empty(uint32_t first, uint32_t end) const;
  // The unconditional break that ends the old range, if one does.
  ir::Value final_break(uint32_t first, uint32_t end) const;
  // The new values of the operands that the phis after `marker` take on their edge `n`.
  std::vector<ir::Value> edge_values(ir::Value marker, unsigned n);
  std::vector<ir::Value> exit_values(ir::Value old_break);
  // Gives the old phis after `marker` these new values.
  void replace_phis(ir::Value marker, ir::Values with);
  // Ends the if being built, and returns what holds `a[n]` from its then and `b[n]` from its else.
  std::vector<ir::Value> end_if(ir::Value condition, ir::Values a, ir::Values b);
  // Copies an old break, with another condition.
  void emit_break(ir::Value old_break, ir::Value condition);
  // Adds an exit to the loop being copied, on which its phis are undefined.
  void emit_undefined_break(ir::Value old_loop, ir::Value condition);

  const ir::Shader& old;
  ir::Shader next;
  ir::Builder b;
  bool reachable = true;  // False after an unconditional break.

 private:
  struct OpenLoop {
    std::vector<ir::Value> exits;  // For each new break, a value for each phi.
    unsigned breaks = 0;
  };
  struct Branch {
    uint32_t first = 0;
    uint32_t end = 0;
    unsigned edge = 0;
  };

  void inline_branch(const Branch& branch, ir::Value end);
  void copy_leaving_branch(const Branch& branch, ir::Value condition);
  std::vector<ir::Value> copy_branch(const Branch& branch, ir::Value end, bool& continues);
  void make_exit_phis(ir::Value end, const OpenLoop& loop);

  ir::Shader& target_;
  std::vector<ir::Value> map_;
  std::vector<ir::Value> partners_;
  std::vector<uint32_t> break_numbers_;  // Which of its loop's exits each break is.
  std::vector<OpenLoop> loops_;
  std::vector<ir::Value> operands_;
};

}  // namespace lockstep::compiler::opt
