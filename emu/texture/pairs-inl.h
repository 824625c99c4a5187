// The fast path of linear filtering, for four-byte texels. Neighbours in a row are read by one
// plain load, which beats a gather; and each step covers all the lanes, so that none waits for the
// last.
#if defined(LOCKSTEP_TEXTURE_PAIRS) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_TEXTURE_PAIRS
#undef LOCKSTEP_TEXTURE_PAIRS
#else
#define LOCKSTEP_TEXTURE_PAIRS
#endif

#include "emu/texture/filter-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::texture::HWY_NAMESPACE {

// `find_span` for a linear filter, in fewer steps where the axis repeats or is clamped.
class LinearAxis {
 public:
  LinearAxis(const Unit& unit, unsigned axis, int size)
      : unit_(unit),
        axis_(axis),
        size_(size),
        mode_(unit.has_offsets || unit.sampler.unnormalized ? AddressMode::kClampToBorder
                                                            : unit.sampler.address_modes[axis]),
        last_(ints(size - 1)),
        scale_(floats(size * kFractionScale)) {}

  HWY_INLINE Span find(const Point& point) const {
    const Floats coordinate = point.coordinates[axis_];
    if (mode_ == AddressMode::kRepeat) {
      Span span = split(at_least(coordinate - hn::Floor(coordinate), floats(0)));
      span.index[1] = hn::IfThenZeroElse(span.index[0] == last_, span.index[1]);
      span.index[0] = hn::IfThenElse(span.index[0] < ints(0), last_, span.index[0]);
      return span;
    }
    if (mode_ == AddressMode::kClampToEdge) {
      const Span span = split(clamp(coordinate, 0, 1));
      return {{hn::Max(span.index[0], ints(0)), hn::Min(span.index[1], last_)}, span.weight};
    }
    return find_span_or(unit_, point, axis_, size_, to_mask(~uint64_t{0}), ints(0));
  }

 private:
  // Takes 0 to 1. Adding 2^23 leaves the nearest integer in the low bits.
  HWY_INLINE Span split(Floats coordinate) const {
    constexpr float kRounder = 1 << 23;
    const Ints fixed = as_ints(coordinate * scale_ + floats(kRounder)) -
                       ints(float_bits(kRounder) + (1 << (kFractionBits - 1)));
    const Ints low = hn::ShiftRight<kFractionBits>(fixed);
    return {{low, low + ints(1)},
            to_floats(fixed & ints(low_bits(kFractionBits))) * floats(1 / kFractionScale)};
  }

  const Unit& unit_;
  unsigned axis_;
  int size_;
  AddressMode mode_;
  Ints last_;
  Floats scale_;
};

// A footprint has two rows, or four in a 3D image.
template <unsigned kRows>
class PairFilter {
 public:
  PairFilter(const Unit& unit, const Surface::Level& level) : unit_(unit), level_(level) {}

  HWY_INLINE void run(const Point* points, uint64_t mask, Quad* results) {
    const LinearAxis xs(unit_, 0, level_.extent.width);
    const LinearAxis ys(unit_, 1, level_.extent.height);
    const LinearAxis zs(unit_, 2, level_.extent.depth);
    for (unsigned v = 0; v < kVectors; ++v) {
      if (bits_at(mask, v * kWidth) == 0) continue;
      const Point& point = points[v];
      locate(v, xs.find(point), ys.find(point),
             kRows == 2 ? Span{{point.slice, point.slice}, floats(0)} : zs.find(point));
    }
    for (unsigned v = 0; v < kVectors; ++v) {
      if (bits_at(mask, v * kWidth) != 0) read(v * kWidth);
    }
    for_each_bit(apart_ & mask, [&](unsigned lane) HWY_ATTR { read_apart(lane); });
    const bool is_sum = unit_.counts_bytes && unit_.sampler.reduction == isa::Reduction::kAverage;
    for (unsigned v = 0; v < kVectors; ++v) {
      if (bits_at(mask, v * kWidth) == 0) continue;
      if (is_sum) {
        sum_bytes(v, results[v]);
      } else {
        blend_texels(v, results[v]);
      }
    }
  }

