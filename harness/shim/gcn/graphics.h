// The graphics pipeline: draw packets, with the registers as they stand, become draws on the
// emulator.
#pragma once

#include "harness/shim/fixed_function.h"
#include "harness/shim/gcn/register_file.h"
#include "harness/shim/gpu.h"
#include "harness/shim/packet.h"

namespace lockstep::harness::shim::gcn {

class GraphicsPipeline {
 public:
  GraphicsPipeline(Gpu& gpu, RegisterFile& registers) : gpu_(gpu), registers_(registers) {}

  void set_index_base(isa::GpuAddress address) { index_base_ = address; }
  void set_index_count(uint32_t count) { index_count_ = count; }

  void draw_auto(const Packet& packet);
  void draw_indexed(const Packet& packet);
  // For one draw or several, whose parameters lie from `base` on.
  void draw_indirect(const Packet& packet, isa::GpuAddress base, bool indexed);
  void update_feedback_buffer(const Packet& packet);
  // For occlusion queries.
  void write_sample_counts(isa::GpuAddress address);

 private:
  emu::raster::Indices indices(isa::GpuAddress address, uint32_t count) const;
  emu::raster::FeedbackBuffers feedback() const;
  void draw(emu::raster::Geometry geometry);

  Gpu& gpu_;
  RegisterFile& registers_;
  isa::GpuAddress index_base_{};
  uint32_t index_count_ = 0;
  uint64_t samples_passed_ = 0;
  FeedbackOffsets feedback_offsets_{};
};

}  // namespace lockstep::harness::shim::gcn
