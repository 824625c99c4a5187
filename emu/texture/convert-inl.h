// Conversion between a texel's words and its channels.
#if defined(LOCKSTEP_TEXTURE_CONVERT) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_TEXTURE_CONVERT
#undef LOCKSTEP_TEXTURE_CONVERT
#else
#define LOCKSTEP_TEXTURE_CONVERT
#endif

#include "emu/texture/srgb.h"
#include "emu/texture/vectors-inl.h"
#include "isa/common/surface.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::texture::HWY_NAMESPACE {

using isa::Numeric;

constexpr isa::Format kRgba8 = isa::array_format(Numeric::kUnorm, 8, 4);
constexpr isa::Format kBgra8 = isa::swap_red_blue(kRgba8);
constexpr isa::Format kRgba8Uint = isa::array_format(Numeric::kUint, 8, 4);
constexpr isa::Format kRgba16f = isa::array_format(Numeric::kFloat, 16, 4);
constexpr float kUnorm8Step = 1.0f / 255;
constexpr int kFloatMantissa = 23;
constexpr int32_t kFloatInfinity = 0x7f800000;
// Floats of 16, 11 and 10 bits all have five exponent bits, biased by 15 where float has 127.
constexpr int32_t kSmallFloatRebias = (127 - 15) << kFloatMantissa;
constexpr int kSmallFloatMinExponent = -14;
constexpr int kSharedMantissa = 9;
constexpr int kSharedBias = 15 + kSharedMantissa;

// RGBA8, BGRA8 and RGBA16F have paths of their own.
HWY_INLINE bool is_bgra8(const isa::Format& format) {
  return std::memcmp(&format, &kBgra8, sizeof format) == 0;
}
HWY_INLINE bool is_unorm8x4(const isa::Format& format) {
  return std::memcmp(&format, &kRgba8, sizeof format) == 0 || is_bgra8(format);
}
HWY_INLINE bool is_rgba16f(const isa::Format& format) {
  return std::memcmp(&format, &kRgba16f, sizeof format) == 0;
}
HWY_INLINE bool is_whole_words(const isa::Format& format) {
  return format.channels[0] == isa::Channel{0, 32} &&
         (format.numeric == Numeric::kFloat || format.is_integer());
}
// From the order of the bytes to that of the channels, or back.
HWY_INLINE Quad order_bytes(const isa::Format& format, const Quad& bytes) {
  return is_bgra8(format) ? Quad{{bytes[2], bytes[1], bytes[0], bytes[3]}} : bytes;
}
HWY_INLINE Ints one_in(const isa::Format& format) {
  return ints(format.is_integer() ? 1 : float_bits(1));
}
HWY_INLINE Floats power_of_two(Ints exponent) {
  return as_floats(shift_left(exponent + ints(127), kFloatMantissa));
}
HWY_INLINE int small_float_mantissa(int bits) { return bits == 16 ? 10 : bits - 5; }
HWY_INLINE Numeric channel_numeric(const isa::Format& format, unsigned channel) {
  return format.numeric == Numeric::kSrgb && channel == 3 ? Numeric::kUnorm : format.numeric;
}

HWY_INLINE Ints decode_small_float(Ints field, int bits) {
  const int mantissa = small_float_mantissa(bits);
  const Ints magnitude = field & ints(low_bits(mantissa + 5));
  const Ints widened = shift_left(magnitude, kFloatMantissa - mantissa);
  const Floats tiny = to_floats(magnitude) * power_of_two(ints(kSmallFloatMinExponent - mantissa));
  Ints value = widened + ints(kSmallFloatRebias);
  value = hn::IfThenElse(magnitude < ints(1 << mantissa), as_ints(tiny), value);
  value = hn::IfThenElse(magnitude < ints(31 << mantissa), value, widened | ints(kFloatInfinity));
  return value | shift_left(shift_right(field, 15), 31);
}

