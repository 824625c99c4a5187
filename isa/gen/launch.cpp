#include "isa/gen/launch.h"

#include <algorithm>
#include <bit>

namespace lockstep::isa::gen {
namespace {

uint32_t power_of_two_kilobytes(uint32_t bytes) {
  return bytes == 0 ? 0 : std::bit_ceil(std::max(bytes, 1024u));
}

}  // namespace

FragmentPayload fragment_payload(const FragmentState& state) {
  const unsigned half_count = state.simd == 32 ? 2 : 1;
  const unsigned per_dword = state.simd == 8 ? 1 : 2;
  unsigned next = 1;
  const auto take = [&](bool enabled, unsigned registers) -> uint8_t {
    if (!enabled) return 0;
    next += registers;
    return next - registers;
  };

  FragmentPayload payload;
  for (unsigned h = 0; h < half_count; ++h) payload.halves[h].quads = take(true, 1);
  for (unsigned h = 0; h < half_count; ++h) {
    FragmentPayload::Half& half = payload.halves[h];
    for (unsigned mode = 0; mode < kBarycentricCount; ++mode) {
      half.barycentrics[mode] = take((state.barycentrics >> mode) & 1, 2 * per_dword);
    }
    half.source_depth = take(state.uses_source_depth, per_dword);
    half.source_w = take(state.uses_source_w, per_dword);
    half.position_offset = take(state.uses_position_offset, 1);
    half.coverage_mask = take(state.uses_coverage_mask, per_dword);
  }
  payload.constants = next;
  payload.attributes = payload.constants + state.constant_registers;
  payload.end = payload.attributes + 2 * state.attributes.count;
  return payload;
}

uint32_t shared_allocation(uint32_t bytes) { return power_of_two_kilobytes(bytes); }
uint32_t scratch_allocation(uint32_t bytes) { return power_of_two_kilobytes(bytes); }

unsigned resident_workgroups(const ComputeState& state) {
  unsigned count = state.model->subslice_threads() / std::max(state.threads, 1u);
  if (state.shared_bytes != 0) {
    count = std::min(count, kMaxSharedBytes / shared_allocation(state.shared_bytes));
  }
  return state.barrier ? std::min(count, state.model->barriers_per_subslice) : count;
}

}  // namespace lockstep::isa::gen
