// A group of waves that run side by side, and the choice of what runs next.
#pragma once

#include "emu/lanes/run/queue.h"
#include "emu/lanes/run/tracer.h"

namespace lockstep::emu::lanes {

// What registers and memory hold before they are written: a NaN, and no likely integer or address.
inline constexpr uint32_t kPoison = 0xffbad0ba;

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

  Group(Worker& worker, Reporter::Identify identify);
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
  void trace(unsigned wave, unsigned index) { tracer_.trace(wave, index); }
  Status run();
  // To the end, for waves that wait for no others. False if they failed.
  bool run_alone();

  LaneBits waves_at_barrier() const { return spread(held_.lanes(), frame_.row_lanes); }
  void release_barrier() { held_.move_to(ready_); }
  void report_stuck_barrier(unsigned wave) {
    reporter_.report_stuck_barrier(wave, held_.earliest());
  }
  LaneSet coverage() const;

  // For kernels.
  Worker& worker() { return worker_; }
  Reporter& reporter() { return reporter_; }
  const Reporter& reporter() const { return reporter_; }
  Tracer& tracer() { return tracer_; }
  bool listening() const { return frame_.listening; }
  void write_uniform(uint32_t index, uint32_t word);

 private:
  void fill_constants();
  void make_scratch();
  bool execute(uint32_t index);
  // These run between any two blocks, so they are compiled for each number of planes.
  template <unsigned kPlanes>
  void run_ready();
  template <unsigned kPlanes>
  void enter(const LaneBits* lanes);
  template <unsigned kPlanes>
  uint32_t leave(uint32_t block);
  template <unsigned kPlanes>
  uint32_t split(uint32_t block);
  uint32_t end_turn(uint32_t block);

  Frame frame_;
  Worker& worker_;
  const Program& program_;
  Reporter reporter_;
  Tracer tracer_;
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

  GroupCounts counts_;  // For the listeners. It has no waves once they have been told.
};

}  // namespace lockstep::emu::lanes