// The half in the low 16 bits. A NaN becomes quiet.
HWY_INLINE Ints decode_half(Ints word) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  const auto halves = hn::TruncateTo(hn::Rebind<uint16_t, IntTag>(), as_words(word));
  return as_ints(
      hn::PromoteTo(FloatTag(), hn::BitCast(hn::Rebind<hwy::float16_t, IntTag>(), halves)));
#else
  const Ints value = decode_small_float(word & ints(0xffff), 16);
  return value |
         hn::IfThenElseZero((word & ints(0x7fff)) > ints(0x7c00), ints(1 << (kFloatMantissa - 1)));
#endif
}

HWY_INLINE Ints encode_small_float(Ints value, int bits) {
  const int mantissa = small_float_mantissa(bits);
  const int dropped = kFloatMantissa - mantissa;
  const Ints infinity = ints(31 << mantissa);
  const Ints magnitude = value & ints(0x7fffffff);
  const Ints finite = hn::Min(magnitude, ints(kFloatInfinity));
  const Ints rounding = ints(low_bits(dropped - 1)) + (shift_right(finite, dropped) & ints(1));
  const Ints normal = shift_right(finite - ints(kSmallFloatRebias) + rounding, dropped);
  const Ints least_normal = as_ints(power_of_two(ints(kSmallFloatMinExponent)));
  const Ints tiny = hn::NearestInt(as_floats(hn::Min(finite, least_normal)) *
                                   power_of_two(ints(mantissa - kSmallFloatMinExponent)));
  Ints field = hn::IfThenElse(finite < least_normal, tiny, hn::Min(normal, infinity));
  if (bits == 16) {
    field = field | shift_left(shift_right(value, 31), 15);
  } else {
    field =
        hn::IfThenElse(finite < ints(kFloatInfinity), hn::Min(field, infinity - ints(1)), field);
    field = hn::IfThenZeroElse(value < ints(0), field);
  }
  return hn::IfThenElse(magnitude > finite, infinity | ints(1 << (mantissa - 1)), field);
}

HWY_INLINE Ints encode_half(Ints value) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  // The host would keep some of a NaN's payload.
  const Ints one_nan =
      (value & ints(0x80000000)) | ints(kFloatInfinity | 1 << (kFloatMantissa - 1));
  const Floats plain =
      hn::IfThenElse(hn::IsNaN(as_floats(value)), as_floats(one_nan), as_floats(value));
  const auto halves = hn::DemoteTo(hn::Rebind<hwy::float16_t, IntTag>(), plain);
  return hn::PromoteTo(IntTag(), hn::BitCast(hn::Rebind<uint16_t, IntTag>(), halves));
#else
  return encode_small_float(value, 16);
#endif
}

// With sixteen lanes, the table is few enough vectors that permuting each beats a load for each
// lane.
template <unsigned kCount = 256>
HWY_INLINE Ints look_up(const float* table, Ints index) {
  if constexpr (kWidth < 16) {
    return gather_words(table, shift_left(index, 2));
  } else if constexpr (kCount == kWidth) {
    return hn::TableLookupLanes(as_ints(hn::LoadU(FloatTag(), table)),
                                hn::IndicesFromVec(IntTag(), index & ints(kWidth - 1)));
  } else {
    return hn::IfThenElse(hn::TestBit(index, ints(kCount / 2)),
                          look_up<kCount / 2>(table + kCount / 2, index),
                          look_up<kCount / 2>(table, index));
  }
}

// A polynomial in the fourth root gives the code to within 0.003. Where that is a close call, the
// table decides.
HWY_INLINE Ints encode_srgb(Floats value) {
  const Floats linear = clamp(value, 0, 1);
  const Floats root = hn::Sqrt(hn::Sqrt(linear));
  Floats curve = floats(-16.003543f);
  HWY_UNROLL(5)
  for (const float term : {69.551822f, -142.17669f, 317.27457f, 42.06837f, -15.715575f})
    curve = hn::MulAdd(curve, root, floats(term));
  const Floats code =
      hn::IfThenElse(linear < floats(0.0031308f), linear * floats(12.92f * 255), curve);
  const Ints low = truncate(code + floats(0.496f));
  const IntMask is_clear = low == truncate(code + floats(0.504f));
  if (hn::AllTrue(IntTag(), is_clear)) return low;
  const Floats threshold = as_floats(look_up(kSrgbTables.rounds_up_at.data(), low));
  return hn::IfThenElse(for_ints(linear < threshold), low, low + ints(1));
}

