// The static check of whole files: it never calls code clean that it has not read.
#include "emu/check.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "isa/isa.h"

namespace lockstep::emu {
namespace {

using isa::Target;

// The verdict, then the rule and offset of each finding.
std::string outcome(Target target, const std::string& text) {
  const hazard::Verdict verdict = check(target, isa::assemble(target, text, "a.s").value()).value();
  std::string result =
      std::array{"clean", "undecided", "violation"}[static_cast<int>(verdict.kind)];
  for (const Finding& finding : verdict.findings.empty() ? verdict.undecided : verdict.findings)
    result += fmt::format(" {}@{}", finding.rule, finding.offset);
  return result;
}

std::string gcn(const std::string& text) { return outcome(Target::kGcn, text); }

const std::string kLoad = "s_load_dword s8, s[4:5], 0\n";
const std::string kWait = "s_waitcnt lgkmcnt(0)\n";
const std::string kUse = "v_mov_b32 v1, s8\n";
const std::string kEnd = "s_endpgm\n";
const std::string kReturn = "s_setpc_b64 s[30:31]\n";
const std::string kCall =
    "s_getpc_b64 s[6:7]\ns_add_u32 s6, s6, f@rel32@lo+4\ns_addc_u32 s7, s7, f@rel32@hi+12\n"
    "s_swappc_b64 s[30:31], s[6:7]\n";

TEST(Check, ReadsEveryProgramOfAFile) {
  EXPECT_EQ(gcn(kEnd + ".p2align 8\n" + kLoad + kUse + kEnd), "violation gcn.lgkmcnt@264");
  EXPECT_EQ(gcn(kLoad + kEnd + ".p2align 8\n" + kUse + kEnd), "clean");
  EXPECT_EQ(outcome(Target::kAdreno, "end\nnop\nmov.u32u32 r1.x, 0\nadd.u r1.y, r1.x, 1\nend\nnop"),
            "violation adreno.alu-delay@24");
  const std::string end = "(W) send (8) null:uw r126 0x27 0x02000010 {EOT}\n";
  EXPECT_EQ(outcome(Target::kGen, end + "cmp (8) (lt)f0.0 null<1>:f r2<8;8,1>:f 0:f\n" + end),
            "violation gen.flag-eot@32");
}

TEST(Check, FollowsLongBranches) {
  const std::string jump =
      "s_getpc_b64 s[6:7]\nhere: s_add_u32 s6, s6, (far-here)&4294967295\n"
      "s_addc_u32 s7, s7, (far-here)>>32\ns_setpc_b64 s[6:7]\n";
  EXPECT_EQ(gcn(kLoad + jump + kEnd + "far: " + kUse + kEnd), "violation gcn.lgkmcnt@36");
  EXPECT_EQ(gcn(kLoad + jump + kEnd + "far: " + kWait + kUse + kEnd), "clean");
}

TEST(Check, FollowsCallsThereAndBack) {
  EXPECT_EQ(gcn(kLoad + kCall + kEnd + "f: " + kUse + kReturn), "violation gcn.lgkmcnt@36");
  EXPECT_EQ(gcn(kCall + kUse + kEnd + "f: " + kLoad + kReturn), "violation gcn.lgkmcnt@24");
  EXPECT_EQ(gcn("f: " + kWait + kReturn + kLoad + kCall + kUse + kEnd), "clean");
  // Only one of the two callers has a load in flight.
  EXPECT_EQ(gcn(kCall + kUse + kLoad + kCall + kEnd + "f: " + kReturn), "undecided gcn.lgkmcnt@24");
}

TEST(Check, LeavesUndecidedWhatItCannotFollow) {
  EXPECT_EQ(gcn(kCall + kEnd), "undecided code.unread@20");
  EXPECT_EQ(gcn(kLoad + "s_setpc_b64 s[0:1]\n" + kUse + kEnd), "undecided code.unread@8");
  EXPECT_EQ(gcn(kEnd + ".long 0xffffffff\n" + kLoad + kUse + kEnd), "undecided code.unread@4");
  EXPECT_EQ(outcome(Target::kAdreno, "call #f\njump #out\nf: ret\nout: end"),
            "undecided code.unread@0 code.unread@16");
}

TEST(Check, TakesAddressedBytesForConstants) {
  EXPECT_EQ(gcn("s_getpc_b64 s[6:7]\ns_add_u32 s6, s6, 8\n" + kEnd + ".long 0xffffffff, 1\n"),
            "clean");
}

}  // namespace
}  // namespace lockstep::emu
