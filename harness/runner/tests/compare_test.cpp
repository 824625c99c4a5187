// The rules of comparison, on results made by hand. No device is opened.
#include "harness/runner/compare.h"

#include <gmock/gmock.h>

#include <cmath>
#include <cstring>

#include "harness/runner/expect.h"
#include "harness/script/script.h"
#include "support/bits.h"

namespace lockstep::harness::runner {
namespace {

using testing::HasSubstr;
using Kind = ResourceComparison::Kind;

constexpr uint32_t kCount = 64;
constexpr uint32_t kSide = 32;

// The script leaves the buffer untyped, so its types must come from the shader.
script::Test kernel_test(const std::string& type, const std::string& expression,
                         const std::string& comment = "") {
  return script::parse_test(fmt::format(R"([compute shader]
#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(binding = 0) buffer Results {{ {} results[]; }};
layout(binding = 1) buffer Inputs {{ float x; uint n; }};
void main() {{ results[gl_GlobalInvocationID.x] = {}; }}
[test]
{}
ssbo 0 {}
ssbo 1 8
compute 1 1 1)",
                                        type, expression, comment, kCount * 4),
                            "t.shader_test")
      .value();
}

script::Bytes bytes_of(const std::vector<uint32_t>& words) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(words.data());
  return {bytes, bytes + words.size() * 4};
}

// Compares the named resource, which holds `theirs` on one device and `ours` on the
// other.
ResourceComparison compare_words(const script::Test& test, const char* name,
                                 const std::vector<uint32_t>& ours,
                                 const std::vector<uint32_t>& theirs,
                                 const TrialResults& trials = {}) {
  const size_t index =
      std::ranges::find(test.resources, name, &script::Resource::name) - test.resources.begin();
  const auto execution_of = [&](const std::vector<uint32_t>& words) {
    Execution execution{.contents = std::vector<script::Bytes>(test.resources.size())};
    execution.contents[index] = bytes_of(words);
    return execution;
  };
  ComparisonPlan plan = plan_comparison(test);
  plan[index].trials = trials;
  return compare(test, plan, execution_of(ours), execution_of(theirs)).at(0);
}

// The first `changed` of the words differ.
ResourceComparison compare_buffer(const script::Test& test, uint32_t ours, uint32_t theirs,
                                  uint32_t changed = 1) {
  std::vector<uint32_t> our_words(kCount, theirs);
  std::fill_n(our_words.begin(), changed, ours);
  return compare_words(test, "ssbo0:0", our_words, std::vector(kCount, theirs));
}

TEST(Buffers, FloatsGetTheToleranceOfTheOperationsBehindThem) {
  struct Case {
    const char* expression;
    float accepted;
    float refused;
  };
  const Case cases[] = {{"x", 1, 1.0000001F},
                        {"x * x + x", 1.00001F, 1.0002F},
                        {"exp(x)", 1.0002F, 1.001F},
                        {"sin(x)", 1.0005F, 1.002F}};
  for (const auto& [expression, accepted, refused] : cases) {
    const script::Test test = kernel_test("float", expression);
    EXPECT_EQ(compare_buffer(test, float_bits(accepted), float_bits(1)).kind, Kind::kAgrees)
        << expression;
    EXPECT_EQ(compare_buffer(test, float_bits(refused), float_bits(1)).kind, Kind::kDiffers)
        << expression;
  }
}

TEST(Buffers, SpecialFloatsAgreeOnlyWithTheirOwnKind) {
  const script::Test test = kernel_test("float", "x * x");
  EXPECT_EQ(compare_buffer(test, 0x7fc00000, 0xffc00001).kind, Kind::kAgrees);
  EXPECT_EQ(compare_buffer(test, float_bits(-0.0F), 0).kind, Kind::kAgrees);
  EXPECT_EQ(compare_buffer(test, 0, 0x1234).kind, Kind::kAgrees);
  EXPECT_EQ(compare_buffer(test, float_bits(NAN), float_bits(1)).kind, Kind::kDiffers);
  EXPECT_EQ(compare_buffer(test, float_bits(1), float_bits(NAN)).kind, Kind::kNotComparable);
  EXPECT_EQ(compare_buffer(test, float_bits(INFINITY), float_bits(3e38F)).kind, Kind::kDiffers);
  EXPECT_EQ(compare_buffer(test, float_bits(2e-20F), float_bits(1e-20F)).kind, Kind::kDiffers);
}

TEST(Buffers, IntegersAreExactAndADifferenceIsNamed) {
  const script::Test test = kernel_test("int", "int(n) * 3");
  const ResourceComparison comparison = compare_buffer(test, -7, 0x3f800000, 3);
  EXPECT_EQ(describe(comparison, test, plan_comparison(test), "gcn", "lavapipe"),
            "'ssbo0:0' differs from lavapipe in 3 of 64 values (tolerance: none)\n"
            "  byte 0, results[0]: gcn -7, lavapipe 1065353216\n"
            "  byte 4, results[1]: gcn -7, lavapipe 1065353216\n"
            "  byte 8, results[2]: gcn -7, lavapipe 1065353216");
  EXPECT_EQ(compare_buffer(test, 0x3f800001, 0x3f800000).kind, Kind::kDiffers);
}

