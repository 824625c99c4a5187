// Tells a worker's listeners and findings what the lanes of one group did, and names those lanes.
#pragma once

#include "emu/lanes/kernels/frame.h"
#include "emu/lanes/run/worker.h"

namespace lockstep::emu::lanes {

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

inline unsigned first_of(const hazard::Lanes& lanes) {
  return lanes[0] != 0 ? first_lane(0, lanes[0]) : first_lane(1, lanes[1]);
}

// One wave's part of the masks from `first_mask` on, by invocation.
hazard::Lanes lanes_of_wave(const Frame& frame, uint32_t first_mask, unsigned planes,
                            unsigned wave);

class Reporter {
 public:
  using Identify = std::function<Invocation(unsigned wave, unsigned index)>;

  Reporter(Worker& worker, const Frame& frame, Identify identify)
      : worker_(worker), program_(worker.program), frame_(frame), identify_(std::move(identify)) {}

  Invocation identify(unsigned wave, unsigned index) const { return identify_(wave, index); }
  Invocation invocation_at(Origin from, unsigned lane) const;

  void report(const Step& step, unsigned lane, const Finding& finding);
  void report_fault(const Step& step, const Fault& fault);
  void report_out_of_bounds(const Step& step, unsigned lane, uint64_t offset, uint64_t size);
  void report_outside_image(const Step& step, unsigned lane);
  void report_endless(uint32_t block);
  // `block` is the one after the barrier.
  void report_stuck_barrier(unsigned wave, uint32_t block);

  // For a frame that is listening.
  [[gnu::always_inline]] void tell(AccessEvent& event) const {
    if (event.lanes == 0) return;
    event.reporter = this;
    event.order = worker_.order;
    for (AccessListener* listener : worker_.listeners) listener->on_access(event);
  }
  // The same for what the fixed-function hardware reaches, for the chunk that starts at `position`.
  void tell_fixed_function(unsigned position, AccessEvent event) const;

 private:
  uint32_t first_offset(uint32_t block) const;

  Worker& worker_;
  const Program& program_;
  const Frame& frame_;
  Identify identify_;
};

}  // namespace lockstep::emu::lanes
