// Differential testing. A reference with a fault is made by changing a recording.
#include "harness/runner/recording.h"
#include "harness/script/png.h"
#include "harness/tests/program.h"
#include "support/file.h"

namespace lockstep::harness {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::Pair;

class References : public ProgramTest {
 protected:
  // Adds `amount` to one byte of the last resource that the recording holds.
  void corrupt(const std::string& file, size_t byte, uint8_t amount,
               bool breaks_expectations = false) const {
    runner::Recording recording = runner::load_recording(path_of(file));
    runner::Execution& execution = recording.execution;
    std::ranges::find_if(execution.contents.rbegin(), execution.contents.rend(),
                         [](const auto& bytes) { return !bytes.empty(); })
        ->at(byte) += amount;
    if (breaks_expectations) {
      execution.failed_expectations = 1;
      execution.expectation_messages = {"a value is wrong"};
    }
    runner::save_recording(path_of(file), recording.fingerprint, recording.device, execution);
  }

  // Leaves a true recording in good/, and a faulty one in bad/.
  void record(const std::string& script, bool breaks_expectations = false) const {
    write("a.amber", script);
    run("lockstep run a.amber -t none --record good && cp -r good bad");
    corrupt("bad/a.amber.recording", 8, 1, breaks_expectations);
  }
};

TEST_F(References, ComparisonAloneCanPassATest) {
  write("a.amber", kUnchecked);
  run("lockstep run a.amber -o out");
  EXPECT_THAT(statuses(), Each(Pair(testing::_, "Pass")));
  EXPECT_THAT(read("out/results.json"),
              testing::ContainsRegex("\"driver\":\"llvmpipe Mesa [0-9]+"));
}

TEST_F(References, WithNoneFoundTheRunSaysHowToInstallOne) {
  write("a.amber", kPassing);
  EXPECT_THAT(run("VK_ICD_FILENAMES=/absent.json lockstep run a.amber", 2),
              HasSubstr("mesa-vulkan-drivers"));
  EXPECT_THAT(run("lockstep run a.amber --reference Voodoo", 2), HasSubstr("llvmpipe"));
  run("VK_ICD_FILENAMES=/absent.json lockstep run a.amber --reference none");
}

TEST_F(References, RecordingsReplayWithoutADeviceUntilTheScriptChanges) {
  record(kUnchecked);
  const std::string replay =
      "VK_ICD_FILENAMES=/absent.json lockstep run -t gcn --reference good -o out ";
  run(replay + "a.amber");
  EXPECT_THAT(statuses(), ElementsAre(Pair("gcn/a.amber", "Pass")));
  run("mkdir moved; cp a.amber moved; " + replay + "moved");
  edit("a.amber", "1 2 3 4", "1 2 3 5");
  EXPECT_THAT(run(replay + "a.amber", 1), HasSubstr("stale"));
  EXPECT_THAT(run("cp a.amber new.amber; " + replay + "new.amber", 1), HasSubstr("no recording"));
  EXPECT_THAT(run("truncate -s -3 good/a.amber.recording; " + replay + "moved", 1),
              HasSubstr("damaged"));
}

TEST_F(References, AReferenceThatTheRefereeContradictsIsOnlyAWarning) {
  record(kUnchecked);
  const std::string output = run("lockstep run a.amber --reference bad -o out", 1);
  EXPECT_THAT(statuses(), Each(Pair(testing::_, "Warn")));
  EXPECT_THAT(output, HasSubstr("'results' differs from bad in 1 of 4 values"));
  EXPECT_THAT(output, HasSubstr("byte 8, results[2]: gcn 9, bad 10"));
  EXPECT_THAT(output, HasSubstr("bad is the odd one out: the referee"));
}

TEST_F(References, OfTwoReferencesTheOddOneOutIsOnlyAWarning) {
  record(kUnchecked);
  EXPECT_THAT(run("lockstep run a.amber -t gcn --reference bad --reference lavapipe -o out", 1),
              HasSubstr("the reference bad is the odd one out"));
  EXPECT_THAT(statuses(), ElementsAre(Pair("gcn/a.amber", "Warn")));
  run("lockstep run a.amber -t none --reference bad --reference good --reference lavapipe -o out",
      1);
  EXPECT_THAT(statuses(), ElementsAre(Pair("bad/a.amber", "Fail"), Pair("good/a.amber", "Pass"),
                                      Pair("lavapipe/a.amber", "Pass")));
}

TEST_F(References, OneThatBreaksTheScriptsExpectationsIsAWarning) {
  record(kPassing, true);
  EXPECT_THAT(run("lockstep run a.amber -t gcn --reference bad -o out", 1),
              HasSubstr("breaks the script's own expectations"));
  EXPECT_THAT(statuses(), ElementsAre(Pair("gcn/a.amber", "Warn")));
}

TEST_F(References, OneThatHangsCostsItsComparisonAndNoMore) {
  // Only the reference has subgroups small enough to enter the loop.
  write("a.amber",
        kernel_script("n", "1",
                      "while (gl_SubgroupSize < 64 && inputs[0] == 1) n += inputs[n & 3];"));
  write("b.amber", kPassing);
  const std::string output =
      run("VK_ICD_FILENAMES=$BUILD/lockstep_icd.json lockstep run . -t gcn --reference 'Lockstep "
          "gen' --timeout 1 -o out");
  EXPECT_THAT(output, HasSubstr("the reference Lockstep gen gave no result"));
  EXPECT_THAT(statuses(), ElementsAre(Pair("gcn/a.amber", "Warn"), Pair("gcn/b.amber", "Pass")));
}

TEST_F(References, ASuiteFileSetsTolerancesAndExemptions) {
  record(kUnchecked);
  const std::string command =
      "lockstep run a.amber -t gcn --reference bad --suite suite.txt -o out";
  write("suite.txt", "# Off by one there.\n^a\\. tolerance results 1\nother ignore *\n");
  run(command);
  EXPECT_EQ(statuses()["gcn/a.amber"], "Pass");
  write("suite.txt", "\"a\\.amber|with space\" ignore results\n");
  EXPECT_THAT(run(command, 1), HasSubstr("'results' is ignored by a rule"));
  EXPECT_EQ(statuses()["gcn/a.amber"], "Warn");
}

TEST_F(References, AnImageThatDiffersGetsThreePictures) {
  run("cp $SOURCE/shaders/graphics/mandelbrot.amber a.amber; lockstep run a.amber -t none --record "
      "bad");
  const size_t pixel = (10 * 128 + 20) * 4;
  corrupt("bad/a.amber.recording", pixel, 100);
  EXPECT_THAT(run("lockstep run a.amber -t gcn --reference bad -o out", 1),
              HasSubstr("pixel 20,10: gcn ("));
  const auto red_at = [&](const char* role, size_t byte) {
    const auto file =
        read_bytes(path_of(std::string("out/images/a.amber/framebuffer.gcn.") + role + ".png"));
    return script::decode_png({reinterpret_cast<const char*>(file.data()), file.size()})
        .rgba.at(byte);
  };
  EXPECT_EQ(red_at("reference", pixel) - red_at("target", pixel), 100);
  EXPECT_EQ(red_at("difference", pixel), 255);
  EXPECT_LT(red_at("difference", pixel + 4), 100);
  EXPECT_THAT(read("out/report.html"), HasSubstr("src=\"data:image/png;base64,iVBORw0KGgo"));
}

TEST_F(References, ARerunTakesTheReferenceFromTheCache) {
  write("a.amber", kUnchecked);
  const std::string command = "lockstep run a.amber -t gcn --no-rerun";
  run(command);
  corrupt(run("printf %s cache/lockstep/*"), 0, 1);
  run(command, 1);
  run(command + " --cache none");
  edit("a.amber", "1 2 3 4", "4 3 2 1");
  run(command);
}

TEST_F(References, TheValidationLayerFindsNothingInTheRunner) {
  const std::string output =
      run("VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation VK_LOADER_DEBUG=layer "
          "lockstep run $SOURCE/shaders -t none --cache none");
  EXPECT_THAT(output, HasSubstr("Insert instance layer \"VK_LAYER_KHRONOS_validation\""));
  EXPECT_THAT(output, Not(HasSubstr("Validation Error")));
}

TEST_F(References, MultisampledDepthAndIntegersAreCompared) {
  write("a.amber", R"(#!amber
SHADER vertex v PASSTHROUGH
SHADER fragment f GLSL
#version 450
#ifndef BUG
#define BUG 0
#endif
layout(location = 0) out uvec4 id;
void main() { id = uvec4(gl_FragCoord.x + BUG); gl_FragDepth = gl_FragCoord.y / (16 + BUG); }
END
IMAGE ids FORMAT R8G8B8A8_UINT DIM_2D WIDTH 8 HEIGHT 8 SAMPLES 4
IMAGE depth FORMAT D32_SFLOAT DIM_2D WIDTH 8 HEIGHT 8 SAMPLES 4
PIPELINE graphics p
  ATTACH v
  ATTACH f
  FRAMEBUFFER_SIZE 8 8
  BIND BUFFER ids AS color LOCATION 0
  BIND BUFFER depth AS depth_stencil
  DEPTH
    TEST on
    WRITE on
    COMPARE_OP always
  END
END
RUN p DRAW_RECT POS 0 0 SIZE 8 8
)");
  const std::string command = "lockstep run a.amber -t gcn --no-rerun ";
  run(command);
  run(command + "-D BUG=1 --dump bug --reference none");
  EXPECT_THAT(run(command + "--override bug", 1),
              testing::AllOf(HasSubstr("'ids' differs"), HasSubstr("'depth' differs")));
}

}  // namespace
}  // namespace lockstep::harness