 private:
  HWY_INLINE void locate(unsigned v, const Span& x, const Span& y, const Span& z) {
    const unsigned first = v * kWidth;
    weights_[v] = {x.weight, y.weight, z.weight};
    // Where the row wraps or is clamped, a pair might overrun the image. One that does not is read
    // in its place, and put right later.
    const IntMask apart = x.index[1] != x.index[0] + ints(1);
    apart_ |= to_bits(apart) << first;
    store_all(x.index[0], left_, first);
    store_all(x.index[1], right_, first);
    const Ints column = shift_left(x.index[0], 2);
    const Ints rows[] = {times(y.index[0], level_.row_pitch), times(y.index[1], level_.row_pitch)};
    for (unsigned slice = 0; slice < kRows / 2; ++slice) {
      const Ints start = times(z.index[slice], level_.slice_pitch) + ints(level_.offset);
      for (unsigned row = 0; row < 2; ++row) {
        store_all(start + rows[row], rows_[2 * slice + row], first);
        store_all(hn::IfThenZeroElse(apart, start + rows[row] + column), offsets_[2 * slice + row],
                  first);
      }
    }
  }

  HWY_INLINE void read(unsigned first) {
    const uint8_t* const base = unit_.surface.base;
    for (unsigned row = 0; row < kRows; ++row) {
      const uint32_t* offsets = &offsets_[row][first];
      int32_t* pairs = &pairs_[row][2 * first];
      HWY_UNROLL(16)
      for (size_t lane = 0; lane < kWidth; ++lane) {
        std::memcpy(pairs + 2 * lane, base + offsets[lane], 8);
      }
    }
  }

  HWY_INLINE void read_apart(unsigned lane) {
    for (unsigned row = 0; row < kRows; ++row) {
      const uint8_t* start = unit_.surface.base + rows_[row][lane];
      std::memcpy(&pairs_[row][2 * lane], start + 4 * left_[lane], 4);
      std::memcpy(&pairs_[row][2 * lane + 1], start + 4 * right_[lane], 4);
    }
  }

  HWY_INLINE Quad taps(unsigned v, unsigned slice) const {
    Quad taps;
    hn::LoadInterleaved2(IntTag(), &pairs_[2 * slice][2 * v * kWidth], taps[0], taps[1]);
    hn::LoadInterleaved2(IntTag(), &pairs_[2 * slice + 1][2 * v * kWidth], taps[2], taps[3]);
    return taps;
  }

  // Within a slice every step is exact, so it does not matter whether MulAdd is fused.
  HWY_INLINE void sum_bytes(unsigned v, Quad& result) const {
    const auto [x, y, z] = weights_[v];
    const Floats w3 = x * y;
    const Floats w2 = y - w3;
    const Floats w1 = x - w3;
    const Floats w0 = floats(1) - x - w2;
    const Quad front = taps(v, 0);
    const Quad back = taps(v, kRows / 2 - 1);
    const auto sum = [&](const Quad& words, int c) HWY_ATTR {
      const Floats top = hn::MulAdd(byte_value(words[1], c), w1, byte_value(words[0], c) * w0);
      return hn::MulAdd(byte_value(words[3], c), w3, hn::MulAdd(byte_value(words[2], c), w2, top));
    };
    HWY_UNROLL(4)
    for (int c = 0; c < 4; ++c) {
      const Floats near = sum(front, c);
      result[c] = as_ints(kRows == 2 ? near : near + (sum(back, c) - near) * z);
    }
  }

  HWY_NOINLINE void blend_texels(unsigned v, Quad& result) const {
    Quad behind;
    for (unsigned slice = 0; slice < kRows / 2; ++slice) {
      const Quad words = taps(v, slice);
      Footprint footprint;
      for (unsigned tap = 0; tap < 4; ++tap) {
        convert_tap(unit_, v * kWidth, {{words[tap], ints(0), ints(0), ints(0)}},
                    to_mask(~uint64_t{0}), footprint.taps[tap]);
      }
      bilinear(unit_, footprint, weights_[v].x, weights_[v].y, slice == 0 ? result : behind);
    }
    if (kRows == 4) blend_into(unit_, result, behind, weights_[v].z);
  }

  const Unit& unit_;
  const Surface::Level& level_;
  uint64_t apart_ = 0;
  Vector3 weights_[kVectors];
  HWY_ALIGN uint32_t left_[kLanes];
  HWY_ALIGN uint32_t right_[kLanes];
  HWY_ALIGN uint32_t rows_[kRows][kLanes];
  HWY_ALIGN uint32_t offsets_[kRows][kLanes];
  HWY_ALIGN int32_t pairs_[kRows][2 * kLanes];
};

}  // namespace lockstep::emu::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
