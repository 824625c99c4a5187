#include "emu/gcn/alu/functions.h"

#include <algorithm>
#include <cmath>

namespace lockstep::emu::gcn {
namespace {

using One = std::array<uint32_t, 1>;
using Two = std::array<uint32_t, 2>;

uint64_t join(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }
Two split(uint64_t bits) {
  return {static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32)};
}
double to_double(uint32_t low, uint32_t high) { return std::bit_cast<double>(join(low, high)); }
Two from_double(double value) { return split(std::bit_cast<uint64_t>(value)); }
uint32_t byte(uint32_t word, unsigned index) { return extract_bits(word, 8 * index, 8); }
uint32_t distance(uint32_t a, uint32_t b) { return a > b ? a - b : b - a; }

One quad_mask(uint32_t a) {
  uint32_t result = 0;
  for_each_bit(a, [&](unsigned bit) { result |= 1u << (bit / 4); });
  return {result};
}

Two quad_mask64(uint32_t low, uint32_t high) {
  return {quad_mask(low)[0] | quad_mask(high)[0] << 8, 0};
}

One whole_quads(uint32_t a) {
  uint32_t result = 0;
  for_each_bit(a, [&](unsigned bit) { result |= 0xfu << (bit & ~3u); });
  return {result};
}

Two replicate_bits(uint32_t a) {
  uint64_t result = 0;
  for_each_bit(a, [&](unsigned bit) { result |= uint64_t{3} << (2 * bit); });
  return split(result);
}

// The field's offset is in bits 0 to 5 of `control`, and its width in bits 16 to 22.
template <bool kSigned>
Two extract64(uint32_t low, uint32_t high, uint32_t control) {
  const unsigned first = control & 63;
  const unsigned count = std::min<unsigned>(extract_bits(control, 16, 7), 64 - first);
  const uint64_t bits = extract_bits(join(low, high), first, count);
  return split(kSigned && count != 0 ? sign_extend(bits, count) : bits);
}

One permute_bytes(uint32_t a, uint32_t b, uint32_t selectors) {
  const uint64_t bytes = join(b, a);
  uint32_t result = 0;
  for (unsigned index = 0; index < 4; ++index) {
    const unsigned selector = byte(selectors, index);
    // 8 to 11 spread the sign of a 16-bit half, 12 is zero and the rest are all ones.
    const uint32_t picked = selector < 8 ? extract_bits(bytes, 8 * selector, 8)
                            : selector < 12
                                ? extract_bits(bytes, 16 * (selector - 8) + 15, 1) * 0xff
                                : (selector != 12) * 0xff;
    result |= picked << (8 * index);
  }
  return {result};
}

One average_bytes(uint32_t a, uint32_t b, uint32_t rounding) {
  uint32_t result = 0;
  for (unsigned index = 0; index < 4; ++index) {
    result |= (byte(a, index) + byte(b, index) + (byte(rounding, index) & 1)) / 2 << (8 * index);
  }
  return {result};
}

// The masked form leaves out bytes where `b` is zero.
template <unsigned kBits, bool kMasked = false, unsigned kShift = 0>
One sum_distances(uint32_t a, uint32_t b, uint32_t sum) {
  for (unsigned first = 0; first < 32; first += kBits) {
    const uint32_t reference = extract_bits(b, first, kBits);
    if (!kMasked || reference != 0)
      sum += distance(extract_bits(a, first, kBits), reference) << kShift;
  }
  return {sum};
}

One pack_byte(uint32_t value, uint32_t index, uint32_t word) {
  const float number = bits_float(value);
  const float rounded = std::isnan(number) ? 0 : std::nearbyint(std::clamp(number, 0.0f, 255.0f));
  return {
      static_cast<uint32_t>(insert_bits(word, 8 * (index & 3), 8, static_cast<uint32_t>(rounded)))};
}

One scale(uint32_t a, uint32_t exponent) {
  return {float_bits(std::ldexp(bits_float(a), static_cast<int32_t>(exponent)))};
}

// Division scales every double, and a normal one needs no call to the library for that.
constexpr unsigned kExponentShift64 = 20;
uint32_t biased_exponent64(uint32_t high) { return extract_bits(high, kExponentShift64, 11); }
bool is_normal64(uint32_t biased) { return biased - 1 < 2046; }

Two scale64(uint32_t low, uint32_t high, uint32_t exponent) {
  const uint32_t biased = biased_exponent64(high);
  if (is_normal64(biased) && is_normal64(biased + exponent))
    return {low, high + (exponent << kExponentShift64)};
  return from_double(std::ldexp(to_double(low, high), static_cast<int32_t>(exponent)));
}

// Infinities and NaNs are their own mantissa, with an exponent of zero.
template <class Float>
std::pair<Float, uint32_t> take_apart(Float value) {
  int exponent = 0;
  const Float mantissa = std::isfinite(value) ? std::frexp(value, &exponent) : value;
  return {mantissa, exponent};
}

One mantissa(uint32_t a) { return {float_bits(take_apart(bits_float(a)).first)}; }
One exponent(uint32_t a) { return {take_apart(bits_float(a)).second}; }
One exponent64(uint32_t low, uint32_t high) {
  constexpr uint32_t kBiasedHalf = 1022;
  const uint32_t biased = biased_exponent64(high);
  return {is_normal64(biased) ? biased - kBiasedHalf : take_apart(to_double(low, high)).second};
}
Two mantissa64(uint32_t low, uint32_t high) {
  return scale64(low, high, -exponent64(low, high)[0]);
}

// The bits of `classes`: signalling NaN, quiet NaN; then infinity, normal, denormal and zero, for
// negative numbers; then the same backwards, for positive ones.
uint32_t in_class(uint64_t bits, unsigned exponent_bits, unsigned mantissa_bits, uint32_t classes) {
  const uint64_t fraction = extract_bits(bits, 0, mantissa_bits);
  const uint64_t biased = extract_bits(bits, mantissa_bits, exponent_bits);
  const bool negative = extract_bits(bits, mantissa_bits + exponent_bits, 1) != 0;
  const bool special = biased == low_bits(exponent_bits);
  if (special && fraction != 0) return classes >> (fraction >> (mantissa_bits - 1)) & 1;
  const unsigned size = special ? 3 : biased != 0 ? 2 : fraction != 0 ? 1 : 0;
  return classes >> (negative ? 5 - size : 6 + size) & 1;
}

One class16(uint32_t a, uint32_t classes) { return {in_class(a, 5, 10, classes)}; }
One class32(uint32_t a, uint32_t classes) { return {in_class(a, 8, 23, classes)}; }
One class64(uint32_t low, uint32_t high, uint32_t classes) {
  return {in_class(join(low, high), 11, 52, classes)};
}

}  // namespace

