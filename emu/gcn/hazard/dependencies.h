// The rules of s_waitcnt_depctr, for chips without wait states: the few dependencies between
// neighbouring instructions that the hardware does not keep.
#pragma once

#include <vector>

#include "emu/gcn/hazard/footprint.h"
#include "emu/hazard/rules.h"

namespace lockstep::emu::gcn {

class Dependencies {
 public:
  // Unless the program `loads_parameters`, what only that could disturb is not followed.
  Dependencies(const Program& program, bool loads_parameters)
      : program_(&program), loads_parameters_(loads_parameters) {}

  void step(uint32_t index, const Footprint& footprint, hazard::Findings& findings);
  bool merge(const Dependencies& other);

 private:
  enum class Kind : uint8_t {
    kExecCompare,     // v_cmpx was the last vector instruction.
    kTranscendental,  // It wrote `reg`.
    kValuUse,         // A vector instruction read or wrote `reg`.
    kMemoryUse,       // So did a memory instruction.
    kEarlyWrite,      // A vector instruction wrote `reg`, in wave64.
    kSplitWrites,     // The same, and then one wrote `other` under another EXEC.
    kMaskRead,        // `reg` was a vector instruction's lane mask, in wave64.
    kMaskWrite,       // And has been written since.
  };

  struct Event {
    bool operator==(const Event&) const = default;

    uint32_t producer = 0;
    Kind kind = Kind::kExecCompare;
    Operand reg = Operand::kOff;
    Operand other = Operand::kOff;
    // Since then. Transcendentals count as both.
    uint8_t transcendentals = 0;
    bool exec_written = false;
    uint8_t vector_instructions = 0;
  };

  bool is_settled(const Event& event, const Instruction& instruction, unsigned drained) const;
  std::optional<Finding> conflict(const Event& event, const Node& node,
                                  const Footprint& footprint) const;
  // False once nothing can come of it.
  static bool advance(Event& event, const Instruction& instruction, const Footprint& footprint);
  void record(uint32_t index, const Footprint& footprint, std::vector<Event>& added) const;
  bool take_in(const Event& arriving);

  const Program* program_;
  bool loads_parameters_;
  std::vector<Event> events_;
};

}  // namespace lockstep::emu::gcn
