// The places that accesses are charged to: each instruction, and then the two below.
#pragma once

#include "emu/timing/chip.h"
#include "emu/timing/model.h"

namespace lockstep::emu::timing {

// What the hardware samples, and what it fetches, before a wave starts. No wave waits for those.
inline uint32_t prefetch_site(const Description& code) { return code.instructions.size(); }
inline uint32_t fetch_site(const Description& code) { return code.instructions.size() + 1; }
inline uint32_t site_count(const Description& code) { return code.instructions.size() + 2; }

inline Unit unit_of(const Description& code, uint32_t site) {
  if (site < code.instructions.size()) return code.instructions[site].unit;
  return site == prefetch_site(code) ? Unit::kTexture : Unit::kFetch;
}

// A core has at most one cache for each unit from kMemory to kTexture.
inline constexpr unsigned kNearCaches = 3;
inline std::array<uint32_t, kNearCaches> near_cache_bytes(const Chip& chip) {
  return {chip.near.memory_bytes, chip.near.constant_bytes, chip.near.texture_bytes};
}

// Which of them a unit reads through, if any.
inline std::optional<unsigned> near_cache_of(const Chip& chip, Unit unit) {
  const unsigned index = static_cast<unsigned>(unit) - static_cast<unsigned>(Unit::kMemory);
  if (index >= kNearCaches || near_cache_bytes(chip)[index] == 0) return std::nullopt;
  return index;
}

}  // namespace lockstep::emu::timing
