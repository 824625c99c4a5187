// The fast path of filtering, for vectors whose texels are all inside a linear image. Each step
// covers all the vectors, so that the format is looked at once and no load waits for the one
// before.
#if defined(LOCKSTEP_TEXTURE_INTERIOR) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_TEXTURE_INTERIOR
#undef LOCKSTEP_TEXTURE_INTERIOR
#else
#define LOCKSTEP_TEXTURE_INTERIOR
#endif

#include "emu/texture/spans-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::texture::HWY_NAMESPACE {

class InteriorFilter {
 public:
  static bool suits(const Unit& unit) {
    const Surface& surface = unit.surface;
    return !surface.tiled && surface.blocks == nullptr &&
           surface.texel_pitch == surface.format.bytes &&
           std::has_single_bit<unsigned>(surface.format.bytes) && surface.format.bytes <= 16 &&
           unit.sampler.reduction == isa::Reduction::kAverage;
  }

  InteriorFilter(const Unit& unit, const Surface::Level& level, const Spans& spans, bool linear)
      : unit_(unit),
        level_(level),
        spans_(spans),
        rows_(!linear          ? 1
              : unit.axes == 3 ? 4
                               : 2),
        texel_shift_(std::countr_zero(unit.surface.texel_pitch)),
        has_slices_(unit.surface.layers * level.extent.depth > 1) {}

  // Returns a bit for each vector that it has filtered.
  HWY_INLINE uint64_t run(const Point* points, uint64_t mask, Quad* results) {
    for (unsigned v = 0; v < kVectors; ++v) {
      const uint64_t bits = bits_at(mask, v * kWidth);
      if (bits != 0) locate(v, points[v], to_mask(bits));
    }
    switch (unit_.surface.format.bytes) {
      case 1: read<1>(); break;
      case 2: read<2>(); break;
      case 4: read<4>(); break;
      case 8: read<8>(); break;
      default: read<16>(); break;
    }
    if (rows_ == 1) {
      each_vector([&](unsigned v) HWY_ATTR {
        convert_tap(unit_, v * kWidth, taps_[v][0], to_mask(~uint64_t{0}), results[v]);
      });
    } else if (unit_.counts_bytes) {
      each_vector([&](unsigned v) HWY_ATTR { sum_bytes(v, results[v]); });
    } else {
      for (unsigned c = 0; c < 4; ++c) blend_channel(c, results);
    }
    return vectors_;
  }

 private:
  template <class Visit>
  HWY_INLINE void each_vector(const Visit& visit) const {
    for (uint64_t left = vectors_; left != 0; left &= left - 1) visit(__builtin_ctzll(left));
  }

  HWY_INLINE void locate(unsigned v, const Point& point, IntMask active) {
    const auto& [x, y, z] = spans_.of[v];
    if (unit_.has_border || unit_.is_cube) {
      const uint32_t sizes[] = {level_.extent.width, level_.extent.height, level_.extent.depth};
      for (unsigned axis = 0; axis < unit_.axes; ++axis) {
        const Span& span = spans_.of[v][axis];
        const IntMask inside = hn::And(below(span.index[0], sizes[axis]),
                                       below(span.index[rows_ == 1 ? 0 : 1], sizes[axis]));
        if (any(hn::AndNot(inside, active))) return;
      }
    }
    vectors_ |= uint64_t{1} << v;
    const Ints start = ints(level_.offset);
    const Ints first = shift_left(x.index[0], texel_shift_) + start;
    const auto row_of = [&](unsigned slice, unsigned row) HWY_ATTR {
      // Lanes that are off may wrap.
      auto offsets = as_words(first) + as_words(times(y.index[row], level_.row_pitch));
      if (has_slices_)
        offsets = offsets + as_words(times(z.index[slice] + point.face, level_.slice_pitch));
      store_all(hn::IfThenElse(active, hn::BitCast(IntTag(), offsets), start),
                offsets_[2 * slice + row], v * kWidth);
    };
    row_of(0, 0);
    if (rows_ == 1) return;
    row_of(0, 1);
    for (unsigned row = 2; row < rows_; ++row) row_of(1, row % 2);
    // Where a row wraps or is clamped, its two texels are not neighbours.
    const Ints steps = hn::IfThenElse(active, x.index[1] - x.index[0], ints(1));
    if (any(steps != ints(1))) apart_ |= uint64_t{1} << v;
    steps_[v] = hn::IfThenElseZero(active, shift_left(steps, texel_shift_));
  }

