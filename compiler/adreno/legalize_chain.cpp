#include <algorithm>

#include "compiler/adreno/assembly.h"

namespace lockstep::compiler::adreno {

void chain_to_next(Assembly& assembly) {
  std::vector<Emitted>& last = assembly.blocks.back().instructions;
  last.back().instruction.opcode = Opcode::kChmask;
  last.push_back({{.opcode = Opcode::kChsh}});
}

void await_previous(Assembly& assembly) {
  const auto first = std::ranges::find_if(
      assembly.blocks, [](const Block& block) { return !block.instructions.empty(); });
  first->instructions.insert(first->instructions.begin(), {{.opcode = Opcode::kNop}})
      ->instruction.ss = true;
  first->instructions.front().instruction.sy = true;
}

}  // namespace lockstep::compiler::adreno
