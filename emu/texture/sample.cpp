// Sampling: the choice of levels and filters, and the blend between levels.
#include "emu/texture/anisotropic.h"
#include "emu/texture/texture.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emu/texture/sample.cpp"
#include <hwy/foreach_target.h>

#include "emu/texture/interior-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::texture::HWY_NAMESPACE {
namespace {

HWY_INLINE void load_point(const Unit& unit, unsigned first, Point& point) {
  const SampleRequest& request = unit.request;
  if (unit.has_offsets) {
    constexpr int kMaxOffset = 1 << 10;
    for (unsigned axis = 0; axis < unit.axes; ++axis) {
      const Ints own = load_ints(request.offsets[axis], first);
      point.offsets[axis] = hn::Clamp(own, ints(-kMaxOffset), ints(kMaxOffset));
    }
  }
  if (unit.is_cube) return place_on_cube(unit.surface, unit.sampler, request, first, point);
  point.coordinates[0] = load_floats(request.coordinates[0], first);
  point.coordinates[1] = load_floats(request.coordinates[1], first);
  point.coordinates[2] = load_floats(request.coordinates[2], first);
  point.face = ints(0);
  point.slice = request.layer == nullptr
                    ? ints(0)
                    : round_index(load_floats(request.layer, first), unit.surface.layers);
}

HWY_INLINE Quad finish(const Unit& unit, Quad texel) {
  if (unit.counts_bytes) {
    const auto scale = [](Ints value)
                           HWY_ATTR { return as_ints(as_floats(value) * floats(kUnorm8Step)); };
    texel = order_bytes(unit.surface.format,
                        {{scale(texel[0]), scale(texel[1]), scale(texel[2]), scale(texel[3])}});
  }
  if (is_identity(unit.surface.swizzles)) return texel;
  return swizzle(texel, unit.surface.swizzles, unit.surface.format);
}

bool is_linear(const Unit& unit, isa::Filter filter) {
  return filter == isa::Filter::kLinear && !unit.surface.format.is_integer();
}

// `linear` has the lanes whose filter is linear.
HWY_NOINLINE HWY_FLATTEN void filter_level(const Unit& unit, unsigned index, const Point* points,
                                           uint64_t mask, uint64_t linear, Quad* results) {
  if (mask == 0) return;
  const Surface::Level& level = unit.surface.levels[index];
  const Spans spans(unit, index, points, mask, linear);
  const bool is_linear = (mask & linear) != 0;
  const uint64_t done =
      InteriorFilter::suits(unit)
          ? InteriorFilter(unit, level, spans, is_linear).run(points, mask, results)
          : 0;
  for (unsigned v = 0; v < kVectors; ++v) {
    if (bits_at(mask, v * kWidth) != 0 && (done >> v & 1) == 0)
      filter_any(unit, level, v * kWidth, points[v], spans.of[v], is_linear, results[v]);
  }
}

// Which levels each lane reads, and how.
struct LevelChoice {
  LevelChoice(const Unit& unit, uint64_t mask) {
    const isa::Sampler& sampler = unit.sampler;
    uint64_t minified = 0;
    Ints least = ints(isa::kMaxLevels);
    Ints most = ints(0);
    for (unsigned v = 0; v < kVectors; ++v) {
      const unsigned first = v * kWidth;
      const IntMask active = to_mask(bits_at(mask, first));
      const Floats lod = clamp_lod(biased_lod(unit.surface, sampler, unit.request, first), sampler,
                                   unit.request, first);
      const Floats level = select_level(lod, unit.surface, is_linear(unit, sampler.mip_filter));
      minified |= to_bits(for_ints(lod > floats(0))) << first;
      fine[v] = hn::IfThenElse(active, truncate(level), ints(isa::kMaxLevels));
      coarse[v] = hn::IfThenElse(active, truncate(hn::Ceil(level)), ints(-1));
      weights[v] = level - hn::Floor(level);
      least = hn::Min(least, fine[v]);
      most = hn::Max(most, coarse[v]);
    }
    lowest = hn::GetLane(hn::MinOfLanes(IntTag(), least));
    highest = hn::GetLane(hn::MaxOfLanes(IntTag(), most));
    linear = (is_linear(unit, sampler.min_filter) ? minified : 0) |
             (is_linear(unit, sampler.mag_filter) ? ~minified : 0);
  }

  uint64_t readers(int level) const {
    uint64_t lanes = 0;
    for (unsigned v = 0; v < kVectors; ++v) {
      lanes |= to_bits(hn::Or(fine[v] == ints(level), coarse[v] == ints(level))) << v * kWidth;
    }
    return lanes;
  }

