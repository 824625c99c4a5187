// Sampling: the choice of levels and filters, and the blend between levels.
#include "emu/texture/texture.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emu/texture/sample.cpp"
#include <hwy/foreach_target.h>

#include "emu/texture/filter-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::texture::HWY_NAMESPACE {
namespace {

HWY_INLINE void load_point(const Unit& unit, unsigned first, Point& point) {
  const SampleRequest& request = unit.request;
  if (unit.has_offsets) {
    constexpr int kMaxOffset = 1 << 10;
    for (unsigned axis = 0; axis < unit.axes; ++axis) {
      const Ints own = load_ints(request.lane_offsets[axis], first);
      point.offsets[axis] =
          hn::Clamp(own, ints(-kMaxOffset), ints(kMaxOffset)) + ints(request.offset[axis]);
    }
  }
  if (unit.is_cube) return place_on_cube(unit.surface, request, first, point);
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
    texel = {{scale(texel[0]), scale(texel[1]), scale(texel[2]), scale(texel[3])}};
  }
  if (std::memcmp(&unit.surface.swizzles, &isa::kIdentitySwizzles, 4) == 0) return texel;
  return swizzle(texel, unit.surface.swizzles, unit.surface.format);
}

bool is_linear(const Unit& unit, isa::Filter filter) {
  return filter == isa::Filter::kLinear && !unit.surface.format.is_integer();
}

HWY_NOINLINE Quad filter_level(const Unit& unit, unsigned level, unsigned first, const Point& point,
                               IntMask linear) {
  const Surface::Level& layout = unit.surface.levels[level];
  if (unit.is_plain_rgba8 && all(linear)) return filter_plain_rgba8(unit, layout, point);
  return filter_any(unit, layout, first, point, linear);
}

// Reads each level that any lane needs in all lanes. Neighbours seldom need more than two.
HWY_INLINE Quad filter_levels(const Unit& unit, unsigned first, uint64_t bits, const Point& point,
                              Floats lod) {
  const isa::Sampler& sampler = unit.sampler;
  const IntMask active = to_mask(bits);
  const uint64_t minified = to_bits(for_ints(lod > floats(0)));
  const uint64_t linear_bits = (is_linear(unit, sampler.min_filter) ? minified : 0) |
                               (is_linear(unit, sampler.mag_filter) ? ~minified : 0);
  const IntMask linear = to_mask((linear_bits & bits) != 0 ? linear_bits | ~bits : 0);

  const Floats level = select_level(lod, unit.surface, is_linear(unit, sampler.mip_filter));
  const Ints fine = truncate(level);
  const Ints coarse = truncate(hn::Ceil(level));
  const int lowest =
      hn::GetLane(hn::MinOfLanes(IntTag(), hn::IfThenElse(active, fine, ints(isa::kMaxLevels))));
  const int highest = hn::GetLane(hn::MaxOfLanes(IntTag(), hn::IfThenElseZero(active, coarse)));

  Quad from = filter_level(unit, lowest, first, point, linear);
  if (lowest == highest) return from;
  Quad to = from;
  for (int index = lowest + 1; index <= highest; ++index) {
    const IntMask is_fine = fine == ints(index);
    const IntMask is_coarse = coarse == ints(index);
    if (!any(hn::And(active, hn::Or(is_fine, is_coarse)))) continue;
    const Quad texel = filter_level(unit, index, first, point, linear);
    for (unsigned c = 0; c < 4; ++c) {
      from[c] = hn::IfThenElse(is_fine, texel[c], from[c]);
      to[c] = hn::IfThenElse(is_coarse, texel[c], to[c]);
    }
  }
  return blend(unit, from, to, level - to_floats(fine));
}

void sample_with_lod(const Unit& unit, uint64_t mask, const ChannelsOut& out) {
  // A quad may span vectors, and results may overwrite coordinates, so these come first.
  uint32_t lods[kLanes];
  for (unsigned first = 0; first < kLanes; first += kWidth) {
    if (bits_at(mask, first) == 0) continue;
    const Floats lod = biased_lod(unit.surface, unit.sampler, unit.request, first);
    store_all(as_ints(clamp_lod(lod, unit.sampler, unit.request, first)), lods, first);
  }
  for (unsigned first = 0; first < kLanes; first += kWidth) {
    const uint64_t bits = bits_at(mask, first);
    if (bits == 0) continue;
    Point point;
    load_point(unit, first, point);
    const Quad texel = filter_levels(unit, first, bits, point, load_floats(lods, first));
    store_quad(finish(unit, texel), bits, out, first);
  }
}

void sample_vectors(const Surface& surface, const isa::Sampler& sampler,
                    const SampleRequest& request, uint64_t mask, const ChannelsOut& out) {
  const Unit unit(surface, sampler, request);
  const bool one_level = surface.level_count == 1 && sampler.min_filter == sampler.mag_filter;
  if (!one_level && sampler.max_lod > 0) return sample_with_lod(unit, mask, out);
  const IntMask linear = to_mask(is_linear(unit, sampler.mag_filter) ? ~uint64_t{0} : 0);
  for (unsigned first = 0; first < kLanes; first += kWidth) {
    const uint64_t bits = bits_at(mask, first);
    if (bits == 0) continue;
    Point point;
    load_point(unit, first, point);
    store_quad(finish(unit, filter_level(unit, 0, first, point, linear)), bits, out, first);
  }
}

void gather_vectors(const Surface& surface, const isa::Sampler& sampler,
                    const SampleRequest& request, unsigned channel, uint64_t mask,
                    const ChannelsOut& out) {
  constexpr unsigned kTapOrder[] = {2, 3, 1, 0};
  const Unit unit(surface, sampler, request);
  const Surface::Level& level = surface.levels[0];
  const IntMask linear = to_mask(~uint64_t{0});
  for (unsigned first = 0; first < kLanes; first += kWidth) {
    const uint64_t bits = bits_at(mask, first);
    if (bits == 0) continue;
    Point point;
    load_point(unit, first, point);
    const Span x = find_span_or(unit, point, 0, level.extent.width, linear, ints(0));
    const Span y = find_span_or(unit, point, 1, level.extent.height, linear, ints(0));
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
  if (surface.empty()) return write_zeros(mask, out);
  HWY_DYNAMIC_DISPATCH(sample_vectors)(surface, sampler, request, mask, out);
}

void gather(const Surface& surface, const isa::Sampler& sampler, const SampleRequest& request,
            unsigned channel, uint64_t mask, const ChannelsOut& out) {
  if (surface.empty()) return write_zeros(mask, out);
  HWY_DYNAMIC_DISPATCH(gather_vectors)(surface, sampler, request, channel, mask, out);
}

void query_lod(const Surface& surface, const isa::Sampler& sampler, const SampleRequest& request,
               uint64_t mask, const ChannelsOut& out) {
  if (surface.empty()) return write_zeros(mask, out);
  HWY_DYNAMIC_DISPATCH(query_lod_vectors)(surface, sampler, request, mask, out);
}

}  // namespace lockstep::emu::texture
#endif
