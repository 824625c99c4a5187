// Two by two pixels, in Z order.
#pragma once

#include <cstring>

#include "emu/core/host_vectors.h"
#include "emu/raster/samples.h"
#include "emu/raster/segment.h"
#include "emu/texture/texture.h"

namespace lockstep::emu::raster {

inline constexpr Int4 kQuadX{0, 1, 0, 1};
inline constexpr Int4 kQuadY{0, 0, 1, 1};

inline Float4 to_float(Int4 value) { return __builtin_convertvector(value, Float4); }

// Bit 4 s + p is sample s of pixel p.
using Coverage = uint32_t;
inline constexpr Coverage kEverySample = 0x11111111;

inline unsigned covered_pixels(Coverage coverage) {
  coverage |= coverage >> 16;
  coverage |= coverage >> 8;
  return (coverage | coverage >> 4) & 15;
}

// Places in a quad, in pixels from a facet's origin.
struct Places {
  Float4 x;
  Float4 y;
};

struct Plane {
  float base;
  float along_x;
  float along_y;

  Float4 at(const Places& places) const { return base + (along_x * places.x + along_y * places.y); }
};

// The part of a triangle that is in one tile. Its planes start from a pixel's corner close by,
// which keeps them precise however large the triangle is.
struct Facet {
  int32_t x;
  int32_t y;
  Plane z;
  Plane rcp_w;
  Plane i_over_w;
  Plane j_over_w;
  Plane linear_i;
  Plane linear_j;
  lanes::Corners corners;
  const Triangle* triangle;
};

struct Quad {
  int32_t x;
  int32_t y;
  Coverage coverage;
  uint32_t sample;  // When shading by sample.
  const Facet* facet;

  Places places(SamplePosition position) const {
    return {to_float(x - facet->x + kQuadX) + position.x / 16.f,
            to_float(y - facet->y + kQuadY) + position.y / 16.f};
  }

  // Of one sample of each pixel. They may be outside the surface where a pixel is not covered.
  Int4 offsets(const texture::Surface& surface, unsigned which) const {
    const uint32_t upper =
        surface.offset_of(surface.levels[0], x, y, facet->triangle->layer, which);
    const uint32_t lower = upper + surface.step_down;
    return std::bit_cast<Int4>(
        std::array{upper, upper + surface.step_right, lower, lower + surface.step_right});
  }
};

inline constexpr unsigned kTileQuads = kTileSize / 2;

// The quads of one facet in one row of a tile.
struct QuadRow {
  Quad at(unsigned column) const {
    return {x + 2 * static_cast<int32_t>(column), y, coverage[column], 0, facet};
  }

  alignas(64) std::array<Coverage, kTileQuads> coverage;  // Arbitrary outside `columns`.
  uint64_t columns;                                       // Those that have a sample.
  int32_t x;                                              // Of the tile's first.
  int32_t y;
  const Facet* facet;
};

}  // namespace lockstep::emu::raster
