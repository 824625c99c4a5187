// Filtering within one level.
//
// Weights have eight fractional bits, as on GPUs. RGBA8 is filtered as whole numbers from 0 to 255
// and scaled last, so its bilinear sums are exact, and the same in whatever order they are taken.
#if defined(LOCKSTEP_TEXTURE_FILTER) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_TEXTURE_FILTER
#undef LOCKSTEP_TEXTURE_FILTER
#else
#define LOCKSTEP_TEXTURE_FILTER
#endif

#include "emu/texture/address-inl.h"
#include "emu/texture/convert-inl.h"
#include "emu/texture/coordinates-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::texture::HWY_NAMESPACE {

using isa::AddressMode;

constexpr int kFractionBits = 8;
constexpr float kFractionScale = 1 << kFractionBits;

// What stays the same throughout a call.
struct Unit {
  Unit(const Surface& surface, const isa::Sampler& sampler, const SampleRequest& request)
      : surface(surface),
        sampler(sampler),
        request(request),
        is_cube(surface.dimension == isa::Dimension::kCube),
        is_seamless(is_cube && sampler.seamless_cubes),
        axes(is_cube ? 2 : static_cast<unsigned>(surface.dimension) + 1),
        channels(surface.format.channel_count()),
        counts_bytes(is_unorm8x4(surface.format) && request.reference == nullptr) {
    for (unsigned axis = 0; axis < axes; ++axis) {
      has_border |= sampler.address_modes[axis] == AddressMode::kClampToBorder;
      has_offsets |= request.offsets[axis] != nullptr;
    }
    has_border &= !is_seamless;
  }

  const Surface& surface;
  const isa::Sampler& sampler;
  const SampleRequest& request;
  bool is_cube;
  bool is_seamless;
  unsigned axes;
  unsigned channels;
  bool counts_bytes;
  bool has_border = false;
  bool has_offsets = false;
};

// The two texels that a coordinate lies between. Border texels, and those off the edge of a cube's
// face, lie outside [0, size).
struct Span {
  Ints index[2];
  Floats weight;  // Of the second.
};

HWY_INLINE Floats fraction(Floats value) {
  return clamp(value - hn::Floor(value), 0, 0x1.fffffep-1f);
}

// In texels, and small enough for fixed point.
HWY_INLINE Floats unnormalize(const Unit& unit, AddressMode mode, Floats coordinate, int size) {
  constexpr float kFar = 1 << 20;
  if (mode == AddressMode::kRepeat) return fraction(coordinate) * floats(size);
  if (mode == AddressMode::kMirroredRepeat) {
    return fraction(coordinate * floats(0.5f)) * floats(2 * size);
  }
  return clamp(unit.sampler.unnormalized ? coordinate : coordinate * floats(size), -kFar, kFar);
}

HWY_INLINE void wrap_repeat(const Unit& unit, Span& span, int period) {
  Ints low = span.index[0];
  if (unit.has_offsets) {
    low = low - times(truncate(hn::Floor(to_floats(low) / floats(period))), period);
  } else {
    low = hn::IfThenElse(low < ints(0), ints(period - 1), low);
  }
  const Ints high = low + ints(1);
  span.index[0] = low;
  span.index[1] = hn::IfThenZeroElse(high == ints(period), high);
}

HWY_INLINE void wrap(const Unit& unit, AddressMode mode, Span& span, int size) {
  if (mode == AddressMode::kRepeat) return wrap_repeat(unit, span, size);
  if (mode == AddressMode::kMirroredRepeat) wrap_repeat(unit, span, 2 * size);
  for (Ints& index : span.index) {
    if (mode == AddressMode::kMirroredRepeat) index = hn::Min(index, ints(2 * size - 1) - index);
    if (mode == AddressMode::kMirrorClampToEdge) index = hn::Max(index, hn::Not(index));
    if (mode != AddressMode::kClampToBorder) index = hn::Clamp(index, ints(0), ints(size - 1));
  }
}

