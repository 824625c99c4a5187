#include "emu/raster/scan.h"

namespace lockstep::emu::raster {
namespace {

using Long2 = int64_t __attribute__((vector_size(16)));

constexpr uint32_t kLookAhead = 6;

// A triangle's three edge functions. None is negative at a place that the triangle owns.
class Edges {
 public:
  // Places are then in subpixels from the corner of pixel x, y.
  Edges(const Triangle& triangle, int32_t x, int32_t y) {
    for (unsigned k = 0; k < 3; ++k) {
      const ScreenPoint& from = triangle.points[k];
      const ScreenPoint& to = triangle.points[k == 2 ? 0 : k + 1];
      along_x_[k] = from.y - to.y;
      along_y_[k] = to.x - from.x;
      // A place on an edge belongs to the triangle only if that is a left or a top edge.
      const bool owns_edge = 2 * along_x_[k] + (along_y_[k] > 0 ? 1 : 0) > 0;
      base_[k] = along_x_[k] * (x * kSubpixels - from.x) + along_y_[k] * (y * kSubpixels - from.y) -
                 (owns_edge ? 0 : 1);
    }
  }

  bool misses(int64_t width, int64_t height) const {
    for (unsigned k = 0; k < 3; ++k) {
      const int64_t best =
          std::max<int64_t>(along_x_[k], 0) * width + std::max<int64_t>(along_y_[k], 0) * height;
      if (base_[k] + best < 0) return true;
    }
    return false;
  }

  // Narrows a row of quads, whose corner is at y, to those that the triangle may touch.
  void narrow(int64_t y, size_t& first, size_t& end) const {
    constexpr int64_t kQuad = 2 * kSubpixels;
    for (unsigned k = 0; k < 3; ++k) {
      const int64_t step = along_x_[k] * kQuad;
      // The most that the function is in the first quad.
      const int64_t best = base_[k] + along_y_[k] * y + std::max<int64_t>(along_y_[k] * kQuad, 0) +
                           std::max<int64_t>(step, 0);
      if (step > 0 && best + step * static_cast<int64_t>(first) < 0)
        first = (step - 1 - best) / step;
      if (step < 0 && best + step * static_cast<int64_t>(end - 1) < 0)
        end = best < 0 ? 0 : best / -step + 1;
    }
  }

  // Whether the triangle owns every place within so many subpixels.
  bool holds(int64_t width, int64_t height) const {
    for (unsigned k = 0; k < 3; ++k) {
      if (base_[k] + std::min<int64_t>(along_x_[k], 0) * width +
              std::min<int64_t>(along_y_[k], 0) * height <
          0)
        return false;
    }
    return true;
  }

  // Sets the bits of one sample in each of a row of quads, whose first sample is at x, y.
  void cover(int64_t x, int64_t y, unsigned sample, std::span<Coverage> row) const {
    const auto at = [&](unsigned k) {
      const int64_t first = base_[k] + along_x_[k] * x + along_y_[k] * y;
      return Long2{first, first + along_x_[k] * kSubpixels};
    };
    Long2 a = at(0);
    Long2 b = at(1);
    Long2 c = at(2);
    const auto down = [&](unsigned k) { return along_y_[k] * kSubpixels; };
    const auto words = [](Long2 values) { return std::bit_cast<Int4>(values); };
    for (Coverage& coverage : row) {
      const Long2 lower = (a + down(0)) | (b + down(1)) | (c + down(2));
      const unsigned outside =
          bits_of(__builtin_shufflevector(words(a | b | c), words(lower), 1, 3, 5, 7));
      coverage = (sample == 0 ? 0 : coverage) | (outside ^ 15) << 4 * sample;
      a += 2 * kSubpixels * along_x_[0];
      b += 2 * kSubpixels * along_x_[1];
      c += 2 * kSubpixels * along_x_[2];
    }
  }

 private:
  std::array<int64_t, 3> base_;
  std::array<int64_t, 3> along_x_;
  std::array<int64_t, 3> along_y_;
};

}  // namespace

TileScanner::TileScanner(StageRun* run, const Draw& draw, const Attachments& attachments,
                         const VertexLayout& layout)
    : state_(draw.rasterization), attachments_(attachments), depth_stencil_(draw, attachments) {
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
  const int32_t left = box.left & ~1;
  const int32_t top = box.top & ~1;
  const Edges edges(triangle, left, top);
  if (box.right - left > 8 &&
      edges.misses((box.right - left) * kSubpixels, (box.bottom - top) * kSubpixels))
    return;
  const Facet facet = make_facet(segment, triangle, left, top);
  if (stage_) stage_->start_facet();

  std::array<Coverage, kTileSize / 2> storage;
  const size_t quads = (box.right - left + 1) / 2;
  const bool is_wide = quads > 6;
  const bool is_whole =
      is_wide && edges.holds((box.right - left) * kSubpixels, (box.bottom - top) * kSubpixels);
  const auto without = [](bool cut, unsigned pixels) { return ~(cut ? pixels * kEverySample : 0); };
  for (int32_t y = top; y < box.bottom; y += 2) {
    size_t from = 0;
    size_t end = quads;
    if (is_wide && !is_whole) edges.narrow((y - top) * kSubpixels, from, end);
    if (from >= end) continue;
    const std::span row(&storage[from], end - from);
    const int32_t x = left + 2 * static_cast<int32_t>(from);
    if (is_whole) std::ranges::fill(row, ~Coverage{0});
    for (unsigned sample = 0; !is_whole && sample < state_.samples; ++sample) {
      const SamplePosition position = sample_position(state_.samples, sample);
      edges.cover((x - left) * kSubpixels + position.x * kSubpixels / 16,
                  (y - top) * kSubpixels + position.y * kSubpixels / 16, sample, row);
    }
    row.front() &= without(x < box.left, 0b0101);
    row.back() &= without(end == quads && box.right % 2 != 0, 0b1010);
    const Coverage allowed =
        sample_mask_ & without(y < box.top, 0b0011) & without(y + 1 == box.bottom, 0b1100);

    uint64_t touched = 0;
    for (size_t i = row.size(); i-- != 0;)
      touched = 2 * touched + ((row[i] &= allowed) != 0 ? 1 : 0);
    if (touched == 0) continue;
    covered_in_tile_[y % kTileSize / 2] |= touched << x % kTileSize / 2;
    const Quad first{x, y, 0, 0, &facet};
    const uint64_t passed = tests_early_ ? depth_stencil_.run(first, row.data(), touched) : touched;
    covered_quads_ += count_bits(touched);
    passed_quads_ += count_bits(passed);
    if (stage_) {
      stage_->add(first, row.data(), passed);
    } else {
      for_each_bit(passed, [&](unsigned i) { samples_passed_ += count_bits(row[i]); });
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
