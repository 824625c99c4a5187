// Instruction selection for Adreno. The chip parks and wakes diverging lanes by itself, so every
// construct is plain, and no value in a shared register outlives its block.
//
// A value is computed where it stands even if its users go on to fold it in; what is then left
// unread is removed afterwards.
#pragma once

#include "compiler/adreno/select/alu.h"
#include "compiler/adreno/select/emitter.h"
#include "compiler/adreno/select/inputs.h"
#include "compiler/adreno/select/memory.h"
#include "compiler/adreno/select/outputs.h"

namespace lockstep::compiler::adreno {

class Selector final : public mir::Selector {
 public:
  Selector(const ir::Shader& shader, mir::Program& program, Target& target,
           const SelectionContext& context);

  // In place of `run`.
  void run_preamble();

  Interface interface;

 private:
  void begin_program() override;
  void end_program() override { outputs_.end_program(inputs_.chained_values); }
  void select(Value at) override;
  mir::ValueClass phi_class(Value phi) override { return e_.class_of(phi); }
  Operand phi_operand(Value operand, mir::ValueClass /*type*/) override {
    return e_.plain(operand);
  }
  bool is_masked(Value /*marker*/) override { return false; }
  void begin_if(const mir::Flow& flow) override;
  void begin_else(const mir::Flow& flow) override;
  void end_if(const mir::Flow& flow) override;
  void begin_loop(const mir::Flow& flow) override;
  void emit_break(const mir::Flow& flow) override;
  void end_loop(const mir::Flow& flow) override;
  void after_loop(const mir::Flow& flow) override;
  void branch_if(Value condition, bool wanted, bool divergent);
  void select_kill(Value at);

  Emitter e_;
  Alu alu_;
  Memory memory_;
  Inputs inputs_;
  Outputs outputs_;
  Target& target_;
  uint32_t last_trap_ = 0;  // The last instruction that terminated lanes must miss.
};

}  // namespace lockstep::compiler::adreno
