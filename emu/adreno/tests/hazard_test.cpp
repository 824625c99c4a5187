#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "emu/adreno/tests/rig.h"
#include "emu/check.h"
#include "emu/tests/cases.h"

namespace lockstep::emu::adreno {
namespace {

using hazard::Verdict;
using testing::Case;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::vector<Case> cases() { return testing::read_cases("emu/adreno/tests/hazards.txt"); }

isa::Code code_of(const Case& test, bool broken) {
  return assemble(test.twin(broken) + "end\n", test.heading);
}

constexpr ComputeState kOneWave{
    .control = {.registers = 8, .branch_stack = 1, .constant_length = 4, .private_bytes = 512},
    .local_size = {64, 1, 1},
    .local_id = 0};

std::string run(const isa::Code& code, bool plain) {
  Rig rig;
  rig.options.plain = plain;
  dispatch(rig.device(), rig.launch(load_compute(code, kOneWave), {}), {});
  return describe_all(rig.findings);
}

TEST(AdrenoHazards, TheCheckFlagsEachBrokenRuleAndPassesItsTwin) {
  for (const Case& test : cases()) {
    if (test.is("launch") || test.is("a0.x")) continue;
    SCOPED_TRACE(test.heading + test.text);
    const Verdict kept = check(isa::Target::kAdreno, code_of(test, false)).value();
    EXPECT_EQ(describe_all(kept.findings) + describe_all(kept.undecided), "");
    const Verdict broken = check(isa::Target::kAdreno, code_of(test, true)).value();
    EXPECT_THAT(describe_all(test.is("run") ? broken.undecided : broken.findings),
                HasSubstr(test.rule()));
    EXPECT_EQ(broken.kind, test.is("run")        ? Verdict::Kind::kUndecided
                           : test.is("advisory") ? Verdict::Kind::kClean
                                                 : Verdict::Kind::kViolation);
  }
}

TEST(AdrenoHazards, The740HasItsOwnDelaysAndRules) {
  for (const Case& test : testing::read_cases("emu/adreno/tests/hazards_740.txt")) {
    SCOPED_TRACE(test.heading + test.text);
    const auto findings = [&](bool broken) {
      const isa::Code code = assemble(test.twin(broken) + "end\n", "a.s", nullptr, kAdreno740);
      const ComputeState state{
          .control = {
              .registers = 8, .branch_stack = 1, .early_preamble = true, .model = &kAdreno740}};
      const Verdict verdict = test.is("early") ? load_compute(code, state)->verdict()
                                               : check(isa::Target::kAdreno7, code).value();
      return describe_all(verdict.findings) + (broken ? "" : describe_all(verdict.undecided));
    };
    EXPECT_EQ(findings(false), "");
    EXPECT_THAT(findings(true), HasSubstr(test.rule()));
  }
}

TEST(AdrenoHazards, WhatDependsOnTheAddressRegisterIsUndecidedInRawCode) {
  for (const Case& test : cases()) {
    if (!test.is("a0.x")) continue;
    const Verdict verdict = check(isa::Target::kAdreno, code_of(test, true)).value();
    EXPECT_EQ(verdict.kind, Verdict::Kind::kUndecided) << test.text;
    EXPECT_THAT(describe_all(verdict.undecided), HasSubstr(test.rule())) << test.text;
  }
}

TEST(AdrenoHazards, TheEmulatorAgrees) {
  for (const Case& test : cases()) {
    if (test.is("static") || test.is("advisory")) continue;
    SCOPED_TRACE(test.heading + test.text);
    for (const bool plain : {false, true}) {
      EXPECT_EQ(run(code_of(test, false), plain), "");
      EXPECT_THAT(run(code_of(test, true), plain), HasSubstr(test.rule()));
    }
  }
}

TEST(AdrenoHazards, AFindingNamesBothInstructionsTheRegisterAndTheRemedy) {
  const Verdict verdict =
      check(isa::Target::kAdreno,
            assemble("ldg.u32 r1.x, g[r0.x], 2\nnop\nmov.u32u32 r2.x, r1.y\n(sy)end", "a.s"))
          .value();
  ASSERT_EQ(verdict.findings.size(), 1U);
  const Finding& finding = verdict.findings[0];
  EXPECT_EQ(finding.offset, 16U);
  EXPECT_EQ(finding.instruction, "mov.u32u32 r2.x, r1.y");
  EXPECT_EQ(finding.cause_instruction, "ldg.u32 r1.x, g[r0.x], 2");
  EXPECT_EQ(finding.reg, "r1.y");
  EXPECT_EQ(finding.remedy, "put (sy) on it");
}

std::string findings_of(const std::shared_ptr<const Shader>& shader) {
  return describe_all(shader->verdict().findings);
}

TEST(AdrenoHazards, OutputsAndPrefetchesNeedTheirFlags) {
  FragmentState state{.control = {.registers = 2},
                      .prefetches = {{.first = 4, .write_mask = 15}},
                      .pix_lod_enable = true};
  state.colors[0].first = 4;
  const auto findings = [&](std::string_view text) {
    return findings_of(load_fragment(assemble(text, "a.s"), state));
  };
  EXPECT_THAT(findings("bary.f (ei)r63.x, 0, r0.x\n(sy)end"), IsEmpty());
  EXPECT_THAT(findings("bary.f (ei)r63.x, 0, r0.x\nend"), HasSubstr("adreno.sy-raw"));
  EXPECT_THAT(findings("(sy)end"), HasSubstr("adreno.ei"));
}

TEST(AdrenoHazards, HelperPixelsRunOnlyIfTheyAreEnabled) {
  const auto findings = [](const std::string& text, bool coarse, bool whole) {
    return findings_of(load_fragment(
        assemble(text + "\n(sy)end", "a.s"),
        {.control = {.registers = 4}, .pix_lod_enable = coarse, .lod_pix_mask = whole}));
  };
  const std::string sample = "sam (f32)(x)r3.x, r0.x, s#0, t#0";
  const std::string shuffle = "quad_shuffle.diag (u32)(x)r3.x, r0.x";
  EXPECT_THAT(findings(sample, false, false), HasSubstr("adreno.helpers"));
  EXPECT_THAT(findings(sample, true, false), IsEmpty());
  EXPECT_THAT(findings(shuffle, true, false), HasSubstr("adreno.helpers"));
  EXPECT_THAT(findings(shuffle, true, true), IsEmpty());
}

TEST(AdrenoHazards, OnlyVertexShadersMustSplitSamgq) {
  const isa::Code code = assemble("samgq (f32)(x)r3.x, r0.x, s#0, t#0\n(sy)end", "a.s");
  EXPECT_THAT(findings_of(load_fragment(code, {.control = {.registers = 4}})), IsEmpty());
  EXPECT_THAT(findings_of(load_vertex(code, {.control = {.registers = 4}})),
              HasSubstr("adreno.samgq"));
}

TEST(AdrenoHazards, ABarrierNeedsItsWholeWorkgroupResident) {
  const isa::Code code = assemble("bar.g\n(sy)(ss)end", "a.s");
  EXPECT_THAT(findings_of(load_compute(code, {{.registers = 8}, {1024, 1, 1}})), IsEmpty());
  EXPECT_THAT(findings_of(load_compute(code, {{.registers = 9}, {1024, 1, 1}})),
              HasSubstr("adreno.workgroup-fit"));
}

}  // namespace
}  // namespace lockstep::emu::adreno
