#include "compiler/regalloc/allocate.h"

#include <algorithm>

#include "compiler/regalloc/graph/allocator.h"
#include "compiler/regalloc/ssa/allocator.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler::regalloc {
namespace {

using namespace mir;

constexpr uint32_t kWordBytes = 4;

}  // namespace

Room room_in(const Program& program, const Target& target, File file, bool spills) {
  const RegisterFile& own = target.files[file];
  uint32_t taken = spills ? own.spill_reserve : 0;
  for (File guest = 0; guest < file; ++guest) {
    if (target.files[guest].host != file) continue;
    taken += divide_up(program.usage[guest], target.files[guest].bytes_per_host_word) * kWordBytes;
  }
  return {minus(own.budget, taken), minus(std::max(own.budget, own.ceiling), taken)};
}

void out_of_registers(const RegisterFile& file) {
  unsupported("the shader needs more {} registers at once than it may have", file.name);
}

void measure_usage(Program& program, const Target& target, const FileBytes& ceilings) {
  for (unsigned file = 0; file < target.files.size(); ++file) {
    if (!target.files[file].memory) program.usage[file] = 0;
  }
  for (const Block& block : program.blocks) {
    for (const Instruction& instruction : block.instructions) {
      for (const Operand& def : instruction.defs()) {
        if (!def.is_value() || def.reg >= ceilings[def.file]) continue;
        const uint32_t end = def.reg - def.offset + program[def.value()].type.bytes;
        program.usage[def.file] = std::max(program.usage[def.file], end);
      }
    }
  }
  for (unsigned file = 0; file < target.files.size(); ++file) {
    program.usage[file] = align_up(program.usage[file], target.files[file].unit);
  }
}

void allocate(Program& program, const Target& target, const Liveness& liveness,
              const Options& options) {
  const auto allocator = options.allocator == Allocator::kGraph ? graph::allocate : ssa::allocate;
  allocator(program, target, liveness, options.debug.spill_all);
}

}  // namespace lockstep::compiler::regalloc
