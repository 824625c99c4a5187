#pragma once

#include "emu/raster/clipper.h"

namespace lockstep::emu::raster {

// Turns a segment's shaded primitives into triangles on the screen, sorted into tiles.
class PrimitiveSetup {
 public:
  // What the primitives come from.
  struct Source {
    const Interface& last_stage;
    unsigned corners = 3;
    uint64_t primitives_per_instance = 0;
  };

  PrimitiveSetup(const Draw& draw, const Source& source, const VertexLayout& layout,
                 const Tiling& tiling);

  void run(Segment& segment);
  void add_counts_to(DrawResult& result) const;

 private:
  struct Corner {
    ScreenPoint point;
    Weights weights;
  };

  ScreenPoint project(float x, float y, float z, float w) const;
  void choose_viewport(uint32_t index);
  void project_vertex(size_t vertex);
  float output(unsigned corner, unsigned word, float otherwise) const;
  void add_primitive(const uint32_t* vertices);
  void clip_and_project(Clipper::Outcode planes);
  bool face(int64_t area);
  float depth_bias(const ScreenPoint& a, const ScreenPoint& b, const ScreenPoint& c) const;
  void add_polygon();
  void add_rectangle(std::array<ScreenPoint, 3> points);
  void add_line(const Corner& from, const Corner& to);
  void add_bresenham_line(const Corner& from, const Corner& to);
  void add_point(Corner centre, float size, bool with_coordinates);
  void give_point_coordinates();
  void add_fan(std::span<const Corner> corners);
  void add_triangle(const std::array<ScreenPoint, 3>& points, uint32_t weights);
  void bin();

  const Draw& draw_;
  const Rasterization& state_;
  const Source source_;
  const VertexLayout& layout_;
  const Tiling& tiling_;
  const bool fills_;
  const Clipper clipper_;
  Viewport viewport_;  // These two are of the primitive in hand.
  Box bounds_;

  uint64_t shaded_vertices_ = 0;
  uint64_t kept_primitives_ = 0;

  Segment* segment_ = nullptr;
  std::vector<Clipper::Outcode> outcodes_;
  std::vector<ScreenPoint> points_;
  Triangle triangle_{};  // What the triangles of the primitive in hand share.
  std::vector<ClipPoint> clipped_;
  std::vector<Corner> polygon_;
};

}  // namespace lockstep::emu::raster
