#include "emu/raster/setup.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "emu/core/host_vectors.h"

namespace lockstep::emu::raster {
namespace {

// Snapped coordinates stay within this many pixels of the origin, so edge functions fit 64 bits.
constexpr float kGuardBand = 1 << 17;

// Entries of Segment::weights for a whole triangle, as it came and with two corners exchanged.
constexpr uint32_t kWholeTriangle = 0;
constexpr uint32_t kWholeTriangleTurned = 1;
constexpr Weights kFirst{0, 0, 0, 0};
constexpr Weights kSecond{1, 0, 1, 0};
constexpr Weights kThird{0, 1, 0, 1};

// It is that of the largest viewport.
std::array<float, 2> guard_band(const Rasterization& state, bool fills) {
  if (!fills) return {1, 1};
  float width = 1;
  float height = 1;
  for (unsigned index = 0; index < state.windows(); ++index) {
    width = std::max(std::abs(state.window(index).viewport.width), width);
    height = std::max(std::abs(state.window(index).viewport.height), height);
  }
  return {kGuardBand / width, kGuardBand / height};
}

// To nearest. A NaN gives the lower limit.
int32_t snap(float pixels) {
  return nearest(std::min(std::max(-kGuardBand, pixels), kGuardBand) * kSubpixels);
}

// Twice the area, positive if the corners go clockwise on the screen.
int64_t area_of(const ScreenPoint& a, const ScreenPoint& b, const ScreenPoint& c) {
  return int64_t{b.x - a.x} * (c.y - a.y) - int64_t{c.x - a.x} * (b.y - a.y);
}

// The pixels whose centres are in the viewport.
Box pixels_of(const Viewport& viewport) {
  const auto pixel = [](float edge) { return (snap(edge) + kSubpixels / 2 - 1) >> kSubpixelBits; };
  const float other_y = viewport.y + viewport.height;
  return {pixel(viewport.x), pixel(std::min(viewport.y, other_y)),
          pixel(viewport.x + viewport.width), pixel(std::max(viewport.y, other_y))};
}

}  // namespace

PrimitiveSetup::PrimitiveSetup(const Draw& draw, const Source& source, const VertexLayout& layout,
                               const Tiling& tiling)
    : draw_(draw),
      state_(draw.rasterization),
      source_(source),
      layout_(layout),
      tiling_(tiling),
      fills_(is_rectangles(draw.geometry.topology) ||
             (source.corners == 3 && state_.polygon_mode == PolygonMode::kFill)),
      clipper_(state_, source.last_stage, layout, guard_band(state_, fills_)) {
  choose_viewport(0);
}

// An index past the last leaves the result undefined, and chips then take the first.
void PrimitiveSetup::choose_viewport(uint32_t index) {
  triangle_.viewport = index < state_.windows() ? index : 0;
  const Window window = state_.window(triangle_.viewport);
  viewport_ = window.viewport;
  bounds_ = tiling_.area & box_of(window.scissor);
  if (fills_ && !state_.window_space) bounds_ = bounds_ & pixels_of(viewport_);
}

inline ScreenPoint PrimitiveSetup::project(float x, float y, float z, float w) const {
  if (state_.window_space) return {snap(x), snap(y), z, 1};
  const Viewport& viewport = viewport_;
  const float rcp_w = 1 / w;
  const float half_width = viewport.width / 2;
  const float half_height = viewport.height / 2;
  const float depth = state_.depth_from_minus_one ? (z * rcp_w + 1) / 2 : z * rcp_w;
  return {snap(x * rcp_w * half_width + (viewport.x + half_width)),
          snap(y * rcp_w * half_height + (viewport.y + half_height)),
          depth * (viewport.max_depth - viewport.min_depth) + viewport.min_depth, rcp_w};
}

inline float PrimitiveSetup::output(unsigned corner, unsigned word, float otherwise) const {
  const unsigned slot = layout_.slots[word];
  return slot == lanes::kNoSlot ? otherwise
                                : bits_float(segment_->records[triangle_.vertices[corner] + slot]);
}

// Notes which way the primitive faces, and returns whether it is drawn.
inline bool PrimitiveSetup::face(int64_t area) {
  triangle_.front = (area > 0) == state_.front_is_clockwise;
  return !(triangle_.front ? state_.cull_front : state_.cull_back);
}

inline void PrimitiveSetup::add_triangle(const std::array<ScreenPoint, 3>& points,
                                         uint32_t weights) {
  const auto& [a, b, c] = points;
  // A single sample is at its pixel's centre, so many small triangles end here.
  const int before = state_.samples == 1 ? kSubpixels / 2 - 1 : 0;
  const int after = state_.samples == 1 ? kSubpixels / 2 : kSubpixels;
  const Box box = bounds_ & Box{(std::min({a.x, b.x, c.x}) + before) >> kSubpixelBits,
                                (std::min({a.y, b.y, c.y}) + before) >> kSubpixelBits,
                                (std::max({a.x, b.x, c.x}) + after) >> kSubpixelBits,
                                (std::max({a.y, b.y, c.y}) + after) >> kSubpixelBits};
  if (box.empty()) return;
  segment_->triangles.push_back({points, triangle_.vertices, weights, triangle_.primitive,
                                 triangle_.layer, triangle_.front, triangle_.viewport, box});
}

void PrimitiveSetup::add_fan(std::span<const Corner> corners) {
  for (size_t k = 2; k < corners.size(); ++k) {
    const int64_t area = area_of(corners[0].point, corners[k - 1].point, corners[k].point);
    if (area == 0) continue;
    const Corner& second = corners[area > 0 ? k - 1 : k];
    const Corner& third = corners[area > 0 ? k : k - 1];
    segment_->weights.push_back({corners[0].weights, second.weights, third.weights});
    add_triangle({corners[0].point, second.point, third.point}, segment_->weights.size() - 1);
  }
}

// A parallelogram that is whole pixels long on the major axis. By the diamond exit rule, it starts
// with the first pixel whose diamond the line has not yet left, and stops before the same at its
// end.
void PrimitiveSetup::add_bresenham_line(const Corner& from, const Corner& to) {
  const bool is_wide = std::abs(to.point.x - from.point.x) >= std::abs(to.point.y - from.point.y);
  const auto major = is_wide ? &ScreenPoint::x : &ScreenPoint::y;
  const auto minor = is_wide ? &ScreenPoint::y : &ScreenPoint::x;
  const int32_t length = to.point.*major - from.point.*major;
  const int32_t forward = length > 0 ? 1 : -1;
  const int32_t half_width =
      snap(std::round(std::clamp(state_.line_width, 1.f, kMaxPointSize)) / 2);
  const auto edge_near = [&](const ScreenPoint& end) {
    const int32_t along = (end.*major & (kSubpixels - 1)) - kSubpixels / 2;
    const int32_t across = ((end.*minor - half_width) & (kSubpixels - 1));
    const int32_t off_centre = std::min(across, kSubpixels - across);
    const bool has_left = along * forward > 0 && std::abs(along) + off_centre >= kSubpixels / 2;
    return end.*major - along + (has_left ? forward : -forward) * kSubpixels / 2;
  };
  // The ends move along the line, so what they carry is extrapolated.
  const auto corner = [&](int32_t edge, int32_t side) {
    const double t = static_cast<double>(edge - from.point.*major) / length;
    const auto between = [t](double a, double b) { return static_cast<float>(a + t * (b - a)); };
    Corner moved{
        {0, 0, between(from.point.z, to.point.z), between(from.point.rcp_w, to.point.rcp_w)}};
    moved.point.*major = edge;
    moved.point.*minor =
        static_cast<int32_t>(std::lround(between(from.point.*minor, to.point.*minor))) +
        side * half_width;
    const auto in_perspective = [&](float a, float b) {
      return between(a * from.point.rcp_w, b * to.point.rcp_w) / moved.point.rcp_w;
    };
    const auto& [a, b] = std::tie(from.weights, to.weights);
    moved.weights = {in_perspective(a.i, b.i), in_perspective(a.j, b.j),
                     between(a.linear_i, b.linear_i), between(a.linear_j, b.linear_j)};
    return moved;
  };
  const int32_t first = edge_near(from.point);
  const int32_t last = edge_near(to.point);
  if ((last - first) * forward <= 0) return;
  if (state_.samples == 1)
    return add_fan(
        std::array{corner(first, 1), corner(last, 1), corner(last, -1), corner(first, -1)});
  // A pixel's centre decides for all its samples, so each column is a rectangle of whole pixels.
  for (int32_t edge = first; edge != last; edge += forward * kSubpixels) {
    const int32_t next = edge + forward * kSubpixels;
    const int32_t low =
        (corner((edge + next) / 2, -1).point.*minor + kSubpixels / 2 - 1) & -kSubpixels;
    std::array column{corner(edge, 1), corner(next, 1), corner(next, -1), corner(edge, -1)};
    for (unsigned k = 0; k < column.size(); ++k)
      column[k].point.*minor = low + (k < 2 ? 2 * half_width : 0);
    add_fan(column);
  }
}

void PrimitiveSetup::add_line(const Corner& from, const Corner& to) {
  const double dx = to.point.x - from.point.x;
  const double dy = to.point.y - from.point.y;
  if (dx == 0 && dy == 0) return;
  if (state_.bresenham_lines) return add_bresenham_line(from, to);
  const double scale = std::min(state_.line_width, kMaxPointSize) / 2 / std::hypot(dx, dy);
  const auto beside = [&](Corner corner, double side) {
    corner.point.x += snap(static_cast<float>(-dy * scale * side));
    corner.point.y += snap(static_cast<float>(dx * scale * side));
    return corner;
  };
  add_fan(std::array{beside(from, 1), beside(to, 1), beside(to, -1), beside(from, -1)});
}

// Where a chip takes a point's coordinates from varyings, its corners need records that differ
// there.
void PrimitiveSetup::give_point_coordinates() {
  const Shader* fragment = draw_.fragment.shader.get();
  if (fragment == nullptr || !fragment->interface().point_coordinate_words) return;
  std::vector<uint32_t>& records = segment_->records;
  const uint32_t original = triangle_.vertices[0];
  for (unsigned corner = 0; corner < 3; ++corner) {
    triangle_.vertices[corner] = records.size();
    records.resize(records.size() + layout_.words);
    uint32_t* const copy = &records[triangle_.vertices[corner]];
    std::copy_n(&records[original], layout_.words, copy);
    for (unsigned axis = 1; const unsigned word : *fragment->interface().point_coordinate_words) {
      const float coordinate = corner == axis++ ? 1 : 0;
      if (word >= lanes::output::kMaxVaryings) continue;
      copy[layout_.slots[lanes::output::varying(word)]] = float_bits(coordinate);
    }
  }
}

// A point's varyings are the same everywhere, so its weights are free to be its coordinates.
void PrimitiveSetup::add_point(Corner centre, float size, bool with_coordinates) {
  const int32_t half = snap(std::min(std::max(1.f, size), kMaxPointSize) / 2);
  const auto corner = [&](int s, int t) {
    Corner moved = centre;
    moved.point.x += (2 * s - 1) * half;
    moved.point.y += (2 * t - 1) * half;
    const auto [i, j] = std::array{static_cast<float>(s), static_cast<float>(t)};
    if (with_coordinates) moved.weights = {i, j, i, j};
    return moved;
  };
  if (with_coordinates) give_point_coordinates();
  add_fan(std::array{corner(0, 0), corner(1, 0), corner(1, 1), corner(0, 1)});
}

float PrimitiveSetup::depth_bias(const ScreenPoint& a, const ScreenPoint& b,
                                 const ScreenPoint& c) const {
  const std::optional<isa::ImageView>& depth = draw_.depth_stencil.depth;
  const DepthBias& bias = *state_.depth_bias;
  const auto area = static_cast<double>(area_of(a, b, c));
  const double along_x = double{b.z - a.z} * (c.y - a.y) - double{c.z - a.z} * (b.y - a.y);
  const double along_y = double{c.z - a.z} * (b.x - a.x) - double{b.z - a.z} * (c.x - a.x);
  const double slope =
      area == 0 ? 0 : std::max(std::abs(along_x), std::abs(along_y)) * kSubpixels / std::abs(area);

  double step = 0;
  if (depth && depth->format.numeric == isa::Numeric::kFloat) {
    const float largest = std::max({std::abs(a.z), std::abs(b.z), std::abs(c.z), 0x1p-126f});
    step = std::ldexp(1.0, std::min(std::ilogb(largest), 127) - 23);
  } else if (depth) {
    // The most that Vulkan allows, as in lavapipe: a float's rounding could swallow half as much.
    step = std::ldexp(2.0, -depth->format.channels[0].bits);
  }
  const auto offset = static_cast<float>(slope * bias.slope + step * bias.constant);
  if (bias.clamp == 0) return offset;
  return bias.clamp > 0 ? std::min(offset, bias.clamp) : std::max(offset, bias.clamp);
}

void PrimitiveSetup::add_polygon() {
  int64_t area = 0;
  size_t widest = 2;
  const auto fan_area = [&](size_t k) {
    return area_of(polygon_[0].point, polygon_[k - 1].point, polygon_[k].point);
  };
  for (size_t k = 2; k < polygon_.size(); ++k) {
    area += fan_area(k);
    if (std::abs(fan_area(k)) > std::abs(fan_area(widest))) widest = k;
  }
  if (!face(area)) return;
  if (state_.depth_bias) {
    const float bias =
        depth_bias(polygon_[0].point, polygon_[widest - 1].point, polygon_[widest].point);
    for (Corner& corner : polygon_) corner.point.z += bias;
  }
  if (fills_) return add_fan(polygon_);
  for (size_t k = 0; k < polygon_.size(); ++k) {
    const Weights& weights = polygon_[k].weights;
    if (state_.polygon_mode == PolygonMode::kLine) {
      add_line(polygon_[k], polygon_[(k + 1) % polygon_.size()]);
    } else if (weights.i == std::floor(weights.i) && weights.j == std::floor(weights.j)) {
      // The corners that clipping made are no vertices, and get no point.
      const unsigned corner = weights.i == 1 ? 1 : weights.j == 1 ? 2 : 0;
      add_point(polygon_[k], output(corner, lanes::output::kPointSize, 1), false);
    }
  }
}

void PrimitiveSetup::add_rectangle(std::array<ScreenPoint, 3> points) {
  auto& [a, b, c] = points;
  if (source_.corners == 2) {
    c = {b.x, a.y, a.z, a.rcp_w};
    std::vector<uint32_t>& records = segment_->records;
    const auto [first, second, third] = triangle_.vertices = {
        triangle_.vertices[0], triangle_.vertices[1], static_cast<uint32_t>(records.size())};
    records.resize(third + layout_.words);
    std::copy_n(&records[first], layout_.words, &records[third]);
    for (unsigned word = 0; word < lanes::output::kMaxVaryings; word += 4) {
      const unsigned slot = layout_.slots[lanes::output::varying(word)];
      if (slot != lanes::kNoSlot) records[third + slot] = records[second + slot];
    }
  }
  const auto area = static_cast<double>(area_of(a, b, c));
  if (area == 0) return;
  const auto corner = [&](int32_t x, int32_t y) {
    const auto& [a, b, c] = points;
    const auto i = static_cast<float>(static_cast<double>(area_of(a, {x, y}, c)) / area);
    const auto j = static_cast<float>(static_cast<double>(area_of(a, b, {x, y})) / area);
    return Corner{{x, y, a.z + i * (b.z - a.z) + j * (c.z - a.z)}, {i, j, i, j}};
  };
  const auto [left, right] = std::minmax({a.x, b.x, c.x});
  const auto [top, bottom] = std::minmax({a.y, b.y, c.y});
  triangle_.front = true;
  add_fan(std::array{corner(left, top), corner(right, top), corner(right, bottom),
                     corner(left, bottom)});
}

void PrimitiveSetup::clip_and_project(Clipper::Outcode planes) {
  lanes::Corners records;
  clipped_.clear();
  for (unsigned corner = 0; corner < 3; ++corner) {
    records[corner] = &segment_->records[triangle_.vertices[corner]];
    if (corner >= source_.corners) continue;
    ClipPoint& point =
        clipped_.emplace_back(ClipPoint{{}, corner == 1 ? 1. : 0., corner == 2 ? 1. : 0.});
    std::transform(records[corner], records[corner] + 4, point.position.begin(), bits_float);
  }
  clipper_.clip(planes, records, clipped_);

  polygon_.clear();
  for (const auto& [position, i, j] : clipped_) {
    const auto [x, y, z, w] = position;
    if (w <= 0) continue;
    const auto single = [](double value) { return static_cast<float>(value); };
    polygon_.push_back({project(single(x), single(y), single(z), single(w)),
                        {single(i), single(j), single(i * bits_float(records[1][3]) / w),
                         single(j * bits_float(records[2][3]) / w)}});
  }
}

inline void PrimitiveSetup::project_vertex(size_t vertex) {
  const uint32_t* const record = &segment_->records[vertex * layout_.words];
  points_[vertex] = project(bits_float(record[0]), bits_float(record[1]), bits_float(record[2]),
                            bits_float(record[3]));
}

inline void PrimitiveSetup::add_primitive(const uint32_t* vertices) {
  const unsigned corners = source_.corners;
  const std::array<uint32_t, 3> vertex{vertices[0], vertices[corners > 1 ? 1 : 0],
                                       vertices[corners > 2 ? 2 : 0]};
  const Clipper::Outcode some = outcodes_[vertex[0]] | outcodes_[vertex[1]] | outcodes_[vertex[2]];
  const Clipper::Outcode every = outcodes_[vertex[0]] & outcodes_[vertex[1]] & outcodes_[vertex[2]];
  if (every != 0 || (some & Clipper::kNotFinite) != 0) return;
  ++kept_primitives_;
  for (unsigned k = 0; k < 3; ++k) triangle_.vertices[k] = vertex[k] * layout_.words;
  const uint64_t layer = uint64_t{state_.layer} + float_bits(output(0, lanes::output::kLayer, 0));
  triangle_.layer = std::min<uint64_t>(layer, UINT16_MAX);
  if (!state_.more_windows.empty()) {
    choose_viewport(float_bits(output(0, lanes::output::kViewport, 0)));
    for (const uint32_t each : vertex) project_vertex(each);
  }

  if (is_rectangles(draw_.geometry.topology))
    return add_rectangle({points_[vertex[0]], points_[vertex[1]], points_[vertex[2]]});
  if (fills_ && some == 0 && !state_.depth_bias) {
    const auto& [a, b, c] = std::tie(points_[vertex[0]], points_[vertex[1]], points_[vertex[2]]);
    const int64_t area = area_of(a, b, c);
    if (area == 0 || !face(area)) return;
    return add_triangle({a, area > 0 ? b : c, area > 0 ? c : b},
                        area > 0 ? kWholeTriangle : kWholeTriangleTurned);
  }
  triangle_.front = true;
  clip_and_project(some);
  if (polygon_.size() < corners) return;
  if (corners == 1) add_point(polygon_[0], output(0, lanes::output::kPointSize, 1), true);
  // Assembly puts the provoking vertex first, even if the line ends there.
  const bool is_reversed = draw_.geometry.last_vertex_provokes;
  if (corners == 2) add_line(polygon_[is_reversed ? 1 : 0], polygon_[is_reversed ? 0 : 1]);
  if (corners == 3) add_polygon();
}

void PrimitiveSetup::bin() {
  const auto for_each_tile = [&](const Box& box, const auto& visit) {
    const auto tile = [](int32_t pixel) -> int32_t {
      return static_cast<uint32_t>(pixel) / kTileSize;
    };
    for (int32_t row = tile(box.top); row <= tile(box.bottom - 1); ++row) {
      for (int32_t column = tile(box.left); column <= tile(box.right - 1); ++column) {
        visit((row - tiling_.first_row) * tiling_.columns + column - tiling_.first_column);
      }
    }
  };
  std::vector<uint32_t>& starts = segment_->bin_starts;
  starts.assign(tiling_.count() + 1, 0);
  for (const Triangle& triangle : segment_->triangles) {
    for_each_tile(triangle.box, [&](int32_t tile) { ++starts[tile]; });
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  segment_->binned.resize(starts.back());
  for (uint32_t index = segment_->triangles.size(); index-- != 0;) {
    for_each_tile(segment_->triangles[index].box,
                  [&](int32_t tile) { segment_->binned[--starts[tile]] = index; });
  }
}

void PrimitiveSetup::run(Segment& segment) {
  segment_ = &segment;
  segment.triangles.clear();
  segment.weights = {{kFirst, kSecond, kThird}, {kFirst, kThird, kSecond}};
  const size_t vertices = segment.records.size() / layout_.words;
  if (segment.ids.empty()) shaded_vertices_ += vertices;
  outcodes_.resize(vertices);
  points_.resize(vertices);
  const bool clips = !state_.window_space && !is_rectangles(draw_.geometry.topology);
  for (size_t v = 0; v < vertices; ++v) {
    const uint32_t* const record = &segment.records[v * layout_.words];
    outcodes_[v] = clips ? clipper_.classify(record) : 0;
    project_vertex(v);
  }
  const uint64_t per_instance = source_.primitives_per_instance;
  const uint32_t* id = segment.ids.data();
  triangle_.primitive = segment.first_primitive % per_instance;
  for (size_t first = 0; first < segment.corners.size(); first += source_.corners) {
    if (!segment.ids.empty()) triangle_.primitive = *id++;
    add_primitive(&segment.corners[first]);
    if (++triangle_.primitive == per_instance) triangle_.primitive = 0;
  }
  bin();
}

void PrimitiveSetup::add_counts_to(DrawResult& result) const {
  result.vertex_invocations += shaded_vertices_;
  result.primitives_after_clipping += kept_primitives_;
}

}  // namespace lockstep::emu::raster
