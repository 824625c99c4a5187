// The unit that writes transform feedback. ANV also copies memory with it.
#pragma once

#include "harness/shim/fixed_function.h"
#include "harness/shim/gen/state.h"

namespace lockstep::harness::shim::gen {

class StreamOutput {
 public:
  void set_buffer(unsigned index, Packet packet);

  // Both are empty if the unit is off.
  emu::raster::FeedbackBuffers buffers(const State& state) const;
  static std::vector<isa::Capture> captures(const State& state);

  FeedbackOffsets offsets{};  // The SO_WRITE_OFFSET registers.

 private:
  std::array<isa::BufferView, isa::kFeedbackBuffers> buffers_{};
};

}  // namespace lockstep::harness::shim::gen
