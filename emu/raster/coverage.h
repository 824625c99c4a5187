#pragma once

#include "emu/raster/quad.h"

namespace lockstep::emu::raster {

// A triangle's edge function. It is not negative at any place that the triangle owns.
struct Edge {
  // In subpixels from the corner of the tile.
  int64_t at(int64_t x, int64_t y) const { return base + along_x * x + along_y * y; }

  int64_t base;
  int64_t along_x;
  int64_t along_y;
};

// Which samples a triangle covers within a box in one tile.
struct Outline {
  Outline(const Triangle& triangle, const Box& pixels, unsigned samples, Coverage sample_mask)
      : samples(samples), sample_mask(sample_mask) {
    const int32_t x = pixels.left & -kTileSize;
    const int32_t y = pixels.top & -kTileSize;
    box = {pixels.left - x, pixels.top - y, pixels.right - x, pixels.bottom - y};
    for (unsigned k = 0; k < 3; ++k) {
      const ScreenPoint& from = triangle.points[k];
      const ScreenPoint& to = triangle.points[k == 2 ? 0 : k + 1];
      Edge& edge = edges[k] = {0, from.y - to.y, to.x - from.x};
      // A place on an edge belongs to the triangle only if that is a left or a top edge.
      const bool owns_edge = 2 * edge.along_x + (edge.along_y > 0 ? 1 : 0) > 0;
      edge.base = edge.at(x * kSubpixels - from.x, y * kSubpixels - from.y) - (owns_edge ? 0 : 1);
    }
  }

  // A long edge mostly passes far from the tile, and need not keep the rest from fitting words.
  void drop_edges_that_miss() {
    for (Edge& edge : edges) {
      if (edge.at((edge.along_x > 0 ? box.left : box.right) * kSubpixels,
                  (edge.along_y > 0 ? box.top : box.bottom) * kSubpixels) >= 0)
        edge = {};
    }
  }

  bool misses_box() const {
    return std::ranges::any_of(edges, [&](const Edge& edge) {
      return edge.at((edge.along_x > 0 ? box.right : box.left) * kSubpixels,
                     (edge.along_y > 0 ? box.bottom : box.top) * kSubpixels) < 0;
    });
  }

  // The columns of `within` in which the triangle may have samples. There may be none.
  Box reach(Box within) const {
    for (const Edge& edge : edges) {
      if (edge.along_x == 0) continue;
      const int64_t most = edge.at(0, (edge.along_y > 0 ? within.bottom : within.top) * kSubpixels);
      const auto crossing = static_cast<int32_t>(
          std::clamp<int64_t>(-most / edge.along_x >> kSubpixelBits, -1, kTileSize));
      if (edge.along_x > 0) within.left = std::max(within.left, crossing);
      if (edge.along_x < 0) within.right = std::min(within.right, crossing + 1);
    }
    return within;
  }

  // Whether the functions change slowly enough to fit 32 bits along a row of a tile.
  bool fits_words() const {
    int64_t sizes = 0;
    for (const Edge& edge : edges) sizes |= std::abs(edge.along_x) | std::abs(edge.along_y);
    return sizes < (1 << 29) / kTileSize;
  }

  // The samples of a row of quads that the mask and the box's top and bottom allow.
  Coverage allowed_in_row(int32_t y) const {
    const unsigned pixels = (y >= box.top ? 0b0011 : 0) | (y + 1 < box.bottom ? 0b1100 : 0);
    return sample_mask & pixels * kEverySample;
  }

  std::array<Edge, 3> edges;
  Box box;  // From the corner of the tile.
  unsigned samples;
  Coverage sample_mask;
};

// These set a row's coverage and columns.
using CoverRow = void (*)(const Outline& outline, QuadRow& row);
// One sample at a time, for any outline.
void cover_plainly(const Outline& outline, QuadRow& row);
// A vector of quads at a time, for an outline that fits words.
CoverRow vector_cover();

}  // namespace lockstep::emu::raster
