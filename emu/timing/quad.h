// Four words side by side.
#pragma once

#include <cstdint>
#include <cstring>

#include "emu/core/host_vectors.h"

namespace lockstep::emu::timing {

using Quad = uint32_t __attribute__((vector_size(16)));
using SignedQuad = Int4;

inline Quad load_quad(const uint32_t* words) {
  Quad quad;
  std::memcpy(&quad, words, sizeof quad);
  return quad;
}

inline void store_quad(Quad quad, uint32_t* words) { std::memcpy(words, &quad, sizeof quad); }

// Each word is replaced by the one `kBy` places on.
template <int kBy>
Quad rotated(Quad quad) {
  return __builtin_shufflevector(quad, quad, kBy % 4, (kBy + 1) % 4, (kBy + 2) % 4, (kBy + 3) % 4);
}

}  // namespace lockstep::emu::timing