  template <unsigned kBytes>
  HWY_NOINLINE HWY_FLATTEN void read() {
    constexpr unsigned kWords = (kBytes + 3) / 4;
    const uint8_t* const base = unit_.surface.base;
    each_vector([&](unsigned v) HWY_ATTR {
      for (unsigned row = 0; row < rows_; ++row) {
        const uint32_t* const offsets = &offsets_[row][v * kWidth];
        Quad& left = taps_[v][2 * row];
        Quad& right = taps_[v][2 * row + 1];
        if (rows_ == 1) left = {{ints(0), ints(0), ints(0), ints(0)}};
        if (rows_ == 1 || kBytes == 16 || (apart_ >> v & 1) != 0) {
          gather_records<kBytes>(base, offsets, left.values);
          if (rows_ != 1)
            gather_records<kBytes>(base, load_ints(offsets, 0) + steps_[v], right.values);
        } else if constexpr (kBytes < 16) {
          Ints pair[2 * kWords];
          gather_records<2 * kBytes>(base, offsets, pair);
          for (unsigned w = 0; w < kWords; ++w) {
            left[w] = pair[w];
            right[w] = kBytes < 4 ? shift_right(pair[0], 8 * kBytes % 32) : pair[kWords + w];
          }
        }
      }
    });
  }

  // Within a slice every step is exact, so it does not matter whether MulAdd is fused.
  HWY_INLINE void sum_bytes(unsigned v, Quad& result) const {
    const auto& [x, y, z] = spans_.of[v];
    const Floats w3 = x.weight * y.weight;
    const Floats w2 = y.weight - w3;
    const Floats w1 = x.weight - w3;
    const Floats w0 = floats(1) - x.weight - w2;
    const auto sum = [&](const Quad* taps, int c) HWY_ATTR {
      const Floats top = hn::MulAdd(byte_value(taps[1][0], c), w1, byte_value(taps[0][0], c) * w0);
      return hn::MulAdd(byte_value(taps[3][0], c), w3,
                        hn::MulAdd(byte_value(taps[2][0], c), w2, top));
    };
    HWY_UNROLL(4)
    for (int c = 0; c < 4; ++c) {
      const Floats near = sum(taps_[v], c);
      result[c] = as_ints(rows_ == 2 ? near : near + (sum(taps_[v] + 4, c) - near) * z.weight);
    }
  }

  // `decode(vector, word)` gives what the filter weighs.
  template <bool kFinite, class Decode>
  HWY_INLINE void blend(unsigned c, Quad* results, const Decode& decode) const {
    const unsigned word = unit_.surface.format.channels[c].shift / 32;
    each_vector([&](unsigned v) HWY_ATTR {
      const Span* const spans = spans_.of[v];
      for (unsigned slice = 0; slice < rows_ / 2; ++slice) {
        const auto row = [&](unsigned tap) HWY_ATTR {
          const Quad* const pair = &taps_[v][4 * slice + tap];
          return mix<kFinite>(decode(v, pair[0][word]), decode(v, pair[1][word]), spans[0].weight);
        };
        const Floats value = mix<kFinite>(row(0), row(2), spans[1].weight);
        results[v][c] = as_ints(
            slice == 0 ? value : mix<kFinite>(as_floats(results[v][c]), value, spans[2].weight));
      }
    });
  }

  HWY_NOINLINE HWY_FLATTEN void blend_channel(unsigned c, Quad* results) const {
    const isa::Format format = unit_.surface.format;
    const int shift = format.channels[c].shift % 32;
    const int bits = format.channels[c].bits;
    const Numeric numeric = channel_numeric(format, c);
    if (bits == 0) {
      each_vector([&](unsigned v) HWY_ATTR { results[v][c] = c == 3 ? one_in(format) : ints(0); });
    } else if (c == 0 && unit_.request.reference != nullptr) {
      blend<true>(c, results, [&](unsigned v, Ints word) HWY_ATTR {
        const Ints depth =
            numeric == Numeric::kFloat && bits == 32 ? word : decode_channel(format, 0, word);
        return as_floats(compare(unit_, v * kWidth, as_floats(depth)));
      });
    } else if (numeric == Numeric::kFloat && bits == 32) {
      blend<false>(c, results, [](unsigned, Ints word) HWY_ATTR { return as_floats(word); });
    } else if (numeric == Numeric::kFloat && bits == 16) {
      blend<false>(c, results, [&](unsigned, Ints word) HWY_ATTR {
        return as_floats(decode_half(shift_right(word, shift)));
      });
    } else {
      blend<false>(c, results, [&](unsigned, Ints word) HWY_ATTR {
        return as_floats(decode_channel(format, c, word));
      });
    }
  }

  const Unit& unit_;
  const Surface::Level& level_;
  const Spans& spans_;
  const unsigned rows_;  // Of a footprint. Each has two taps, but for a nearest filter's one.
  const int texel_shift_;
  const bool has_slices_;
  uint64_t vectors_ = 0;
  uint64_t apart_ = 0;
  Ints steps_[kVectors];  // In bytes, from the first tap of a row to the second.
  HWY_ALIGN uint32_t offsets_[4][kLanes];
  Quad taps_[kVectors][8];
};

}  // namespace lockstep::emu::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
