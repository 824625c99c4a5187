#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "emu/gcn/hazard/rules.h"
#include "emu/gcn/tests/rig.h"
#include "emu/tests/cases.h"
#include "support/error.h"

namespace lockstep::emu::gcn {
namespace {

using Kind = hazard::Verdict::Kind;

std::string source(const testing::Case& test, char left_out) {
  std::string text;
  for (const std::string& line : test.lines()) {
    if (line.starts_with(left_out)) continue;
    text += line.substr(line.starts_with('+') || line.starts_with('-') ? 1 : 0) + "\n";
  }
  return text;
}

hazard::Verdict check(const testing::Case& test, char left_out, isa::Target target) {
  const auto program = std::make_shared<const Program>(
      decode_reachable(assemble(source(test, left_out), test.heading, nullptr, target), 0,
                       model(target, test.is(" wave32"))));
  const LaunchFacts launch{.program = {.vgprs = 8, .sgprs = 16}};
  return hazard::check(
      *make_rules(program, test.is(" launched") ? std::optional(launch) : std::nullopt));
}

void run_cases(const std::string& path, isa::Target target) {
  const std::vector<testing::Case> cases = testing::read_cases(path);
  ASSERT_FALSE(cases.empty());
  for (const testing::Case& test : cases) {
    SCOPED_TRACE(source(test, '+'));
    const std::string rule = test.rule();
    const hazard::Verdict broken = check(test, '+', target);
    if (!rule.starts_with("gcn.")) {
      EXPECT_EQ(broken.kind, rule == "clean" ? Kind::kClean : Kind::kUndecided);
      continue;
    }
    EXPECT_EQ(broken.kind, Kind::kViolation);
    for (const Finding& finding : broken.findings) EXPECT_EQ(finding.rule, rule);
    const hazard::Verdict kept = check(test, '-', target);
    EXPECT_EQ(kept.kind, Kind::kClean);
    EXPECT_TRUE(kept.findings.empty());
  }
}

TEST(GcnHazards, EachRuleIsBrokenByOneTwinAndKeptByTheOther) {
  run_cases("emu/gcn/tests/hazards.txt", isa::Target::kGcn);
}

TEST(GcnHazards, SoIsEachOfGfx11) {
  run_cases("emu/gcn/tests/hazards_gfx11.txt", isa::Target::kRdna3);
}

// Runs an image instruction while a load may still write v5.
std::string findings_on(const std::string& instruction, isa::ImageShape shape,
                        isa::Dimension dimension) {
  Rig rig;
  shape.format = isa::kDepth32;
  const isa::ImageLayout layout = image_layout(shape);
  const ImageDescriptor image =
      encode_image({.address = rig.add_buffer(Words(layout.bytes / 4)).address,
                    .extent = shape.extent,
                    .image_layers = shape.layers,
                    .samples = shape.samples,
                    .layout = layout,
                    .dimension = dimension,
                    .arrayed = shape.layers == 2,
                    .layers = shape.layers,
                    .format = shape.format});
  Words user_data(image.begin(), image.end());
  std::ranges::copy(encode_sampler({}), std::back_inserter(user_data));
  rig.run("v_mov_b32 v0, 0\nds_read_b32 v5, v0\n" + instruction + "\ns_endpgm",
          {.program = {.vgprs = 8, .user_sgprs = 12}, .num_thread = {64, 1, 1}, .lds_bytes = 512},
          user_data);
  return describe_all(rig.findings);
}

TEST(GcnHazards, TheDescriptorSaysHowLongAnImageAddressIs) {
  using enum isa::Dimension;
  struct Example {
    const char* text;  // {} is the first address register.
    isa::ImageShape shape;
    isa::Dimension dimension;
    unsigned dwords;
  };
  const Example examples[] = {
      {"image_load v7, v{}, s[0:7] dmask:1", {}, k2D, 2},
      {"image_load v7, v{}, s[0:7] dmask:1", {.extent = {1, 1, 2}}, k3D, 3},
      {"image_load v7, v{}, s[0:7] dmask:1", {.samples = 4}, k2D, 3},
      {"image_load v7, v{}, s[0:7] dmask:1 da", {.layers = 2}, k2D, 3},
      {"image_load v7, v{}, s[0:7] dmask:1 da", {.layers = 2, .samples = 4}, k2D, 4},
      {"image_sample_l v7, v{}, s[0:7], s[8:11] dmask:1", {.extent = {1, 1, 2}}, k3D, 4},
      {"image_get_lod v7, v{}, s[0:7], s[8:11] dmask:1 da", {.layers = 6}, kCube, 3},
  };
  for (const auto& [text, shape, dimension, dwords] : examples) {
    const auto from = [&](unsigned first) {
      return findings_on(fmt::format(fmt::runtime(text), first), shape, dimension);
    };
    EXPECT_THAT(from(6 - dwords), ::testing::HasSubstr("v5 is read while a load")) << text;
    EXPECT_THAT(from(5 - dwords), ::testing::Not(::testing::HasSubstr("gcn."))) << text;
  }
  EXPECT_THAT(findings_on("image_load v1, v6, s[0:7] dmask:1", {.extent = {1, 1, 2}}, k3D),
              ::testing::HasSubstr("gcn.allocation"));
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
