// What each value is allowed, shown by planting changes in what a target computed.
#include <cmath>
#include <cstring>
#include <filesystem>

#include "harness/fuzz/generate.h"
#include "harness/judge/tests/scripts.h"

namespace lockstep::harness::judge {
namespace {

using testing::HasSubstr;

runner::Execution run(const script::Test& test) {
  runner::Execution execution =
      runner::execute(test, devices().own_target(isa::Target::kGcn), {.capture = true});
  EXPECT_EQ(execution.problem, "");
  return execution;
}

// Compares the target's results with a copy in which `change` has edited one resource.
template <class Value>
class Planted {
 public:
  Planted(script::Test test, const std::string& name,
          const std::function<void(std::span<Value>)>& change, bool is_emulated = true)
      : test_(std::move(test)) {
    const script::ResourceId id(std::ranges::find(test_.resources, name, &script::Resource::name) -
                                test_.resources.begin());
    const runner::Execution right = run(test_);
    runner::Execution changed = right;
    script::Bytes& bytes = changed.contents.at(id.index);
    change({reinterpret_cast<Value*>(bytes.data()), bytes.size() / sizeof(Value)});
    const Comparisons all = Judge(test_, devices(), {.subpixel_bits = 8, .subtexel_bits = 8})
                                .compare({changed, is_emulated}, {right, true});
    const auto found = std::ranges::find(all, id, &ResourceComparison::resource);
    if (found != all.end()) comparison = *found;
  }

  std::string text() const { return describe(comparison, test_, "ours", "theirs"); }
  // How many are allowed, unchecked and wrong.
  std::string counts() const {
    return fmt::format("{} {} {}", comparison.allowed, comparison.unchecked, comparison.differing);
  }

  ResourceComparison comparison;

