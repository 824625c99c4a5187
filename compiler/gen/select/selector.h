// Instruction selection, for one shader at one width. Divergent constructs use the chip's
// per-channel if, else, endif, break and while; uniform ones use jmpi.
#pragma once

#include "compiler/gen/select/alu.h"
#include "compiler/gen/select/flags.h"
#include "compiler/gen/select/image.h"
#include "compiler/gen/select/inputs.h"
#include "compiler/gen/select/memory.h"
#include "compiler/gen/select/message.h"
#include "compiler/gen/select/outputs.h"
#include "compiler/gen/select/values.h"

namespace lockstep::compiler::gen {

class Selector final : public mir::Selector {
 public:
  Selector(const ir::Shader& shader, const StageContext& context, const Target& target,
           unsigned simd, unsigned constant_registers, mir::Program& code, Program& result);

  // Call it after allocation. Returns the scratch bytes in use.
  uint32_t place_private_arrays(uint32_t spill_bytes) {
    return memory_.place_private_arrays(spill_bytes);
  }

 private:
  void end_program() override;
  Operand compute_deferred(Value value);
  void select(Value at) override;
  void read_clock(Value at);
  void branch(Opcode opcode, const Fields& fields);
  void open_scope();
  void close_scope();
  void find_masked_constructs();
  mir::ValueClass phi_class(Value phi) override;
  Operand phi_operand(Value operand, mir::ValueClass type) override;
  bool is_masked(Value marker) override { return masked_[marker.index]; }
  void begin_if(const mir::Flow& flow) override;
  void begin_else(const mir::Flow& flow) override;
  void end_if(const mir::Flow& flow) override;
  void begin_loop(const mir::Flow& flow) override;
  void emit_break(const mir::Flow& flow) override;
  void end_loop(const mir::Flow& flow) override;
  void after_loop(const mir::Flow& flow) override;
  void begin_program() override;

  Payload payload_;
  Values v_;
  Flags flags_;
  Alu alu_;
  Messages messages_;
  Memory memory_;
  Images images_;
  Inputs inputs_;
  Outputs outputs_;
  std::vector<bool> masked_;  // By marker.
};

}  // namespace lockstep::compiler::gen
