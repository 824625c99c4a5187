#include "compiler/adreno/assembly.h"
#include "compiler/common/line_table.h"
#include "isa/adreno/codec.h"

namespace lockstep::compiler::adreno {

void encode(Assembly& assembly, CompiledStage& compiled) {
  std::vector<int32_t> starts{0};
  for (const Run& run : assembly.runs) starts.push_back(starts.back() + run.steps.size());
  compiled.code.reserve(starts.back() * chip::kInstructionBytes);

  Statistics& statistics = compiled.statistics;
  bool wakes_lanes = false;
  for (Run& run : assembly.runs) {
    wakes_lanes |= run.reconverges;
    for (Step& step : run.steps) {
      chip::Instruction& instruction = step.instruction;
      instruction.jp = std::exchange(wakes_lanes, false);
      if (chip::has_branch_target(instruction.opcode)) {
        instruction.offset = starts[run.target] - static_cast<int32_t>(statistics.instructions);
      }
      note_line(compiled, compiled.code.size(), step.line);
      chip::append(compiled.code, instruction);
      ++statistics.instructions;
      statistics.nops +=
          instruction.opcode == Opcode::kNop ? instruction.repeat + 1 : instruction.nops;
      statistics.syncs += (instruction.ss ? 1 : 0) + (instruction.sy ? 1 : 0);
    }
  }
}

}  // namespace lockstep::compiler::adreno
