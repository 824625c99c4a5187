#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "emu/gcn/hazard/rules.h"
#include "emu/gcn/load.h"
#include "emu/gcn/tests/cases.h"
#include "emu/tests/bench.h"
#include "isa/gcn/text.h"

namespace lockstep::emu::gcn {
namespace {

using Kind = hazard::Verdict::Kind;

std::string source(const Case& test, char left_out) {
  std::string text;
  for (const std::string& line : test.lines) {
    if (line.starts_with(left_out)) continue;
    text += line.substr(line.starts_with('+') || line.starts_with('-') ? 1 : 0) + "\n";
  }
  return text;
}

hazard::Verdict check(const Case& test, char left_out) {
  const auto program = std::make_shared<const Program>(
      decode_reachable(assemble(source(test, left_out), test.title)));
  const LaunchFacts launch{.program = {.vgprs = 8, .sgprs = 16}};
  return hazard::check(*make_rules(
      program, test.title.ends_with(" launched") ? std::optional(launch) : std::nullopt));
}

TEST(GcnHazards, EachRuleIsBrokenByOneTwinAndKeptByTheOther) {
  const std::string manual = read_text("docs/hazards-gcn.md");
  for (const Case& test : read_cases("emu/gcn/tests/hazards.s")) {
    SCOPED_TRACE(source(test, '+'));
    const std::string rule = test.title.substr(0, test.title.find(' '));
    const hazard::Verdict broken = check(test, '+');
    if (!rule.starts_with("gcn.")) {
      EXPECT_EQ(broken.kind, rule == "clean" ? Kind::kClean : Kind::kUndecided);
      continue;
    }
    EXPECT_EQ(broken.kind, Kind::kViolation);
    for (const Finding& finding : broken.findings) EXPECT_EQ(finding.rule, rule);
    const hazard::Verdict kept = check(test, '-');
    EXPECT_EQ(kept.kind, Kind::kClean);
    EXPECT_TRUE(kept.findings.empty());
    EXPECT_NE(manual.find("`" + rule + "`"), manual.npos) << rule << " is not in the manual";
  }
}

TEST(GcnHazards, TheEmulatorSettlesWhatCodeAloneCannot) {
  const ComputeState state{
      .program = {.user_sgprs = 4}, .num_thread = {64, 1, 1}, .lds_bytes = 512};
  const auto shader = load_compute(assemble(R"(
      v_mov_b32 v0, 0
      s_mov_b64 exec, s[0:1]
      ds_read_b32 v1, v0
      s_mov_b64 exec, s[2:3]
      v_mov_b32 v1, 0
      s_endpgm)",
                                            "a.s"),
                                   state);
  ASSERT_EQ(shader->verdict().kind, Kind::kUndecided);

  testing::Bench bench;
  const auto run = [&](std::array<uint32_t, 4> masks) {
    return dispatch(bench.device(), {shader, launch_uniforms(masks, {})}, {});
  };
  EXPECT_EQ(run({0x0f, 0, 0xf0, 0}), Outcome::kDone);
  EXPECT_EQ(run({0x0f, 0, 0x18, 0}), Outcome::kHazard);
  ASSERT_EQ(bench.findings.size(), 1);
  EXPECT_THAT(describe(bench.findings[0]),
              ::testing::AllOf(::testing::HasSubstr(
                                   "gcn.lgkmcnt at 0x14 `v_mov_b32_e32 v1, 0`: v1 is overwritten"),
                               ::testing::HasSubstr("after 0x8 `ds_read_b32 v1, v0`"),
                               ::testing::HasSubstr("s_waitcnt lgkmcnt(0)")));
}

}  // namespace
}  // namespace lockstep::emu::gcn
