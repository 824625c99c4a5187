// Spilling and allocation, by either allocator.
#pragma once

#include "compiler/mir/liveness.h"
#include "compiler/options.h"

namespace lockstep::compiler::regalloc {

// The bytes of a file that are left once its guests and its spill reserve have had theirs.
struct Room {
  uint32_t budget = 0;
  uint32_t ceiling = 0;
};

// The guests' Program::usage must be set.
Room room_in(const mir::Program& program, const mir::Target& target, mir::File file, bool spills);

// Stops at zero.
constexpr uint32_t minus(uint32_t bytes, uint32_t taken) {
  return bytes > taken ? bytes - taken : 0;
}

[[noreturn]] void out_of_registers(const mir::RegisterFile& file);

// Sets Program::usage for the register files, counting what starts below `ceilings`.
void measure_usage(mir::Program& program, const mir::Target& target,
                   const mir::FileBytes& ceilings);

// Takes a program without phis, with its constraints isolated and its liveness measured. Leaves a
// `reg` on every operand, Operand::kLast right on every definition, and Program::usage set.
void allocate(mir::Program& program, const mir::Target& target, const mir::Liveness& liveness,
              const Options& options);

}  // namespace lockstep::compiler::regalloc
