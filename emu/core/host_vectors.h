// Four words side by side, which fit the vectors of every host and so need no dispatch. These are
// the operations that GCC's vector types lack.
#pragma once

#ifdef __x86_64__
#include <emmintrin.h>
#else
#include <arm_neon.h>
#endif

#include <bit>
#include <cstdint>

namespace lockstep::emu {

using Float4 = float __attribute__((vector_size(16)));
using Int4 = int32_t __attribute__((vector_size(16)));

// The sign of each word, from bit 0 up.
inline unsigned bits_of(Int4 condition) {
#ifdef __x86_64__
  return _mm_movemask_ps(std::bit_cast<Float4>(condition));
#else
  return vaddvq_s32((condition >> 31) & Int4{1, 2, 4, 8});
#endif
}

// To the nearest integer, which must fit. A tie goes to the even one.
inline Int4 nearest(Float4 value) {
#ifdef __x86_64__
  return std::bit_cast<Int4>(_mm_cvtps_epi32(value));
#else
  return vcvtnq_s32_f32(value);
#endif
}
inline int32_t nearest(float value) { return nearest(Float4{value})[0]; }

// The baseline host has no instruction for this, and std::popcount would call a library.
constexpr unsigned count_bits(uint64_t bits) {
  bits -= bits >> 1 & 0x5555'5555'5555'5555;
  bits = (bits & 0x3333'3333'3333'3333) + (bits >> 2 & 0x3333'3333'3333'3333);
  return ((bits + (bits >> 4)) & 0x0f0f'0f0f'0f0f'0f0f) * 0x0101'0101'0101'0101 >> 56;
}

}  // namespace lockstep::emu
