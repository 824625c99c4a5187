#include "compiler/adreno/assembly.h"
#include "compiler/common/line_table.h"
#include "isa/adreno/codec.h"

namespace lockstep::compiler::adreno {

void encode(Assembly& assembly, CompiledStage& compiled) {
  const std::vector<uint32_t> starts = assembly.starts();
  compiled.code.reserve(starts.back() * chip::kInstructionBytes);

  Statistics& statistics = compiled.statistics;
  bool wakes_lanes = false;
  for (Block& block : assembly.blocks) {
    wakes_lanes |= block.reconverges;
    for (Emitted& emitted : block.instructions) {
      chip::Instruction& instruction = emitted.instruction;
      instruction.jp |= std::exchange(wakes_lanes, false);
      if (chip::has_branch_target(instruction.opcode)) {
        instruction.offset = static_cast<int32_t>(starts[block.target] - statistics.instructions);
      }
      instruction.sampler_in_a1 = assembly.model->sampler_in_a1;
      note_line(compiled, compiled.code.size(), emitted.line);
      chip::append(compiled.code, instruction);
      ++statistics.instructions;
      statistics.nops +=
          instruction.opcode == Opcode::kNop ? instruction.repeat + 1 : instruction.nops;
      statistics.syncs += (instruction.ss ? 1 : 0) + (instruction.sy ? 1 : 0);
    }
  }
}

}  // namespace lockstep::compiler::adreno
