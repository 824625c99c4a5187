// The fast path of fetching and filtering, for a vector whose texels are all inside a linear image.
// There is a function for each common layout of texels, which goes from their places to the
// caller's rows without leaving the host's registers.
#if defined(LOCKSTEP_TEXTURE_INTERIOR) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_TEXTURE_INTERIOR
#undef LOCKSTEP_TEXTURE_INTERIOR
#else
#define LOCKSTEP_TEXTURE_INTERIOR
#endif

#include "emu/texture/filter-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::texture::HWY_NAMESPACE {

// How the channels lie in a texel.
enum class Packing : uint8_t { kBytes, kHalves, kWords, kAny };

// What stays the same for all the vectors of a call.
struct Interior {
  static bool suits(const Surface& surface) {
    const isa::Format& format = surface.format;
    return !surface.tiled && surface.blocks == nullptr && surface.texel_pitch == format.bytes &&
           std::has_single_bit<unsigned>(format.bytes) &&
           (format.bytes <= 8 || (format.bytes == 16 && is_whole_words(format)));
  }

  // `byte_scale` is applied to RGBA8, whose values are otherwise from 0 to 255.
  HWY_INLINE Interior(const Surface& surface, const ChannelsOut& out, float byte_scale,
                      const Unit* comparing = nullptr)
      : surface(surface),
        rows(out),
        byte_scale(byte_scale),
        comparing(comparing),
        packing(is_whole_words(surface.format) && surface.format.bytes != 8 ? Packing::kWords
                : comparing != nullptr                                      ? Packing::kAny
                : is_unorm8x4(surface.format)                               ? Packing::kBytes
                : is_rgba16f(surface.format)                                ? Packing::kHalves
                                                                            : Packing::kAny) {
    if (packing == Packing::kBytes && is_bgra8(surface.format)) std::swap(rows[0], rows[2]);
  }

  // Returns `&Reader<bytes, packing>::read`.
  template <template <unsigned, Packing> class Reader>
  auto choose() const {
    const unsigned bytes = surface.format.bytes;
    switch (packing) {
      case Packing::kBytes: return &Reader<4, Packing::kBytes>::read;
      case Packing::kHalves: return &Reader<8, Packing::kHalves>::read;
      case Packing::kWords:
        return bytes == 4 ? &Reader<4, Packing::kWords>::read : &Reader<16, Packing::kWords>::read;
      case Packing::kAny: break;
    }
    return bytes == 1   ? &Reader<1, Packing::kAny>::read
           : bytes == 2 ? &Reader<2, Packing::kAny>::read
           : bytes == 4 ? &Reader<4, Packing::kAny>::read
                        : &Reader<8, Packing::kAny>::read;
  }

  const Surface& surface;
  ChannelsOut rows;  // By channel, but for RGBA8 by byte.
  float byte_scale;
  const Unit* comparing;
  Packing packing;
};

// The words of a texel for each lane.
template <unsigned kBytes, Packing kPacking>
struct Tap {
  static constexpr unsigned kWords = (kBytes + 3) / 4;
  static constexpr uint32_t kAlignment = std::min(kBytes, 4u);

  // Calls `visit(channel)` for each that is wanted.
  template <class Visit>
  HWY_INLINE static void for_each_channel(const Interior& interior, const Visit& visit) {
    if constexpr (kPacking == Packing::kAny) {
      for (unsigned c = 0; c < 4; ++c) {
        if (interior.rows[c] != nullptr) visit(c);
      }
    } else {
      HWY_UNROLL(4)
      for (unsigned c = 0; c < (kPacking == Packing::kWords ? kWords : 4); ++c) {
        if (interior.rows[c] != nullptr) visit(c);
      }
    }
  }

  HWY_INLINE void read(const records::Pieces& pieces, const uint8_t* base) {
    HWY_UNROLL(4)
    for (unsigned w = 0; w < kWords; ++w)
      words[w] = hn::BitCast(IntTag(), pieces.read<kBytes >= 4>(base + 4 * w));
  }

