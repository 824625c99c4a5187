// Statuses, workers, shards and outputs.
#include <pugixml.hpp>

#include "harness/tests/program.h"
#include "support/error.h"

namespace lockstep::harness {
namespace {

using testing::ElementsAre;
using testing::Pair;
using testing::UnorderedElementsAre;

using Gate = ProgramTest;

const std::string kRun = "lockstep run -t gcn --reference none -o out ";
const std::string kUnlimited = " --instruction-limit 1000000000000 ";

// Starts a run of the endless test, and waits until a worker has read that script.
const std::string kStartEndless =
    kRun + kUnlimited +
    "-j 1 --dump dump tests & "
    "until [ -e dump/tests/b.amber/main.comp.spv ]; do sleep 0.02; done; ";
const std::string kKillWorker = "kill -KILL $(cat /proc/$!/task/$!/children); ";

TEST_F(Gate, GivesEachOrdinaryStatus) {
  write("tests/pass.amber", kPassing);
  write("tests/fail.amber", kFailing);
  write("tests/unchecked.amber", "#!amber\nBUFFER b DATA_TYPE uint32 SIZE 1 FILL 0\n");
  write("tests/rays.amber", "#!amber\nSHADER miss g GLSL\nEND\n");
  write("tests/feature.amber", kPassing + "DEVICE_FEATURE sparseBinding\n");
  write("tests/listed.amber", kFailing);
  write("tests/notes.txt", "not a script");
  write("skips.txt", "# Too slow.\n\n^gcn/.*listed\n");
  const std::string output =
      run("ln -s absent tests/link.amber; " + kRun + "tests --skips skips.txt", 1);
  EXPECT_THAT(statuses(),
              UnorderedElementsAre(
                  Pair("gcn/tests/pass.amber", "Pass"), Pair("gcn/tests/fail.amber", "Fail"),
                  Pair("gcn/tests/unchecked.amber", "Warn"), Pair("gcn/tests/rays.amber", "Skip"),
                  Pair("gcn/tests/feature.amber", "Skip"), Pair("gcn/tests/listed.amber", "Skip"),
                  Pair("gcn/tests/link.amber", "Missing")));
  EXPECT_THAT(output, HasSubstr("ray tracing"));
  EXPECT_THAT(output, HasSubstr("lacks sparseBinding"));
  EXPECT_THAT(output,
              HasSubstr("to reproduce: lockstep run tests/fail.amber -t gcn --reference none\n"));
  EXPECT_THAT(output, Not(HasSubstr("\033")));
  EXPECT_THAT(read("out/results.csv"),
              testing::ContainsRegex("gcn/tests/pass.amber,Pass,[0-9]+\\.[0-9]+\n"));
  EXPECT_EQ(read("out/failures.csv"), "gcn/tests/fail.amber,Fail\ngcn/tests/link.amber,Missing\n");
  EXPECT_THAT(read("out/junit.xml"),
              HasSubstr("tests=\"7\" failures=\"1\" errors=\"1\" skipped=\"3\""));
  const std::string page = read("out/report.html");
  EXPECT_LT(page.find("gcn/tests/fail.amber"), page.find("gcn/tests/unchecked.amber"));
  EXPECT_THAT(page, HasSubstr("s_endpgm"));
}

TEST_F(Gate, FailuresServeAsABaselineUntilTheyAreFixed) {
  write("tests/a.amber", kFailing);
  write("tests/b.amber", kPassing);
  run(kRun + "tests", 1);
  run("cp out/failures.csv baseline.csv; " + kRun + "tests --baseline baseline.csv");
  EXPECT_THAT(statuses(), ElementsAre(Pair("gcn/tests/a.amber", "ExpectedFail"),
                                      Pair("gcn/tests/b.amber", "Pass")));
  write("tests/a.amber", kPassing);
  run(kRun + "tests --baseline baseline.csv", 1);
  EXPECT_EQ(statuses()["gcn/tests/a.amber"], "UnexpectedImprovement(Pass)");
  write("tests/b.amber", kFailing);
  write("flakes.txt", "b\\.amber\n");
  run(kRun + "tests --flakes flakes.txt");
  EXPECT_EQ(statuses()["gcn/tests/b.amber"], "KnownFlake");
}

TEST_F(Gate, ARunInWhichNothingRanFails) {
  write("tests/a.amber", kPassing);
  write("skips.txt", ".\n");
  EXPECT_THAT(run(kRun + "tests --filter nothing", 1), HasSubstr("No test ran"));
  EXPECT_THAT(run(kRun + "tests --skips skips.txt", 1), HasSubstr("No test ran"));
}

TEST_F(Gate, BadUsageAndUnreadableInputGiveStatus2) {
  write("a.amber", kPassing);
  write("bad.csv", "gcn/a.amber,Pass\ngcn/b.amber;Fail\n");
  write("bad.txt", "\n(\n");
  const std::pair<const char*, const char*> cases[] = {
      {"absent.amber", "absent.amber: No such file"},
      {"a.amber -t mali", "choose one of adreno, gcn, gen"},
      {"a.amber --debug spill", "spill-all"},
      {"a.amber --fraction 2 --fraction-start 3", "--fraction-start"},
      {"a.amber --baseline bad.csv", "bad.csv:2: "},
      {"a.amber --skips bad.txt", "bad.txt:2: "},
      {"a.amber --override empty", "--dump"},
      {"a.amber -j -1", "--jobs"},
  };
  for (const auto& [arguments, message] : cases)
    EXPECT_THAT(run(std::string("lockstep run ") + arguments, 2), HasSubstr(message));
}

class Workers : public ProgramTest {
 protected:
  Workers() {
    write("tests/a.amber", kPassing);
    write("tests/b.amber", kEndless);
    write("tests/c.amber", kPassing);
  }

