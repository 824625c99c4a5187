// Which waves of a launch are recorded. The replay's time and memory are bounded by recording few,
// and the choice depends on nothing but the launch.
#pragma once

#include <deque>
#include <map>

#include "emu/timing/recording.h"

namespace lockstep::emu::timing {

// Each thread has one.
class Sampler {
 public:
  explicit Sampler(const Description& description) : description_(description) {}

  const Chip& chip() const { return description_.chip; }

  // For a dispatch: all of the first core's workgroups, or a few spread runs of them. Null for the
  // rest.
  WaveRecord* compute_wave(uint64_t workgroup, uint64_t workgroups, uint32_t waves_per_workgroup);

  // For a draw, whose size is not known until it ends: the first waves of a few scattered pieces of
  // it.
  WaveRecord* graphics_wave(uint64_t piece);

  // The threads' records, in order. For a draw, give the number of waves that it ran.
  static std::vector<WaveRecord> merge(std::span<Sampler* const> samplers,
                                       std::optional<uint64_t> graphics_waves);

 private:
  const Description& description_;
  std::map<uint64_t, std::deque<WaveRecord>> records_;
};

}  // namespace lockstep::emu::timing
