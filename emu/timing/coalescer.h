// From the addresses of an access to the lines that it needs and the time that it holds its unit.
#pragma once

#include "emu/lanes/run/listener.h"
#include "emu/timing/cache.h"
#include "emu/timing/site.h"

namespace lockstep::emu::timing {

// Times that threads add up are whole numbers of ticks, so that their order does not matter.
inline constexpr unsigned kTicksPerCycle = 64;

struct Footprint {
  struct Need {
    Line line = 0;     // From `first_line`.
    uint32_t row = 0;  // Of the chunk: each is another wave's.
  };

  std::span<const Need> all() const { return {needs.data(), count}; }

  uint32_t extra_ticks = 0;  // Beyond the instruction's own `busy`.
  Line first_line = 0;
  std::vector<Need> needs;  // Each line at most once for each row, in the order of the rows,
  size_t count = 0;         // and then room for more.
};

class Coalescer {
 public:
  Coalescer(const Description& code, lanes::Shape shape);

  // The result lasts until the next call.
  const Footprint& of(const lanes::AccessEvent& event, uint32_t site);

 private:
  using Words = std::array<uint32_t, lanes::kChunkLanes>;

  // Most accesses repeat the pattern of an earlier one, at another address.
  struct Pattern {
    uint32_t site = ~uint32_t{0};
    uint32_t bytes = 0;
    uint64_t lanes = 0;
    Words offsets;  // From a line boundary below the first lane's.
    Footprint footprint;
  };

  const Footprint& of_buffer(const lanes::AccessEvent& event, uint32_t site);
  const Footprint& of_image(const lanes::AccessEvent& event, uint32_t site);
  uint32_t shared_ticks(const Pattern& pattern, bool atomic) const;
  uint32_t line_ticks(const Pattern& pattern) const;
  uint32_t buffer_ticks(const Pattern& pattern) const;
  uint32_t image_ticks(const lanes::AccessEvent& event, uint32_t site) const;
  float own_quad_cycles(uint32_t site) const;
  class Needs;

  const Description& code_;
  const Chip& chip_;
  const unsigned wave_size_;
  const unsigned row_lanes_;
  const unsigned row_shift_;
  std::array<std::unique_ptr<Pattern>, 256> patterns_;
  Footprint image_;
  // The lines that the row in hand needs, by a hash, each with the number of its row among all.
  std::array<uint64_t, 256> seen_{};
  uint64_t rows_ = 1;
};

}  // namespace lockstep::emu::timing
