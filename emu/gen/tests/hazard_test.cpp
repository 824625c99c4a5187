#include <gmock/gmock.h>

#include "emu/check.h"
#include "emu/gen/program.h"
#include "emu/gen/tests/rig.h"
#include "emu/tests/cases.h"

namespace lockstep::emu::gen {
namespace {

using hazard::Verdict;
using testing::Case;
using ::testing::HasSubstr;

std::string text_of(const Case& test, bool broken) {
  return test.twin(broken) + std::string(kEndOfThread);
}

Verdict check_text(const std::string& text) {
  return check(isa::Target::kGen, assemble(text, "test.s")).value();
}

TEST(GenHazards, EachBrokenRuleIsFlaggedAndItsTwinIsNot) {
  for (const Case& test : testing::read_cases("emu/gen/tests/hazards.txt")) {
    SCOPED_TRACE(test.heading + test.text);
    const Verdict kept = check_text(text_of(test, false));
    EXPECT_EQ(describe_all(kept.findings) + describe_all(kept.undecided), "");
    const bool needs_run = test.is("run");
    const Verdict broken = check_text(text_of(test, true));
    EXPECT_EQ(broken.kind, needs_run ? Verdict::Kind::kUndecided : Verdict::Kind::kViolation);
    EXPECT_THAT(describe_all(needs_run ? broken.undecided : broken.findings),
                HasSubstr(test.rule()));
    if (!needs_run) continue;
    const ComputeState partial{.simd = 16, .right_execution_mask = 0xFFF};
    EXPECT_EQ(Rig().compute(text_of(test, false), partial), "");
    EXPECT_EQ(Rig().compute(text_of(test, true), {.simd = 16}), "");
    EXPECT_THAT(Rig().compute(text_of(test, true), partial), HasSubstr(test.rule()));
  }
}

TEST(GenHazards, Gen12WaitsOnlyWhereItIsTold) {
  for (const Case& test : testing::read_cases("emu/gen/tests/gen12_hazards.txt")) {
    SCOPED_TRACE(test.heading + test.text);
    const auto verdict = [&](bool broken) {
      const std::string text =
          test.twin(broken) + "(W) send.ts (8) null r127 null 0x0 0x02000000 {EOT}";
      return check(isa::Target::kGen12, assemble(text, "test.s", nullptr, kTigerLake)).value();
    };
    EXPECT_EQ(describe_all(verdict(false).findings) + describe_all(verdict(false).undecided), "");
    EXPECT_THAT(describe_all(verdict(true).findings), HasSubstr(test.rule()));
  }
}

TEST(GenHazards, TheFloatModeFollowsBranches) {
  const auto run = [](std::string_view in_branch, std::string_view after) {
    return Rig().compute(fmt::format(R"(
      (W&f0.0) jmpi past
      (W) or (1) cr0.0<1>:ud cr0.0<0;1,0>:ud 0x30:ud {{Switch}}
      {}
      past:
      {}
      {})",
                                     in_branch, after, kEndOfThread),
                         {});
  };
  const std::string add = "add (8) r2<1>:f r0<8;8,1>:f 1:f";
  const std::string reset = "(W) and (1) cr0.0<1>:ud cr0.0<0;1,0>:ud 0xFFFFFFCF:ud {Switch}\n";
  EXPECT_EQ(run(add, ""), "");
  EXPECT_EQ(run(reset, add), "");
  EXPECT_EQ(run("", reset + add), "");
  Result<std::string> refused = attempt([&] { return run("", add); });
  EXPECT_THAT(refused ? refused.value() : refused.error().what(),
              HasSubstr("depends on the path taken"));

  const isa::Code skipped =
      assemble("(W) jmpi past\n(W) mov (1) cr0.0<1>:ud 0x30:ud {Switch}\npast: nop", "a.s");
  EXPECT_EQ(Program(skipped, kSkylake).control(2), Control{});
}

TEST(GenHazards, AFragmentThreadNeedsMoreThanItsHeader) {
  const isa::Code code = assemble("sendc (8) null:uw r124 0x25 0x08031400 {EOT}", "test.s");
  EXPECT_THAT(describe_all(load_fragment(code, {})->verdict().findings),
              HasSubstr("gen.ps-header-only"));
  EXPECT_EQ(describe_all(load_fragment(code, {.constant_registers = 1})->verdict().findings), "");
}

}  // namespace
}  // namespace lockstep::emu::gen
