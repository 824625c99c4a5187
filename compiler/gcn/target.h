#pragma once

#include "compiler/gcn/machine.h"
#include "compiler/ir/ir.h"
#include "compiler/mir/target.h"
#include "compiler/options.h"

namespace lockstep::compiler::gcn {

class Target final : public mir::Target {
 public:
  Target(const ir::Shader& shader, const Options& options, const hw::Model& model);

  uint32_t comfortable_bytes(mir::File file, uint32_t demand) const override;
  void emit_move(mir::Builder& b, const Operand& to, const Operand& from) override;
  void emit_swap(mir::Builder& b, const Operand& x, const Operand& y) override;
  void merge_lanes(mir::Builder& b, const Operand& to, const Operand& from) override;
  mir::Timing timing(const mir::Instruction& instruction) const override;
  std::string opcode_name(const mir::Instruction& instruction) const override;

 private:
  const hw::Model& model_;
};

}  // namespace lockstep::compiler::gcn
