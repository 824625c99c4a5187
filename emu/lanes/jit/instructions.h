#pragma once

#include "emu/lanes/jit/registers.h"

namespace lockstep::emu::lanes::jit {

// The instructions for a node whose registers are chosen. `in` has its sources' registers, and `b`
// is the one source that may be in memory.
class Instructions {
 public:
  Instructions(Xbyak::CodeGenerator& code, unsigned width) : c_(code), width_(width) {}

  void make_vector(const Node& node, const Xbyak::Xmm& out, const std::array<int, 3>& in,
                   const Xbyak::Operand& b);
  void make_mask(const Node& node, int out, const std::array<int, 3>& in, const Xbyak::Operand& b);

 private:
  bool wide() const { return width_ == 16; }
  Xbyak::Xmm vector(int reg) const { return host_vector(reg, width_); }
  Xbyak::Xmm half_of(const Xbyak::Xmm& whole) const {
    return host_vector(whole.getIdx(), width_ / 2);
  }
  void from_half(const Xbyak::Xmm& out, const Xbyak::Xmm& a);
  void empty_clusters(unsigned bits, const Xbyak::Xmm& out, const Xbyak::Xmm& a);

  Xbyak::CodeGenerator& c_;
  unsigned width_;
};

}  // namespace lockstep::emu::lanes::jit
