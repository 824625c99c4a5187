// The frame of each target's instruction selection: it walks the structured IR, makes the blocks,
// both graphs and the phis, and asks the target for the instructions in them.
//
// A construct is plain, and both graphs are the same; or masked, and the wave goes through all of
// it. Blocks in brackets below are only in the physical graph, and hold no value of a file that is
// divided by lane. Each hook is called where its name stands, and `-> x` is that block's `target`:
// the hook ends the block with a terminator that goes there, if no lane is to run what follows.
//
//   plain if                masked if                 plain loop             masked loop
//   .. begin_if -> else     .. begin_if -> flip       .. begin_loop          .. begin_loop
//   then: .. begin_else     then: ..                  head: ..               head: ..
//                -> merge   [flip: begin_else         .. emit_break -> exit  [emit_break -> skip]
//   else: ..                             -> join]     .. end_loop -> head    .. end_loop -> head
//   merge: end_if ..        else: ..                  exit: after_loop ..    [done: after_loop]
//                           [join: end_if -> skip]                           exit: ..
//                           merge: ..
//
// `skip` is the next flip, join or done of the constructs around. A join has it only if
// Flow::may_lose_lanes; a plain if around a masked break gets a join for that purpose. The branch
// to `skip` is what ends a masked loop. Those to flip and join may be left out.
//
// The allocator may copy or spill before any instruction, under the mask that holds there. So
// within a logical block the mask must never widen, unless it does so inside one instruction that
// the target expands after allocation.
#pragma once

#include "compiler/ir/ir.h"
#include "compiler/mir/builder.h"
#include "compiler/mir/target.h"

namespace lockstep::compiler::mir {

struct Flow {
  ir::Value marker;     // The if or loop that opened the construct, or the break.
  ir::Value condition;  // Of an if or break. It may be uniform even if the construct is masked.
  bool masked = false;
  bool may_lose_lanes = false;  // An if that holds a masked break of a loop around it.
};

class Selector {
 public:
  Selector(const ir::Shader& shader, Program& program, const Target& target);
  virtual ~Selector() = default;

  void run();

 protected:
  virtual void begin_program() {}
  virtual void end_program() = 0;
  // Called for every instruction but constants, undefs, results, markers and phis.
  virtual void select(ir::Value at) = 0;

  virtual ValueClass phi_class(ir::Value phi) = 0;
  // Called at the end of each predecessor, before its hook. Returns something that a copy can turn
  // into a value of that class: a value of its size, a constant or a special.
  virtual Operand phi_operand(ir::Value operand, ValueClass type) = 0;

  // Asked of each if and loop. A break is masked if its loop is.
  virtual bool is_masked(ir::Value marker) { return shader[marker].divergent(); }
  virtual void begin_if(const Flow& flow) = 0;
  virtual void begin_else(const Flow& flow) = 0;
  virtual void end_if(const Flow& flow) = 0;
  virtual void begin_loop(const Flow& flow) = 0;
  virtual void emit_break(const Flow& flow) = 0;
  virtual void end_loop(const Flow& flow) = 0;
  virtual void after_loop(const Flow& flow) = 0;

  // What holds an IR value: of kind kNone until the target, or for a phi this class, binds it.
  const Operand& bound(ir::Value value) const { return bindings_[value.index]; }
  void bind(ir::Value value, const Operand& operand) { bindings_[value.index] = operand; }

  BlockId current_block() const { return BlockId(program.blocks.size() - 1); }
  ir::Value partner(ir::Value marker) const { return partners_[marker.index]; }

  const ir::Shader& shader;
  Program& program;
  Builder b;
  const std::vector<uint32_t> use_counts;  // By value.

 private:
  friend class SelectorPart;
  struct Construct {
    Flow flow;
    BlockId opener;               // The block before it.
    std::vector<BlockId> skips;   // Physical edges to its next flip, join or done.
    std::vector<BlockId> exits;   // Logical edges to its merge or exit.
    std::vector<Operand> inputs;  // For each of those, an operand for each phi there.
  };

  void open_if(ir::Value at);
  void open_else(ir::Value at);
  void close_if(ir::Value at);
  void open_loop(ir::Value at);
  void leave_loop(ir::Value at);
  void close_loop(ir::Value at);

  BlockId start_block();
  void link(BlockId from, BlockId to);
  void branch(BlockId from, BlockId to);
  void land_skips(Construct& construct);
  void skip_to_enclosing();
  void record_exit(Construct& construct, ir::Value marker);
  void start_merge(const Construct& construct, ir::Value marker, bool reconverges);

  const Target& target_;
  std::vector<Operand> bindings_;
  std::vector<ir::Value> partners_;
  std::vector<Construct> open_;
  BlockId loop_;
};

// The base of the classes that a target's selector is made of, one for each subject. They share the
// builder and the bindings, and reach each other only through what their constructors are given.
class SelectorPart {
 protected:
  explicit SelectorPart(Selector& selector)
      : shader(selector.shader),
        program(selector.program),
        b(selector.b),
        use_counts(selector.use_counts),
        selector_(selector) {}

  const Operand& bound(ir::Value value) const { return selector_.bound(value); }
  void bind(ir::Value value, const Operand& operand) { selector_.bind(value, operand); }
  BlockId current_block() const { return selector_.current_block(); }
  ir::Value partner(ir::Value marker) const { return selector_.partner(marker); }

  const ir::Shader& shader;
  Program& program;
  Builder& b;
  const std::vector<uint32_t>& use_counts;

 private:
  Selector& selector_;
};

}  // namespace lockstep::compiler::mir
