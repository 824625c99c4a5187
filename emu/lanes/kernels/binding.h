// Finding the descriptor that some lanes name.
#pragma once

#include "emu/lanes/run/group.h"
#include "support/error.h"

namespace lockstep::emu::lanes {

// The lanes of a chunk in which an operand holds `word`.
uint64_t lanes_holding(const Frame& frame, Operand operand, unsigned chunk, uint32_t word);

// Whether every running wave names the descriptor that is bound, as nearly all do.
template <class Resolved>
bool is_bound(const Frame& frame, std::span<const Operand> key, const Binding<Resolved>& binding) {
  uint64_t differs = binding.resolved ? 0 : 1;
  for (size_t i = 0; i < key.size(); ++i) {
    differs |= key[i].lane_mask;
    const uint32_t* const words = frame.chunk(key[i], 0);
    if (key[i].chunk_stride == 0) {
      differs |= words[0] ^ binding.key[i];
      continue;
    }
#pragma GCC unroll 4
    for (size_t chunk = 0; chunk < kChunks; ++chunk) {
      differs |= (words[chunk * key[i].chunk_stride] ^ binding.key[i]) & frame.running[chunk];
    }
  }
  return differs == 0;
}

// Leaves in `binding` the descriptor of the first of `lanes`, and returns those that share it.
template <class Resolved, class Resolve>
uint64_t bind_first_lane(const Frame& frame, std::span<const Operand> key, unsigned chunk,
                         uint64_t lanes, Binding<Resolved>& binding, const Resolve& resolve) {
  const unsigned lane = std::countr_zero(lanes);
  bool known = binding.resolved.has_value();
  for (size_t i = 0; i < key.size(); ++i) {
    const uint32_t word = frame.lane(key[i], chunk, lane);
    if (key[i].is_vector()) lanes &= lanes_holding(frame, key[i], chunk, word);
    known &= binding.key[i] == word;
    binding.key[i] = word;
  }
  if (known) return lanes;
  try {
    binding.resolved.reset();
    binding.resolved = resolve(std::span<const uint32_t>(binding.key).first(key.size()));
  } catch (const Error& error) {
    throw Fault{"descriptor.invalid", std::string("has a bad descriptor: ") + error.what(),
                chunk * kChunkLanes + lane};
  }
  return lanes;
}

}  // namespace lockstep::emu::lanes
