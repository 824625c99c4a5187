// The one way out of the emulator for findings, traces and counts. Code is named by byte offset.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "emu/timing/timing.h"
#include "isa/common/target.h"

namespace lockstep::emu {

// Who was running.
struct Invocation {
  isa::Stage stage = isa::Stage::kCompute;
  // The global invocation id; a vertex's index and instance; or a pixel's x and y. In the other
  // stages: a primitive's id, the number of the invocation or vertex within it, and the instance.
  std::array<uint32_t, 3> id{};
  uint64_t wave = 0;  // Counted from the start of the dispatch. Within its group, for a draw.
  uint32_t lane = 0;
};

struct Finding {
  enum class Kind : uint8_t {
    kHazard,       // A rule of the chip is broken.
    kOutOfBounds,  // An access that the chip drops, or answers with zero.
    kFault,        // An unmapped address, a bad descriptor, or code that cannot run.
    kHang,         // A barrier that cannot complete, or a shader that does not end.
  };

  Kind kind = Kind::kHazard;
  bool advisory = false;  // Worth a warning, never a failure.
  std::string rule;       // "gcn.vmcnt"; for the other kinds, "memory.unmapped" and the like.
  uint32_t offset = 0;
  std::optional<uint32_t> cause_offset;  // The earlier instruction of a pair.
  std::string reg;
  std::string message;  // What is wrong, as a clause: "is read while a load may still write it".
  std::string remedy;

  // The emulator's shared code fills in the rest.
  std::string instruction;
  std::string cause_instruction;
  isa::Stage stage = isa::Stage::kCompute;
  std::optional<Invocation> invocation;  // Absent if the code alone shows the fault.

  // For a rule that is broken only if the instruction at `offset` runs with this `word`: Adreno's
  // a0.x, or the type of a GCN image. An observer is told of it once that has happened.
  struct Condition {
    uint32_t offset = 0;
    uint32_t word = 0;

    auto operator<=>(const Condition&) const = default;
  };
  std::optional<Condition> condition;
};

// One to three lines, with the rule, the offsets, both instructions, the register and the remedy.
std::string describe(const Finding& finding);

// One instruction, as the traced invocation saw it.
struct TraceStep {
  struct Register {
    std::string name;
    std::vector<uint32_t> words;
  };

  Invocation invocation;
  uint32_t offset = 0;
  bool enabled = true;  // False if the wave ran it with this lane off.
  std::vector<Register> read;
  std::vector<Register> written;
};

// What one stage executed in one dispatch or draw. Each figure is summed over waves.
struct Counts {
  struct Instruction {
    uint32_t offset = 0;
    uint64_t executions = 0;
  };

  isa::Stage stage = isa::Stage::kCompute;
  uint64_t waves = 0;
  uint64_t instructions = 0;
  uint64_t nops = 0;
  uint64_t issue_cycles = 0;
  std::vector<Instruction> by_instruction;  // One for each of the program's.
  std::optional<timing::Timing> timing;     // If it was asked for.
};

// Called on the thread that started the work, in an order that does not depend on the host.
// Each rule is reported once per instruction and launch.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void on_finding(const Finding& finding) = 0;
  virtual void on_counts(const Counts& /*counts*/) {}
  virtual void on_trace(const TraceStep& /*step*/) {}
  // The last write of a launch to the watched address.
  virtual void on_watched_write(const Invocation& /*invocation*/, uint32_t /*offset*/) {}
};

}  // namespace lockstep::emu
