#pragma once

#include <xbyak/xbyak.h>

#include <cstdint>

namespace lockstep::emu::lanes::jit {

// All are free for a called function to change, but for kSites.
inline constexpr Xbyak::Reg64 kFrame = Xbyak::util::rsi;
inline constexpr Xbyak::Reg64 kMaskByte =
    Xbyak::util::rcx;  // The place of this vector's lanes in any mask.
inline constexpr Xbyak::Reg64 kSites = Xbyak::util::rbx;
// A load also changes rax and r12, and these and all later vector and mask registers.
inline constexpr int kFirstLoadVector = 24;
inline constexpr int kFirstLoadMask = 5;

struct InlineLoad {
  uint32_t site;
  uint32_t words;
  Xbyak::Zmm from;    // Offsets from the site's base.
  Xbyak::Zmm within;  // Offsets that its ends apply to.
  Xbyak::Opmask enabled;
};

// AVX-512 code that leaves word n in vector register kFirstLoadVector + n. It uses the 64 bytes at
// rsp.
void emit_load(Xbyak::CodeGenerator& code, const InlineLoad& load);

}  // namespace lockstep::emu::lanes::jit
