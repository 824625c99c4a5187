// From the addresses of an access to the lines that it needs and the time that it holds its unit.
#pragma once

#include "emu/lanes/run/listener.h"
#include "emu/timing/patterns.h"
#include "emu/timing/site.h"

namespace lockstep::emu::timing {

// Times that threads add up are whole numbers of ticks, so that their order does not matter.
inline constexpr unsigned kTicksPerCycle = 64;

struct Footprint {
  std::span<Request> lines;  // Each has its row in the chunk as its access.
  uint32_t count = 0;        // Of all the lines, if those above are a sample.
  uint32_t sampled = 0;      // How many of that count they stand for.
  uint32_t extra_ticks = 0;  // Beyond the instruction's own `busy`.
};

class Coalescer {
 public:
  Coalescer(const Description& code, lanes::Shape shape);

  // The lines last until the next call. Unless they are read through a cache of the core, which
  // makes a repeated one free, each comes once for each row.
  Footprint of(const lanes::AccessEvent& event, uint32_t site, bool through_near, bool samples);
  void end_piece() {
    for (Plane& plane : planes_) plane.site = lanes::kNoInstruction;
  }

 private:
  // Most accesses to shared memory repeat the pattern of an earlier one, at another address.
  struct Pattern {
    uint64_t lanes = 0;
    uint32_t bytes = 0;
    bool atomic = false;
    uint32_t ticks = 0;
    LaneWords distances;
  };
  // A wide instruction comes as an event for each plane, and asks once for a line that they share.
  struct Plane {
    uint32_t site = lanes::kNoInstruction;
    uint32_t number = 0;
    std::array<Survey, 2> surveys;  // Of this plane and the one before, by turns.
  };
  class Needs;

  Footprint of_buffer(const lanes::AccessEvent& event, uint32_t site, bool through_near,
                      bool samples);
  Footprint of_image(const lanes::AccessEvent& event, uint32_t site, bool through_near);
  uint32_t shared_ticks(const lanes::AccessEvent& event);
  Tariff tariff_for(uint32_t site, uint32_t bytes) const;
  uint32_t image_ticks(const lanes::AccessEvent& event, uint32_t site) const;

  const Description& code_;
  const Chip& chip_;
  const unsigned wave_size_;
  const unsigned row_lanes_;
  const unsigned row_shift_;
  std::vector<float> own_quad_cycles_;  // By site: what its own `busy` allows for each quad.
  std::vector<Tariff> tariffs_;         // By site, for its last access.
  std::array<std::unique_ptr<Pattern>, 256> patterns_;
  std::array<Plane, lanes::kChunks> planes_{};
  std::vector<Request> needs_;
  // The lines that the row in hand needs, by a hash, each with the number of its row among all.
  std::array<uint64_t, 256> seen_{};
  uint64_t rows_ = 1;
};

}  // namespace lockstep::emu::timing
