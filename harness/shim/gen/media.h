// The media pipeline, which runs compute work: its packets become launches on the emulator.
#pragma once

#include "harness/shim/gen/state.h"

namespace lockstep::harness::shim::gen {

class MediaPipeline {
 public:
  MediaPipeline(Gpu& gpu, const State& state) : gpu_(gpu), state_(state) {}

  void set_front_end(Packet media_vfe_state);
  void load_constants(Packet media_curbe_load);
  void load_descriptors(Packet media_interface_descriptor_load);
  // With `indirect_size`, that replaces the packet's own.
  void walk(Packet gpgpu_walker, std::optional<std::array<uint32_t, 3>> indirect_size);

 private:
  std::vector<uint32_t> read_dynamic_state(Packet load) const;

  Gpu& gpu_;
  const State& state_;
  uint32_t scratch_bytes_ = 0;
  std::vector<uint32_t> constants_;
  std::vector<uint32_t> descriptors_;
};

}  // namespace lockstep::harness::shim::gen
