// The harness can fail, and says where.
#include "harness/tests/program.h"
#include "support/error.h"

namespace lockstep::harness {
namespace {

using testing::ContainsRegex;

class Faults : public ProgramTest {
 protected:
  // Dumps the script's code, changes it, and runs that.
  std::string run_edited(const std::string& target, const std::string& pattern,
                         const std::string& replacement, int status = 1,
                         const std::string& options = "") const {
    const std::string command = fmt::format("lockstep run a.amber -t {} ", target);
    run(command + "--dump code");
    edit(fmt::format("code/a.amber/main.comp.{}.s", target), pattern, replacement);
    return run(command + "--override code " + options, status);
  }
};

struct Edit {
  const char* target;
  const char* pattern;
  const char* replacement;
  const char* message;
};

TEST_F(Faults, AWrongExpectationFailsOnEveryTarget) {
  write("a.amber", kFailing);
  const std::string output = run("lockstep run a.amber", 1);
  for (const char* target : {"adreno", "gcn", "gen"}) {
    EXPECT_THAT(
        output,
        HasSubstr(fmt::format(
            "Fail {}/a.amber\n    a.amber:21: 1 of 4 values in 'results' are not as expected\n"
            "      byte 8: expected 7, got 9",
            target)));
  }
  EXPECT_THAT(output, HasSubstr("lavapipe fails the script's expectations too"));
  EXPECT_THAT(output, ContainsRegex("last written at a.amber:10\n[^\n]*invocation 2,0,0"));
}

TEST_F(Faults, ACorruptedInstructionIsCaughtByComparisonAlone) {
  write("a.amber", kernel_script("inputs[i] ^ inputs[3 - i]", ""));
  for (const Edit& each : {Edit{"adreno", "xor\\.b", "and.b"},
                           {"gcn", "v_xor_b32", "v_and_b32"},
                           {"gen", "xor ", "and "}}) {
    const std::string output = run_edited(each.target, each.pattern, each.replacement);
    EXPECT_THAT(output, HasSubstr("'results' differs from lavapipe in 4 of 4 values"));
    EXPECT_THAT(output,
                HasSubstr(fmt::format("byte 0, results[0]: {} 0, lavapipe 5", each.target)));
    EXPECT_THAT(output, HasSubstr("goes away with the compiler's own code"));
  }
  EXPECT_THAT(run("rm code/*/*.{adreno,gen}.s; lockstep run a.amber --override code", 1),
              HasSubstr("gcn is the odd one out: lavapipe, adreno, gen and the referee agree"));
}

TEST_F(Faults, ABrokenHazardRuleFailsAtRunTimeAndInTheStaticCheck) {
  write("a.amber", kPassing);
  for (const Edit& each : {Edit{"adreno", "\\(sy\\)", "", "adreno.sy"},
                           {"gcn", "s_waitcnt vmcnt.*", "", "gcn.vmcnt"},
                           {"gen", "r1[12][0-9](.*EOT)", "r40\\1", "gen.eot"}}) {
    EXPECT_THAT(run_edited(each.target, each.pattern, each.replacement),
                HasSubstr(fmt::format("hazard {}", each.message)));
    EXPECT_THAT(
        run(fmt::format("lockstep check code/a.amber/main.comp.{0}.s -t {0}", each.target), 1),
        HasSubstr(each.message));
    EXPECT_THAT(
        run(fmt::format("lockstep check code/a.amber/main.comp.{0}.bin -t {0}", each.target)),
        HasSubstr("1 clean"));
  }
}

TEST_F(Faults, AnAllowedRuleOnlyWarns) {
  write("a.amber", kPassing);
  EXPECT_THAT(run_edited("gcn", "s_waitcnt vmcnt.*", "", 1, "--allow gcn.vmcnt -o out"),
              HasSubstr("gcn.vmcnt"));
  EXPECT_EQ(statuses()["gcn/a.amber"], "Warn");
}

TEST_F(Faults, EveryRuleMayBeAllowedAndNothingElse) {
  write("a.amber", kPassing);
  const std::string command = "lockstep run a.amber -t gcn --reference none --allow ";
  EXPECT_THAT(run(command + "gcn.vmcnt,gcn.vmcount", 2), HasSubstr("no rule 'gcn.vmcount'"));
  write("jump.s", "s_setpc_b64 s[0:1]\ns_endpgm\n");
  EXPECT_THAT(run("lockstep check jump.s -t gcn", 1), HasSubstr("could not be read in full"));
  run("lockstep check jump.s -t gcn --allow code.unread");
  EXPECT_THAT(run("lockstep check a.s -t gcn --allow vmcnt", 2), HasSubstr("no rule 'vmcnt'"));
  const std::string names = run(
      R"(cd $SOURCE; grep -rohE --exclude-dir=tests '["`](adreno|gcn|gen|memory|image|code|descriptor|)"
      R"(shader|barrier|register|driver|shim)\.[a-z0-9-]+["`]' emu harness docs | tr -d '"`' | )"
      R"(grep -vE '\.(cpp|h|md|bin|s|json)$' | sort -u | tr '\n' ,)");
  EXPECT_THAT(names, HasSubstr("gen.eot-high-grf,"));
  run(command + names);
}

TEST_F(Faults, ASyntaxErrorHasTheScriptsLineAndSparesTheOtherTests) {
  write("a.amber", kernel_script("undeclared", "1"));
  write("b.amber", kPassing);
  EXPECT_THAT(run("lockstep run . -t gcn -o out", 1), ContainsRegex("a.amber:10:[^\n]*undeclared"));
  EXPECT_EQ(statuses()["gcn/b.amber"], "Pass");
}

TEST_F(Faults, TheEmulatorsReportTheLineTheWaveAndTheLane) {
  write("outside.amber", kernel_script("1", "1", "results[i * 4000] = 5;"));
  write("endless.amber", kEndless);
  for (const char* target : {"adreno", "gcn", "gen"}) {
    const std::string output = run(
        fmt::format("lockstep run . -t {} --reference none --no-rerun --instruction-limit 100000",
                    target),
        1);
    EXPECT_THAT(output, ContainsRegex("outside.amber:9: fault memory.out-of-bounds at 0x[0-9a-f]+ "
                                      "`[^\n]*invocation 1,0,0, wave 0, lane 1"));
    EXPECT_THAT(output, ContainsRegex("endless.amber:9: fault shader.endless at 0x"));
    EXPECT_THAT(output, Not(ContainsRegex("at 0x[0-9a-f]+ `[^`]*  ")));
  }
}

TEST_F(Faults, AnEndlessShaderMeetsTheDefaultLimitOnce) {
  write("a.amber", kEndless);
  const std::string output = run("ulimit -v 2097152; lockstep run a.amber -t gcn -o out", 1);
  EXPECT_THAT(output, HasSubstr("after 33554432 instructions"));
  EXPECT_THAT(output, HasSubstr("--instruction-limit"));
  EXPECT_THAT(output, Not(HasSubstr("--debug switch")));
  EXPECT_THAT(read("out/results.json"), HasSubstr(R"("rule":"shader.endless")"));
}

TEST_F(Faults, ATraceShowsLinesInstructionsAndValues) {
  write("a.amber", kernel_script("inputs[i] * 0x1111", ""));
  for (const char* target : {"adreno", "gcn", "gen"}) {
    const std::string output =
        run(fmt::format("lockstep trace a.amber -t {} --invocation 2,0,0", target));
    EXPECT_THAT(output, HasSubstr("a.amber:10: results[i] = inputs[i] * 0x1111;"));
    EXPECT_THAT(output, ContainsRegex("wrote [^\n]*0x00003333"));
  }
  EXPECT_THAT(run("lockstep trace $SOURCE/shaders/graphics/triangle.amber -t gcn --pixel 32,32"),
              HasSubstr("v_interp"));
  EXPECT_THAT(run("lockstep trace a.amber -t gcn --invocation 9", 2),
              HasSubstr("no such invocation"));
}

}  // namespace
}  // namespace lockstep::harness
