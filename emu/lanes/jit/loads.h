#pragma once

#include "emu/lanes/jit/registers.h"

namespace lockstep::emu::lanes::jit {

// A load changes rax and r12, this many vectors of stack from rsp, and the vector and mask
// registers from these on.
inline constexpr int kLoadSlots = 3;
constexpr int first_load_vector(unsigned width) { return width == 16 ? 24 : 13; }
inline constexpr int kFirstLoadMask = 5;

struct InlineLoad {
  uint32_t site;
  uint32_t words;
  Xbyak::Xmm from;    // Offsets from the site's base.
  Xbyak::Xmm within;  // Offsets that its ends apply to.
  int enabled;        // A mask register, or on AVX2 a vector.
};

void emit_load(Xbyak::CodeGenerator& code, const InlineLoad& load);
// Copies a word of the last load.
void emit_loaded_word(Xbyak::CodeGenerator& code, const Xbyak::Xmm& out, uint32_t word);

}  // namespace lockstep::emu::lanes::jit