  // What a filter weighs.
  HWY_INLINE Floats value(const Interior& interior, unsigned c, unsigned first) const {
    if constexpr (kPacking == Packing::kBytes) return byte_value(words[0], c);
    if constexpr (kPacking == Packing::kHalves)
      return as_floats(decode_half(c % 2 == 0 ? words[c / 2] : shift_right(words[c / 2], 16)));
    const isa::Format& format = interior.surface.format;
    const Ints decoded =
        kPacking == Packing::kWords
            ? words[c % kWords]
            : decode_channel(format, c,
                             format.channels[c].shift < 32 ? words[0] : words[kWords - 1]);
    return as_floats(c == 0 && interior.comparing != nullptr
                         ? compare(*interior.comparing, first, as_floats(decoded))
                         : decoded);
  }

  HWY_INLINE static void store(const Interior& interior, unsigned c, Floats value, uint64_t bits,
                               unsigned first) {
    if (kPacking == Packing::kBytes) value = value * floats(interior.byte_scale);
    store_lanes(as_ints(value), bits, interior.rows[c], first);
  }

  Ints words[kWords];
};

// Here and below, the offsets of lanes that are off must be those of texels too.
template <unsigned kBytes, Packing kPacking>
struct NearestReader {
  using Texel = Tap<kBytes, kPacking>;

  HWY_FLATTEN static void read(const Interior& interior, Ints offsets, uint64_t bits,
                               unsigned first) {
    HWY_ALIGN uint32_t places[kWidth];
    store_all(offsets, places, 0);
    Texel texel;
    const records::Pieces pieces(records::in_memory(places), bits, Texel::kAlignment);
    if (kBytes <= 8 && pieces.serve(kBytes, interior.surface.bytes)) {
      texel.read(pieces, interior.surface.base);
    } else {
      gather_records<kBytes>(interior.surface.base, places, texel.words);
    }
    Texel::for_each_channel(interior, [&](unsigned c) HWY_ATTR {
      Texel::store(interior, c, texel.value(interior, c, first), bits, first);
    });
  }
};

// The texels of a linear filter in one slice, in the order i0 j0, i1 j0, i0 j1, i1 j1. `across`
// and `down` are the bytes from the first to its neighbours, which differ where a row wraps or
// ends.
template <unsigned kBytes, class Texel>
HWY_INLINE void read_square(const Surface& surface, uint32_t row_pitch, Ints offsets, Ints across,
                            Ints down, uint64_t bits, Texel (&taps)[4]) {
  const uint8_t* const base = surface.base;
  HWY_ALIGN uint32_t places[kWidth];
  store_all(offsets, places, 0);
  const uint64_t apart = bits & to_bits(across != ints(kBytes));
  if (kBytes <= 8 && (apart | (bits & to_bits(down != ints(row_pitch)))) == 0) {
    const records::Pieces pieces(records::in_memory(places), bits, Texel::kAlignment);
    if (pieces.serve(uint64_t{row_pitch} + 2 * kBytes, surface.bytes)) {
      HWY_UNROLL(4)
      for (unsigned tap = 0; tap < 4; ++tap)
        taps[tap].read(pieces, base + tap % 2 * kBytes + tap / 2 * row_pitch);
      return;
    }
  }
  if (kBytes == 16 || apart != 0) {
    Ints found[4][Texel::kWords];
    for (unsigned tap = 0; tap < 4; ++tap) {
      gather_records<kBytes>(
          base, offsets + (tap % 2 == 0 ? ints(0) : across) + (tap < 2 ? ints(0) : down),
          found[tap]);
    }
    HWY_UNROLL(16)
    for (unsigned i = 0; i < 4 * Texel::kWords; ++i) taps[i % 4].words[i / 4] = found[i % 4][i / 4];
  } else if constexpr (kBytes < 16) {
    // A lane that is off may have no second texel, so it follows one that is on.
    const auto read_pairs = [&](Ints starts, Texel& left, Texel& right) HWY_ATTR {
      store_all(starts, places, 0);
      const Ints other = ints(records::in_memory(places)[__builtin_ctzll(bits)]);
      Ints pair[2 * Texel::kWords];
      gather_records<2 * kBytes>(base, hn::IfThenElse(to_mask(bits), starts, other), pair);
      HWY_UNROLL(2)
      for (unsigned w = 0; w < Texel::kWords; ++w) {
        left.words[w] = pair[w];
        right.words[w] =
            kBytes < 4 ? shift_right(pair[0], 8 * kBytes % 32) : pair[Texel::kWords + w];
      }
    };
    read_pairs(offsets, taps[0], taps[1]);
    read_pairs(offsets + down, taps[2], taps[3]);
  }
}

