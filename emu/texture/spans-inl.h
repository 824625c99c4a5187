// The texels that lanes reach in one level, along each axis.
#if defined(LOCKSTEP_TEXTURE_SPANS) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_TEXTURE_SPANS
#undef LOCKSTEP_TEXTURE_SPANS
#else
#define LOCKSTEP_TEXTURE_SPANS
#endif

#include "emu/texture/filter-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::texture::HWY_NAMESPACE {

// `find_span`, in fewer steps for the usual samplers.
class AxisRule {
 public:
  AxisRule() = default;
  HWY_INLINE AxisRule(const Unit& unit, unsigned axis, int size, bool all_linear, bool all_nearest)
      : size_(size), last_(size - 1) {
    const isa::Sampler& sampler = unit.sampler;
    const AddressMode mode = sampler.address_modes[axis];
    repeats_ = mode == AddressMode::kRepeat;
    if (unit.has_offsets || unit.is_cube || sampler.unnormalized) return;
    if (!repeats_ && mode != AddressMode::kClampToEdge) return;
    if (all_linear && sampler.linear_rounds) kind_ = Kind::kLinear;
    if (all_nearest && !sampler.nearest_rounds) kind_ = Kind::kNearest;
  }

  bool is_usual() const { return kind_ != Kind::kAny; }

  HWY_INLINE Span find(Floats coordinate) const {
    const Ints last = ints(last_);
    if (kind_ == Kind::kNearest) {
      const Floats within = repeats_ ? fraction(coordinate) : clamp(coordinate, 0, 1);
      const Ints index = hn::Min(to_whole(within * floats(size_)), last);
      return {{index, index}, floats(0)};
    }
    if (repeats_) {
      const Span span = split(at_least(coordinate - hn::Floor(coordinate), floats(0)));
      return {{hn::IfThenElse(span.index[0] < ints(0), last, span.index[0]),
               hn::IfThenZeroElse(span.index[0] == last, span.index[1])},
              span.weight};
    }
    const Span span = split(clamp(coordinate, 0, 1));
    return {{hn::Max(span.index[0], ints(0)), hn::Min(span.index[1], last)}, span.weight};
  }

 private:
  enum class Kind : uint8_t { kAny, kNearest, kLinear };

  // Adding it to a smaller number leaves the nearest integer in the low bits.
  static constexpr float kRounder = 1 << 23;

  HWY_INLINE static Ints to_whole(Floats value) {
    return as_ints(hn::Floor(value) + floats(kRounder)) - ints(float_bits(kRounder));
  }

  // Takes 0 to 1.
  HWY_INLINE Span split(Floats coordinate) const {
    const Ints fixed = as_ints(coordinate * floats(size_ * kFractionScale) + floats(kRounder)) -
                       ints(float_bits(kRounder) + (1 << (kFractionBits - 1)));
    const Ints low = hn::ShiftRight<kFractionBits>(fixed);
    return {{low, low + ints(1)},
            to_floats(fixed & ints(low_bits(kFractionBits))) * floats(1 / kFractionScale)};
  }

  float size_ = 1;
  int32_t last_ = 0;
  Kind kind_ = Kind::kAny;
  bool repeats_ = false;
};

// Where the lanes of a vector read.
struct Spans {
  Span x, y, z;  // Along an axis that the image lacks, both texels are in one place.
  Ints face;
};

class SpanFinder {
 public:
  HWY_INLINE SpanFinder(const Unit& unit, const isa::Extent& extent, bool all_linear,
                        bool all_nearest)
      : unit_(unit), sizes_{extent.width, extent.height, extent.depth} {
    for (unsigned axis = 0; axis < unit.axes; ++axis) {
      rules_[axis] = AxisRule(unit, axis, sizes_[axis], all_linear, all_nearest);
      is_usual_ &= rules_[axis].is_usual();
    }
  }

  // If so, every texel is inside the level.
  bool is_usual() const { return is_usual_; }