 private:
  script::Test test_;
};

std::string with_scaled(const std::string& body, size_t index, double factor,
                        const std::string& rule = "") {
  return Planted<float>(kernel(body, "", rule), "f",
                        [&](std::span<float> f) { f[index] *= factor; })
      .counts();
}

constexpr char kAllowed[] = "1 0 0";
constexpr char kUnchecked[] = "0 1 0";
constexpr char kWrong[] = "0 0 1";

TEST(Floats, EachIsAllowedWhatItsOwnOperationsAre) {
  constexpr double kUlp = 1 + 0x1p-23;
  EXPECT_EQ(with_scaled("f[i] = x[i] * 2 + 1;", 9, kUlp), kWrong);
  EXPECT_EQ(with_scaled("f[i] = x[i] * 0.1;", 9, kUlp), kAllowed);
  EXPECT_EQ(with_scaled("f[i] = x[i] * 0.1;", 9, 1 + 1e-5), kWrong);
  EXPECT_EQ(with_scaled("f[i] = sin(x[i]);", 0, 1 + 3e-4), kAllowed);
  EXPECT_EQ(with_scaled("f[i] = sin(x[i]);", 0, 1 + 3e-3), kWrong);
  EXPECT_EQ(with_scaled("mediump float v = x[i] / 7; f[i] = v * v;", 9, 1 + 1e-3), kAllowed);
  EXPECT_EQ(with_scaled("f[i] = float(i * 0x9e3779b9u);", 9, kUlp), kAllowed);

  constexpr char kMixed[] = "f[i] = i == 0 ? sin(x[i]) : i == 1 ? 1e30 : x[i] / 3;";
  EXPECT_EQ(with_scaled(kMixed, 0, 1 + 3e-4), kAllowed);
  EXPECT_EQ(with_scaled(kMixed, 2, 1 + 3e-4), kWrong);
}

TEST(Floats, ErrorsThatALoopDampsDoNotGrow) {
  constexpr char kNewton[] =
      "float r = 1; for (int k = 0; k < 99; ++k) r = r - (r * r - x[i]) / (2 * r); f[i] = r;";
  EXPECT_EQ(with_scaled(kNewton, 9, 1 + 0x1p-23), kAllowed);
  EXPECT_EQ(with_scaled(kNewton, 9, 1 + 1e-4), kWrong);
}

TEST(Floats, ACloseCallMayGoEitherWay) {
  const auto flipped = [](size_t index) {
    return Planted<uint32_t>(kernel("u[i] = x[i] / 10 < 0.3 ? 10 : 20;"), "u",
                             [&](auto u) { u[index] ^= 30; });
  };
  EXPECT_THAT(flipped(2).text(), HasSubstr("t.amber:12: a comparison is too close to call"));
  EXPECT_EQ(flipped(2).counts(), kUnchecked);
  EXPECT_EQ(flipped(3).counts(), kWrong);
  EXPECT_THAT(flipped(3).text(), HasSubstr("byte 12, u[3]: ours 10, theirs 20, referee 20"));
}

TEST(Floats, AnOpenValueExcusesNoOther) {
  for (const char* open : {"sqrt(-x[i])", "1 + fract(sin(x[i]) * 43758.5)",
                           "1 + step(0.999, fract(sin(x[i]) * 4e5))"}) {
    const std::string body = fmt::format("f[i] = i < 9 ? {} : x[i];", open);
    const auto set = [&](size_t index) {
      return Planted<float>(kernel(body), "f", [&](auto f) { f[index] = 2; });
    };
    EXPECT_EQ(set(3).counts(), kUnchecked) << open;
    EXPECT_THAT(set(3).text(), HasSubstr("t.amber:12")) << open;
    EXPECT_FALSE(set(3).comparison.is_mostly_unchecked);
    EXPECT_EQ(set(30).counts(), kWrong) << open;
  }
}

TEST(Floats, ADenormalMayBeFlushed) {
  const auto kept = [](std::span<float> f) { f[9] = bits_float(9009) * 1e38f; };
  EXPECT_EQ(Planted<float>(kernel("f[i] = uintBitsToFloat(i + 9000) * 1e38;"), "f", kept).counts(),
            kUnchecked);
  EXPECT_EQ(with_scaled("f[i] = uintBitsToFloat(i + 0x900000) * 1e38;", 9, 0), kWrong);
}

TEST(Floats, TheFractionOfAnInfinityIsOpen) {
  constexpr char kBody[] = "float whole; f[i] = modf(uintBitsToFloat(0x7f800000 - i), whole);";
  const auto set = [&](size_t index) {
    return Planted<float>(kernel(kBody), "f", [&](auto f) { f[index] = 0.5; }).counts();
  };
  EXPECT_EQ(set(0), kUnchecked);
  EXPECT_EQ(set(1), kWrong);
}

TEST(Floats, AnExponentOfSixtyFourBitsSaturates) {
  const script::Test test =
      kernel("f[i] = scale(x[i], -int64_t(i) * 0xfffffffel);",
             "\n#extension GL_EXT_shader_explicit_arithmetic_types : enable\n"
             "#extension GL_EXT_spirv_intrinsics : enable\n"
             "spirv_instruction(set = \"GLSL.std.450\", id = 53) float scale(float x, int64_t n);",
             "DEVICE_FEATURE shaderInt64");
  EXPECT_EQ(Judge(test, devices()).own_results()->contents, run(test).contents);
}

TEST(Rules, AToleranceIsAllThatRoundingIsAllowed) {
  constexpr char kBody[] = "f[i] = sin(x[i]);";
  EXPECT_EQ(with_scaled(kBody, 0, 1 + 0x1p-23, "# lockstep: tolerance f 0"), kWrong);
  EXPECT_EQ(with_scaled(kBody, 0, 1.04, "# lockstep: tolerance * 5%"), kAllowed);
  EXPECT_EQ(with_scaled(kBody, 0, 1.06, "# lockstep: tolerance f 5%"), kWrong);
  EXPECT_EQ(with_scaled(kBody, 0, 9, "# lockstep: ignore f"), "0 0 0");
}

TEST(Order, AnAppendListIsHeldToItsSetOfEntries) {
  const auto changed = [](const std::function<void(std::span<uint32_t>)>& change) {
    return Planted<uint32_t>(kernel("if (i % 3 == 0) u[atomicAdd(c[0], 1)] = i * 5;"), "u", change);
  };
  EXPECT_EQ(changed([](auto u) { std::reverse(u.begin(), u.begin() + 86); }).counts(), "86 0 0");
  EXPECT_NE(changed([](auto u) { u[7] += 1; }).comparison.differing, 0);
  EXPECT_NE(changed([](auto u) { u[7] = u[8]; }).comparison.differing, 0);
  EXPECT_NE(changed([](auto u) { u[200] = 5; }).comparison.differing, 0);
}

using Pixel = std::array<uint8_t, 4>;

TEST(Pixels, AreJudgedOneByOne) {
  constexpr size_t kInside = 14 * 32 + 14;
  const auto moved = [](size_t index, int steps) {
    return Planted<Pixel>(
               triangle(""), "frame", [&](auto frame) { frame[index][0] += steps; }, false)
        .counts();
  };
  EXPECT_EQ(moved(kInside, 1), kAllowed);
  EXPECT_EQ(moved(kInside, 4), kWrong);
  EXPECT_EQ(moved(31 * 32 + 31, 4), kWrong);
}

TEST(Pixels, OnlyAnotherRasterizerMayMoveALine) {
  const auto moved_down = [](size_t rows, bool is_emulated) {
    const auto shift = [&](std::span<Pixel> frame) {
      std::shift_right(frame.begin(), frame.end(), 32 * rows);
    };
    return Planted<Pixel>(triangle("colour = vec4(1);", "", "LINE_LIST"), "frame", shift,
                          is_emulated)
        .comparison.differing;
  };
  EXPECT_LE(moved_down(1, false), moved_down(1, true) / 2);
  EXPECT_GT(moved_down(3, false), 20);
}

TEST(Pixels, NamingTheSampleMakesTheRefereeShadeEach) {
  script::Test test = triangle("gl_SampleID; atomicAdd(u[0], 1);");
  test.resources.at(0).shape.samples = 4;
  const runner::Execution target =
      runner::execute(test, devices().target(isa::Target::kGcn), {.capture = true});
  EXPECT_EQ(Judge(test, devices()).own_results()->contents.at(1), target.contents.at(1));
}

TEST(Pixels, EachBlendMayRound) {
  const auto darker = [](const char* state) {
    script::Test test = triangle("colour = vec4(0.01);", state);
    test.commands.insert(test.commands.end(), 15, test.commands.back());
    return Planted<Pixel>(
               test, "frame", [](auto frame) { frame[14 * 32 + 14][0] += 6; }, false)
        .counts();
  };
  EXPECT_EQ(darker(""), kWrong);
  EXPECT_NE(darker("BLEND\nSRC_COLOR_FACTOR one\nDST_COLOR_FACTOR one\nEND"), kWrong);
}

// The referee is held to values that it had no part in.
TEST(Referee, MeetsTheExpectationsOfEveryScriptAndOfGeneratedPrograms) {
  const auto check = [](const script::Test& test) {
    Judge judge(test, devices());
    ASSERT_NE(judge.own_results(), nullptr) << test.path;
    EXPECT_THAT(judge.own_results()->expectation_messages, testing::IsEmpty());
    for (const runner::Finding& finding : judge.findings())
      ADD_FAILURE() << describe(finding, test);
  };
  for (const auto& entry : std::filesystem::recursive_directory_iterator("shaders")) {
    if (entry.is_regular_file() && script::is_script(entry.path().string()))
      check(script::load_test(entry.path()).value());
  }
  for (uint64_t seed = 1; seed <= 40; ++seed)
    check(script::parse_test(fuzz::generate_script(seed), fmt::format("{}.amber", seed)).value());
}

}  // namespace
}  // namespace lockstep::harness::judge
