// Gen as the scheduler and the allocators see it.
#pragma once

#include "compiler/gen/machine.h"
#include "compiler/mir/target.h"

namespace lockstep::compiler::gen {

class Target : public mir::Target {
 public:
  // `max_registers` counts GRFs; 0 is no limit.
  Target(unsigned simd, uint32_t max_registers);

  uint32_t comfortable_bytes(mir::File file, uint32_t demand) const override;
  void emit_move(mir::Builder& b, const Operand& to, const Operand& from) override;
  void emit_swap(mir::Builder& b, const Operand& x, const Operand& y) override;
  void merge_lanes(mir::Builder& b, const Operand& to, const Operand& from) override;
  bool writes_only_active_lanes(const mir::Instruction& instruction) const override;
  mir::Timing timing(const mir::Instruction& instruction) const override;
  std::string opcode_name(const mir::Instruction& instruction) const override;

 private:
  unsigned simd_;
};

}  // namespace lockstep::compiler::gen
