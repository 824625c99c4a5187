// What the host's registers hold in compiled code.
#pragma once

#include <xbyak/xbyak.h>

#include "emu/lanes/jit/graph.h"
#include "emu/lanes/kernels/inline_loads.h"

namespace lockstep::emu::lanes::jit {

// All but kSites are free for a called function to change.
inline constexpr Xbyak::Reg64 kFrame = Xbyak::util::rsi;
inline constexpr Xbyak::Reg64 kSites = Xbyak::util::rbx;
// The place of this vector's lanes in any mask.
inline constexpr Xbyak::Reg64 kMaskByte = Xbyak::util::rcx;
inline constexpr Xbyak::Reg64 kWords = Xbyak::util::rdi;
inline constexpr Xbyak::Reg64 kMasks = Xbyak::util::rdx;
inline constexpr Xbyak::Reg64 kRows = Xbyak::util::r8;  // kWords, moved on to this vector's lanes.
inline constexpr Xbyak::Reg64 kScalars =
    Xbyak::util::r9;  // kWords, moved on to this chunk's scalars.
inline constexpr Xbyak::Reg64 kLiterals = Xbyak::util::r10;
inline constexpr Xbyak::Reg32 kVectors = Xbyak::util::r11d;  // A bit for each that is still to do.

inline constexpr Xbyak::Opmask kOddLanes{7};

// Before the literals, in bytes: a vector with bit n in lane n, and then one of zeros.
inline constexpr int kLaneBitsBefore = 8 * kScalarWords;
inline constexpr int kZerosBefore = 4 * kScalarWords;

inline Xbyak::Xmm host_vector(int reg, unsigned lanes) {
  using Xbyak::Operand;
  return Xbyak::Xmm(reg,
                    lanes == 16  ? Operand::ZMM
                    : lanes == 8 ? Operand::YMM
                                 : Operand::XMM,
                    static_cast<int>(32 * lanes));
}

inline Xbyak::RegExp site(uint32_t number) { return kSites + number * sizeof(LoadSite); }

// Where this vector's bits are, of the mask that a node loads or stores.
inline Xbyak::RegExp mask_bits(const Node& node) {
  const Xbyak::RegExp byte = kMaskByte + node.vector * kScalarWords / 8;
  return node.kind == Kind::kLoadRunning ? kFrame + byte + offsetof(Frame, running)
                                         : kMasks + byte + node.detail * sizeof(LaneBits);
}

}  // namespace lockstep::emu::lanes::jit