// The second slice that a filter reads in a volume.
struct Depth {
  Ints step;  // In bytes.
  Floats weight;
};

inline HWY_NOINLINE Floats mix_infinities(Floats a, Floats b, Floats c, Floats d, Floats x_weight,
                                          Floats y_weight) {
  return mix(mix(a, b, x_weight), mix(c, d, x_weight), y_weight);
}

template <unsigned kBytes, Packing kPacking>
struct LinearReader {
  using Texel = Tap<kBytes, kPacking>;

  HWY_INLINE static Floats weigh(const Floats (&v)[4], Floats x_weight, Floats y_weight) {
    if (kPacking == Packing::kBytes) {
      // Every step is exact, so it does not matter whether MulAdd is fused.
      const Floats w3 = x_weight * y_weight;
      const Floats w2 = y_weight - w3;
      const Floats top = hn::MulAdd(v[1], x_weight - w3, v[0] * (floats(1) - x_weight - w2));
      return hn::MulAdd(v[3], w3, hn::MulAdd(v[2], w2, top));
    }
    const Floats mixed =
        mix<true>(mix<true>(v[0], v[1], x_weight), mix<true>(v[2], v[3], x_weight), y_weight);
    // A texel that needs more care has left a NaN.
    return HWY_UNLIKELY(any(for_ints(hn::IsNaN(mixed))))
               ? mix_infinities(v[0], v[1], v[2], v[3], x_weight, y_weight)
               : mixed;
  }

  HWY_FLATTEN static void read(const Interior& interior, uint32_t row_pitch, Ints offsets,
                               Ints across, Ints down, Floats x_weight, Floats y_weight,
                               const Depth* depth, uint64_t bits, unsigned first) {
    Floats results[4];
    for (unsigned slice = 0;; ++slice, offsets = offsets + depth->step) {
      Texel taps[4];
      read_square<kBytes>(interior.surface, row_pitch, offsets, across, down, bits, taps);
      const bool is_last = depth == nullptr || slice == 1;
      Texel::for_each_channel(interior, [&](unsigned c) HWY_ATTR {
        const auto value = [&](unsigned tap)
                               HWY_ATTR { return taps[tap].value(interior, c, first); };
        Floats result = weigh({value(0), value(1), value(2), value(3)}, x_weight, y_weight);
        if (slice == 1)
          result = mix < kPacking == Packing::kBytes > (results[c], result, depth->weight);
        if (is_last) return Texel::store(interior, c, result, bits, first);
        results[c] = result;
      });
      if (is_last) return;
    }
  }
};

// `out` has a row for each tap. Only one channel is wanted.
template <unsigned kBytes, Packing kPacking>
struct SquareReader {
  using Texel = Tap<kBytes, kPacking>;

  HWY_FLATTEN static void read(const Interior& interior, uint32_t row_pitch, Ints offsets,
                               Ints across, Ints down, uint64_t bits, unsigned first, Quad& out) {
    Texel taps[4];
    read_square<kBytes>(interior.surface, row_pitch, offsets, across, down, bits, taps);
    const unsigned c = std::ranges::find_if(interior.rows, std::identity()) - interior.rows.begin();
    for (unsigned tap = 0; tap < 4; ++tap) {
      const Floats value = taps[tap].value(interior, c, first);
      out[tap] = as_ints(kPacking == Packing::kBytes ? value * floats(interior.byte_scale) : value);
    }
  }
};

}  // namespace lockstep::emu::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