  void expect_only_b_is(const char* status) const {
    EXPECT_THAT(statuses(),
                ElementsAre(Pair("gcn/tests/a.amber", "Pass"), Pair("gcn/tests/b.amber", status),
                            Pair("gcn/tests/c.amber", "Pass")));
  }
};

TEST_F(Workers, AHangCostsOneTest) {
  run(kRun + kUnlimited + "tests -j 1 --timeout 2", 1);
  expect_only_b_is("Timeout");
}

TEST_F(Workers, AKilledWorkerCostsOneTest) {
  // The processor limit ends each worker that meets the endless test, on the rerun too.
  EXPECT_THAT(run("ulimit -c 0 -t 1; " + kRun + kUnlimited + "tests -j 1", 1),
              HasSubstr("died of signal"));
  expect_only_b_is("Crash");
}

TEST_F(Workers, ACrashThatDoesNotRecurIsAFlake) {
  run(kStartEndless + "sleep 0.5; cp tests/a.amber tests/b.amber; " + kKillWorker + "wait $!");
  expect_only_b_is("Flake");
}

TEST_F(Workers, AnInterruptionKeepsTheResultsSoFar) {
  EXPECT_THAT(run("set -m; " + kStartEndless + "kill -INT -- -$!; wait $!", 1),
              HasSubstr("interrupted"));
  EXPECT_THAT(statuses(), ElementsAre(Pair("gcn/tests/a.amber", "Pass")));
}

TEST_F(Gate, AFullDiskLeavesEachOutputWholeOrAbsent) {
  write("a.amber", kPassing);
  // Files may have 1 KiB, which only the report outgrows.
  EXPECT_THAT(run("trap '' XFSZ; ulimit -f 1; " + kRun + "a.amber", 2),
              HasSubstr("out/report.html"));
  EXPECT_EQ(run("ls -A out"), "failures.csv\njunit.xml\nresults.csv\nresults.json\n");
  EXPECT_EQ(statuses().size(), 1);
}

TEST_F(Gate, ShardsAddUpToTheWholeSuite) {
  for (int i = 0; i < 7; ++i) write(fmt::format("tests/{}.amber", i), i == 4 ? kFailing : kPassing);
  run(kRun + "tests", 1);
  for (const int count : {2, 3}) {
    shell(fmt::format(
        "rm -rf shard*; for k in $(seq {0}); do lockstep run tests -t gcn --reference none "
        "--fraction {0} --fraction-start $k -o shard$k; done",
        count));
    run("lockstep merge shard* -o merged", 1);
    EXPECT_EQ(statuses("merged"), statuses("out"));
    EXPECT_EQ(read("merged/failures.csv"), read("out/failures.csv"));
  }
  EXPECT_THAT(run("lockstep merge shard1 shard3 -o merged", 2),
              HasSubstr("shard 2 of 3 is missing"));
  EXPECT_THAT(run("lockstep merge shard* shard1 -o merged", 2), HasSubstr("more than one"));
}

TEST_F(Gate, AwkwardNamesStayText) {
  const std::string name = "=1+1, <b> & \"it's\" $(x).amber";
  write(name, kFailing);
  const std::string output = run(kRun + "*.amber", 1);
  EXPECT_THAT(statuses(), ElementsAre(Pair("gcn/" + name, "Fail")));
  EXPECT_EQ(read("out/failures.csv"), "\"gcn/=1+1, <b> & \"\"it's\"\" $(x).amber\",Fail\n");
  pugi::xml_document junit;
  ASSERT_TRUE(junit.load_string(read("out/junit.xml").c_str()));
  EXPECT_EQ(junit.select_node("//testcase").node().attribute("name").value(), name);
  EXPECT_THAT(read("out/report.html"), HasSubstr("&lt;b&gt; &amp; &quot;it&#39;s&quot;"));
  EXPECT_THAT(read("out/report.html"), Not(HasSubstr("<b>")));

  const size_t start = output.find("lockstep run");
  EXPECT_THAT(run(output.substr(start, output.find('\n', start) - start), 1),
              HasSubstr("expected 7, got 9"));
  run("cp out/failures.csv baseline.csv; " + kRun + "*.amber --baseline baseline.csv");
}

TEST_F(Gate, ATerminalGetsColourAndAProgressBar) {
  write("a.amber", kPassing);
  const std::string output =
      run("script -qec 'lockstep run a.amber -t gcn --reference none' /dev/null </dev/null");
  EXPECT_THAT(output, HasSubstr("\033[32mPass"));
  EXPECT_THAT(output, HasSubstr("####] 1 of 1 done"));
}

}  // namespace
}  // namespace lockstep::harness
