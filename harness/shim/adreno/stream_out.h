// Transform feedback, which the chip does in fixed-function hardware. Offsets live in registers.
#pragma once

#include "harness/shim/adreno/context.h"

namespace lockstep::harness::shim::adreno {

class StreamOut {
 public:
  StreamOut(Gpu& gpu, Context& context) : gpu_(gpu), context_(context) {}

  emu::raster::FeedbackBuffers buffers() const;
  void advance(const emu::raster::Draw& draw, const emu::raster::DrawResult& result);
  // These two are events. Each writes to an address that a register has.
  void write_offset(unsigned buffer);
  void write_counts();

 private:
  struct Counts {
    uint64_t captured = 0;
    uint64_t generated = 0;
  };

  Gpu& gpu_;
  Context& context_;
  std::array<Counts, isa::kStreams> counts_;
};

}  // namespace lockstep::harness::shim::adreno
