// Reads the packets of one submission, and does what they say. It renders only directly to memory.
#pragma once

#include "harness/shim/adreno/context.h"
#include "harness/shim/adreno/stream_out.h"
#include "isa/adreno/packets.h"

namespace lockstep::harness::shim::adreno {

class CommandProcessor {
 public:
  explicit CommandProcessor(Gpu& gpu) : gpu_(gpu), context_(gpu) {}

  void run(isa::GpuAddress address, uint32_t dwords, unsigned depth = 0);

 private:
  // Packets that the driver has named ahead, to be run at the next draw.
  struct Group {
    isa::GpuAddress address{};
    uint32_t dwords = 0;
    bool in_binning = false;
    bool in_direct_rendering = false;
    bool is_pending = false;
  };

  void execute(const Packet& packet, unsigned depth);
  void write_event(const Packet& packet);
  void count_samples(const Packet& packet);
  void add_memory(const Packet& packet);
  void check_memory(const Packet& packet);
  void transfer_register(const Packet& packet);
  void dispatch(std::array<uint32_t, 3> workgroups);
  void set_groups(const Packet& packet, unsigned depth);
  void run_groups(unsigned depth);
  void draw_directly(const Packet& packet);
  void draw_indirectly(const Packet& packet);
  void draw_captured(const Packet& packet);
  void draw(const Packet& packet, emu::raster::Geometry geometry);

  Gpu& gpu_;
  Context context_;
  StreamOut stream_out_{gpu_, context_};
  std::array<Group, isa::adreno::pm4::draw_state::kGroups> groups_;
  uint32_t predicates_ = 0;
  uint64_t samples_passed_ = 0;
};

}  // namespace lockstep::harness::shim::adreno
