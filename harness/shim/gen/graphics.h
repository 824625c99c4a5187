// The 3D pipeline: a 3DPRIMITIVE, with the state as it stands, becomes a draw on the emulator.
#pragma once

#include "harness/shim/gen/stream_output.h"
#include "harness/shim/gen/vertex_fetch.h"

namespace lockstep::harness::shim::gen {

class GraphicsPipeline {
 public:
  // In the order of a 3DPRIMITIVE's dwords.
  struct Parameters {
    uint32_t count;
    uint32_t first;
    uint32_t instances;
    uint32_t first_instance;
    uint32_t vertex_offset;
    std::array<uint32_t, 3> extended;
  };

  GraphicsPipeline(Gpu& gpu, State& state) : gpu_(gpu), state_(state) {}

  // Throws for a command that is not emulated.
  void set_state(Packet command);
  void draw(const Parameters& parameters, bool indexed);
  uint64_t samples_passed() const { return samples_passed_; }
  FeedbackOffsets& feedback_offsets() { return stream_output_.offsets; }

 private:
  emu::raster::Geometry geometry(const Parameters& parameters, bool indexed) const;

  Gpu& gpu_;
  State& state_;
  VertexFetch fetch_;
  StreamOutput stream_output_;
  uint64_t samples_passed_ = 0;
};

}  // namespace lockstep::harness::shim::gen
