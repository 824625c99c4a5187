// Simplify and select.
#pragma once

#include "compiler/regalloc/graph/compounds.h"
#include "compiler/regalloc/unit_set.h"

namespace lockstep::compiler::regalloc::graph {

// All in units.
struct Limits {
  uint32_t needed = 0;  // The peak pressure. Rotating within it costs no extra register.
  uint32_t budget = 0;
  uint32_t ceiling = 0;
  uint32_t narrow_end = 0;
};

// By value: its first unit, or kNowhere if it is spilled.
using Places = std::vector<uint32_t>;

// The compounds in the order in which to colour them. One that is sure to find room among those
// before it is put as late as it can be. When there is none, the cheapest to spill goes next, since
// it may still find room (Briggs's optimistic colouring).
std::vector<uint32_t> simplify(const Intervals& intervals, const Compounds& compounds,
                               const Limits& limits);

// A compound that finds no room is taken apart, and its values try one by one.
Places select(const mir::Program& program, const mir::RegisterFile& file,
              const Intervals& intervals, const Compounds& compounds,
              std::span<const uint32_t> order, const Limits& limits);

}  // namespace lockstep::compiler::regalloc::graph