HWY_INLINE Span find_span(const Unit& unit, const Point& point, unsigned axis, int size,
                          bool all_linear, IntMask linear) {
  const AddressMode mode =
      unit.is_seamless ? AddressMode::kClampToBorder : unit.sampler.address_modes[axis];
  const Floats position = unnormalize(unit, mode, point.coordinates[axis], size);
  const Floats scaled = position * floats(kFractionScale);
  Ints fixed = hn::NearestInt(unit.sampler.linear_rounds ? scaled : hn::Floor(scaled)) -
               ints(kFractionScale / 2);
  if (!all_linear) {
    Ints nearest = truncate(hn::Floor(position));
    if (unit.sampler.nearest_rounds) {
      nearest = hn::ShiftRight<kFractionBits>(hn::NearestInt(scaled));
      // Rounding up may reach the end of the period, where the next one begins.
      if (mode <= AddressMode::kMirroredRepeat) {
        const int period = mode == AddressMode::kRepeat ? size : 2 * size;
        nearest = hn::IfThenZeroElse(nearest == ints(period), nearest);
      }
    }
    if (unit.is_seamless) nearest = hn::Min(nearest, ints(size - 1));
    fixed = hn::IfThenElse(linear, fixed, shift_left(nearest, kFractionBits));
  }
  Ints low = hn::ShiftRight<kFractionBits>(fixed);
  if (unit.has_offsets) low = low + point.offsets[axis];
  Span span{{low, low + ints(1)},
            to_floats(fixed & ints(kFractionScale - 1)) * floats(1 / kFractionScale)};
  wrap(unit, mode, span, size);
  return span;
}

// A texel of weight zero has no effect, even if it is infinite or an integer.
template <bool kFinite = false>
HWY_INLINE Floats mix(Floats a, Floats b, Floats weight) {
  const Floats mixed = a + (b - a) * weight;
  return hn::IfThenElse(weight == floats(0), a,
                        kFinite ? mixed : hn::IfThenElse(hn::IsFinite(a), mixed, a + b));
}

HWY_INLINE void blend_into(const Unit& unit, Quad& from, const Quad& to, Floats weight) {
  const isa::Reduction reduction = unit.sampler.reduction;
  for (unsigned c = 0; c < unit.channels; ++c) {
    const Floats a = as_floats(from[c]);
    const Floats b = as_floats(to[c]);
    from[c] = as_ints(
        reduction == isa::Reduction::kAverage
            ? mix(a, b, weight)
            : hn::IfThenElse(weight == floats(0), a,
                             reduction == isa::Reduction::kMin ? at_most(a, b) : at_least(a, b)));
  }
}

// Moves a texel that is just off a face to the neighbouring face. Returns the lanes that are off a
// corner, where there is no such texel.
HWY_INLINE IntMask cross_cube_edge(int size, Ints& x, Ints& y, Ints& face) {
  const IntMask corner = hn::Not(hn::Or(below(x, size), below(y, size)));
  if (all(hn::And(below(x, size), below(y, size)))) return corner;
  // In half texels from the centre, the faces are at `size` and such a texel is one beyond.
  const auto centred = [size](Ints i) HWY_ATTR { return to_floats(i + i + ints(1 - size)); };
  const auto index = [size](Floats c) HWY_ATTR {
    return shift_right(truncate(clamp(c, 1 - size, size - 1)) + ints(size - 1), 1);
  };
  const Vector3 direction = FaceFrame(face).from_face({centred(x), centred(y), floats(size)});
  face = major_face(direction);
  const Vector3 on_face = FaceFrame(face).to_face(direction);
  x = index(on_face.x);
  y = index(on_face.y);
  return corner;
}

// What a texel of this format would hold for one channel of the border.
HWY_INLINE uint32_t border_channel(const isa::Sampler& sampler, const isa::Format& format,
                                   unsigned c) {
  if (sampler.border != isa::Border::kCustom) {
    const bool is_one = sampler.border == isa::Border::kOpaqueWhite ||
                        (sampler.border == isa::Border::kOpaqueBlack && c == 3);
    const bool is_integer = sampler.border_type == isa::BorderType::kAsFormat
                                ? format.is_integer()
                                : sampler.border_type == isa::BorderType::kInteger;
    return !is_one ? 0 : is_integer ? 1 : float_bits(1);
  }
  const bool is_signed = format.numeric == Numeric::kSnorm;
  if (!is_signed && format.numeric != Numeric::kUnorm && format.numeric != Numeric::kSrgb)
    return sampler.border_color[c];
  return float_bits(
      std::clamp(std::bit_cast<float>(sampler.border_color[c]), is_signed ? -1.f : 0, 1.f));
}

inline HWY_NOINLINE void replace_border(const Unit& unit, IntMask inside, Quad& texel) {
  Quad border;
  for (unsigned c = 0; c < 4; ++c) {
    border[c] = ints(border_channel(unit.sampler, unit.surface.format, c));
    if (unit.counts_bytes) border[c] = as_ints(as_floats(border[c]) * floats(255));
  }
  if (unit.counts_bytes) border = order_bytes(unit.surface.format, border);
  for (unsigned c = 0; c < unit.channels; ++c)
    texel[c] = hn::IfThenElse(inside, texel[c], border[c]);
}

