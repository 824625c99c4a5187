// Follows a group instruction by instruction, for a trace and for the hazard rules.
#pragma once

#include "emu/lanes/run/reporter.h"

namespace lockstep::emu::lanes {

class Tracer {
 public:
  Tracer(Worker& worker, const Frame& frame, const Reporter& reporter)
      : worker_(worker), program_(worker.program), frame_(frame), reporter_(reporter) {}

  // For new waves, of which none is traced.
  void start();
  void trace(unsigned wave, unsigned index) { traced_ = {wave, index}; }
  void start_instruction(const Instruction& instruction, uint32_t enabled_mask);
  // Notes what the last instruction wrote.
  void finish_traced_instruction();

 private:
  struct Traced {
    unsigned wave = 0;
    unsigned index = 0;
    const Instruction* unfinished = nullptr;
  };

  unsigned waves() const { return kGroupLanes / program_.shape.row_lanes; }
  std::vector<TraceStep::Register> read_traced(const std::vector<NamedOperand>& operands) const;

  Worker& worker_;
  const Program& program_;
  const Frame& frame_;
  const Reporter& reporter_;
  std::vector<hazard::Tracker::Wave> hazards_;  // By wave.
  std::optional<Traced> traced_;
};

}  // namespace lockstep::emu::lanes
