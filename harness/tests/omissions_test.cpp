// Exit status 0 means that something was checked, and no output shows a pass that did not happen.
#include "harness/tests/program.h"
#include "support/error.h"

namespace lockstep::harness {
namespace {

// Without the referee, a script that has no expectation is not checked at all.
const std::string kRunUnchecked = "lockstep run -t gcn --reference none --no-sanitize -o out ";

class Omissions : public ProgramTest {
 protected:
  Omissions() {
    write("pass.amber", kPassing);
    write("fail.amber", kFailing);
    write("unchecked.amber", kUnchecked);
  }

  void expect_no_green_output(const std::string& folder = "out") const {
    EXPECT_THAT(read(folder + "/junit.xml"), HasSubstr("<error"));
    EXPECT_NE(read(folder + "/failures.csv"), "");
    EXPECT_FALSE(report::read_run(path_of(folder + "/results.json")).passes());
    if (!exists(folder + "/report.html")) return;
    EXPECT_THAT(read(folder + "/report.html"), Not(HasSubstr("Lockstep: passed")));
  }
};

TEST_F(Omissions, ARunWithNoPassFails) {
  EXPECT_THAT(run(kRunUnchecked + "unchecked.amber", 1), HasSubstr("No test passed"));
  expect_no_green_output();
  run(kRunUnchecked + "unchecked.amber pass.amber");
}

TEST_F(Omissions, AWarningFailsOnRequestUnlessTheBaselineHasIt) {
  const std::string strict = kRunUnchecked + "unchecked.amber pass.amber --fail-on warn ";
  run(strict, 1);
  EXPECT_EQ(read("out/failures.csv"), "gcn/unchecked.amber,Warn\n");
  EXPECT_THAT(read("out/junit.xml"), HasSubstr("<failure type=\"Warn\""));
  run("lockstep merge out -o merged", 1);
  run("cp out/failures.csv known.csv; " + strict + "--baseline known.csv");
}

TEST_F(Omissions, ARunThatEndsEarlyLeavesNoEarlierPassBehind) {
  write("slow.amber", kEndless);
  const std::string slow =
      kRunUnchecked +
      "pass.amber slow.amber -j 1 --instruction-limit 1000000000000 "
      "--dump dump & until [ -e dump/slow.amber ]; do sleep 0.02; done; rm -r dump; ";
  for (const std::string& ending :
       {kRunUnchecked + "absent.amber", kRunUnchecked + "pass.amber --debug nonsense",
        slow + "kill -TERM $!; wait $!", slow + "kill -KILL $!; wait $!"}) {
    SCOPED_TRACE(ending);
    run(kRunUnchecked + "pass.amber");
    EXPECT_NE(shell(ending).status, 0);
    expect_no_green_output();
  }
}

TEST_F(Omissions, AFailureOfTheBaselineMayNotBecomeASkip) {
  write("fail.amber", kFailing + "DEVICE_FEATURE sparseBinding\n");
  write("known.csv", "gcn/fail.amber,Fail\ngcn/gone.amber,UnexpectedImprovement(Warn)\n");
  run(kRunUnchecked + "pass.amber fail.amber --baseline known.csv", 1);
  EXPECT_EQ(statuses()["gcn/fail.amber"], "UnexpectedImprovement(Skip)");
  write("skips.txt", "fail\n");
  run(kRunUnchecked + "pass.amber fail.amber --baseline known.csv --skips skips.txt");
  write("known.csv", "gcn/fail.amber,Fail\ngcn/fail.amber,Crash\n");
  EXPECT_THAT(run(kRunUnchecked + "pass.amber --baseline known.csv", 2),
              HasSubstr("known.csv:2: "));
}

TEST_F(Omissions, AReadWithoutAFormatIsASkipOnGenOnlyWhereItWouldGiveBits) {
  const std::array<const char*, 3> cases[] = {{"readonly", "R8G8B8A8_UNORM", "Pass"},
                                              {"coherent", "R32G32B32A32_SFLOAT", "Pass"},
                                              {"coherent", "R8G8B8A8_UNORM", "Skip"}};
  for (const auto& [qualifier, format, status] : cases) {
    write("a.amber", fmt::format(R"(#!amber
SHADER compute copy GLSL
#version 450
#extension GL_EXT_shader_image_load_formatted : require
layout(binding = 0) uniform {} image2D source;
layout(binding = 1) buffer Result {{ float green; }};
layout(binding = 2) uniform writeonly image2D target;
void main() {{ green = min(imageLoad(source, imageSize(target) - 1).g, 1.0); }}
END
IMAGE source FORMAT {} DIM_2D WIDTH 1 HEIGHT 1 FILL 255
IMAGE target FORMAT R8G8B8A8_UNORM DIM_2D WIDTH 1 HEIGHT 1 FILL 0
BUFFER result DATA_TYPE float DATA 0 END
PIPELINE compute main
  ATTACH copy
  BIND BUFFER source AS storage_image DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER result AS storage DESCRIPTOR_SET 0 BINDING 1
  BIND BUFFER target AS storage_image DESCRIPTOR_SET 0 BINDING 2
END
RUN main 1 1 1
EXPECT result IDX 0 EQ 1.0
)",
                                 qualifier, format));
    shell("lockstep run a.amber -t gen --reference none -o out");
    EXPECT_EQ(statuses()["gen/a.amber"], status) << qualifier << " " << format;
  }
}

TEST_F(Omissions, AMisspeltRequirementIsAnErrorAndANewOneASkip) {
  const std::pair<const char*, const char*> cases[] = {
      {"DEVICE_FEATURE shaderInt46", "Fail"},
      {"DEVICE_FEATURE SubgroupSupportedOperations.balot", "Fail"},
      {"DEVICE_EXTENSION VK_KHR_8bit_storgae", "Fail"},
      {"DEVICE_FEATURE shaderBFloat16Type", "Skip"},
      {"DEVICE_EXTENSION VK_KHR_maintenance19", "Skip"},
      {"DEVICE_FEATURE Float16Int8Features.shaderInt8", "Pass"}};
  for (const auto& [line, status] : cases) {
    write("a.amber", kPassing + line + "\n");
    shell(kRunUnchecked + "a.amber --no-rerun");
    EXPECT_EQ(statuses()["gcn/a.amber"], status) << line;
  }
  write("a.shader_test", "[require]\nshaderFlaot64\n");
  EXPECT_THAT(run(kRunUnchecked + "a.shader_test", 1),
              HasSubstr("a.shader_test:2: Vulkan has no feature"));
}

TEST_F(Omissions, AnOverrideMustReplaceSomething) {
  run(kRunUnchecked + "pass.amber --dump code");
  run("lockstep run pass.amber -t gen --reference none --override code", 2);
  run("lockstep trace pass.amber -t gen --invocation 0 --override code", 2);
  EXPECT_THAT(run("cp code/pass.amber/main.comp.gcn.s code/pass.amber/mine.s; " + kRunUnchecked +
                      "pass.amber --override code",
                  1),
              HasSubstr("mine.s replaces no shader"));
}

TEST_F(Omissions, ShardsMustComeFromOneRun) {
  const std::string shard = "lockstep run --reference none --fraction 2 --fraction-start ";
  write("second.amber", kPassing);
  run(shard + "1 pass.amber second.amber -t gcn -o one");
  const std::pair<const char*, const char*> cases[] = {{"-t gen", "lists of tests"},
                                                       {"-t gcn unchecked.amber", "lists of tests"},
                                                       {"-t gcn --allow gcn.vmcnt", "options"}};
  for (const auto& [arguments, difference] : cases) {
    run(shard + "2 pass.amber second.amber -o two " + arguments);
    EXPECT_THAT(run("lockstep merge one two -o all", 2), HasSubstr(difference));
    expect_no_green_output("all");
  }
}

TEST_F(Omissions, ResultsOfTheFirstReleaseStillMerge) {
  write("old/results.json",
        R"({"version":1,"fraction":1,"fraction_start":1,"interrupted":false,"seconds":0.1,
"devices":[],"results":[{"target":"gcn","path":"a.amber","status":"Pass","expectations":1,
"compared":0,"seconds":0.1,"busy_seconds":0.0}]})");
  EXPECT_THAT(run("lockstep merge old -o all"), HasSubstr("Pass: 1"));
}

