// Filtering in one level, by the fast path for each vector that allows it.
#if defined(LOCKSTEP_TEXTURE_LEVEL) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_TEXTURE_LEVEL
#undef LOCKSTEP_TEXTURE_LEVEL
#else
#define LOCKSTEP_TEXTURE_LEVEL
#endif

#include "emu/texture/interior-inl.h"
#include "emu/texture/spans-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::texture::HWY_NAMESPACE {

class LevelFilter {
 public:
  // `rows` and `byte_scale` are as in Interior. The flags are of all lanes that will be given.
  HWY_INLINE LevelFilter(const Unit& unit, unsigned index, bool all_linear, bool all_nearest,
                         const ChannelsOut& rows, float byte_scale)
      : unit_(unit),
        index_(index),
        level_(unit.surface.levels[index]),
        rows_(rows),
        finder_(unit, level_.extent, all_linear, all_nearest),
        interior_(unit.surface, rows, byte_scale,
                  unit.request.reference != nullptr ? &unit : nullptr),
        is_linear_(!all_nearest),
        is_direct_(Interior::suits(unit.surface) &&
                   unit.sampler.reduction == isa::Reduction::kAverage),
        has_slices_(unit.surface.layers * level_.extent.depth > 1),
        texel_shift_(std::countr_zero(unit.surface.texel_pitch)) {}

  // Each of these works on the 64 lanes from `start`. `linear` has those whose filter is linear.
  HWY_NOINLINE HWY_FLATTEN void filter(unsigned start, uint64_t mask, uint64_t linear) const {
    const auto nearest = interior_.choose<NearestReader>();
    const auto bilinear = interior_.choose<LinearReader>();
    for_each_spans(
        start, mask, linear,
        [&](const Spans& spans, const Places& places, uint64_t bits, unsigned first) HWY_ATTR {
          if (!is_linear_) return nearest(interior_, places.offsets, bits, first);
          Depth depth;
          if (unit_.axes == 3) depth = {step(spans.z, level_.slice_pitch, bits), spans.z.weight};
          bilinear(interior_, level_.row_pitch, places.offsets, places.across, places.down,
                   spans.x.weight, spans.y.weight, unit_.axes == 3 ? &depth : nullptr, bits, first);
        },
        [&](const Spans& spans, uint64_t bits, unsigned first) HWY_ATTR {
          Quad texel;
          filter_any(unit_, level_, first, spans.x, spans.y, spans.z, spans.face, is_linear_,
                     texel);
          store_quad(in_channels(texel), bits, rows_, first);
        });
  }

  // The one channel that has a row goes to `out`, from each texel of a linear filter.
  HWY_NOINLINE HWY_FLATTEN void gather(unsigned start, uint64_t mask,
                                       const ChannelsOut& out) const {
    const auto square = interior_.choose<SquareReader>();
    const unsigned c = std::ranges::find_if(rows_, std::identity()) - rows_.begin();
    const auto store = [&](const Quad& taps, uint64_t bits, unsigned first) HWY_ATTR {
      store_quad({{taps[2], taps[3], taps[1], taps[0]}}, bits, out, first);
    };
    for_each_spans(
        start, mask, mask,
        [&](const Spans&, const Places& places, uint64_t bits, unsigned first) HWY_ATTR {
          Quad taps;
          square(interior_, level_.row_pitch, places.offsets, places.across, places.down, bits,
                 first, taps);
          store(taps, bits, first);
        },
        [&](const Spans& spans, uint64_t bits, unsigned first) HWY_ATTR {
          const Footprint footprint =
              read_footprint(unit_, level_, first, spans.x, spans.y, spans.z.index[0], spans.face);
          Quad taps;
          for (unsigned tap = 0; tap < 4; ++tap) taps[tap] = in_channels(footprint.taps[tap])[c];
          store(taps, bits, first);
        });
  }

 private:
  // As the functions of the interior take them. Lanes that are off stay at the level's first texel.
  struct Places {
    Ints offsets, across, down;
  };

  HWY_INLINE static Ints step(const Span& span, uint32_t pitch, uint64_t bits) {
    return hn::IfThenElseZero(to_mask(bits), times(span.index[1] - span.index[0], pitch));
  }

  HWY_INLINE Places places_of(const Spans& spans, uint64_t bits) const {
    auto offsets = as_words(shift_left(spans.x.index[0], texel_shift_)) +
                   as_words(times(spans.y.index[0], level_.row_pitch));
    if (has_slices_)
      offsets = offsets + as_words(times(spans.z.index[0] + spans.face, level_.slice_pitch));
    Places places{hn::IfThenElseZero(to_mask(bits), hn::BitCast(IntTag(), offsets)) +
                  ints(level_.offset)};
    if (!is_linear_) return places;
    places.across = step(spans.x, unit_.surface.texel_pitch, bits);
    places.down = step(spans.y, level_.row_pitch, bits);
    return places;
  }

  HWY_INLINE Quad in_channels(const Quad& texel) const {
    if (!unit_.counts_bytes) return texel;
    const auto scale = [&](unsigned c) HWY_ATTR {
      return as_ints(as_floats(texel[c]) * floats(interior_.byte_scale));
    };
    return order_bytes(unit_.surface.format, {{scale(0), scale(1), scale(2), scale(3)}});
  }

  template <class Direct, class Other>
  HWY_INLINE void for_each_spans(unsigned start, uint64_t mask, uint64_t linear,
                                 const Direct& direct, const Other& other) const {
    const bool tells = static_cast<bool>(unit_.request.on_taps);
    TapList list;
    for (unsigned lane = 0; lane < kLanes; lane += kWidth) {
      const uint64_t bits = bits_at(mask, lane);
      if (bits == 0) continue;
      const unsigned first = start + lane;
      const uint64_t linear_bits = is_linear_ ? bits_at(linear | ~mask, lane) : 0;
      const auto read = [&](const Spans& spans) HWY_ATTR {
        if (tells) list.add(unit_, level_.extent, spans, linear_bits, first);
        direct(spans, places_of(spans, bits), bits, first);
      };
      if (is_direct_ && finder_.is_usual()) {
        read(finder_.find_usual(first));
        continue;
      }
      Spans spans;
      finder_.find_any(first, linear_bits, spans);
      if (is_direct_ && (bits & ~to_bits(finder_.is_inside(spans, is_linear_))) == 0) {
        read(spans);
      } else {
        if (tells) list.add(unit_, level_.extent, spans, linear_bits, first);
        other(spans, bits, first);
      }
    }
    if (tells && mask != 0)
      unit_.request.on_taps(start / kLanes, list.taps(mask, index_, is_linear_ ? unit_.axes : 0));
  }

  const Unit& unit_;
  const unsigned index_;
  const Surface::Level& level_;
  const ChannelsOut rows_;
  const SpanFinder finder_;
  const Interior interior_;
  const bool is_linear_;
  const bool is_direct_;
  const bool has_slices_;
  const int texel_shift_;
};

}  // namespace lockstep::emu::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
