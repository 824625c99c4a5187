// All that the scheduler and the allocators know about a chip. One is made for each shader, since
// budgets depend on the stage, the width and the workgroup.
#pragma once

#include <string>
#include <string_view>

#include "compiler/mir/builder.h"

namespace lockstep::compiler::mir {

inline constexpr unsigned kMaxUnits = 1024;  // In a file that is not memory.

// A file is listed before the one that it spills to, and before its host.
struct RegisterFile {
  std::string_view name;
  uint32_t bytes = 0;     // All that an instruction can name.
  uint32_t budget = 0;    // What the allocator may hand out. It is exceeded only for an instruction
  uint32_t ceiling = 0;   // whose own operands need more, and then up to this.
  uint16_t unit = 4;      // The smallest allocation; a power of two.
  uint16_t max_move = 4;  // The most bytes that emit_move and emit_swap take; a power of two.
  // A write changes only the active lanes, whatever the value's size and place.
  bool divided_by_lane = false;
  // Spill slots: unlimited, and only ever the source or destination of a copy.
  bool memory = false;
  // If set, registers are handed out in rotation, so that a write seldom follows a read of the
  // same one. The rotation covers the demand, rounded up to this many bytes.
  uint16_t rotation = 0;
  File spills_to = kNoFile;
  // Taken off the budget and ceiling once the file spills. The target's spill code finds these
  // bytes at Program::usage. No fixed register may lie in as many bytes below the ceiling.
  uint16_t spill_reserve = 0;
  // Values aligned to less than 4 bytes must end by here, if it is set: Adreno's half registers.
  uint16_t narrow_end = 0;
  // The file is carved out of another, whose budget loses 4 bytes for each `bytes_per_host_word`
  // in use: linear VGPRs, and SGPRs spilled to lanes. The target places it above the host's usage.
  File host = kNoFile;
  uint16_t bytes_per_host_word = 4;
  // Comfortable bytes that the scheduler leaves unspent, so that vectors find gaps without moves.
  uint16_t slack = 0;

  Graph graph() const { return divided_by_lane ? kLogical : kPhysical; }
  bool is_narrow(const ValueClass& type) const { return narrow_end != 0 && type.align < 4; }
};

struct Timing {
  static constexpr unsigned kQueues = 2;
  static constexpr uint8_t kNoQueue = kQueues;

  uint16_t issue = 1;    // Cycles until the next instruction may start.
  uint16_t latency = 1;  // Cycles until a reader of the result may start.
  // Set if a reader waits for all that this queue has in flight, and the wave sleeps meanwhile
  // instead of issuing nops. Sleep does not count towards other latencies.
  uint8_t queue = kNoQueue;
};

class Target {
 public:
  virtual ~Target() = default;

  std::vector<RegisterFile> files;
  Timing constant_move{0, 0};  // Of a copy from a constant or a special.

  // The most bytes of a file that cost no more occupancy than `demand` does. The scheduler spends
  // them to hide latency, and the allocator to avoid copies.
  virtual uint32_t comfortable_bytes(File file, uint32_t /*demand*/) const {
    return files[file].budget;
  }

  // These two run after allocation, on kRegister operands, and may change no other allocated
  // register. Sizes are powers of two. Within one file both sides are aligned to the size.
  // `from` may also be a constant, a special or another file's register: a spill is a move to the
  // file that its source spills to, and a reload is the move back.
  virtual void emit_move(Builder& b, const Operand& to, const Operand& from) = 0;
  virtual void emit_swap(Builder& b, const Operand& x, const Operand& y) = 0;

  // Runs before allocation, for a phi where lanes reconverge, in a file that is not divided by
  // lane. Writes `from` to `to`, which is an update, in the active lanes alone.
  virtual void merge_lanes(Builder& b, const Operand& to, const Operand& from);
  // Whether such a merge may be left to the instruction that computes `from`.
  virtual bool writes_only_active_lanes(const Instruction& /*instruction*/) const { return false; }

  // Never asked about pseudo instructions.
  virtual Timing timing(const Instruction& instruction) const = 0;
  // What this reader adds to the latency of the instruction, pseudo or not, that wrote a use.
  virtual int extra_latency(const Instruction& /*writer*/, const Instruction& /*reader*/,
                            unsigned /*use*/) const {
    return 0;
  }
  virtual std::string opcode_name(const Instruction& instruction) const = 0;
};

}  // namespace lockstep::compiler::mir
