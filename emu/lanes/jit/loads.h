#pragma once

#include "emu/lanes/jit/registers.h"

namespace lockstep::emu::lanes::jit {

// A load changes rax and r12, and these and all later vector and mask registers.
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
