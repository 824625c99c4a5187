// Denormals and rounding are left to the host's floating-point unit, where they cost nothing.
#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "emu/lanes/ir/vocabulary.h"

namespace lockstep::emu::lanes {

#ifdef __x86_64__

inline uint32_t read_control_word() { return _mm_getcsr(); }
inline void write_control_word(uint32_t word) { _mm_setcsr(word); }

inline uint32_t control_word(FloatMode mode) {
  constexpr std::array<uint32_t, 4> kRounding{_MM_ROUND_NEAREST, _MM_ROUND_TOWARD_ZERO,
                                              _MM_ROUND_UP, _MM_ROUND_DOWN};
  constexpr uint32_t kDenormalsAreZero = 0x40;
  return _MM_MASK_MASK | kRounding[static_cast<int>(mode.rounding)] |
         (mode.flush_denormals ? _MM_FLUSH_ZERO_ON | kDenormalsAreZero : 0);
}

#else

inline uint32_t read_control_word() {
  uint64_t word = 0;
  asm volatile("mrs %0, fpcr" : "=r"(word));
  return word;
}
inline void write_control_word(uint64_t word) {
  asm volatile("msr fpcr, %0" : : "r"(word) : "memory");
}

// FPCR's RMode and FZ. The latter flushes operands and results alike.
inline uint32_t control_word(FloatMode mode) {
  constexpr std::array<uint32_t, 4> kRounding{0, 3, 1, 2};
  return kRounding[static_cast<int>(mode.rounding)] << 22 | (mode.flush_denormals ? 1 << 24 : 0);
}

#endif

// The thread belongs to somebody else's program, whose mode must neither reach us nor change.
class ScopedFloatMode {
 public:
  explicit ScopedFloatMode(FloatMode mode = {}) { write_control_word(control_word(mode)); }
  ~ScopedFloatMode() { write_control_word(saved_); }
  ScopedFloatMode(const ScopedFloatMode&) = delete;
  ScopedFloatMode& operator=(const ScopedFloatMode&) = delete;

 private:
  uint32_t saved_ = read_control_word();
};

}  // namespace lockstep::emu::lanes
