#include "emu/raster/scan.h"

namespace lockstep::emu::raster {
namespace {

constexpr uint32_t kLookAhead = 6;
// A slanted triangle fills little of its box, so its columns are found anew for so many rows.
constexpr int32_t kBandSize = 16;

}  // namespace

TileScanner::TileScanner(StageRun* run, const Draw& draw, const Attachments& attachments,
                         const VertexLayout& layout, bool plain)
    : state_(draw.rasterization),
      attachments_(attachments),
      depth_stencil_(draw, attachments, plain),
      cover_(plain ? cover_plainly : vector_cover()) {
  for_each_bit(state_.sample_mask & low_bits(state_.samples),
               [&](unsigned sample) { sample_mask_ |= 15u << 4 * sample; });
  if (run == nullptr) return;
  stage_.emplace(*run, draw, attachments, layout, depth_stencil_);
  tests_early_ = stage_->tests_early();
  needs_perspective_ = stage_->inputs().needs_perspective();
  needs_linear_ = stage_->inputs().needs_linear();
}

void TileScanner::add_counts_to(DrawResult& result) const {
  result.samples_passed += stage_ ? stage_->samples_passed() : samples_passed_;
  if (stage_) result.fragment_invocations += stage_->invocations();
}

void TileScanner::add_quads_to(timing::RasterWork& work) const {
  work.covered_quads += covered_quads_;
  work.passed_quads += passed_quads_;
  work.distinct_quads += distinct_quads_;
}

inline Facet TileScanner::make_facet(const Segment& segment, const Triangle& triangle, int32_t x,
                                     int32_t y) const {
  const ScreenPoint& a = triangle.points[0];
  const ScreenPoint& b = triangle.points[1];
  const ScreenPoint& c = triangle.points[2];
  const std::array<double, 2> to_b{1. * (b.x - a.x), 1. * (b.y - a.y)};
  const std::array<double, 2> to_c{1. * (c.x - a.x), 1. * (c.y - a.y)};
  const std::array<double, 2> to_origin{x - 1. * a.x / kSubpixels, y - 1. * a.y / kSubpixels};
  const double scale = kSubpixels / (to_b[0] * to_c[1] - to_c[0] * to_b[1]);
  const auto plane = [&](double at_a, double at_b, double at_c) {
    const double along_x = ((at_b - at_a) * to_c[1] - (at_c - at_a) * to_b[1]) * scale;
    const double along_y = ((at_c - at_a) * to_b[0] - (at_b - at_a) * to_c[0]) * scale;
    return Plane{static_cast<float>(at_a + along_x * to_origin[0] + along_y * to_origin[1]),
                 static_cast<float>(along_x), static_cast<float>(along_y)};
  };

  Facet facet{.x = x, .y = y, .z = plane(a.z, b.z, c.z), .triangle = &triangle};
  for (unsigned k = 0; k < 3; ++k) facet.corners[k] = &segment.records[triangle.vertices[k]];
  const auto& [u, v, w] = segment.weights[triangle.weights];
  if (needs_perspective_) {
    facet.rcp_w = plane(a.rcp_w, b.rcp_w, c.rcp_w);
    facet.i_over_w = plane(u.i * a.rcp_w, v.i * b.rcp_w, w.i * c.rcp_w);
    facet.j_over_w = plane(u.j * a.rcp_w, v.j * b.rcp_w, w.j * c.rcp_w);
  }
  if (needs_linear_) {
    facet.linear_i = plane(u.linear_i, v.linear_i, w.linear_i);
    facet.linear_j = plane(u.linear_j, v.linear_j, w.linear_j);
  }
  return facet;
}

inline void TileScanner::scan_triangle(const Segment& segment, const Triangle& triangle,
                                       const Box& box) {
  if (box.empty()) return;
  Outline outline(triangle, box, state_.samples, sample_mask_);
  if (box.right - box.left > 8 && outline.misses_box()) return;
  const Facet facet = make_facet(segment, triangle, box.left & ~1, box.top & ~1);
  if (stage_) stage_->start_facet();

  if (!outline.fits_words()) outline.drop_edges_that_miss();
  const CoverRow cover = outline.fits_words() ? cover_ : cover_plainly;
  QuadRow& row = row_;
  row.x = box.left & -kTileSize;
  row.facet = &facet;
  const Box whole = outline.box;
  const bool has_bands = cover != cover_plainly && box.right - box.left > kBandSize;
  for (row.y = facet.y; row.y < box.bottom; row.y += 2) {
    if (has_bands && (row.y - facet.y) % kBandSize == 0) {
      const int32_t top = row.y % kTileSize;
      const Box band = outline.reach({whole.left, top, whole.right, top + kBandSize});
      outline.box.left = band.left;
      outline.box.right = band.right;
    }
    if (outline.box.empty()) continue;
    cover(outline, row);
    if (row.columns == 0) continue;
    covered_in_tile_[row.y % kTileSize / 2] |= row.columns;
    covered_quads_ += count_bits(row.columns);
    if (tests_early_) depth_stencil_.run(row);
    passed_quads_ += count_bits(row.columns);
    if (stage_) {
      stage_->add(row);
    } else {
      for_each_bit(row.columns,
                   [&](unsigned i) { samples_passed_ += count_bits(row.coverage[i]); });
    }
  }
}

// Small triangles jump about the attachments, and the host cannot guess where.
inline void TileScanner::prefetch(const Triangle& triangle) const {
  const Box& box = triangle.box;
  const texture::Surface& depth = attachments_.depth;
  if (depth.empty() || box.bottom - box.top > 8 || triangle.layer != 0) return;
  for (int32_t y = box.top; y < std::min(box.top + 4, box.bottom); ++y)
    __builtin_prefetch(depth.base + depth.offset_of(depth.levels[0], box.left, y, 0), 1, 2);
}

void TileScanner::scan(std::span<const Segment> segments, unsigned tile, const Box& box,
                       uint64_t order) {
  if (stage_) stage_->start_tile(order);
  for (const Segment& segment : segments) {
    for (uint32_t i = segment.bin_starts[tile]; i < segment.bin_starts[tile + 1]; ++i) {
      const Triangle& triangle = segment.triangles[segment.binned[i]];
      if (i + kLookAhead < segment.bin_starts[tile + 1])
        prefetch(segment.triangles[segment.binned[i + kLookAhead]]);
      if (triangle.layer < attachments_.layers)
        scan_triangle(segment, triangle, box & triangle.box);
    }
  }
  if (stage_) stage_->flush();
  for (uint64_t& row : covered_in_tile_) {
    if (row != 0) distinct_quads_ += std::popcount(std::exchange(row, 0));
  }
}

}  // namespace lockstep::emu::raster
