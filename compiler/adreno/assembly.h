// Adreno code on its way from registers to bytes, and the passes that make it legal, in order.
#pragma once

#include "compiler/adreno/machine.h"
#include "compiler/cfg/graph.h"
#include "compiler/compiler.h"

namespace lockstep::compiler::adreno {

// A run of half registers. The shared file and the control registers follow the vector file.
struct Span {
  static constexpr uint16_t kFirstShared = 2 * chip::kVectorRegisters;
  static constexpr uint16_t kFirstControl = kFirstShared + 2 * chip::kSharedRegisters;

  uint16_t first = 0;
  uint16_t count = 0;

  bool operator==(const Span&) const = default;
  bool is_half() const { return count == 1; }
  bool is_shared() const { return count != 0 && first >= kFirstShared && first < kFirstControl; }
  bool is_control() const { return first >= kFirstControl; }
  bool overlaps(Span other) const {
    return first < other.first + other.count && other.first < first + count;
  }
};

struct Emitted {
  chip::Instruction instruction;
  std::array<Span, 4> reads;  // By source. A relative one reads its whole array.
  std::array<Span, 2> writes;
  uint32_t line = 0;

  Opcode opcode() const { return instruction.opcode; }
  bool branches() const { return chip::has_branch_target(opcode()); }
  bool falls_through() const { return opcode() != Opcode::kJump; }
  bool is_conditional() const {
    return opcode() == Opcode::kBr || opcode() == Opcode::kBraa || opcode() == Opcode::kBrao;
  }
  bool only_branches() const { return opcode() == Opcode::kJump || is_conditional(); }
  static bool implies(const Emitted& /*next*/) { return false; }
  bool invert();
};

using Block = cfg::Block<Emitted>;

// The last block is `end` alone.
struct Assembly : cfg::Graph<Emitted> {
  isa::Target target() const { return model->target; }

  const chip::Model* model = &chip::kAdreno660;
  isa::Stage stage = isa::Stage::kCompute;
  std::vector<Span> prefetched;  // Pending when the wave starts.
  std::vector<Span> outputs;     // What `end` reads.
  // The first block after the preamble.
  uint32_t body() const {
    const bool has_preamble =
        blocks[0].branches() && blocks[0].instructions.back().opcode() == Opcode::kShps;
    return has_preamble ? blocks[0].target : 0;
  }
};

// Adds a preamble, with its vector registers moved up by `base` bytes, clear of the wave's inputs.
void append_preamble(Assembly& assembly, const mir::Program& preamble, uint32_t base);
// Adds the rest, with its macros expanded.
void append_body(Assembly& assembly, const mir::Program& body);
Span span_of(const mir::Operand& operand);

// Threads jumps, inverts branches over jumps, and predicates short divergent ifs.
void simplify_flow(Assembly& assembly);
// Sets Block::reconverges, and `depth` to how many such places may be outstanding at once.
void mark_reconvergence(Assembly& assembly, unsigned& depth);
// Sets (ei) on the last read of a varying.
void release_varyings(Assembly& assembly);
// Adds (ss), (sy) and nops, and the instructions that some others must come with.
void resolve_hazards(Assembly& assembly, const Debug& debug);
bool uses_helpers(const Assembly& assembly);
// Sets (eq) after the last instruction that needs helper lanes.
void retire_helpers(Assembly& assembly);
// Turns `end` into the two instructions that go on to the next stage.
void chain_to_next(Assembly& assembly);
// Waits at the start for all that the stage before has left outstanding.
void await_previous(Assembly& assembly);
// Sets (jp) and branch offsets, and fills in the code, its lines and its counts.
void encode(Assembly& assembly, CompiledStage& compiled);

}  // namespace lockstep::compiler::adreno