TEST_F(Omissions, AReportMustCompareSomething) {
  run("lockstep stats pass.amber -t gcn -o new.json");
  write("empty.json", R"({"format":"lockstep-stats","version":1,"shaders":[]})");
  EXPECT_THAT(run("lockstep report empty.json new.json", 2), HasSubstr("nothing was compared"));
}

TEST_F(Omissions, AVariableThatLoosensACheckIsInEveryOutput) {
  const std::string variable = "LOCKSTEP_ALLOW=gcn.vmcnt";
  EXPECT_THAT(run(variable + " " + kRunUnchecked + "fail.amber", 1),
              HasSubstr("to reproduce: " + variable + " lockstep run"));
  EXPECT_THAT(run(variable + " " + kRunUnchecked + "pass.amber"), HasSubstr(variable));
  EXPECT_THAT(read("out/report.html"), HasSubstr(variable));
}

TEST_F(Omissions, FailuresWithOneCauseAreOneEntry) {
  for (int i = 0; i < 14; ++i)
    write(fmt::format("tests/{}.amber", i),
          kernel_script(fmt::format("inputs[i + {}]", 9 + i), ""));
  const std::string output = run(kRunUnchecked + "tests fail.amber --no-rerun", 1);
  EXPECT_THAT(output, HasSubstr("     14 memory.out-of-bounds\n"));
  EXPECT_EQ(output.find("Fail gcn/tests/"), output.rfind("Fail gcn/tests/"));
  EXPECT_THAT(output, HasSubstr("Fail gcn/fail.amber"));
  EXPECT_THAT(read("out/report.html"), HasSubstr("<b>14 failures:</b> memory.out-of-bounds"));
}

}  // namespace
}  // namespace lockstep::harness