TEST(Buffers, BitsOfInexactFloatsAreComparedAsFloats) {
  const script::Test test = kernel_test("uint", "floatBitsToUint(exp(x))");
  EXPECT_EQ(compare_buffer(test, 0x3f800001, 0x3f800000).kind, Kind::kAgrees);
  EXPECT_EQ(compare_buffer(test, 1, 2).kind, Kind::kDiffers);
}

TEST(Buffers, WhatRightlyDiffersSaysWhy) {
  EXPECT_EQ(compare_buffer(kernel_test("uint", "gl_SubgroupSize"), 8, 64, kCount).reason,
            "depends on subgroup size");
  EXPECT_EQ(compare_buffer(kernel_test("uint", "atomicAdd(n, 1)"), 0, 0).reason,
            "depends on the order of atomics");
}

TEST(Buffers, AValueIsExcusedOnlyAsFarAsTrialsMoveIt) {
  const script::Test test = kernel_test("uint", "uint(exp(x))");
  const std::vector<uint32_t> theirs(kCount, 7);
  const auto with = [&](size_t index, uint32_t value) {
    std::vector<uint32_t> words = theirs;
    words[index] = value;
    return words;
  };
  const auto judge = [&](const std::vector<uint32_t>& ours, const TrialResults& trials) {
    return compare_words(test, "ssbo0:0", ours, theirs, trials);
  };
  const std::vector<script::Bytes> moving{bytes_of(theirs), bytes_of(with(3, 8))};
  EXPECT_EQ(judge(with(3, 8), {}).kind, Kind::kDiffers);
  EXPECT_EQ(judge(with(3, 8), {.rounding = moving}).kind, Kind::kAgrees);
  EXPECT_EQ(judge(with(3, 8), {.rounding = moving}).excused, 1);
  EXPECT_EQ(judge(with(3, 20), {.rounding = moving}).kind, Kind::kDiffers);
  EXPECT_EQ(judge(with(4, 8), {.rounding = moving}).kind, Kind::kDiffers);
  EXPECT_EQ(judge(with(3, 20), {.undefined = moving}).kind, Kind::kNotComparable);
  EXPECT_EQ(judge(with(4, 20), {.undefined = moving}).kind, Kind::kDiffers);
  EXPECT_THAT(judge(with(4, 20), {.races = true}).reason, HasSubstr("order in which invocations"));
}

TEST(Plans, VarianceGoesRoundARepeatAndNeverBackwards) {
  const auto variance_of_last = [](const std::string& runs) {
    std::string text = R"(#!amber
SHADER compute s GLSL
#version 450
layout(constant_id = 0) const bool kInexact = false;
layout(binding = 0) buffer From { float from; };
layout(binding = 1) buffer To { float to; };
void main() { if (kInexact) to = sin(from); else to = from; }
END
BUFFER b0 DATA_TYPE float DATA 1 END
)";
    for (int i = 1; i <= 3; ++i) {
      text += fmt::format(R"(BUFFER b{0} DATA_TYPE float DATA 1 END
PIPELINE compute p{0}
  ATTACH s SPECIALIZE 0 AS uint32 {2:d}
  BIND BUFFER b{1} AS storage DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER b{0} AS storage DESCRIPTOR_SET 0 BINDING 1
END
)",
                          i, i - 1, i == 1);
    }
    return plan_comparison(script::parse_test(text + runs, "t.amber").value()).back().variance;
  };
  EXPECT_EQ(variance_of_last("RUN p1 1 1 1\nRUN p3 1 1 1\nRUN p2 1 1 1"), 0);
  EXPECT_EQ(variance_of_last("REPEAT 3\nRUN p3 1 1 1\nRUN p2 1 1 1\nRUN p1 1 1 1\nEND"),
            compiler::frontend::kTrigonometry);
}

TEST(Buffers, RulesInCommentsOverrideTheShader) {
  const script::Test tolerant = kernel_test("float", "x", "# lockstep: tolerance ssbo0:0 5%");
  EXPECT_EQ(compare_buffer(tolerant, float_bits(104), float_bits(100)).kind, Kind::kAgrees);
  EXPECT_EQ(compare_buffer(tolerant, float_bits(106), float_bits(100)).kind, Kind::kDiffers);
  EXPECT_EQ(compare_buffer(kernel_test("uint", "n", "# lockstep: ignore *"), 1, 2).kind,
            Kind::kNotComparable);
  const script::Test overruled =
      kernel_test("uint", "n", "# lockstep: ignore *\n# lockstep: tolerance ssbo0:0 1");
  EXPECT_EQ(compare_buffer(overruled, 1, 3).kind, Kind::kDiffers);
}

script::Test picture_test(const char* output, const char* draw) {
  return script::parse_test(fmt::format(R"([require]
fbsize {0} {0}
framebuffer R8G8B8A8_UNORM
[vertex shader passthrough]
[fragment shader]
#version 450
layout(location = 0) out {1} colour;
void main() {{ colour = {1}(1); }}
[vertex data]
0/R32G32_SFLOAT
0 0
0 1
1 0
[test]
draw {2})",
                                        kSide, output, draw),
                            "t.shader_test")
      .value();
}

