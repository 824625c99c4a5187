// A run of a draw's primitives, on its way from the vertex shader to the tiles of the screen.
#pragma once

#include "emu/lanes/kernels/frame.h"
#include "emu/raster/draw.h"

namespace lockstep::emu::raster {

inline constexpr int kSubpixels = 1 << kSubpixelBits;
inline constexpr int kTileSize = 128;

// Pixels, with the right and bottom left out.
struct Box {
  int32_t left = 0;
  int32_t top = 0;
  int32_t right = 0;
  int32_t bottom = 0;

  bool empty() const { return left >= right || top >= bottom; }
  Box operator&(const Box& other) const {
    return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
            std::min(bottom, other.bottom)};
  }
};

// Cut to the largest framebuffer.
inline Box box_of(const Rectangle& rectangle) {
  const auto edge = [](int64_t pixel) -> int32_t {
    return std::clamp<int64_t>(pixel, 0, kMaxFramebufferSize);
  };
  const auto& [x, y, width, height] = rectangle;
  return {edge(x), edge(y), edge(int64_t{x} + width), edge(int64_t{y} + height)};
}

// Where the last stage's outputs go in the record of a vertex. The position comes first.
struct VertexLayout {
  VertexLayout(std::span<const uint16_t> outputs, const Interface* fragment_shader);

  std::array<uint16_t, lanes::output::kCount> slots{};
  unsigned words = 4;
};

struct ScreenPoint {
  int32_t x = 0;  // In subpixels.
  int32_t y = 0;
  float z = 0;
  float rcp_w = 1;
};

// How much of a primitive's second and third vertex a point has.
struct Weights {
  float i = 0;
  float j = 0;
  float linear_i = 0;
  float linear_j = 0;
};

// Points, lines and clipped polygons all end as these. Varyings are never clipped or copied: they
// stay those of the primitive's own vertices, and the corners carry weights.
struct Triangle {
  std::array<ScreenPoint, 3> points;  // Clockwise on the screen.
  std::array<uint32_t, 3> vertices;   // Words into Segment::records.
  uint32_t weights;                   // Into Segment::weights.
  uint32_t primitive;
  uint16_t layer;
  bool front;
  uint8_t viewport;
  Box box;
};

struct Segment {
  uint64_t first_primitive = 0;   // Counted through the instances.
  std::vector<uint32_t> corners;  // Each primitive's vertices, by their place among the records.
  std::vector<uint32_t> records;
  std::vector<uint32_t> ids;  // Of the primitives, unless they are simply counted.
  std::vector<Triangle> triangles;
  std::vector<std::array<Weights, 3>> weights;

  // The triangles that may touch tile t are `binned[bin_starts[t]]` up to the next tile's.
  std::vector<uint32_t> bin_starts;
  std::vector<uint32_t> binned;
};

// The tiles that cover the area drawn to.
struct Tiling {
  explicit Tiling(const Box& area)
      : area(area),
        first_column(area.left / kTileSize),
        first_row(area.top / kTileSize),
        columns(area.empty() ? 0 : (area.right - 1) / kTileSize - first_column + 1),
        rows(area.empty() ? 0 : (area.bottom - 1) / kTileSize - first_row + 1) {}

  unsigned count() const { return columns * rows; }
  Box box(int tile) const {
    const int32_t left = (first_column + tile % columns) * kTileSize;
    const int32_t top = (first_row + tile / columns) * kTileSize;
    return {left, top, left + kTileSize, top + kTileSize};
  }

  Box area;
  int32_t first_column;
  int32_t first_row;
  int32_t columns;
  int32_t rows;
};

}  // namespace lockstep::emu::raster
