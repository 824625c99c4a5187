// A patch is a nest of rings, and each side of a ring is a row of points. Triangles fill the gap
// between two rows as a walk along both takes one step at a time, in either row.
#include "emu/raster/chain/tessellator.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>

namespace lockstep::emu::raster {
namespace {

using isa::Domain;
using isa::Spacing;
using Row = std::vector<uint32_t>;

// Coordinates have 16 bits of fraction, so that x and 1 - x are both exact.
constexpr uint32_t kOne = 1 << 16;

// As its level rises, half an edge gains segments by halving the old ones. At the highest level it
// has 32, and this is the order in which the one at each place appeared.
constexpr unsigned kPlaces = 32;
constexpr unsigned birth(unsigned place) {
  return place == 0 ? 0 : (kPlaces + place) >> (std::countr_zero(place) + 1);
}

// The places at which a level cuts the range from 0 to 1.
class Edge {
 public:
  Edge(float level, Spacing spacing) {
    const bool is_odd = spacing == Spacing::kEqual ? std::fmod(std::ceil(level), 2.f) != 0
                                                   : spacing == Spacing::kFractionalOdd;
    const auto fixed = static_cast<uint32_t>(
        std::lrint((spacing == Spacing::kEqual ? std::ceil(level) : level) * kOne));
    const uint32_t pairs = (fixed + 1) / 2 + (is_odd ? kOne / 2 : 0);
    segments = 2 * ((pairs + kOne - 1) / kOne) - (is_odd ? 1 : 0);
    growth_ = pairs % kOne;
    for (unsigned place = 0; growth_ != 0 && birth(place) != segments / 2 - 1; ++place)
      youngest_ += has(place) ? 1 : 0;
  }

  bool has(unsigned place) const { return birth(place) < segments / 2; }

  uint32_t at(unsigned point) const {
    if (2 * point >= segments)
      return 2 * point == segments ? kOne / 2 : kOne - at(segments - point);
    const auto evenly = [](uint64_t index, uint32_t count) {
      return index * ((kOne + count / 2) / count);
    };
    if (growth_ == 0) return evenly(point, segments);
    const uint64_t before = evenly(point - (point > youngest_ ? 1 : 0), segments - 2);
    return (before * (kOne - growth_) + evenly(point, segments) * growth_ + kOne / 2) / kOne;
  }

  unsigned segments = 1;

 private:
  uint32_t growth_ = 0;    // How far the youngest segment of each half has grown, unless fully.
  unsigned youngest_ = 0;  // Its number.
};

enum Step : uint8_t { kOuter, kInner };
using Steps = std::vector<Step>;

// Between the patch's edge and its first ring, whose levels may differ. Segments that appear at the
// same level stay side by side.
Steps steps_between(const Edge& outer, const Edge& inner) {
  Steps half;
  for (unsigned place = 0; place < kPlaces; ++place) {
    if (place != 0 && inner.has(place)) half.push_back(kInner);
    if (outer.has(place)) half.push_back(kOuter);
  }
  Steps steps = half;
  if (inner.segments % 2 != 0) steps.push_back(kInner);
  if (outer.segments % 2 != 0) steps.push_back(kOuter);
  steps.insert(steps.end(), half.rbegin(), half.rend());
  return steps;
}

// Between two inner rings, where the diagonals lean towards the middle of the side.
Steps steps_inside(size_t inner_points) {
  Steps steps{kOuter};
  for (size_t cell = 0; cell + 1 < inner_points; ++cell) {
    const bool is_early = cell < inner_points / 2;
    steps.insert(steps.end(), {is_early ? kInner : kOuter, is_early ? kOuter : kInner});
  }
  steps.push_back(kOuter);
  return steps;
}

class Cutter {
 public:
  Cutter(const isa::Tessellator& state, const std::array<float, isa::kLevels>& levels)
      : state_(state) {
    for (unsigned n = 0; n < isa::kLevels; ++n)
      edges_.emplace_back(
          levels[n], state.domain == Domain::kIsolines && n == 0 ? Spacing::kEqual : state.spacing);
  }

