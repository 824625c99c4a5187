#include "isa/adreno/launch.h"

#include <algorithm>

#include "support/bits.h"

namespace lockstep::isa::adreno {
namespace {

// Resources are handed to pairs of waves.
constexpr unsigned kWaveGranule = 2;

}  // namespace

unsigned occupancy(const ShaderControl& control) {
  const auto limit = [](unsigned available, unsigned used) {
    return used == 0 ? kMaxWaves : available / used * kWaveGranule;
  };
  return std::min(
      {kMaxWaves, limit(control.model->register_file, control.registers * control.wave_size() / 64),
       limit(kMaxBranchDepth, 2 * control.branch_stack)});
}

unsigned waves_per_workgroup(const ComputeState& state) {
  const auto& [x, y, z] = state.local_size;
  return divide_up(x * y * z, state.control.wave_size());
}

unsigned occupancy(const ComputeState& state) {
  const unsigned workgroups = kLocalMemoryBytes / state.shared_bytes();
  return std::min(occupancy(state.control),
                  workgroups * align_up(waves_per_workgroup(state), kWaveGranule));
}

}  // namespace lockstep::isa::adreno
