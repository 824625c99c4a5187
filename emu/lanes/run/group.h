// A group of waves that run side by side, and the choice of what runs next.
#pragma once

#include "emu/lanes/kernels/frame.h"
#include "emu/lanes/run/queue.h"
#include "emu/lanes/run/worker.h"

namespace lockstep::emu::lanes {

// What registers and memory hold before they are written: a NaN, and no likely integer or address.
inline constexpr uint32_t kPoison = 0xffbad0ba;

// Thrown by a kernel that cannot go on.
struct Fault {
  std::string rule;
  std::string message;
  unsigned lane = 0;  // Of the group.
};

inline bool has_lane(const LaneBits& bits, unsigned lane) {
  return (bits[lane / kChunkLanes] >> lane % kChunkLanes & 1) != 0;
}

inline unsigned first_lane(unsigned chunk, uint64_t bits) {
  return chunk * kChunkLanes + std::countr_zero(bits);
}

// A row's lanes lie side by side in their scratch memory, as on a chip, since most take the same
// offset.
inline constexpr uint32_t kLaneScratchStride = 4 * kGroupLanes;

// Memory of which each lane sees one slice.
struct Arena {
  static constexpr uint32_t kPaddingWords = 64;  // Lets a kernel read whole vectors near the end.

  uint8_t* base = nullptr;
  uint32_t slice_bytes = 0;
  alignas(64) std::array<uint32_t, kGroupLanes> slice_of_lane{};  // In bytes from `base`.
};

// Where invocation `index` of a wave is, in a port's rows and among a LaneSet's bits.
inline unsigned position_of(Shape shape, unsigned wave, unsigned index) {
  return index / shape.row_lanes * kGroupLanes + wave * shape.row_lanes + index % shape.row_lanes;
}

inline void add_position(LaneSet& lanes, unsigned position, uint64_t bits = 1) {
  lanes[position / kGroupLanes][position / kChunkLanes % kChunks] |= bits << position % kChunkLanes;
}

inline uint64_t chunk_of(const LaneSet& lanes, unsigned position) {
  return lanes[position / kGroupLanes][position / kChunkLanes % kChunks];
}

class Group {
 public:
  enum class Status : uint8_t {
    kDone,
    kAtBarrier,  // Every wave that has not ended is.
    kYielded,    // Others should have a turn, in case these waves wait for them.
    kFailed,     // The worker has the finding.
  };

  using Identify = std::function<Invocation(unsigned wave, unsigned index)>;

  Group(Worker& worker, Identify identify);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  static unsigned max_waves(Shape shape) { return kGroupLanes / shape.row_lanes; }

  // Ports keep their words from one start to the next.
  uint32_t* rows(const Port& port) { return frame_.words + port.offset; }
  void set_primitives(const Primitives* primitives) { frame_.primitives = primitives; }
  Arena& arena(Space space) {
    return arenas_[static_cast<int>(space) - static_cast<int>(Space::kShared)];
  }

  void start(const LaneSet& launched, const LaneSet& covered, uint32_t block = 0);
  // After `start`.
  void trace(unsigned wave, unsigned index);
  Status run();
  // To the end, for waves that wait for no others. False if they failed.
  bool run_alone();

  LaneBits waves_at_barrier() const { return spread(held_.lanes(), frame_.row_lanes); }
  void release_barrier() { held_.move_to(ready_); }
  void report_stuck_barrier(unsigned wave);
  LaneSet coverage() const;

  // For kernels.
  Worker& worker() { return worker_; }
  void start_instruction(const Instruction& instruction, uint32_t enabled_mask);
  void write_uniform(uint32_t index, uint32_t word);
  void report_out_of_bounds(const Step& step, unsigned lane, uint64_t offset, uint64_t size);
  void report_outside_image(const Step& step, unsigned lane);
  void report(const Step& step, unsigned lane, const Finding& finding);
  // For a frame that is listening.
  void tell(AccessEvent event) const;
  // The same for what the fixed-function hardware reaches, for the chunk that starts at `position`.
  void tell_fixed_function(unsigned position, AccessEvent event) const;
  bool listening() const { return frame_.listening; }
  Invocation invocation_at(Origin from, unsigned lane) const;

 private:
  struct Traced {
    unsigned wave = 0;
    unsigned index = 0;
    const Instruction* unfinished = nullptr;
  };

  void fill_constants();
  void make_scratch();
  void enter(const LaneSet& lanes);
  LaneSet active() const;
  bool execute(uint32_t index);
  uint32_t leave(uint32_t block);
  uint32_t split(uint32_t block);
  uint32_t end_turn(uint32_t block);

  void report_fault(const Step& step, const Fault& fault);
  void report_endless(uint32_t block);

  uint32_t first_offset(uint32_t block) const;
  hazard::Lanes lanes_of_wave(uint32_t first_mask, unsigned planes, unsigned wave) const;
  std::vector<TraceStep::Register> read_traced(const std::vector<NamedOperand>& operands) const;
  void finish_traced_instruction();

  Frame frame_;
  Worker& worker_;
  const Program& program_;
  Identify identify_;
  std::unique_ptr<uint32_t[]> storage_;
  std::vector<LaneBits> masks_;
  std::vector<uint32_t> scratch_;
  std::array<Arena, 3> arenas_;

  Queue ready_;
  Queue held_;     // At a barrier.
  Queue resting_;  // Until the next call of `run`.
  unsigned running_waves_ = 0;
  uint64_t instructions_ = 0;
  uint64_t next_check_ = 0;
  bool failed_ = false;

  std::vector<hazard::Tracker::Wave> hazards_;  // By wave.
  std::optional<Traced> traced_;
  GroupCounts counts_;  // For the listeners. It has no waves once they have been told.
};

}  // namespace lockstep::emu::lanes
