#include "emu/lanes/jit/instructions.h"

#include "emu/lanes/jit/loads.h"
#include "support/error.h"

namespace lockstep::emu::lanes::jit {

using Xbyak::Opmask;
using Xbyak::Xmm;
using Xbyak::util::rax;

void Instructions::from_half(const Xmm& out, const Xmm& a) {
  if (wide()) {
    c_.vpmovdw(half_of(out), a);
  } else {
    c_.vpackusdw(out, a, a);
    c_.vpermq(Xbyak::Ymm(out.getIdx()), out, 0b1000);
  }
  c_.vcvtph2ps(out, half_of(out));
}

void Instructions::empty_clusters(unsigned bits, const Xmm& out, const Xmm& a) {
  const Xbyak::Address zeros = c_.ptr[kLiterals - kZerosBefore];
  if (bits == 8) return c_.vpcmpeqb(out, a, zeros);
  if (bits == 16) return c_.vpcmpeqw(out, a, zeros);
  if (bits == 32) return c_.vpcmpeqd(out, a, zeros);
  c_.vpcmpeqq(out, a, zeros);
  if (bits == 64) return;
  // A word of each chunk, side by side, is all ones only if both chunks are empty.
  c_.vpshufd(out, out, 0b1000'1000);
  c_.vpcmpeqq(out, out, c_.ptr[kRows + kAllMask]);
}

void Instructions::make_vector(const Node& node, const Xmm& out, const std::array<int, 3>& in,
                               const Xbyak::Operand& b) {
  const Xmm a = vector(in[0]);
  const bool by_constant = node.src[1] == kNoNode;
  switch (node.kind) {
    case Kind::kCopy: return c_.vmovups(out, b);
    case Kind::kLoadedWord: return emit_loaded_word(c_, out, node.detail);
    case Kind::kSiteWord:
      return c_.vpbroadcastd(out, c_.ptr[site(node.detail >> 16) + (node.detail & 0xffff)]);
    case Kind::kSlices:
      c_.mov(rax, c_.ptr[site(node.detail) + offsetof(LoadSite, slices)]);
      c_.add(rax, kRows);
      c_.sub(rax, kWords);
      return c_.vmovups(out, c_.ptr[rax]);
    case Kind::kAdd: return c_.vpaddd(out, a, b);
    case Kind::kSub: return c_.vpsubd(out, a, b);
    case Kind::kMul: return c_.vpmulld(out, a, b);
    case Kind::kMulEvenU: return c_.vpmuludq(out, a, b);
    case Kind::kMulEvenS: return c_.vpmuldq(out, a, b);
    case Kind::kOddLanes: return c_.vmovshdup(out, b);
    case Kind::kJoinLanes:
      return wide() ? c_.vpblendmd(out | kOddLanes, a, b) : c_.vpblendd(out, a, b, 0xaa);
    case Kind::kMinU: return c_.vpminud(out, a, b);
    case Kind::kMinS: return c_.vpminsd(out, a, b);
    case Kind::kMaxU: return c_.vpmaxud(out, a, b);
    case Kind::kMaxS: return c_.vpmaxsd(out, a, b);
    case Kind::kAnd: return c_.vandps(out, a, b);
    case Kind::kAndNot: return c_.vandnps(out, a, b);
    case Kind::kOr: return c_.vorps(out, a, b);
    case Kind::kXor: return c_.vxorps(out, a, b);
    case Kind::kRotateRight: return c_.vprord(out, a, node.detail);
    case Kind::kShl: return by_constant ? c_.vpslld(out, a, node.detail) : c_.vpsllvd(out, a, b);
    case Kind::kShrU: return by_constant ? c_.vpsrld(out, a, node.detail) : c_.vpsrlvd(out, a, b);
    case Kind::kShrS: return by_constant ? c_.vpsrad(out, a, node.detail) : c_.vpsravd(out, a, b);
    case Kind::kFAdd: return c_.vaddps(out, a, b);
    case Kind::kFSub: return c_.vsubps(out, a, b);
    case Kind::kFMul: return c_.vmulps(out, a, b);
    case Kind::kFDiv: return c_.vdivps(out, a, b);
    case Kind::kFSqrt: return c_.vsqrtps(out, b);
    case Kind::kLeadingZeros: return c_.vplzcntd(out, b);
    case Kind::kShuffleBytes: return c_.vpshufb(out, a, b);
    case Kind::kFRange: return c_.vrangeps(out, a, b, 4 | node.detail);
    case Kind::kFLess: return c_.vminps(out, a, b);
    case Kind::kFMore: return c_.vmaxps(out, a, b);
    case Kind::kFromHalf: return from_half(out, a);
    case Kind::kToHalf:
      c_.vcvtps2ph(half_of(out), a, node.detail);
      return c_.vpmovzxwd(out, half_of(out));
    case Kind::kEmptyClusters: return empty_clusters(node.detail, out, a);
    case Kind::kFRound:
      return wide() ? c_.vrndscaleps(out, b, node.detail) : c_.vroundps(out, b, node.detail);
    case Kind::kToInteger: return c_.vcvttps2dq(out, b);
    case Kind::kToFloat: return c_.vcvtdq2ps(out, b);
    case Kind::kPermute:
      return c_.vpermd(static_cast<const Xbyak::Ymm&>(out), static_cast<const Xbyak::Ymm&>(a), b);
    case Kind::kSelect:
      return wide() ? c_.vpblendmd(out | Opmask(in[0]), vector(in[2]), b)
                    : c_.vblendvps(out, vector(in[2]), b, a);
    default: internal_error("a node of kind {} makes no vector", static_cast<int>(node.kind));
  }
}

void Instructions::make_mask(const Node& node, int out, const std::array<int, 3>& in,
                             const Xbyak::Operand& b) {
  const Xmm a = vector(in[0]);
  const Xmm v = vector(out);
  const std::array k{Opmask(out % 8), Opmask(in[0] % 8), Opmask(in[1] % 8)};
  switch (node.kind) {
    case Kind::kEqual: return wide() ? c_.vpcmpeqd(k[0], a, b) : c_.vpcmpeqd(v, a, b);
    case Kind::kGreaterS: return wide() ? c_.vpcmpgtd(k[0], a, b) : c_.vpcmpgtd(v, a, b);
    case Kind::kFCompare:
      return wide() ? c_.vcmpps(k[0], a, b, node.detail) : c_.vcmpps(v, a, b, node.detail);
    case Kind::kCompareS: return c_.vpcmpd(k[0], a, b, node.detail);
    case Kind::kCompareU: return c_.vpcmpud(k[0], a, b, node.detail);
    case Kind::kMaskAnd: return wide() ? c_.kandw(k[0], k[1], k[2]) : c_.vandps(v, a, b);
    case Kind::kMaskAndNot: return wide() ? c_.kandnw(k[0], k[1], k[2]) : c_.vandnps(v, a, b);
    case Kind::kMaskOr: return wide() ? c_.korw(k[0], k[1], k[2]) : c_.vorps(v, a, b);
    case Kind::kMaskXor: return wide() ? c_.kxorw(k[0], k[1], k[2]) : c_.vxorps(v, a, b);
    default: break;
  }
  if (wide()) return c_.kmovw(k[0], c_.ptr[mask_bits(node)]);
  const Xbyak::Address lane_bits = c_.ptr[kLiterals - kLaneBitsBefore];
  c_.vpbroadcastb(v, c_.ptr[mask_bits(node)]);
  c_.vandps(v, v, lane_bits);
  c_.vpcmpeqd(v, v, lane_bits);
}

}  // namespace lockstep::emu::lanes::jit
