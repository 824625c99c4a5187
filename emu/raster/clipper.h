#pragma once

#include "emu/raster/segment.h"

namespace lockstep::emu::raster {

// A point of a primitive in clip space, with the weights of its second and third vertex.
struct ClipPoint {
  std::array<double, 4> position{};
  double i = 0;
  double j = 0;
};

// The planes that cut primitives: four sides, near and far, and the shader's clip distances.
class Clipper {
 public:
  // Set for each plane that a vertex is outside of, and then for each negative cull distance.
  using Outcode = uint32_t;
  static constexpr Outcode kCutting = (1 << 14) - 1;
  static constexpr Outcode kNotFinite = 1u << 31;

  // The sides are at `guard` times the viewport's, since the scissor cuts a triangle more cheaply.
  Clipper(const Rasterization& state, const Interface& vertex_shader, const VertexLayout& layout,
          std::array<float, 2> guard);

  Outcode classify(const uint32_t* record) const;

  // Leaves what is inside the planes: of a polygon or, given two points, of a line.
  void clip(Outcode planes, const lanes::Corners& records, std::vector<ClipPoint>& points) const;

 private:
  double distance(unsigned plane, const lanes::Corners& records, const ClipPoint& point) const;

  std::array<float, 2> guard_;
  bool clips_depth_;
  float near_;  // As a multiple of w.
  unsigned clip_distances_;
  std::vector<uint16_t> distance_slots_;
};

}  // namespace lockstep::emu::raster
