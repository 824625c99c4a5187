// Reads the packets of one submission, and does what they say.
#pragma once

#include "harness/shim/gpu.h"
#include "harness/shim/packet.h"
#include "isa/adreno/registers.h"

namespace lockstep::harness::shim::adreno {

class CommandProcessor {
 public:
  explicit CommandProcessor(Gpu& gpu) : gpu_(gpu) {}

  void run(isa::GpuAddress address, uint32_t dwords, unsigned depth = 0);

 private:
  void set_registers(uint32_t first, std::span<const uint32_t> values);
  void execute(const Packet& packet, unsigned depth);
  void load_state(const Packet& packet);
  void add_memory(const Packet& packet);
  void check_memory(const Packet& packet);
  void dispatch(std::array<uint32_t, 3> workgroups);

  Gpu& gpu_;
  isa::adreno::Registers registers_;
  std::array<uint32_t, isa::adreno::kConstants> constants_{};
  std::array<uint32_t, isa::adreno::kSharedConstants> shared_constants_{};
  std::array<uint32_t, 2 * isa::adreno::kMaxUniformBuffers> uniform_buffers_{};
};

}  // namespace lockstep::harness::shim::adreno
