#pragma once

#include "emu/lanes/run/group.h"

namespace lockstep::emu::lanes {

// One lane's place in memory for an atomic, or null to leave it out.
using AtomicPlaces = std::array<uint8_t*, kChunkLanes>;

// Applies an atomic to the lanes of a chunk in order. `data` is in the order of AtomicSource.
// `contended` says that other threads may be at the same memory.
void run_atomics(const Step& step, Frame& frame, unsigned chunk, uint64_t lanes, Atomic op,
                 const AtomicPlaces& places, const Operand* data, bool contended);

}  // namespace lockstep::emu::lanes
