// The media pipeline, which runs compute work: its packets become launches on the emulator.
#pragma once

#include "harness/shim/gpu.h"
#include "harness/shim/packet.h"
#include "isa/gen/launch.h"

namespace lockstep::harness::shim::gen {

// The 48-bit address in two dwords, less the flags in its low bits.
isa::GpuAddress address_in(Packet packet, unsigned dword, unsigned flag_bits = 2);

class MediaPipeline {
 public:
  explicit MediaPipeline(Gpu& gpu) : gpu_(gpu) {}

  void set_bases(Packet state_base_address);
  void set_front_end(Packet media_vfe_state);
  void load_constants(Packet media_curbe_load);
  void load_descriptors(Packet media_interface_descriptor_load);
  // With `indirect_size`, that replaces the packet's own.
  void walk(Packet gpgpu_walker, std::optional<std::array<uint32_t, 3>> indirect_size);

 private:
  std::vector<uint32_t> read_dynamic_state(Packet load) const;

  Gpu& gpu_;
  isa::gen::Bindings bindings_;
  isa::GpuAddress instruction_base_{};
  uint32_t scratch_bytes_ = 0;
  std::vector<uint32_t> constants_;
  std::vector<uint32_t> descriptors_;
};

}  // namespace lockstep::harness::shim::gen