HWY_INLINE Ints decode_channel(const isa::Format& format, unsigned index, Ints word) {
  const int bits = format.channels[index].bits;
  const Ints top = shift_left(word, 32 - bits - format.channels[index].shift % 32);
  const Ints field = shift_right(top, 32 - bits);
  const Ints signed_field = hn::ShiftRightSame(top, 32 - bits);
  switch (channel_numeric(format, index)) {
    case Numeric::kUnorm:
      return as_ints(bits == 8 ? to_floats(field) * floats(kUnorm8Step)
                               : to_floats(field) / floats(low_bits(bits)));
    case Numeric::kSnorm:
      return as_ints(at_least(to_floats(signed_field) / floats(low_bits(bits - 1)), floats(-1)));
    case Numeric::kUscaled: return as_ints(to_floats(field));
    case Numeric::kSscaled: return as_ints(to_floats(signed_field));
    case Numeric::kUint: return field;
    case Numeric::kSint: return signed_field;
    case Numeric::kFloat:
      return bits == 32 ? word : bits == 16 ? decode_half(field) : decode_small_float(field, bits);
    case Numeric::kSrgb: return look_up(kSrgbTables.to_linear.data(), field & ints(0xff));
    case Numeric::kSharedExponent: break;
  }
  const Ints exponent = shift_right(word, 3 * kSharedMantissa) - ints(kSharedBias);
  return as_ints(to_floats(field) * power_of_two(exponent));
}

// The result may have bits set above the field.
HWY_INLINE Ints encode_channel(Numeric numeric, int bits, Ints channel) {
  const Floats value = as_floats(channel);
  const uint32_t most = low_bits(bits);
  const int64_t most_signed = most / 2;
  switch (numeric) {
    case Numeric::kUnorm: return hn::NearestInt(clamp(value, 0, 1) * floats(most));
    case Numeric::kSnorm:
      return hn::NearestInt(clamp(zero_nan(value), -1, 1) * floats(most_signed));
    case Numeric::kUscaled: return hn::NearestInt(clamp(value, 0, most));
    case Numeric::kSscaled:
      return hn::NearestInt(clamp(zero_nan(value), -most_signed - 1, most_signed));
    case Numeric::kUint: return hn::IfThenElse(below(channel, most), channel, ints(most));
    case Numeric::kSint: return hn::Clamp(channel, ints(-most_signed - 1), ints(most_signed));
    case Numeric::kSrgb: return encode_srgb(value);
    default: return bits == 32 ? channel : encode_small_float(channel, bits);
  }
}

HWY_INLINE Ints encode_shared_exponent(const Quad& channels) {
  constexpr float kLargest = 65408;
  Floats rgb[3];
  for (unsigned c = 0; c < 3; ++c) rgb[c] = clamp(as_floats(channels[c]), 0, kLargest);
  const Floats largest = hn::Max(rgb[0], hn::Max(rgb[1], rgb[2]));
  // Rounding the largest first carries into its exponent when its mantissa would overflow.
  const Ints rounded = as_ints(largest) + ints(1 << (kFloatMantissa - kSharedMantissa));
  const Ints exponent = hn::Max(shift_right(rounded, kFloatMantissa) - ints(127 - 16), ints(0));
  const Floats scale = power_of_two(ints(kSharedBias) - exponent);
  Ints word = shift_left(exponent, 3 * kSharedMantissa);
  for (unsigned c = 0; c < 3; ++c) {
    word = word | shift_left(truncate(rgb[c] * scale + floats(0.5f)), c * kSharedMantissa);
  }
  return word;
}

