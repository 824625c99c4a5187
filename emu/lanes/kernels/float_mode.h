// Denormals and rounding are left to the host's floating-point unit, where they cost nothing.
#pragma once

#include <xmmintrin.h>

#include "emu/lanes/ir/vocabulary.h"

namespace lockstep::emu::lanes {

inline uint32_t control_word(FloatMode mode) {
  constexpr std::array<uint32_t, 4> kRounding{_MM_ROUND_NEAREST, _MM_ROUND_TOWARD_ZERO,
                                              _MM_ROUND_UP, _MM_ROUND_DOWN};
  constexpr uint32_t kDenormalsAreZero = 0x40;
  return _MM_MASK_MASK | kRounding[static_cast<int>(mode.rounding)] |
         (mode.flush_denormals ? _MM_FLUSH_ZERO_ON | kDenormalsAreZero : 0);
}

// The thread belongs to somebody else's program, whose mode must neither reach us nor change.
class ScopedFloatMode {
 public:
  explicit ScopedFloatMode(FloatMode mode = {}) { _mm_setcsr(control_word(mode)); }
  ~ScopedFloatMode() { _mm_setcsr(saved_); }
  ScopedFloatMode(const ScopedFloatMode&) = delete;
  ScopedFloatMode& operator=(const ScopedFloatMode&) = delete;

 private:
  uint32_t saved_ = _mm_getcsr();
};

}  // namespace lockstep::emu::lanes
