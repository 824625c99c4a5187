// What the walk does when an instruction finds no gap: it moves values aside, or grows the file.
#pragma once

#include "compiler/mir/liveness.h"
#include "compiler/regalloc/ssa/rearrange.h"
#include "compiler/regalloc/ssa/register_state.h"

namespace lockstep::compiler::regalloc::ssa {

class Evictor {
 public:
  // Where a successor wants a value.
  struct Requirement {
    mir::Value value;
    uint32_t place = 0;
  };
  // The operands of a parallel copy.
  struct Moves {
    std::vector<mir::Operand> to;
    std::vector<mir::Operand> from;
  };

  // Each file starts with what its demand comfortably allows, and may grow to its limit.
  Evictor(const mir::Program& program, const mir::Target& target, const mir::FileBytes& demands,
          const mir::FileBytes& limits, RegisterState& state);

  // Updates the state, sets the `reg` of the instruction's new definitions in the file, and adds to
  // `moves`. Returns false if the file has no room.
  bool make_room(mir::File file, const mir::Instruction& instruction,
                 std::span<const Requirement> requirements, Moves& moves);

 private:
  void set_limit(mir::File file, uint32_t demand);
  Interval& add_interval(mir::Value value);
  Interval& interval_of(mir::Value value) { return intervals_[interval_numbers_[value.index]]; }
  void list_live_values(mir::File file);
  void list_operands(mir::File file, const mir::Instruction& instruction);
  bool rearrange(mir::File file);
  void move_live_values(mir::File file, Moves& moves);

  const mir::Program& program_;
  const mir::Target& target_;
  const mir::FileBytes& demands_;
  const mir::FileBytes& limits_;
  RegisterState& state_;
  // First the values now in the file, then the instruction's untied definitions.
  std::vector<Interval> intervals_;
  std::vector<mir::Value> live_values_;
  std::vector<uint32_t> interval_numbers_;  // By value.
};

}  // namespace lockstep::compiler::regalloc::ssa