// The bytes of an RGBA8 texel as floats from 0 to 255.
HWY_INLINE Floats byte_value(Ints word, int index) {
  return to_floats(shift_right(word, 8 * index) & ints(0xff));
}

HWY_INLINE Quad decode_rgba8(Ints word) {
  const Floats step = floats(kUnorm8Step);
  return {{as_ints(byte_value(word, 0) * step), as_ints(byte_value(word, 1) * step),
           as_ints(byte_value(word, 2) * step), as_ints(byte_value(word, 3) * step)}};
}

inline HWY_NOINLINE Quad decode_fields(const isa::Format& format, const Quad& words) {
  Quad channels{{ints(0), ints(0), ints(0), one_in(format)}};
  HWY_UNROLL(4)
  for (unsigned c = 0; c < 4; ++c) {
    if (format.channels[c].bits == 0) continue;
    channels[c] = decode_channel(format, c, words[format.channels[c].shift / 32]);
  }
  return channels;
}

// Words past the end of the texel must be zero.
HWY_INLINE Quad decode(const isa::Format& format, const Quad& words) {
  if (is_unorm8x4(format)) return order_bytes(format, decode_rgba8(words[0]));
  if (is_rgba16f(format)) {
    return {{decode_half(words[0]), decode_half(shift_right(words[0], 16)), decode_half(words[1]),
             decode_half(shift_right(words[1], 16))}};
  }
  if (std::memcmp(&format, &kRgba8Uint, sizeof format) == 0) {
    const auto byte = [&](int c) HWY_ATTR { return shift_right(words[0], 8 * c) & ints(0xff); };
    return {{byte(0), byte(1), byte(2), byte(3)}};
  }
  if (!is_whole_words(format)) return decode_fields(format, words);
  return {{words[0], words[1], words[2], format.bytes == 16 ? words[3] : one_in(format)}};
}

inline HWY_NOINLINE Quad encode_fields(const isa::Format& format, const Quad& channels) {
  Quad words{{ints(0), ints(0), ints(0), ints(0)}};
  if (format.numeric == Numeric::kSharedExponent) {
    words[0] = encode_shared_exponent(channels);
    return words;
  }
  HWY_UNROLL(4)
  for (unsigned c = 0; c < 4; ++c) {
    const auto [shift, bits] = format.channels[c];
    if (bits == 0) continue;
    const Ints field = encode_channel(channel_numeric(format, c), bits, channels[c]);
    words[shift / 32] = words[shift / 32] | shift_left(field & ints(low_bits(bits)), shift % 32);
  }
  return words;
}

HWY_INLINE Ints encode_rgba8(const Quad& channels) {
  const auto byte = [&](int c) HWY_ATTR {
    return shift_left(encode_channel(Numeric::kUnorm, 8, channels[c]), 8 * c);
  };
  return byte(0) | byte(1) | byte(2) | byte(3);
}

HWY_INLINE Quad encode(const isa::Format& format, const Quad& channels) {
  if (is_rgba16f(format)) {
    const auto pair = [&](unsigned c) HWY_ATTR {
      return encode_half(channels[c]) | shift_left(encode_half(channels[c + 1]), 16);
    };
    return {{pair(0), pair(2), ints(0), ints(0)}};
  }
  if (is_whole_words(format)) {
    const auto word = [&](unsigned w)
                          HWY_ATTR { return 4 * w < format.bytes ? channels[w] : ints(0); };
    return {{word(0), word(1), word(2), word(3)}};
  }
  if (!is_unorm8x4(format)) return encode_fields(format, channels);
  return {{encode_rgba8(order_bytes(format, channels)), ints(0), ints(0), ints(0)}};
}

HWY_INLINE Quad load_channels(const isa::Format& format, const ChannelsIn& in, unsigned first) {
  return {{load_ints(in[0], first), load_ints(in[1], first), load_ints(in[2], first),
           in[3] != nullptr ? load_ints(in[3], first) : one_in(format)}};
}

}  // namespace lockstep::emu::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
