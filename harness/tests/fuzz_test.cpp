// lockstep fuzz and lockstep reduce, as a user runs them.
#include "harness/tests/program.h"

namespace lockstep::harness {
namespace {

using Fuzz = ProgramTest;
using Reduce = ProgramTest;

const std::string kClutter =
    "uint spare = inputs[0] * 5;\n  for (uint k = 0; k < 3; k++) {\n    spare += k;\n  }";

TEST_F(Fuzz, APrintedProgramIsAnOrdinaryScript) {
  run("lockstep fuzz --print --seed 12 >a.amber");
  EXPECT_THAT(run("lockstep run a.amber --reference none"), HasSubstr("Pass: 3"));
}

TEST_F(Fuzz, AFindingIsSavedWithTheOptionsThatShowIt) {
  // No program finishes within a nanosecond.
  EXPECT_THAT(
      run("lockstep fuzz --seed 7 --count 1 --timeout 1e-9 --reference lavapipe -t none", 1),
      HasSubstr("seed 7: timeout"));
  EXPECT_THAT(read("fuzz-findings/seed-7.amber"),
              HasSubstr("# Fails with: -t none --reference lavapipe\n"));
}

TEST_F(Fuzz, EveryFailingSeedIsListedAndABaselineExcusesOnlyItsOwn) {
  // No program gets by on one instruction.
  const std::string fuzz = "lockstep fuzz -t gcn --allocator ssa --reference none --seed 8 ";
  const std::string failing = "LOCKSTEP_INSTRUCTION_LIMIT=1 " + fuzz;
  EXPECT_THAT(run(failing + "--count 2 -o first", 1),
              AllOf(HasSubstr("seed 8: shader.endless"), HasSubstr("seed 9: shader.endless")));
  EXPECT_EQ(read("first/failures.csv"), "gcn/ssa/seed-8,Fail\ngcn/ssa/seed-9,Fail\n");
  run(failing + "--count 2 --baseline first/failures.csv");
  run(failing + "--count 3 --baseline first/failures.csv -o next", 1);
  EXPECT_EQ(read("next/failures.csv"), "gcn/ssa/seed-10,Fail\n");
  EXPECT_TRUE(exists("next/seed-10.amber"));
  EXPECT_THAT(run(fuzz + "--count 1 --baseline first/failures.csv", 1),
              HasSubstr("no longer fails"));
}

TEST_F(Fuzz, AFindingThatNeedsItsRegisterLimitStaysFixed) {
  run("lockstep run $SOURCE/shaders/faults/copies_before_a_join.amber -t gen --max-registers 79 "
      "--reference none");
}

TEST_F(Fuzz, AnUnusedValueKeepsNoRegisterFromAnEarlierAttempt) {
  run("lockstep run $SOURCE/shaders/faults/stale_register.amber -t gen --max-registers 56 "
      "--reference none");
}

TEST_F(Fuzz, TestsMesasCompiler) {
  EXPECT_THAT(run("lockstep fuzz --seed 2 --count 4 -t gen --reference none --allow "
                  "gen.else-join,gen.flag-eot --mesa /usr/share/vulkan/icd.d/intel_icd*json"),
              HasSubstr("4 programs from seed 2"));
}

TEST_F(Fuzz, BadUsageIsNamed) {
  EXPECT_THAT(run("lockstep fuzz -t none --reference none", 2), HasSubstr("no target"));
  EXPECT_THAT(run("lockstep fuzz --count 1 --reference absent", 2), HasSubstr("'absent'"));
}

TEST_F(Reduce, AWrongExpectationStillFailsInTheSameWords) {
  write("a.amber", kernel_script("inputs[i] * 3", "3 6 7 12", kClutter));
  EXPECT_THAT(run("lockstep reduce a.amber"), HasSubstr("No device meets the expectation"));
  EXPECT_THAT(read("a.reduced.amber"), Not(HasSubstr("spare")));
  EXPECT_THAT(run("lockstep run a.reduced.amber -t adreno", 1), HasSubstr("expected 7, got 9"));
}

TEST_F(Reduce, AFaultKeepsItsRule) {
  write("a.amber", kernel_script("inputs[i + 100]", "", kClutter));
  EXPECT_THAT(run("lockstep reduce a.amber -t gcn --reference none -o small.amber"),
              HasSubstr("memory.out-of-bounds, with -t gcn"));
  EXPECT_THAT(read("small.amber"), Not(HasSubstr("spare")));
  EXPECT_THAT(run("lockstep run small.amber -t gcn --reference none", 1),
              HasSubstr("memory.out-of-bounds"));
}

// A script whose invocations pass values through shared memory.
std::string sharing(const std::string& statements, const std::string& expression,
                    const std::string& expected) {
  std::string script = kernel_script(expression, expected, kClutter + "\n  " + statements);
  return script.insert(script.find("void main"), "shared uint row[4];\n");
}

TEST_F(Reduce, BringsInNothingUndefined) {
  // Without the store, the shader would still get 0 from each emulator's shared memory.
  write("a.amber", sharing("row[i] = inputs[i] - 1;\n  barrier();", "row[0]", "1"));
  run("lockstep reduce a.amber -t gcn --reference none -o small.amber");
  EXPECT_THAT(run("lockstep run small.amber -t gcn --reference none", 1),
              AllOf(HasSubstr("expected 1, got 0"), Not(HasSubstr("value.undefined")),
                    Not(HasSubstr("memory.race"))));
}

TEST_F(Reduce, ARaceKeepsItsRule) {
  write("a.amber", sharing("row[i] = inputs[i];", "row[3 - i]", ""));
  EXPECT_THAT(run("lockstep reduce a.amber -t gcn --reference none -o small.amber"),
              HasSubstr("memory.race"));
  EXPECT_THAT(read("small.amber"), Not(HasSubstr("spare")));
  EXPECT_THAT(run("lockstep run small.amber -t gcn --reference none", 1), HasSubstr("memory.race"));
}

TEST_F(Reduce, TakesVkRunnerScripts) {
  write("a.shader_test", R"([compute shader]
#version 450
layout(binding = 0) buffer Results { uint results[]; };
void main() {
  uint spare = results[1] + 4;
  results[0] = 5;
  results[1] = spare;
}

[test]
ssbo 0 subdata uint 0 1 2
compute 1 1 1
probe ssbo uint 0 0 == 6
)");
  run("lockstep reduce a.shader_test --reference none");
  EXPECT_THAT(read("a.reduced.shader_test"), Not(HasSubstr("spare")));
  EXPECT_THAT(run("lockstep run a.reduced.shader_test --reference none", 1),
              HasSubstr("expected 6, got 5"));
}

TEST_F(Reduce, RefusesWhatItCannotReduce) {
  write("a.amber", kPassing);
  EXPECT_THAT(run("lockstep reduce a.amber", 2), HasSubstr("does not fail"));
  EXPECT_THAT(run("lockstep reduce a.amber --reference absent", 2), HasSubstr("'absent'"));
  write("b.amber", kFailing + "# Fails with: -t gcn --mesa other.json\n");
  EXPECT_THAT(run("lockstep reduce b.amber", 2), HasSubstr("name that with --mesa"));
  EXPECT_FALSE(exists("a.reduced.amber"));
}

}  // namespace
}  // namespace lockstep::harness
