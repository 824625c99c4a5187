// The statuses and messages that the judge's findings and comparisons become.
#include "harness/runner/recording.h"
#include "harness/tests/program.h"

namespace lockstep::harness {
namespace {

using testing::AllOf;
using testing::Each;
using testing::Pair;

std::string fragment(const std::string& body, const std::string& declarations = "") {
  return "#version 450\nlayout(location = 0) in vec2 uv;\nlayout(location = 0) out vec4 colour;\n" +
         declarations + "\nvoid main() {" + body + "}";
}

std::string kernel(const std::string& body) {
  return "#version 450\nlayout(local_size_x = 256) in;\n"
         "layout(binding = 0) buffer B { float values[]; };\nshared float table[256];\n"
         "void main() { uint i = gl_GlobalInvocationID.x;" +
         body + "}";
}

class Verdicts : public ProgramTest {
 protected:
  // Runs a file against a recording of lavapipe's, in which some bytes of its first result are
  // overwritten. No Vulkan driver is installed for that run.
  std::string run_against_planted(const std::string& file, size_t first, size_t bytes,
                                  int status) const {
    run("lockstep run " + file + " -t none --record planted");
    const std::string path = path_of("planted/" + file + ".recording");
    runner::Recording recording = runner::load_recording(path);
    script::Bytes& contents =
        *std::ranges::find(recording.execution.contents, false, &script::Bytes::empty);
    std::fill_n(&contents.at(first), bytes, 0x3e);
    runner::save_recording(path, recording.fingerprint, recording.device, recording.execution);
    return run("VK_ICD_FILENAMES=/absent.json lockstep run " + file +
                   " -t gcn --reference planted --no-rerun -o out",
               status);
  }
};

TEST_F(Verdicts, APixelThatNothingAllowsFailsThoughTheRefereeSharesTheRasterizer) {
  write("disc.frag", fragment("colour = vec4(length(uv - 0.4) < 0.2 ? 1 : 0);"));
  EXPECT_THAT(run_against_planted("disc.frag", (30 * 64 + 30) * 16, 3 * 16, 1),
              AllOf(HasSubstr("in 3 of 4096 pixels beyond what Vulkan allows"),
                    HasSubstr("not the compiler's")));
  EXPECT_THAT(statuses(), Each(Pair(testing::_, "Fail")));
}

TEST_F(Verdicts, AWrongReferenceIsNamed) {
  write("a.amber", kernel_script("1", "1 1 1 1", "inputs[i] = 7;"));
  EXPECT_THAT(run_against_planted("a.amber", 0, 4, 1),
              HasSubstr("is the odd one out: the referee"));
  EXPECT_THAT(statuses(), Each(Pair(testing::_, "Warn")));
}

TEST_F(Verdicts, ALoopThatLavapipeCutsShortIsNamed) {
  write("long.amber", kernel_script("n", "", "for (uint k = 0; k < 70000; ++k) n = n * 3 + k;"));
  if (shell("lockstep run long.amber -t gcn").status == 0)
    GTEST_SKIP() << "this lavapipe runs the whole loop";
  EXPECT_THAT(run("lockstep run long.amber -t gcn -o out", 1),
              AllOf(HasSubstr("long.amber:9 is long"), Not(HasSubstr("front end"))));
  EXPECT_THAT(statuses(), Each(Pair(testing::_, "Warn")));
}

TEST_F(Verdicts, AResultThatIsMostlyOpenIsNoPass) {
  write("few.frag",
        fragment("colour = vec4(gl_FragCoord.y < 2 ? fract(sin(uv.x * 9) * 4e5) : uv.x);"));
  EXPECT_THAT(run("lockstep run few.frag -o out"), HasSubstr("are unchecked"));
  EXPECT_THAT(statuses(), Each(Pair(testing::_, "Pass")));
  write("all.frag", fragment("colour = vec4(fract(sin(uv.x * 9) * 4e5));"));
  EXPECT_THAT(run("lockstep run all.frag -o out", 1), HasSubstr("all.frag:5"));
  EXPECT_THAT(statuses(), Each(Pair(testing::_, "Warn")));
}

TEST_F(Verdicts, WhatTheReferenceLeavesInTheColourOfADepthPassDoesNotCount) {
  write("a.amber", R"(#!amber
SHADER vertex corners PASSTHROUGH
SHADER fragment nothing GLSL
#version 450
void main() {}
END
BUFFER colour FORMAT R8G8B8A8_UNORM
BUFFER depth FORMAT D32_SFLOAT
PIPELINE graphics main
  ATTACH corners
  ATTACH nothing
  FRAMEBUFFER_SIZE 8 8
  BIND BUFFER colour AS color LOCATION 0
  BIND BUFFER depth AS depth_stencil
  DEPTH
    TEST on
    WRITE on
    COMPARE_OP less
  END
END
CLEAR_DEPTH main 1.0
CLEAR main
RUN main DRAW_RECT POS 0 0 SIZE 4 8
)");
  EXPECT_THAT(run_against_planted("a.amber", 0, 8, 0), HasSubstr("is given no value"));
  EXPECT_THAT(statuses(), Each(Pair(testing::_, "Pass")));
}

TEST_F(Verdicts, UndefinedBehaviourFailsThoughTheValuesAreRight) {
  write("a.amber", kernel_script("1", "1 1 1 1", "inputs[0] = i;"));
  const std::string command = "lockstep run a.amber --reference none -o out ";
  EXPECT_THAT(run(command, 1), AllOf(HasSubstr("a.amber:9: memory.race"), HasSubstr("remedy")));
  EXPECT_THAT(statuses(), Each(Pair(testing::_, "Fail")));
  for (const char* option : {"--no-sanitize", "--allow memory.race"}) {
    run(command + option);
    EXPECT_THAT(statuses(), Each(Pair(testing::_, "Pass"))) << option;
  }
}

TEST_F(Verdicts, TheDriverDryRunsEachLaunchAndLeavesItsResultsAlone) {
  const std::string command =
      "LOCKSTEP_SANITIZE=1 lockstep run --no-sanitize -t gcn --reference none ";
  write("race.amber", kernel_script("1", "1 1 1 1", "inputs[0] = i;"));
  EXPECT_THAT(run(command + "race.amber", 1), HasSubstr("race.amber:9: fault memory.race"));
  write("adds.amber", kernel_script("inputs[i] += 10", "11 12 13 14"));
  run(command + "adds.amber $SOURCE/shaders");
}

TEST_F(Verdicts, ExecChecksForUndefinedBehaviourUnlessToldNotTo) {
  const std::string echo = " --allow-no-shaders -- sh -c 'echo is $LOCKSTEP_SANITIZE'";
  EXPECT_THAT(run("lockstep exec -t gcn" + echo), HasSubstr("is 1"));
  EXPECT_THAT(run("lockstep exec -t gcn --no-sanitize" + echo), HasSubstr("is 0"));
}

TEST_F(Verdicts, FaultsThatSeededInputsMayCauseAreWarnings) {
  write("index.comp", kernel("values[i + 163840] = 1;"));
  write("barrier.comp", kernel("if (values[i] > 0.5) return; barrier(); values[i] = 1;"));
  const std::string output = run("lockstep run index.comp barrier.comp -t gen -o out", 1);
  EXPECT_THAT(output, HasSubstr("memory.out-of-bounds"));
  EXPECT_THAT(output, HasSubstr("barrier.incomplete"));
  EXPECT_THAT(output, HasSubstr("the inputs come from --seed"));
  EXPECT_THAT(statuses(), Each(Pair(testing::_, "Warn")));
}

TEST_F(Verdicts, ASeparateSamplerThatComparesGetsADepthImage) {
  write("shadow.frag",
        fragment("colour = vec4(texture(sampler2DShadow(depths, less), vec3(uv, 0.5)));",
                 "layout(binding = 0) uniform texture2D depths;\n"
                 "layout(binding = 1) uniform samplerShadow less;"));
  EXPECT_THAT(run("VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation lockstep run shadow.frag -o out"),
              Not(HasSubstr("Validation Error")));
  EXPECT_THAT(statuses(), Each(Pair(testing::_, "Pass")));
}

}  // namespace
}  // namespace lockstep::harness
