// Runs PM4 packets: registers, dispatches, draws, and the command processor's own copies and
// writes. Caches and engines are always idle and coherent here, so flushes and waits for them are
// done at once. Packets and fields are named as in Mesa's src/amd/common/sid.h.
#pragma once

#include "harness/shim/gcn/graphics.h"

namespace lockstep::harness::shim::gcn {

class CommandProcessor {
 public:
  explicit CommandProcessor(Gpu& gpu)
      : gpu_(gpu), registers_(gpu.target()), graphics_(gpu, registers_) {}

  // Throws an error that names a packet or a register that is not emulated.
  void run(isa::GpuAddress address, uint32_t dwords, unsigned depth = 0);

 private:
  void execute(const Packet& packet);
  void set_register(uint32_t first, uint32_t index, uint32_t value);
  void set_register_pairs(uint32_t first, const Packet& packet);
  void set_registers(uint32_t first, const Packet& packet);
  void load_registers(uint32_t first, const Packet& packet);
  void set_predication(const Packet& packet);
  void write_event(const Packet& packet);
  void dispatch(std::array<uint32_t, 3> end, uint32_t initiator);
  void dispatch_indirect(const Packet& packet);
  void dma_data(const Packet& packet);
  void write_data(const Packet& packet);
  void copy_data(const Packet& packet);
  void release_mem(const Packet& packet);
  void wait_reg_mem(const Packet& packet);

  Gpu& gpu_;
  RegisterFile registers_;
  GraphicsPipeline graphics_;
  isa::GpuAddress indirect_base_{};
  bool skips_predicated_ = false;
};

}  // namespace lockstep::harness::shim::gcn
