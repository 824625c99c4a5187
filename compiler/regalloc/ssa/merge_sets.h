// Values that would need no copy if they lay at the right offsets in one stretch of registers: the
// two sides of a copy or tie, and a vector with the parts that it is made of or split into. A value
// joins a set where it dies, so members seldom interfere; when they do, a copy stays.
#pragma once

#include "compiler/mir/target.h"

namespace lockstep::compiler::regalloc::ssa {

class MergeSets {
 public:
  struct Member {
    mir::Value root;      // The set's largest value, which spans it.
    uint32_t offset = 0;  // In bytes.
  };

  // Needs Operand::kLast.
  explicit MergeSets(const mir::Program& program);

  Member operator[](mir::Value value) const { return members_[value.index]; }

 private:
  void join_operands(const mir::Instruction& instruction);
  void join(const mir::Operand& part, const mir::Operand& whole, uint32_t offset);
  Member find(mir::Value value);

  const mir::Program& program_;
  std::vector<Member> members_;
};

}  // namespace lockstep::compiler::regalloc::ssa