  Mesh run() {
    state_.domain == Domain::kIsolines    ? isolines()
    : state_.domain == Domain::kTriangles ? triangles()
                                          : quads();
    if (state_.point_mode) {
      mesh_.corners.resize(mesh_.points.size());
      std::iota(mesh_.corners.begin(), mesh_.corners.end(), 0);
    }
    return std::move(mesh_);
  }

 private:
  const Edge& inner(unsigned axis) const { return edges_[isa::kOuterLevels + axis]; }

  uint32_t add_point(uint32_t u, uint32_t v) {
    mesh_.points.push_back({static_cast<float>(u) / kOne, static_cast<float>(v) / kOne});
    return mesh_.points.size() - 1;
  }

  void add_clockwise(uint32_t a, uint32_t b, uint32_t c) {
    mesh_.corners.insert(mesh_.corners.end(),
                         {a, state_.clockwise ? b : c, state_.clockwise ? c : b});
  }

  void stitch(const Row& outer_row, const Row& inner_row, const Steps& steps) {
    const uint32_t* outside = outer_row.data();
    const uint32_t* inside = inner_row.data();
    for (const Step step : steps) {
      step == kOuter ? add_clockwise(outside[0], outside[1], inside[0])
                     : add_clockwise(inside[0], outside[0], inside[1]);
      ++(step == kOuter ? outside : inside);
    }
  }

  // Goes round clockwise from the corner where v is 1. `point` takes a side, and a number along it.
  template <class Segments, class Point>
  std::vector<Row> make_ring(unsigned sides, const Segments& segments, const Point& point) {
    std::vector<Row> ring(sides);
    for (unsigned side = 0; side < sides; ++side) {
      for (unsigned n = 0; n < segments(side); ++n) ring[side].push_back(point(side, n));
    }
    for (unsigned side = 0; side < sides; ++side)
      ring[side].push_back(ring[(side + 1) % sides].front());
    return ring;
  }

  void isolines() {
    for (unsigned line = 0; line < edges_[0].segments; ++line) {
      for (unsigned n = 0; n <= edges_[1].segments; ++n) {
        const uint32_t point = add_point(edges_[1].at(n), edges_[0].at(line));
        if (n != 0) mesh_.corners.insert(mesh_.corners.end(), {point - 1, point});
      }
    }
  }

  // A ring stands back from the patch's edge by two thirds of its first cut.
  std::vector<Row> triangle_ring(unsigned depth) {
    constexpr uint32_t kThird = kOne / 3;
    if (2 * depth == inner(0).segments) return std::vector(3, Row{add_point(kThird, kThird)});
    const auto edge = [&](unsigned side) -> const Edge& {
      return depth == 0 ? edges_[side] : inner(0);
    };
    const uint32_t inset = (inner(0).at(depth) * 2 * kThird + kOne / 2) / kOne;
    return make_ring(
        3, [&](unsigned side) { return edge(side).segments - 2 * depth; },
        [&](unsigned side, unsigned n) {
          const uint32_t along =
              edge(side).at(side == 1 ? depth + n : edge(side).segments - depth - n) -
              (inset + 1) / 2;
          return side == 0 ? add_point(inset, along)
                           : add_point(along, side == 1 ? inset : kOne - along - inset);
        });
  }

  void triangles() {
    std::vector<Row> ring = triangle_ring(0);
    for (unsigned depth = 1; 2 * depth <= inner(0).segments; ++depth) {
      const std::vector<Row> next = triangle_ring(depth);
      for (unsigned side = 0; side < 3; ++side)
        stitch(
            ring[side], next[side],
            depth == 1 ? steps_between(edges_[side], inner(0)) : steps_inside(next[side].size()));
      ring = next;
    }
    if (inner(0).segments % 2 != 0) add_clockwise(ring[0][0], ring[1][0], ring[2][0]);
  }

