#include "emu/raster/clipper.h"

#include <cmath>

namespace lockstep::emu::raster {
namespace {

enum : unsigned { kLeft, kRight, kTop, kBottom, kNear, kFar, kFirstClip, kFirstCull = 14 };

// From the inner point, so that two triangles cut a shared edge at the same place.
ClipPoint cut(const ClipPoint& inner, double inside, const ClipPoint& outer, double outside) {
  const double t = inside / (inside - outside);
  const auto between = [t](double from, double to) { return from + t * (to - from); };
  ClipPoint point{{}, between(inner.i, outer.i), between(inner.j, outer.j)};
  for (unsigned c = 0; c < 4; ++c)
    point.position[c] = between(inner.position[c], outer.position[c]);
  return point;
}

}  // namespace

Clipper::Clipper(const Rasterization& state, const Interface& vertex_shader,
                 const VertexLayout& layout, std::array<float, 2> guard)
    : guard_(guard),
      clips_depth_(state.depth_clip),
      near_(state.depth_from_minus_one ? -1 : 0),
      clip_distances_(vertex_shader.clip_distances) {
  const unsigned distances =
      std::min(vertex_shader.clip_distances + vertex_shader.cull_distances, 8);
  for (unsigned i = 0; i < distances; ++i) {
    distance_slots_.push_back(layout.slots[lanes::output::distance(i)]);
  }
}

Clipper::Outcode Clipper::classify(const uint32_t* record) const {
  const float x = bits_float(record[0]);
  const float y = bits_float(record[1]);
  const float z = bits_float(record[2]);
  const float w = bits_float(record[3]);
  const auto bit = [](bool outside, unsigned plane) {
    return static_cast<Outcode>(outside) << plane;
  };
  Outcode code = bit(x < -guard_[0] * w, kLeft) | bit(x > guard_[0] * w, kRight) |
                 bit(y < -guard_[1] * w, kTop) | bit(y > guard_[1] * w, kBottom);
  if (clips_depth_) code |= bit(z < near_ * w, kNear) | bit(z > w, kFar);
  if (!std::isfinite((x - x) + (y - y) + (z - z) + (w - w))) code |= kNotFinite;
  for (unsigned i = 0; i < distance_slots_.size(); ++i) {
    if (distance_slots_[i] == lanes::kNoSlot) continue;
    code |= bit(bits_float(record[distance_slots_[i]]) < 0,
                (i < clip_distances_ ? kFirstClip : kFirstCull) + i);
  }
  return code;
}

double Clipper::distance(unsigned plane, const lanes::Corners& records,
                         const ClipPoint& point) const {
  const auto [x, y, z, w] = point.position;
  switch (plane) {
    case kLeft: return guard_[0] * w + x;
    case kRight: return guard_[0] * w - x;
    case kTop: return guard_[1] * w + y;
    case kBottom: return guard_[1] * w - y;
    case kNear: return z - near_ * w;
    case kFar: return w - z;
    default: break;
  }
  const auto at = [&](unsigned corner) -> double {
    return bits_float(records[corner][distance_slots_[plane - kFirstClip]]);
  };
  return (1 - point.i - point.j) * at(0) + point.i * at(1) + point.j * at(2);
}

void Clipper::clip(Outcode planes, const lanes::Corners& records,
                   std::vector<ClipPoint>& points) const {
  const bool is_line = points.size() == 2;
  std::vector<ClipPoint> kept;
  for_each_bit(planes & kCutting, [&](unsigned plane) {
    kept.clear();
    for (size_t k = 0; k < points.size(); ++k) {
      const ClipPoint& from = points[k];
      const ClipPoint& to = points[(k + 1) % points.size()];
      const double here = distance(plane, records, from);
      const double there = distance(plane, records, to);
      if (here >= 0) kept.push_back(from);
      if ((here >= 0) == (there >= 0) || (is_line && k == 1)) continue;
      kept.push_back(here >= 0 ? cut(from, here, to, there) : cut(to, there, from, here));
    }
    points.swap(kept);
  });
}

}  // namespace lockstep::emu::raster