  Ints fine[kVectors];
  Ints coarse[kVectors];
  Floats weights[kVectors];
  int lowest;
  int highest;
  uint64_t linear;
};

// Level by level, from the finest. Neighbouring lanes seldom need more than two.
HWY_NOINLINE void filter_levels(const Unit& unit, const Point* points, uint64_t mask,
                                Quad* results) {
  const LevelChoice choice(unit, mask);
  if (choice.lowest >= choice.highest) {
    return filter_level(unit, choice.highest, points, mask, choice.linear, results);
  }
  for (unsigned v = 0; v < kVectors; ++v) results[v] = {{ints(0), ints(0), ints(0), ints(0)}};
  for (int level = choice.lowest; level <= choice.highest; ++level) {
    const uint64_t readers = choice.readers(level);
    Quad texels[kVectors];
    filter_level(unit, level, points, readers, choice.linear, texels);
    for (unsigned v = 0; v < kVectors; ++v) {
      if (bits_at(readers, v * kWidth) == 0) continue;
      const IntMask is_fine = choice.fine[v] == ints(level);
      const FloatMask is_coarse = for_floats(choice.coarse[v] == ints(level));
      blend_into(unit, results[v], texels[v], hn::IfThenElseZero(is_coarse, choice.weights[v]));
      for (unsigned c = 0; c < 4; ++c) {
        results[v][c] = hn::IfThenElse(is_fine, texels[v][c], results[v][c]);
      }
    }
  }
}

void sample_vectors(const Surface& surface, const isa::Sampler& sampler,
                    const SampleRequest& request, uint64_t mask, const ChannelsOut& out) {
  const Unit unit(surface, sampler, request);
  Point points[kVectors];
  for (unsigned v = 0; v < kVectors; ++v) load_point(unit, v * kWidth, points[v]);
  Quad texels[kVectors];
  const bool one_level = surface.level_count == 1 && sampler.min_filter == sampler.mag_filter;
  if (one_level || sampler.max_lod <= 0) {
    filter_level(unit, 0, points, mask, is_linear(unit, sampler.mag_filter) ? mask : 0, texels);
  } else {
    filter_levels(unit, points, mask, texels);
  }
  for (unsigned v = 0; v < kVectors; ++v) {
    const uint64_t bits = bits_at(mask, v * kWidth);
    if (bits != 0) store_quad(finish(unit, texels[v]), bits, out, v * kWidth);
  }
}

void gather_vectors(const Surface& surface, const isa::Sampler& sampler,
                    const SampleRequest& request, unsigned channel, uint64_t mask,
                    const ChannelsOut& out) {
  constexpr unsigned kTapOrder[] = {2, 3, 1, 0};
  const Unit unit(surface, sampler, request);
  const Surface::Level& level = surface.levels[0];
  Point points[kVectors];
  for (unsigned v = 0; v < kVectors; ++v) load_point(unit, v * kWidth, points[v]);
  const Spans spans(unit, 0, points, mask, mask);
  for (unsigned first = 0; first < kLanes; first += kWidth) {
    const uint64_t bits = bits_at(mask, first);
    if (bits == 0) continue;
    const Point& point = points[first / kWidth];
    const auto& [x, y, z] = spans.of[first / kWidth];
    const Footprint footprint = read_footprint(unit, level, first, x, y, point.slice, point.face);
    for (unsigned c = 0; c < 4; ++c) {
      store_lanes(finish(unit, footprint.taps[kTapOrder[c]])[channel % 4], bits, out[c], first);
    }
  }
}

void query_lod_vectors(const Surface& surface, const isa::Sampler& sampler,
                       const SampleRequest& request, uint64_t mask, const ChannelsOut& out) {
  uint32_t lods[kLanes];
  for (unsigned first = 0; first < kLanes; first += kWidth) {
    store_all(as_ints(biased_lod(surface, sampler, request, first)), lods, first);
  }
  for (unsigned first = 0; first < kLanes; first += kWidth) {
    const Floats lod = load_floats(lods, first);
    const Floats level = select_level(clamp_lod(lod, sampler, request, first), surface,
                                      sampler.mip_filter == isa::Filter::kLinear);
    store_quad({{as_ints(level), as_ints(lod), ints(0), ints(0)}}, bits_at(mask, first), out,
               first);
  }
}

}  // namespace
}  // namespace lockstep::emu::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::emu::texture {
namespace {

HWY_EXPORT(sample_vectors);
HWY_EXPORT(gather_vectors);
HWY_EXPORT(query_lod_vectors);

void write_zeros(uint64_t mask, const ChannelsOut& out) { load(Surface(), {}, mask, out); }

}  // namespace

void sample(const Surface& surface, const isa::Sampler& sampler, const SampleRequest& request,
            uint64_t mask, const ChannelsOut& out) {
  if (surface.empty() || mask == 0) return write_zeros(mask, out);
  if (is_anisotropic(surface, sampler, request)) {
    return sample_anisotropically(surface, sampler, request, mask, out);
  }
  HWY_DYNAMIC_DISPATCH(sample_vectors)(surface, sampler, request, mask, out);
}

void gather(const Surface& surface, const isa::Sampler& sampler, const SampleRequest& request,
            unsigned channel, uint64_t mask, const ChannelsOut& out) {
  if (surface.empty() || mask == 0) return write_zeros(mask, out);
  HWY_DYNAMIC_DISPATCH(gather_vectors)(surface, sampler, request, channel, mask, out);
}

void query_lod(const Surface& surface, const isa::Sampler& sampler, const SampleRequest& request,
               uint64_t mask, const ChannelsOut& out) {
  if (surface.empty()) return write_zeros(mask, out);
  HWY_DYNAMIC_DISPATCH(query_lod_vectors)(surface, sampler, request, mask, out);
}

}  // namespace lockstep::emu::texture
#endif
