#pragma once

#include "emu/raster/draw.h"

namespace lockstep::emu::raster {

// The primitives of one instance.
struct Assembly {
  unsigned corners = 3;
  // Each primitive's vertex indices, the provoking one first.
  std::vector<uint32_t> indices;
  uint64_t vertices = 0;  // That were read, without restarts.

  uint64_t primitives() const { return indices.size() / corners; }
};

Assembly assemble(const Geometry& geometry, const Memory& memory);

}  // namespace lockstep::emu::raster
