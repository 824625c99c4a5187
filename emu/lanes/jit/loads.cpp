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

constexpr auto kFar = CodeGenerator::T_NEAR;
constexpr Xbyak::Reg64 kBase = r12;

// For AVX-512. It leaves the words in registers.
class WideLoad {
 public:
  WideLoad(CodeGenerator& code, const InlineLoad& load)
      : c_(code), load_(load), enabled_(load.enabled) {}

  void run() {
    c_.mov(kBase, c_.ptr[field(offsetof(LoadSite, base))]);
    c_.kmovw(c_.ptr[field(offsetof(LoadSite, lanes)) + kMaskByte], enabled_);
    c_.vpcmpud(kLeft | enabled_, load_.within, c_.ptr_b[field(offsetof(LoadSite, quick_end))],
               kNotLess);
    c_.kortestw(kLeft, kLeft);
    c_.jnz(near_end_, kFar);
    c_.kmovw(c_.ptr[field(offsetof(LoadSite, inside)) + kMaskByte], enabled_);
    c_.cmp(c_.dword[field(offsetof(LoadSite, piece_end))], 0);
    c_.je(scattered_, kFar);
    c_.kortestw(enabled_, enabled_);
    c_.jz(done_, kFar);
    c_.vmovaps(c_.ptr[rsp], load_.from);
    take_piece(enabled_, true);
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
  static constexpr uint8_t kLess = 1;
  static constexpr uint8_t kNotLess = 5;
  static constexpr Xbyak::Opmask kLeft{kFirstLoadMask};  // The lanes that are still to load.
  static constexpr Xbyak::Opmask kNow{kFirstLoadMask + 1};

  static Zmm word(uint32_t n) { return Zmm(first_load_vector(16) + static_cast<int>(n)); }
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
    c_.kmovw(kNow, enabled_);
    gather(0);
  }

  // Reads 16 bytes for each lane, and transposes them. A lane that is off reads the start of the
  // memory.
  void gather_records() {
    c_.kortestw(enabled_, enabled_);
    c_.jz(done_, kFar);
    c_.vmovaps(spare(0) | enabled_ | T_z, load_.from);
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
      c_.vpcmpud(kNow | enabled_, load_.within,
                 c_.ptr_b[field(offsetof(LoadSite, ends) + size_t{4} * n)], kLess);
      c_.kmovw(kLeft, kNow);
      gather(n);
    }
    c_.kmovw(c_.ptr[field(offsetof(LoadSite, inside)) + kMaskByte], kLeft);
    c_.kxorw(kLeft, kLeft, enabled_);
    c_.kortestw(kLeft, kLeft);
    c_.jz(done_, kFar);
    c_.mov(c_.byte[kFrame + offsetof(Frame, loaded_outside)], 1);
  }

  CodeGenerator& c_;
  const InlineLoad& load_;
  const Xbyak::Opmask enabled_;
  Xbyak::Label scattered_;
  Xbyak::Label near_end_;
  Xbyak::Label done_;
};

// AVX2 has too few registers to spare, so the words go to the stack, after the offsets.
Xbyak::RegExp narrow_word(uint32_t n) { return rsp + size_t{32} * (n + 1); }

// It tries one piece, and otherwise gathers each word by its own bounds.
void emit_narrow_load(CodeGenerator& c, const InlineLoad& load) {
  const auto field = [&](size_t offset) { return site(load.site) + offset; };
  const Xbyak::Ymm enabled(load.enabled);
  const Xbyak::Ymm a(first_load_vector(8));
  const Xbyak::Ymm b(a.getIdx() + 1);
  const Xbyak::Ymm word(a.getIdx() + 2);
  const auto find_outside = [&](uint32_t n) {
    c.vpbroadcastd(a, c.ptr[field(offsetof(LoadSite, ends) + size_t{4} * n)]);
    c.vpmaxud(a, a, load.within);
    c.vpcmpeqd(a, a, load.within);
  };
  Xbyak::Label inside;
  Xbyak::Label scattered;
  Xbyak::Label done;
  c.mov(kBase, c.ptr[field(offsetof(LoadSite, base))]);
  c.vmovmskps(eax, enabled);
  c.mov(c.ptr[field(offsetof(LoadSite, lanes)) + kMaskByte], al);
  find_outside(load.words - 1);
  c.vtestps(a, enabled);
  c.jz(inside, kFar);
  c.mov(c.byte[kFrame + offsetof(Frame, loaded_outside)], 1);
  c.vandnps(a, a, enabled);
  c.vmovmskps(eax, a);
  c.mov(c.ptr[field(offsetof(LoadSite, inside)) + kMaskByte], al);
  c.jmp(scattered, kFar);

  c.L(inside);
  c.mov(c.ptr[field(offsetof(LoadSite, inside)) + kMaskByte], al);
  c.tzcnt(eax, eax);
  c.jc(done, kFar);
  c.vmovups(c.ptr[rsp], load.from);
  c.vpbroadcastd(a, c.ptr[rsp + rax * 4]);
  c.mov(eax, c.ptr[rsp + rax * 4]);
  c.cmp(eax, c.ptr[field(offsetof(LoadSite, piece_end))]);
  c.jae(scattered, kFar);
  c.vpsubd(a, load.from, a);
  c.vpslld(b, a, 30);
  c.vpsrld(word, a, 5);
  c.vpor(b, b, word);
  c.vptest(b, enabled);
  c.jnz(scattered, kFar);
  c.vpsrld(a, a, 2);
  for (uint32_t n = 0; n < load.words; ++n) {
    c.vpermd(word, a, c.ptr[kBase + rax + size_t{4} * n]);
    c.vmovups(c.ptr[narrow_word(n)], word);
  }
  c.jmp(done, kFar);

  c.L(scattered);
  for (uint32_t n = 0; n < load.words; ++n) {
    find_outside(n);
    c.vandnps(a, a, enabled);
    c.vpxor(word, word, word);
    c.vpgatherdd(word, c.ptr[kBase + load.from + size_t{4} * n], a);
    c.vmovups(c.ptr[narrow_word(n)], word);
  }
  c.L(done);
}

}  // namespace

void emit_load(CodeGenerator& code, const InlineLoad& load) {
  load.from.isZMM() ? WideLoad(code, load).run() : emit_narrow_load(code, load);
}

void emit_loaded_word(CodeGenerator& code, const Xbyak::Xmm& out, uint32_t word) {
  out.isZMM() ? code.vmovups(out, Zmm(first_load_vector(16) + static_cast<int>(word)))
              : code.vmovups(out, code.ptr[narrow_word(word)]);
}

}  // namespace lockstep::emu::lanes::jit
