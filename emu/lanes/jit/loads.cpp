// Most vectors of lanes read within one or two vectors of memory, whether they are uniform,
// consecutive or in the rows of a tile. Each such piece takes one permutation. The rest are
// gathered.
#include "emu/lanes/jit/loads.h"

#include "emu/lanes/kernels/inline_loads.h"

namespace lockstep::emu::lanes::jit {
namespace {

using namespace Xbyak::util;
using Xbyak::CodeGenerator;
using Xbyak::Zmm;

class LoadEmitter {
 public:
  LoadEmitter(CodeGenerator& code, const InlineLoad& load) : c_(code), load_(load) {}

  void run() {
    c_.mov(kBase, c_.ptr[field(offsetof(LoadSite, base))]);
    c_.kmovw(c_.ptr[field(offsetof(LoadSite, lanes)) + kMaskByte], load_.enabled);
    c_.vpcmpud(kLeft | load_.enabled, load_.within, c_.ptr_b[field(offsetof(LoadSite, quick_end))],
               kNotLess);
    c_.kortestw(kLeft, kLeft);
    c_.jnz(near_end_, kFar);
    c_.kmovw(c_.ptr[field(offsetof(LoadSite, inside)) + kMaskByte], load_.enabled);
    c_.cmp(c_.dword[field(offsetof(LoadSite, piece_end))], 0);
    c_.je(scattered_, kFar);
    c_.kortestw(load_.enabled, load_.enabled);
    c_.jz(done_, kFar);
    c_.vmovaps(c_.ptr[rsp], load_.from);
    take_piece(load_.enabled, true);
    take_piece(kLeft, false);

    c_.L(scattered_);
    c_.inc(c_.dword[field(offsetof(LoadSite, gathers))]);
    load_.words == 1 ? gather_word() : gather_records();
    c_.jmp(done_, kFar);

    c_.L(near_end_);
    gather_checked();
    c_.L(done_);
  }

 private:
  static constexpr auto kFar = CodeGenerator::T_NEAR;
  static constexpr uint8_t kLess = 1;
  static constexpr uint8_t kNotLess = 5;
  static constexpr Xbyak::Reg64 kBase = r12;
  static constexpr Xbyak::Opmask kLeft{kFirstLoadMask};  // The lanes that are still to load.
  static constexpr Xbyak::Opmask kNow{kFirstLoadMask + 1};

  static Zmm word(uint32_t n) { return Zmm(kFirstLoadVector + static_cast<int>(n)); }
  static Zmm spare(uint32_t n) { return word(kMaxInlineWords + n); }
  Xbyak::RegExp field(size_t offset) const { return site(load_.site) + offset; }

  // Loads those of the lanes that are within a vector of memory from the first of them.
  void take_piece(const Xbyak::Opmask& lanes, bool is_first) {
    c_.kmovw(eax, lanes);
    c_.tzcnt(eax, eax);
    c_.vpsubd(spare(0), load_.from, c_.ptr_b[rsp + rax * 4]);
    c_.mov(eax, c_.ptr[rsp + rax * 4]);
    c_.cmp(eax, c_.ptr[field(offsetof(LoadSite, piece_end))]);
    c_.jae(scattered_, kFar);
    // A distance that is not a whole number of words becomes a large one.
    c_.vprord(spare(0), spare(0), 2);
    c_.vpsrld(spare(1), spare(0), 4);
    for (uint32_t n = 0; n < load_.words; ++n)
      c_.vpermd(is_first ? word(n) : word(n) | lanes, spare(0),
                c_.ptr[kBase + rax + size_t{4} * n]);
    c_.vptestmd(kLeft | lanes, spare(1), spare(1));
    c_.kortestw(kLeft, kLeft);
    c_.jz(done_, kFar);
  }

  void gather(uint32_t n) {
    c_.vpxord(word(n), word(n), word(n));
    c_.vpgatherdd(word(n) | kNow, c_.ptr[kBase + spare(0) + size_t{4} * n]);
  }

  void gather_word() {
    c_.vmovaps(spare(0), load_.from);
    c_.kmovw(kNow, load_.enabled);
    gather(0);
  }

  // Reads 16 bytes for each lane, and transposes them. A lane that is off reads the start of the
  // memory.
  void gather_records() {
    c_.kortestw(load_.enabled, load_.enabled);
    c_.jz(done_, kFar);
    c_.vmovaps(spare(0) | load_.enabled | T_z, load_.from);
    c_.vmovaps(c_.ptr[rsp], spare(0));
    for (uint8_t block = 0; block < 4; ++block) {
      for (uint32_t n = 0; n < 4; ++n) {
        c_.mov(eax, c_.ptr[rsp + 16 * block + size_t{4} * n]);
        block == 0 ? c_.vmovups(Xbyak::Xmm(word(n).getIdx()), c_.ptr[kBase + rax])
                   : c_.vinsertf32x4(word(n), word(n), c_.ptr[kBase + rax], block);
      }
    }
    for (uint32_t n = 0; n < load_.words; n += 2) {
      for (uint32_t pair = 0; pair < 2; ++pair) {
        n == 0 ? c_.vunpcklps(spare(pair), word(2 * pair), word(2 * pair + 1))
               : c_.vunpckhps(spare(2 + pair), word(2 * pair), word(2 * pair + 1));
      }
    }
    for (uint32_t n = 0; n < load_.words; ++n)
      n % 2 == 0 ? c_.vunpcklpd(word(n), spare(n), spare(n + 1))
                 : c_.vunpckhpd(word(n), spare(n - 1), spare(n));
  }

  // Each word by its own bounds. Those outside read as zero.
  void gather_checked() {
    c_.vmovaps(spare(0), load_.from);
    for (uint32_t n = 0; n < load_.words; ++n) {
      c_.vpcmpud(kNow | load_.enabled, load_.within,
                 c_.ptr_b[field(offsetof(LoadSite, ends) + size_t{4} * n)], kLess);
      c_.kmovw(kLeft, kNow);
      gather(n);
    }
    c_.kmovw(c_.ptr[field(offsetof(LoadSite, inside)) + kMaskByte], kLeft);
    c_.kxorw(kLeft, kLeft, load_.enabled);
    c_.kortestw(kLeft, kLeft);
    c_.jz(done_, kFar);
    c_.mov(c_.byte[kFrame + offsetof(Frame, loaded_outside)], 1);
  }

  CodeGenerator& c_;
  const InlineLoad& load_;
  Xbyak::Label scattered_;
  Xbyak::Label near_end_;
  Xbyak::Label done_;
};

}  // namespace

void emit_load(Xbyak::CodeGenerator& code, const InlineLoad& load) {
  LoadEmitter(code, load).run();
}

}  // namespace lockstep::emu::lanes::jit
