// The rules that need a number of wait states between two instructions. Every instruction is one
// state, and s_nop N is N + 1.
#pragma once

#include "emu/gcn/hazard/footprint.h"
#include "emu/hazard/rules.h"

namespace lockstep::emu::gcn {

class WaitStates {
 public:
  explicit WaitStates(const Program& program) : program_(&program) {}

  void step(uint32_t index, const Footprint& footprint, hazard::Findings& findings);
  bool merge(const WaitStates& other);

 private:
  enum class Kind : uint8_t { kValuWrite, kSaluWrite, kStoreData, kSetReg, kVskip, kSmem };

  // Something that happened too lately to be safe for every instruction.
  struct Event {
    uint32_t producer = 0;
    Kind kind = Kind::kValuWrite;
    uint8_t states = 0;  // Since.
    Operand reg = Operand::kOff;
  };

  struct Need {
    std::string_view rule;
    unsigned states = 0;
    std::string_view message;
  };

  static Need after_valu_write(Operand reg, const Instruction& instruction,
                               const Footprint& footprint);
  Need need(const Event& event, const Instruction& instruction, const Footprint& footprint) const;
  void record(uint32_t index, const Footprint& footprint);

  const Program* program_;
  std::vector<Event> events_;
};

}  // namespace lockstep::emu::gcn
