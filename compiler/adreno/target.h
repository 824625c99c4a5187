// Adreno as the scheduler and the allocators see it.
#pragma once

#include "compiler/adreno/machine.h"
#include "compiler/mir/target.h"

namespace lockstep::compiler::adreno {

class Target final : public mir::Target {
 public:
  struct Limits {
    unsigned budget = 0;  // In vec4s.
    unsigned ceiling = 0;
  };

  Target(const mir::Program& program, const chip::Model& model, Limits limits);

  // Private memory holds the shader's arrays, and then its spills.
  uint32_t array_bytes = 0;

  const chip::Model& model() const { return model_; }
  void expect_loops();

  // Spill code addresses its slots from a register that this sets, at the start of the program.
  void point_at_spills(mir::Builder& b, uint32_t offset = 0) const;

  uint32_t comfortable_bytes(mir::File file, uint32_t demand) const override;
  void emit_move(mir::Builder& b, const mir::Operand& to, const mir::Operand& from) override;
  void emit_swap(mir::Builder& b, const mir::Operand& x, const mir::Operand& y) override;
  mir::Timing timing(const mir::Instruction& instruction) const override;
  int extra_latency(const mir::Instruction& writer, const mir::Instruction& reader,
                    unsigned use) const override;
  std::string opcode_name(const mir::Instruction& instruction) const override;

 private:
  mir::Operand spill_pointer() const;
  void access_slot(mir::Builder& b, const mir::Operand& to, const mir::Operand& from) const;
  static void in_reach(mir::Builder& b, Opcode opcode, mir::Operand x, mir::Operand y);

  const mir::Program& program_;
  const chip::Model& model_;
  unsigned spare_vec4s_ = 1;
};

}  // namespace lockstep::compiler::adreno