// The left half is white and the right half black, and one image has one pixel changed.
Kind compare_pixel(const script::Test& test, uint32_t x, uint32_t colour) {
  std::vector<uint32_t> theirs(kSide * kSide);
  for (size_t i = 0; i < theirs.size(); ++i) theirs[i] = i % kSide < kSide / 2 ? ~0U : 0;
  std::vector<uint32_t> ours = theirs;
  ours[5 * kSide + x] = colour;
  return compare_words(test, "framebuffer", ours, theirs).kind;
}

TEST(Images, ChannelsMayRoundEitherWayAndUnwrittenOnesAreUndefined) {
  const script::Test test = picture_test("vec3", "rect -1 -1 2 2");
  EXPECT_EQ(compare_pixel(test, 30, 0x00010101), Kind::kAgrees);
  EXPECT_EQ(compare_pixel(test, 30, 0x00000200), Kind::kDiffers);
  EXPECT_EQ(compare_pixel(test, 30, 0x80000000), Kind::kAgrees);
  EXPECT_EQ(compare_pixel(picture_test("vec4", "rect -1 -1 2 2"), 30, 0x80000000), Kind::kDiffers);
}

TEST(Images, OnlyATrianglesEdgeMayMoveByAPixel) {
  const script::Test triangle = picture_test("vec4", "arrays TRIANGLE_LIST 0 3");
  EXPECT_EQ(compare_pixel(triangle, kSide / 2, ~0U), Kind::kAgrees);
  EXPECT_EQ(compare_pixel(triangle, kSide / 2 + 2, ~0U), Kind::kDiffers);
  EXPECT_EQ(compare_pixel(triangle, 3, 0), Kind::kDiffers);
  EXPECT_EQ(compare_pixel(picture_test("vec4", "rect -1 -1 1 2"), kSide / 2, ~0U), Kind::kDiffers);
}

TEST(Images, ALineMayMoveByAPixelButNotVanish) {
  const script::Test test = picture_test("vec4", "arrays LINE_LIST 0 2");
  const auto line_in_row = [](uint32_t row, uint32_t length) {
    std::vector<uint32_t> pixels(kSide * kSide);
    std::fill_n(pixels.begin() + row * kSide, length, ~0U);
    return pixels;
  };
  const auto judge = [&](const std::vector<uint32_t>& ours) {
    return compare_words(test, "framebuffer", ours, line_in_row(5, kSide));
  };
  EXPECT_EQ(judge(line_in_row(6, kSide)).kind, Kind::kAgrees);
  EXPECT_THAT(judge(line_in_row(6, kSide)).reason, HasSubstr("how lines and points"));
  EXPECT_EQ(judge(line_in_row(7, kSide)).kind, Kind::kDiffers);
  EXPECT_EQ(judge(line_in_row(5, kSide - 3)).kind, Kind::kDiffers);
}

TEST(Expectations, HoldOrFailAsAmberDefinesThem) {
  const std::string buffers =
      "#!amber\nBUFFER f DATA_TYPE float DATA 1.5 nan END\nBUFFER i DATA_TYPE int64 DATA "
      "-9007199254740993 END\n"
      "BUFFER a DATA_TYPE uint8 DATA 0 10 END\nBUFFER b DATA_TYPE uint8 DATA 10 0 END\nEXPECT ";
  const std::pair<const char*, bool> cases[] = {
      {"f IDX 0 EQ 1.5 nan", true},
      {"f IDX 0 EQ 1.5000001", false},
      {"f IDX 0 TOLERANCE 10% EQ 1.6", true},
      {"f IDX 0 TOLERANCE 0.05 EQ 1.6", false},
      {"f IDX 4 TOLERANCE 9 EQ 0", false},
      {"f IDX 4 LT 1", false},
      {"i IDX 0 NE -9007199254740992", true},
      {"i IDX 0 LT 0", true},
      {"i IDX 0 GE 0", false},
      {"a EQ_BUFFER b", false},
      {"a RMSE_BUFFER b TOLERANCE 10", true},
      {"a RMSE_BUFFER b TOLERANCE 9.9", false},
      {"a EQ_HISTOGRAM_EMD_BUFFER b TOLERANCE 0", true},
  };
  for (const auto& [text, holds] : cases) {
    const script::Test test = script::parse_test(buffers + text, "t.amber").value();
    const auto* values = std::get_if<script::ExpectValues>(&test.commands[0].action);
    const auto* alike = std::get_if<script::ExpectAlike>(&test.commands[0].action);
    const auto unmet = values != nullptr
                           ? check_expectation(test, *values, test[values->resource].contents)
                           : check_expectation(test, *alike, test[alike->first].contents,
                                               test[alike->second].contents);
    EXPECT_EQ(!unmet, holds) << text;
  }
}

}  // namespace
}  // namespace lockstep::harness::runner
