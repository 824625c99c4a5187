// The texels that the lanes of a call reach in one level, along each axis.
#if defined(LOCKSTEP_TEXTURE_SPANS) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_TEXTURE_SPANS
#undef LOCKSTEP_TEXTURE_SPANS
#else
#define LOCKSTEP_TEXTURE_SPANS
#endif

#include "emu/texture/filter-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::texture::HWY_NAMESPACE {

class Spans {
 public:
  // `linear` has the lanes whose filter is linear.
  HWY_INLINE Spans(const Unit& unit, unsigned level, const Point* points, uint64_t mask,
                   uint64_t linear)
      : unit_(unit), points_(points), mask_(mask), linear_(linear & mask) {
    const isa::Extent& extent = unit.surface.levels[level].extent;
    const uint32_t sizes[] = {extent.width, extent.height, extent.depth};
    for (unsigned axis = 0; axis < unit.axes; ++axis) find(axis, sizes[axis]);
    // Along an axis that the image lacks, both texels are in one place.
    for (unsigned v = 0; v < kVectors; ++v) {
      if (unit.axes < 2) of[v][1] = {{ints(0), ints(0)}, floats(0)};
      if (unit.axes < 3) of[v][2] = {{points[v].slice, points[v].slice}, floats(0)};
    }
    if (unit.request.on_taps) tell(level, sizes);
  }

  Span of[kVectors][3];

 private:
  template <class Find>
  HWY_INLINE void fill(unsigned axis, const Find& find) {
    for (unsigned v = 0; v < kVectors; ++v) of[v][axis] = find(points_[v].coordinates[axis]);
  }

  // `find_span`, in fewer steps for the usual samplers.
  HWY_INLINE void find(unsigned axis, int size) {
    const isa::Sampler& sampler = unit_.sampler;
    const AddressMode mode = sampler.address_modes[axis];
    const bool is_usual = !unit_.has_offsets && !unit_.is_cube && !sampler.unnormalized &&
                          (mode == AddressMode::kRepeat || mode == AddressMode::kClampToEdge);
    if (is_usual && linear_ == mask_ && sampler.linear_rounds)
      return find_linear(axis, size, mode == AddressMode::kRepeat);
    if (is_usual && linear_ == 0 && !sampler.nearest_rounds) {
      return fill(axis, [&](Floats coordinate) HWY_ATTR {
        const Floats within =
            mode == AddressMode::kRepeat ? fraction(coordinate) : clamp(coordinate, 0, 1);
        const Ints index = truncate(at_most(within * floats(size), floats(size - 1)));
        return Span{{index, index}, floats(0)};
      });
    }
    find_any(axis, size);
  }

  HWY_INLINE void find_linear(unsigned axis, int size, bool repeats) {
    const Ints last = ints(size - 1);
    // Takes 0 to 1. Adding 2^23 leaves the nearest integer in the low bits.
    const auto split = [scale = floats(size * kFractionScale)](Floats coordinate) HWY_ATTR {
      constexpr float kRounder = 1 << 23;
      const Ints fixed = as_ints(coordinate * scale + floats(kRounder)) -
                         ints(float_bits(kRounder) + (1 << (kFractionBits - 1)));
      const Ints low = hn::ShiftRight<kFractionBits>(fixed);
      return Span{{low, low + ints(1)},
                  to_floats(fixed & ints(low_bits(kFractionBits))) * floats(1 / kFractionScale)};
    };
    if (repeats) {
      return fill(axis, [&](Floats coordinate) HWY_ATTR {
        const Span span = split(at_least(coordinate - hn::Floor(coordinate), floats(0)));
        return Span{{hn::IfThenElse(span.index[0] < ints(0), last, span.index[0]),
                     hn::IfThenZeroElse(span.index[0] == last, span.index[1])},
                    span.weight};
      });
    }
    fill(axis, [&](Floats coordinate) HWY_ATTR {
      const Span span = split(clamp(coordinate, 0, 1));
      return Span{{hn::Max(span.index[0], ints(0)), hn::Min(span.index[1], last)}, span.weight};
    });
  }

  HWY_NOINLINE void find_any(unsigned axis, int size) {
    for (unsigned v = 0; v < kVectors; ++v) {
      const uint64_t linear = linear_ != 0 ? bits_at(linear_ | ~mask_, v * kWidth) : 0;
      of[v][axis] =
          find_span(unit_, points_[v], axis, size, linear == low_bits(kWidth), to_mask(linear));
    }
  }

  HWY_NOINLINE void tell(unsigned level, const uint32_t* sizes) const {
    uint32_t texels[3][2][kLanes];
    for (unsigned v = 0; v < kVectors; ++v) {
      const IntMask linear = to_mask(linear_ >> v * kWidth);
      HWY_UNROLL(3)
      for (unsigned axis = 0; axis < 3; ++axis) {
        const Span& span = of[v][axis];
        Ints ends[] = {span.index[0], hn::IfThenElse(linear, span.index[1], span.index[0])};
        for (unsigned end = 0; end < 2; ++end) {
          if (axis < unit_.axes) ends[end] = hn::Clamp(ends[end], ints(0), ints(sizes[axis] - 1));
          store_all(axis == 2 ? ends[end] + points_[v].face : ends[end], texels[axis][end],
                    v * kWidth);
        }
      }
    }
    unit_.request.on_taps({mask_,
                           level,
                           linear_ != 0 ? unit_.axes : 0,
                           {texels[0][0], texels[0][1]},
                           {texels[1][0], texels[1][1]},
                           {texels[2][0], texels[2][1]}});
  }

  const Unit& unit_;
  const Point* points_;
  uint64_t mask_;
  uint64_t linear_;
};

}  // namespace lockstep::emu::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