  // The inside of a quad is a grid, whose points start at `first`.
  std::vector<Row> grid_ring(uint32_t first, unsigned depth) const {
    const unsigned right = inner(0).segments - depth;
    const unsigned bottom = inner(1).segments - depth;
    const auto at = [&](unsigned i, unsigned j) {
      return first + (j - 1) * (inner(0).segments - 1) + i - 1;
    };
    std::vector<Row> ring(4);
    for (unsigned n = 0; depth + n <= bottom; ++n) {
      ring[0].push_back(at(depth, bottom - n));
      ring[2].push_back(at(right, depth + n));
    }
    for (unsigned n = 0; depth + n <= right; ++n) {
      ring[1].push_back(at(depth + n, depth));
      ring[3].push_back(at(right - n, bottom));
    }
    return ring;
  }

  void quads() {
    std::vector<Row> ring = make_ring(
        4, [&](unsigned side) { return edges_[side].segments; },
        [&](unsigned side, unsigned n) {
          const uint32_t along =
              edges_[side].at(side == 1 || side == 2 ? n : edges_[side].segments - n);
          const uint32_t across = side < 2 ? 0 : kOne;
          return side % 2 == 0 ? add_point(across, along) : add_point(along, across);
        });
    const uint32_t first = mesh_.points.size();
    for (unsigned j = 1; j < inner(1).segments; ++j) {
      for (unsigned i = 1; i < inner(0).segments; ++i) add_point(inner(0).at(i), inner(1).at(j));
    }
    const unsigned narrower = std::min(inner(0).segments, inner(1).segments);
    for (unsigned depth = 1; 2 * depth <= narrower; ++depth) {
      const std::vector<Row> next = grid_ring(first, depth);
      for (unsigned side = 0; side < 4; ++side)
        stitch(ring[side], next[side],
               depth == 1 ? steps_between(edges_[side], inner(1 - side % 2))
                          : steps_inside(next[side].size()));
      ring = next;
    }
    if (narrower % 2 != 0) fill_strip(ring);
  }

  // The last ring is one cell wide. If it runs along v, its middle cell is cut the other way.
  void fill_strip(const std::vector<Row>& ring) {
    const unsigned side = ring[1].size() > ring[0].size() ? 1 : 0;
    const size_t cells = ring[side].size() - 1;
    Steps steps;
    for (size_t cell = 0; cell < cells; ++cell) {
      const bool is_turned = side == 0 && 2 * cell + 1 == cells;
      steps.insert(steps.end(), {is_turned ? kInner : kOuter, is_turned ? kOuter : kInner});
    }
    stitch(ring[side], Row(ring[side + 2].rbegin(), ring[side + 2].rend()), steps);
  }

  const isa::Tessellator& state_;
  std::vector<Edge> edges_;  // By level.
  Mesh mesh_;
};

}  // namespace

Mesh tessellate(const isa::Tessellator& state, std::array<float, isa::kLevels> levels) {
  constexpr float kStep = 1.f / kOne;
  bool is_cut = false;
  for (unsigned n = 0; n < isa::kLevels; ++n) {
    const bool is_used = uses_level(state.domain, n);
    if (is_used && n < isa::kOuterLevels && (std::isnan(levels[n]) || levels[n] <= 0)) return {};
    const Spacing spacing =
        state.domain == Domain::kIsolines && n == 0 ? Spacing::kEqual : state.spacing;
    const float least = spacing == Spacing::kFractionalEven ? 2 : 1;
    const float most = isa::kMaxTessellationLevel - (spacing == Spacing::kFractionalOdd ? 1 : 0);
    levels[n] = is_used && levels[n] > least ? std::min(levels[n], most) : least;
    is_cut |= levels[n] > (spacing == Spacing::kEqual ? 1 : 1 + kStep / 2);
  }
  // A patch that is cut anywhere needs an inner ring.
  for (float& level : std::span(levels).subspan(isa::kOuterLevels))
    level = is_cut ? std::max(level, 1 + kStep) : level;
  return Cutter(state, levels).run();
}

}  // namespace lockstep::emu::raster
