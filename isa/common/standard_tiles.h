// Intel's Yf and Ys tiles, whose shape follows from the size of a block. A chain's smallest levels
// share one tile, the mip tail.
#pragma once

#include <optional>

#include "isa/common/surface.h"

namespace lockstep::isa {

struct StandardTile {
  bool is_large = false;  // Ys, of 64 KiB. Yf has 4.
  bool is_thick = false;  // It spans slices of a 3D image.
  uint8_t log2_block_bytes = 0;

  // Each kind has a Tiling of its own, after the named ones.
  static std::optional<StandardTile> of(Tiling tiling);
  Tiling tiling() const;

  uint32_t bytes() const { return is_large ? 1 << 16 : 1 << 12; }
  // Here and below, x counts bytes.
  Extent size() const;
  // Bits of the coordinates beyond the tile's size are left out.
  uint32_t offset_of(uint32_t x, uint32_t y, uint32_t z) const;
  // Of the level that is so many after the tail's first. Throws if the tail is not so long.
  std::array<uint32_t, 3> tail_origin(unsigned level) const;
};

}  // namespace lockstep::isa
