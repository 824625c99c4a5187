// Four words side by side. They fit the vectors of every x86-64 host, so this needs no dispatch.
#pragma once

#include <xmmintrin.h>

#include <bit>
#include <cstdint>
#include <cstring>

namespace lockstep::emu::timing {

using Quad = uint32_t __attribute__((vector_size(16)));
using SignedQuad = int32_t __attribute__((vector_size(16)));

inline Quad load_quad(const uint32_t* words) {
  Quad quad;
  std::memcpy(&quad, words, sizeof quad);
  return quad;
}

inline void store_quad(Quad quad, uint32_t* words) { std::memcpy(words, &quad, sizeof quad); }

inline unsigned bits_of(SignedQuad condition) {
  return _mm_movemask_ps(std::bit_cast<__m128>(condition));
}

// Each word is replaced by the one `kBy` places on.
template <int kBy>
Quad rotated(Quad quad) {
  return __builtin_shufflevector(quad, quad, kBy % 4, (kBy + 1) % 4, (kBy + 2) % 4, (kBy + 3) % 4);
}

}  // namespace lockstep::emu::timing