Function function_of(isa::gcn::Opcode opcode) {
  using enum isa::gcn::Opcode;
  using lanes::each_lane;
  switch (opcode) {
    case s_quadmask_b32: return {each_lane<quad_mask>};
    case s_quadmask_b64: return {each_lane<quad_mask64>, 2};
    case s_wqm_b32: return {each_lane<whole_quads>};
    case s_bitreplicate_b64_b32: return {each_lane<replicate_bits>, 2};
    case s_bfe_u64: return {each_lane<extract64<false>>, 2};
    case s_bfe_i64: return {each_lane<extract64<true>>, 2};
    case v_perm_b32: return {each_lane<permute_bytes>};
    case v_lerp_u8: return {each_lane<average_bytes>};
    case v_sad_u8: return {each_lane<sum_distances<8>>};
    case v_sad_hi_u8: return {each_lane<sum_distances<8, false, 16>>};
    case v_msad_u8: return {each_lane<sum_distances<8, true>>};
    case v_sad_u16: return {each_lane<sum_distances<16>>};
    case v_sad_u32: return {each_lane<sum_distances<32>>};
    case v_cvt_pk_u8_f32: return {each_lane<pack_byte>};
    case v_ldexp_f16:
    case v_ldexp_f32: return {each_lane<scale>};
    case v_ldexp_f64: return {each_lane<scale64>, 2};
    case v_frexp_mant_f16:
    case v_frexp_mant_f32: return {each_lane<mantissa>};
    case v_frexp_mant_f64: return {each_lane<mantissa64>, 2};
    case v_frexp_exp_i16_f16:
    case v_frexp_exp_i32_f32: return {each_lane<exponent>};
    case v_frexp_exp_i32_f64: return {each_lane<exponent64>};
    // These take a half as it is, and give 0 or 1.
    case v_cmp_class_f16:
    case v_cmpx_class_f16: return {each_lane<class16>};
    case v_cmp_class_f32:
    case v_cmpx_class_f32: return {each_lane<class32>};
    case v_cmp_class_f64:
    case v_cmpx_class_f64: return {each_lane<class64>};
    default: return {};
  }
}

}  // namespace lockstep::emu::gcn
