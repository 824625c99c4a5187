// Instruction selection. Uniform integers are computed by the scalar unit and all else by the
// vector unit. An instruction may take in those that feed it; they are selected all the same, and
// dropped afterwards if nothing reads them.
//
// Branches and EXEC. A divergent break only clears its lanes from EXEC, so a construct around it
// must not bring them back:
//
//               masked if                  masked if that holds a break    masked loop
//   entry       saved = EXEC; EXEC &= c    rest = EXEC & ~c; EXEC &= c     saved = EXEC
//   else        EXEC = saved & ~EXEC       done = EXEC; EXEC = rest
//   end         EXEC = saved               EXEC |= done                    EXEC = saved
#pragma once

#include "compiler/gcn/emitter.h"
#include "compiler/gcn/select/boolean.h"
#include "compiler/gcn/select/inputs.h"
#include "compiler/gcn/select/memory.h"
#include "compiler/gcn/select/outputs.h"
#include "compiler/gcn/select/values.h"

namespace lockstep::compiler::gcn {

class Selector final : public mir::Selector {
 public:
  Selector(const ir::Shader& shader, const StageContext& context, mir::Program& program,
           const mir::Target& target);

  Interface interface;

 private:
  struct Construct {
    Operand mask;  // The lanes to restore, or to add, at the next flip, join or exit.
    std::vector<std::pair<Value, Operand>> presets;
  };
  struct Facts {
    bool holds_break = false;  // Of an if: it has a break of a loop around it.
    bool is_in_if = false;     // Of a break: there is one between it and its loop.
  };

  void begin_program() override { inputs_.begin_program(); }
  void end_program() override { outputs_.end_program(inputs_.ring_offset); }
  void select(Value at) override;
  mir::ValueClass phi_class(Value phi) override;
  Operand phi_operand(Value operand, mir::ValueClass type) override;
  void begin_if(const mir::Flow& flow) override;
  void begin_else(const mir::Flow& flow) override;
  void end_if(const mir::Flow& flow) override;
  void begin_loop(const mir::Flow& flow) override;
  void emit_break(const mir::Flow& flow) override;
  void end_loop(const mir::Flow& flow) override;
  void after_loop(const mir::Flow& flow) override;
  void find_breaks();
  void preset_phis(Value marker);
  void branch(Opcode opcode);
  void branch_on(Value condition, bool when);
  void write_exec(Opcode opcode, const Operand& a, const Operand& second = {}, bool exits = false);
  Operand save_exec(Opcode opcode, const Operand& source);
  void select_discard(Value at);
  void select_clock(Value at);

  Emitter e_;
  Values v_;
  Booleans booleans_;
  Memory memory_;
  Inputs inputs_;
  Outputs outputs_;
  std::vector<Facts> facts_;
  std::vector<Construct> constructs_;
  std::vector<std::pair<Value, Operand>> presets_;  // For the phis that come next.
};

}  // namespace lockstep::compiler::gcn
