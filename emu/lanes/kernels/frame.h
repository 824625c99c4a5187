// What a kernel works on: the storage of one group of waves.
#pragma once

#include "emu/lanes/run/lane_bits.h"

namespace lockstep::emu::lanes {

class Group;
struct LoadSite;

// The varyings of a primitive's three vertices, the provoking one first.
using Corners = std::array<const uint32_t*, 3>;

inline constexpr unsigned kGroupQuads = kGroupLanes / 4;
inline constexpr uint16_t kNoSlot = 0xffff;

struct Primitives {
  // Where each varying word is among a corner's, or kNoSlot if the vertex shader never writes it.
  const uint16_t* slots = nullptr;
  std::array<Corners, kMaxPlanes * kGroupQuads> corners;
  uint32_t count = 0;
  // By plane and lane. In a host vector, none is before the first lane's, or a vector's width
  // after.
  alignas(64) std::array<uint32_t, kMaxPlanes * kGroupLanes> of_lane{};
};

struct Frame {
  uint32_t* chunk(Operand operand, unsigned chunk) const {
    return words + operand.offset + chunk * operand.chunk_stride;
  }
  uint32_t lane(Operand operand, unsigned chunk, unsigned lane) const {
    return this->chunk(operand, chunk)[lane & operand.lane_mask];
  }
  // `lane` counts through the whole group.
  uint32_t lane(Operand operand, unsigned lane) const {
    return this->lane(operand, lane / kChunkLanes, lane);
  }
  uint64_t enabled(const Step& step, unsigned chunk) const {
    return masks[step.under][chunk] & running[chunk];
  }
  void write_mask(const Step& step, unsigned chunk, uint64_t bits) const {
    uint64_t& old = masks[step.dst.offset][chunk];
    old ^= (old ^ bits) & enabled(step, chunk);
  }

  LaneBits running{};  // Every lane of the waves that are in this block.
  uint32_t* words = nullptr;
  LaneBits* masks = nullptr;
  unsigned row_lanes = kChunkLanes;
  FloatMode float_mode;
  bool listening = false;  // The worker has a listener to tell of accesses.
  const Program* program = nullptr;
  const Primitives* primitives = nullptr;
  Group* group = nullptr;
  uint32_t skipped_steps = 0;  // A kernel sets it if it has done the work of those after it.
  LoadSite* sites = nullptr;
  bool loaded_outside = false;  // Some site has a lane that is not inside.
};

}  // namespace lockstep::emu::lanes