HWY_INLINE Ints compare(const Unit& unit, unsigned first, Floats depth) {
  Floats reference = load_floats(unit.request.reference, first);
  if (unit.surface.format.numeric == Numeric::kUnorm) reference = clamp(reference, 0, 1);
  const Ints relation =
      hn::IfThenElse(for_ints(reference < depth), ints(1),
                     hn::IfThenElse(for_ints(reference == depth), ints(2), ints(4)));
  const Ints accepted = relation & ints(static_cast<int>(unit.sampler.compare));
  return hn::IfThenZeroElse(accepted == ints(0), as_ints(floats(1)));
}

// From a texel's words to what the filter weighs.
HWY_INLINE void convert_tap(const Unit& unit, unsigned first, const Quad& words, IntMask inside,
                            Quad& texel) {
  if (unit.counts_bytes) {
    for (unsigned c = 0; c < 4; ++c) texel[c] = as_ints(byte_value(words[0], c));
  } else {
    texel = decode(unit.surface.format, words);
  }
  if (unit.has_border && any(hn::Not(inside))) replace_border(unit, inside, texel);
  if (unit.request.reference != nullptr) texel[0] = compare(unit, first, as_floats(texel[0]));
}

inline HWY_NOINLINE void read_tap(const Unit& unit, const Surface::Level& level, unsigned first,
                                  Ints x, Ints y, Ints slice, Quad& texel) {
  const Located at = locate_texels(unit.surface, level, x, y, slice);
  convert_tap(unit, first, read_located(unit.surface, at, x, y), at.inside, texel);
}

// In the order i0 j0, i1 j0, i0 j1, i1 j1.
struct Footprint {
  Quad taps[4];
};

// The tap off a cube's corner is the mean of the other three.
HWY_INLINE void fill_corners(const IntMask (&corners)[4], Footprint& footprint) {
  for (unsigned tap = 0; tap < 4; ++tap) {
    if (!any(corners[tap])) continue;
    for (unsigned c = 0; c < 4; ++c) {
      Floats sum = floats(0);
      for (unsigned other = 1; other < 4; ++other) sum += as_floats(footprint.taps[tap ^ other][c]);
      Ints& channel = footprint.taps[tap][c];
      channel = hn::IfThenElse(corners[tap], as_ints(sum / floats(3)), channel);
    }
  }
}

inline HWY_NOINLINE Footprint read_footprint(const Unit& unit, const Surface::Level& level,
                                             unsigned first, const Span& x, const Span& y,
                                             Ints slice, Ints face) {
  Footprint footprint;
  IntMask corners[4];
  for (unsigned tap = 0; tap < 4; ++tap) {
    Ints i = x.index[tap % 2];
    Ints j = y.index[tap / 2];
    Ints tap_face = face;
    if (unit.is_seamless) corners[tap] = cross_cube_edge(level.extent.width, i, j, tap_face);
    read_tap(unit, level, first, i, j, slice + tap_face, footprint.taps[tap]);
  }
  if (unit.is_seamless && !unit.surface.format.is_integer()) fill_corners(corners, footprint);
  return footprint;
}

inline HWY_NOINLINE void bilinear(const Unit& unit, Footprint& footprint, Floats x_weight,
                                  Floats y_weight, Quad& result) {
  result = footprint.taps[0];
  blend_into(unit, result, footprint.taps[1], x_weight);
  blend_into(unit, footprint.taps[2], footprint.taps[3], x_weight);
  blend_into(unit, result, footprint.taps[2], y_weight);
}

inline HWY_NOINLINE void filter_any(const Unit& unit, const Surface::Level& level, unsigned first,
                                    const Span& x, const Span& y, const Span& z, Ints face,
                                    bool linear, Quad& result) {
  if (!linear)
    return read_tap(unit, level, first, x.index[0], y.index[0], z.index[0] + face, result);
  Footprint front = read_footprint(unit, level, first, x, y, z.index[0], face);
  bilinear(unit, front, x.weight, y.weight, result);
  if (unit.axes < 3) return;
  Footprint back = read_footprint(unit, level, first, x, y, z.index[1], face);
  Quad behind;
  bilinear(unit, back, x.weight, y.weight, behind);
  blend_into(unit, result, behind, z.weight);
}

}  // namespace lockstep::emu::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
