// SPIR-V in, machine code out.
#pragma once

#include <memory>
#include <variant>

#include "compiler/ir/ir.h"
#include "compiler/options.h"
#include "compiler/pipeline.h"
#include "isa/common/listing.h"
#include "support/error.h"

namespace lockstep::compiler {

// Launch state, and what the driver must supply. Each is in compiler/<family>/program.h.
namespace adreno {
struct Program;
}
namespace gcn {
struct Program;
}
namespace gen {
struct Program;
}

// The code from `offset` up to the next entry came from `line`; 0 if from none.
struct LineEntry {
  uint32_t offset = 0;
  uint32_t line = 0;
};

struct Statistics {
  uint32_t instructions = 0;
  uint32_t nops = 0;       // Idle cycles or wait states that were asked for.
  uint32_t syncs = 0;      // (ss) and (sy), or s_waitcnt.
  uint32_t registers = 0;  // Vector registers, in the target's unit.
  uint32_t scalar_registers = 0;
  uint32_t spills = 0;
  uint32_t reloads = 0;
  uint32_t scratch_bytes = 0;  // For each lane.
  uint32_t shared_bytes = 0;
  uint32_t subgroup_size = 0;
  uint32_t waves = 0;  // Occupancy.
};

struct CompiledStage {
  ir::ShaderInfo info;
  isa::Code code;
  std::vector<LineEntry> lines;
  Statistics statistics;
  std::variant<std::shared_ptr<const adreno::Program>, std::shared_ptr<const gcn::Program>,
               std::shared_ptr<const gen::Program>>
      program;

  template <class Program>
  const Program& program_for() const {
    return *std::get<std::shared_ptr<const Program>>(program);
  }
  uint32_t line_at(uint32_t offset) const;
};

// One result for each of the pipeline's stages, in their order, and one for a copy stage if the
// chip needs it. A stage that is merged into the next has no code, and its lines are of that one's.
Result<std::vector<CompiledStage>> compile(isa::Target target, const Pipeline& pipeline,
                                           const Options& options);

}  // namespace lockstep::compiler
