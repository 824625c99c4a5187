// Differences that Vulkan allows are told from faults by trials on lavapipe.
#include "harness/runner/recording.h"
#include "harness/tests/program.h"

namespace lockstep::harness {
namespace {

using testing::Each;
using testing::Pair;

constexpr char kRounding[] = "magnifies errors of rounding";
constexpr char kUndefined[] = "depends on an unwritten variable or an undefined operation";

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

class Trials : public ProgramTest {
 protected:
  // Runs a bare shader against a recording of lavapipe's, in whose result `rows` runs of `bytes`
  // each are overwritten.
  std::string run_against_planted(const std::string& file, size_t first, size_t bytes, size_t rows,
                                  int status) const {
    constexpr size_t kRowBytes = 64 * 16;
    run("lockstep run " + file + " -t none --record planted");
    const std::string path = path_of("planted/" + file + ".recording");
    runner::Recording recording = runner::load_recording(path);
    script::Bytes& contents = recording.execution.contents.front();
    for (size_t row = 0; row < rows; ++row)
      std::fill_n(&contents.at(first + row * kRowBytes), bytes, 0x3e);
    runner::save_recording(path, recording.fingerprint, recording.device, recording.execution);
    return run("lockstep run " + file + " -t gcn --reference planted --no-rerun -o out", status);
  }
};

TEST_F(Trials, ASmallWrongObjectFailsThoughTheShaderDecidesOnInexactFloats) {
  write("disc.frag", fragment("colour = vec4(length(uv - 0.4) < 0.2 ? 1 : 0);"));
  EXPECT_THAT(run_against_planted("disc.frag", (30 * 64 + 30) * 16, 3 * 16, 3, 1),
              HasSubstr("in 9 of 4096 pixels"));
  EXPECT_THAT(run_against_planted("disc.frag", 0, 4, 1, 1), HasSubstr("do not account for them"));
  write("k.comp", kernel("values[i] = floor(values[i] * 3.3);"));
  EXPECT_THAT(run_against_planted("k.comp", 40, 4, 1, 1), HasSubstr("values[10]"));
}

TEST_F(Trials, OnlyTheValuesThatRoundingMovesAreExcused) {
  write("noise.frag",
        fragment("colour = vec4(gl_FragCoord.y < 2 ? fract(sin(uv.x * 9) * 4e5) : 1);"));
  EXPECT_THAT(run("lockstep run noise.frag -o out"), HasSubstr(kRounding));
  EXPECT_THAT(statuses(), Each(Pair(testing::_, "Pass")));
  EXPECT_THAT(run_against_planted("noise.frag", 5 * 64 * 16, 16, 1, 1),
              HasSubstr("in 1 of 4096 pixels"));
}

TEST_F(Trials, WhatVulkanLeavesOpenIsAWarningThatNamesTheCause) {
  struct Case {
    const char* file;
    std::string text;
    const char* reason;
  };
  const Case cases[] = {
      {"noise.frag", fragment("colour = vec4(fract(sin(uv.x * 9) * 4e5));"), kRounding},
      {"helpers.frag", fragment("colour = vec4(dFdx(float(gl_HelperInvocation)));"), "are helpers"},
      {"variable.frag",
       fragment("float x; if (gl_FragCoord.x > 32) x = uv.y; colour = vec4(x + 2);"), kUndefined},
      {"nan.frag", fragment("float x = max(uv.x - 2, 0); colour = vec4(pow(x / (x * uv.y), 0.4));"),
       kUndefined},
      {"shared.comp", kernel("if (i < 9) table[i] = 1; barrier(); values[i] = table[255 - i];"),
       kUndefined},
      {"barrier.comp", kernel("if (i >= 250) return; barrier(); values[i] = 1;"), "a barrier"},
  };
  for (const auto& [file, text, reason] : cases) {
    write(file, text);
    // The planted values make sure of a difference, whatever this lavapipe does.
    const bool is_kernel = std::string_view(file).ends_with(".comp");
    EXPECT_THAT(run_against_planted(file, 16, 16 * 16, is_kernel ? 1 : 64, 1), HasSubstr(reason));
    EXPECT_THAT(statuses(), Each(Pair(testing::_, "Warn"))) << file;
  }
}

TEST_F(Trials, AHashThatPicksAFewPixelsIsNotComparable) {
  write("stars.frag", fragment("colour = vec4(fract(sin(dot(uv, vec2(12, 78))) * 4e5) < 0.01);"));
  EXPECT_THAT(run("lockstep run stars.frag -t gcn -o out", 1), HasSubstr("changes at random"));
  EXPECT_THAT(statuses(), Each(Pair(testing::_, "Warn")));
}

TEST_F(Trials, AScriptsExpectationsMayCarryATestAndItSaysSo) {
  write("a.amber", kernel_script("1", "1 1 1 1", "inputs[0] = i;"));
  EXPECT_THAT(run("lockstep run a.amber -t none --record planted"), HasSubstr("Pass: 1"));
  runner::Recording recording = runner::load_recording(path_of("planted/a.amber.recording"));
  recording.execution.contents.at(0).at(0) = 9;
  runner::save_recording(path_of("planted/a.amber.recording"), recording.fingerprint,
                         recording.device, recording.execution);
  const std::string command = "lockstep run a.amber -t gcn --reference planted -o out";
  EXPECT_THAT(run(command), HasSubstr("held only to the script's expectations"));
  EXPECT_EQ(statuses()["gcn/a.amber"], "Pass");
  run("VK_ICD_FILENAMES=/absent.json " + command, 1);
}

TEST_F(Trials, FaultsThatSeededInputsMayCauseAreWarnings) {
  write("index.comp", kernel("values[i + 16384] = 1;"));
  write("barrier.comp", kernel("if (i > 7) return; barrier(); values[i] = 1;"));
  const std::string output = run("lockstep run index.comp barrier.comp -t gen -o out", 1);
  EXPECT_THAT(output, HasSubstr("memory.out-of-bounds"));
  EXPECT_THAT(output, HasSubstr("barrier.incomplete"));
  EXPECT_THAT(output, HasSubstr("the inputs come from --seed"));
  EXPECT_THAT(statuses(), Each(Pair(testing::_, "Warn")));
}

TEST_F(Trials, ASeparateSamplerThatComparesGetsADepthImage) {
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
