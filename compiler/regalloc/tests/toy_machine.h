// A chip with four lanes and the awkward parts of all three targets, with its back end.
#pragma once

#include "compiler/mir/target.h"
#include "compiler/regalloc/tests/toy_program.h"

namespace lockstep::compiler::toy {

enum Opcode : uint16_t {
  kMove = kActionCount,
  kSwap,
  kMerge,
  kMaskedIf,
  kMaskedElse,
  kMaskedEndIf,
  kMaskedLoop,
  kMaskedBreak,
  kMaskedEndLoop,
  kJump,
  kJumpIfIdle,
  kJumpIfSet,
  kJumpIfClear,
};

class Target : public mir::Target {
 public:
  // At scale 1 the files hold little more than one instruction's operands.
  explicit Target(unsigned scale);

  void emit_move(mir::Builder& b, const mir::Operand& to, const mir::Operand& from) override;
  void emit_swap(mir::Builder& b, const mir::Operand& x, const mir::Operand& y) override;
  void merge_lanes(mir::Builder& b, const mir::Operand& to, const mir::Operand& from) override;
  bool writes_only_active_lanes(const mir::Instruction& instruction) const override;
  uint32_t comfortable_bytes(mir::File, uint32_t demand) const override { return demand; }
  mir::Timing timing(const mir::Instruction& instruction) const override;
  std::string opcode_name(const mir::Instruction& instruction) const override;
};

mir::Program select(const Source& source, const Target& target);

// Runs a program whose copies are lowered, as one wave. Nothing if it does not end.
std::optional<Outputs> execute(const Source& source, const mir::Program& program,
                               const Target& target);

}  // namespace lockstep::compiler::toy
