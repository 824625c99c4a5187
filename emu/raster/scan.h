#pragma once

#include "emu/raster/coverage.h"
#include "emu/raster/fragment/fragment_stage.h"

namespace lockstep::emu::raster {

// Finds the quads that triangles cover in a tile, and passes them on. One thread has it.
class TileScanner {
 public:
  // Without a fragment shader, `run` is null, and only depth and stencil are written.
  TileScanner(StageRun* run, const Draw& draw, const Attachments& attachments,
              const VertexLayout& layout, bool plain);

  void scan(std::span<const Segment> segments, unsigned tile, const Box& box, uint64_t order);
  void add_counts_to(DrawResult& result) const;
  void add_quads_to(timing::RasterWork& work) const;

 private:
  void prefetch(const Triangle& triangle) const;
  void scan_triangle(const Segment& segment, const Triangle& triangle, const Box& box);
  Facet make_facet(const Segment& segment, const Triangle& triangle, int32_t x, int32_t y) const;

  const Rasterization& state_;
  const Attachments& attachments_;
  const DepthStencilTest depth_stencil_;
  const CoverRow cover_;
  QuadRow row_{};
  std::optional<FragmentStage> stage_;
  bool tests_early_ = true;
  bool needs_perspective_ = false;
  bool needs_linear_ = false;
  Coverage sample_mask_ = 0;
  uint64_t samples_passed_ = 0;

  uint64_t covered_quads_ = 0;
  uint64_t passed_quads_ = 0;
  uint64_t distinct_quads_ = 0;
  std::array<uint64_t, kTileQuads> covered_in_tile_{};  // A bit for each quad.
};

}  // namespace lockstep::emu::raster