  HWY_INLINE Spans find_usual(unsigned first) const {
    const auto along = [&](unsigned axis) HWY_ATTR {
      return rules_[axis].find(load_floats(unit_.request.coordinates[axis], first));
    };
    return {along(0), unit_.axes >= 2 ? along(1) : only(ints(0)),
            unit_.axes == 3 ? along(2) : only(layer_of(first)), ints(0)};
  }

  // `linear` has the lanes whose filter is linear.
  HWY_NOINLINE HWY_FLATTEN void find_any(unsigned first, uint64_t linear, Spans& spans) const {
    const Point point = point_of(first);
    spans = {only(ints(0)), only(ints(0)), only(point.slice), point.face};
    Span* const found[] = {&spans.x, &spans.y, &spans.z};
    for (unsigned axis = 0; axis < unit_.axes; ++axis) {
      *found[axis] =
          find_span(unit_, point, axis, sizes_[axis], linear == low_bits(kWidth), to_mask(linear));
    }
  }

  HWY_INLINE IntMask is_inside(const Spans& spans, bool linear) const {
    const auto along = [&](const Span& span, unsigned axis) HWY_ATTR {
      return hn::And(below(span.index[0], sizes_[axis]),
                     below(span.index[linear ? 1 : 0], sizes_[axis]));
    };
    const IntMask flat = hn::And(along(spans.x, 0), along(spans.y, 1));
    return unit_.axes == 3 ? hn::And(flat, along(spans.z, 2)) : flat;
  }

 private:
  HWY_INLINE static Span only(Ints index) { return {{index, index}, floats(0)}; }

  HWY_INLINE Ints layer_of(unsigned first) const {
    const uint32_t* const layers = unit_.request.layer;
    return layers != nullptr ? round_index(load_floats(layers, first), unit_.surface.layers)
                             : ints(0);
  }

  HWY_INLINE Point point_of(unsigned first) const {
    const SampleRequest& request = unit_.request;
    Point point;
    for (unsigned axis = 0; unit_.has_offsets && axis < unit_.axes; ++axis) {
      constexpr int kMaxOffset = 1 << 10;
      point.offsets[axis] =
          hn::Clamp(load_ints(request.offsets[axis], first), ints(-kMaxOffset), ints(kMaxOffset));
    }
    if (unit_.is_cube) {
      place_on_cube(unit_.surface, unit_.sampler, request, first, point);
      return point;
    }
    for (unsigned axis = 0; axis < 3; ++axis)
      point.coordinates[axis] = load_floats(request.coordinates[axis], first);
    point.face = ints(0);
    point.slice = layer_of(first);
    return point;
  }

  const Unit& unit_;
  uint32_t sizes_[3];
  AxisRule rules_[3];
  bool is_usual_ = true;
};

// Collects the spans of 64 lanes, for `on_taps`.
class TapList {
 public:
  HWY_INLINE void add(const Unit& unit, const isa::Extent& extent, const Spans& spans,
                      uint64_t linear, unsigned first) {
    const auto add_axis = [&](unsigned axis, const Span& span, uint32_t size, Ints more) HWY_ATTR {
      const Ints ends[] = {span.index[0],
                           hn::IfThenElse(to_mask(linear), span.index[1], span.index[0])};
      HWY_UNROLL(2)
      for (unsigned end = 0; end < 2; ++end) {
        const Ints texel =
            axis < unit.axes ? hn::Clamp(ends[end], ints(0), ints(size - 1)) : ends[end];
        store_all(texel + more, texels_[axis][end], first % kLanes);
      }
    };
    add_axis(0, spans.x, extent.width, ints(0));
    add_axis(1, spans.y, extent.height, ints(0));
    add_axis(2, spans.z, extent.depth, spans.face);
  }

  Taps taps(uint64_t lanes, unsigned level, unsigned filtered_axes) const {
    return {lanes,
            level,
            filtered_axes,
            {texels_[0][0], texels_[0][1]},
            {texels_[1][0], texels_[1][1]},
            {texels_[2][0], texels_[2][1]}};
  }

 private:
  HWY_ALIGN uint32_t texels_[3][2][kLanes];
};

}  // namespace lockstep::emu::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
