// Gen code on its way from registers to bytes, and the passes that make it legal, in order.
//
// A block's target is its branch's JIP. An `else` leads to an empty block just before its `endif`,
// and a loop's back edge stands alone in its block, after one that does not branch.
#pragma once

#include "compiler/cfg/graph.h"
#include "compiler/compiler.h"
#include "compiler/gen/machine.h"

namespace lockstep::compiler::gen {

struct Emitted {
  isa::gen::Instruction instruction;  // Its `uip` is a block, so no pass renumbers them.
  uint32_t line = 0;

  bool is(Opcode opcode) const { return instruction.opcode == opcode; }
  bool branches() const { return instruction.has_jip(); }
  // Even after a jump, the thread goes on here if that leaves channels behind.
  static bool falls_through() { return true; }
};

using Block = cfg::Block<Emitted>;

struct Assembly : cfg::Graph<Emitted> {
  isa::Target target() const { return model->target; }

  const Model* model = &isa::gen::kSkylake;
};

// Expands the allocated program, and gives each branch its JIP and UIP. With `pad`, a nop follows
// each instruction.
Assembly lay_out(const mir::Program& program, const Model& model, bool pad);
// Adds the nops that Skylake needs after a pow, and between an else and its endif.
void insert_nops(Assembly& assembly);
// Makes a loop's back edge conditional, which saves a branch in each iteration.
void rotate_loops(Assembly& assembly);
// Sets distances and tokens, and adds a sync.nop for each wait that finds no room.
void insert_waits(Assembly& assembly, const Debug& debug);
// Compacts what it can, and fills in the code, its lines and its counts.
void encode(Assembly& assembly, CompiledStage& compiled);

}  // namespace lockstep::compiler::gen
