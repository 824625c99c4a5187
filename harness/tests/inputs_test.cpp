// Every command finds its inputs in the same way, and none destroys one.
#include "harness/tests/program.h"
#include "support/error.h"

namespace lockstep::harness {
namespace {

using testing::ElementsAre;
using testing::Key;

using Inputs = ProgramTest;

const std::string kRunCompared = "lockstep run -t gcn -o out ";
constexpr char kShortKernel[] =
    "#version 450\nlayout(binding = 0) buffer B { uint x[]; };\n"
    "void main() { x[gl_GlobalInvocationID.x] *= 3; }\n";

TEST_F(Inputs, RunAndStatsFindTheSameFilesAndCountTheRest) {
  write("tests/A.AMBER", kPassing);
  write("tests/b.Comp", kShortKernel);
  write("tests/c.cs", kShortKernel);
  write("tests/Program.cs", "class Program { static void Main() {} }");
  write("tests/common.glsl", "float twice(float x) { return 2 * x; }");
  write("other/d.amber", kPassing);
  run("ln -s ../other tests/linked; ln -s ../tests other/back; ln -s absent tests/broken");
  const char* const passed_over = "Passed over 3 files: 1 .cs, 1 .glsl, 1 broken links";
  EXPECT_THAT(run(kRunCompared + "tests"), HasSubstr(passed_over));
  EXPECT_THAT(statuses(), ElementsAre(Key("gcn/tests/A.AMBER"), Key("gcn/tests/b.Comp"),
                                      Key("gcn/tests/c.cs"), Key("gcn/tests/linked/d.amber")));
  const std::string figures = run("lockstep stats tests -t gcn --format csv");
  for (const char* part : {passed_over, "A.AMBER", "b.Comp", "c.cs", "linked/d.amber"})
    EXPECT_THAT(figures, HasSubstr(part));
}

TEST_F(Inputs, CheckTakesAFolderOfCode) {
  write("a.amber", kPassing);
  run("lockstep run a.amber --reference none --dump code");
  EXPECT_THAT(run("lockstep check code -t gcn"), HasSubstr("2 clean"));
  run("head -c -4 code/a.amber/main.comp.gcn.bin >cut.bin; lockstep check cut.bin -t gcn --fail-on "
      "warn",
      1);
  run("mkdir empty; lockstep check empty -t gcn", 2);
}

TEST_F(Inputs, APipeGivesWhatItsFileGives) {
  write("a.amber", kFailing);
  write("k.comp", kShortKernel);
  // A failure is read twice, since it is run again.
  EXPECT_THAT(run(kRunCompared + "<(cat a.amber)", 1), HasSubstr("expected 7, got 9"));
  EXPECT_EQ(run("cat k.comp | lockstep compile /dev/stdin --stage compute -t gcn"),
            run("lockstep compile k.comp -t gcn"));
  run("lockstep stats <(cat k.comp) --stage compute");
  run("lockstep check <(lockstep compile k.comp -t gen) -t gen");
}

TEST_F(Inputs, TwoFilesNeverShareAName) {
  write("game/shaders/a.comp", kShortKernel);
  write("engine/shaders/a.comp", kShortKernel);
  EXPECT_THAT(run("cd game; lockstep stats shaders ../engine/shaders -t gcn --format csv"),
              AllOf(HasSubstr("\nshaders/a.comp"), HasSubstr("\n../engine/shaders/a.comp")));
  write("game/__/a.amber", kPassing);
  write("a.amber", kPassing);
  EXPECT_THAT(run("cd game; " + kRunCompared + "__/a.amber ../a.amber", 2),
              HasSubstr("both be saved as"));
  // Through the link, ".." is not this folder.
  write("engine/a.amber", kFailing);
  run("ln -s engine/shaders link; " + kRunCompared + "link/../a.amber", 1);
}

TEST_F(Inputs, ANameWithALineBreakGoesThroughABaseline) {
  write("tests/a\nb.amber", kFailing);
  write("tests/c\r#d.amber", kFailing);
  run(kRunCompared + "tests", 1);
  run("cp out/failures.csv known.csv; " + kRunCompared + "tests --baseline known.csv");
}

TEST_F(Inputs, NoOutputReplacesAnInput) {
  write("tests/a.amber", kFailing);
  write("tests/b.amber", kPassing);
  write("head.h", "#define TWO 2\n");
  write("k.comp", "#version 450\n#include \"head.h\"\nvoid main() {}\n");
  run("lockstep compile k.comp -t gcn >k.s; lockstep asm k.s -t gcn -o k.bin; ln -s k.comp link; "
      "lockstep stats k.comp -o k.json; " +
          kRunCompared + "tests --dump code",
      1);
  const std::string sums = "md5sum tests/* head.h k.* out/*.* code/*/*/*";
  const std::string before = run(sums);
  for (const char* command :
       {"compile k.comp -t gcn -o ./k.comp", "compile k.comp -t gcn -o link",
        "compile k.comp -t gcn -o head.h", "stats k.comp -o head.h", "asm k.s -t gcn -o $PWD/k.s",
        "disasm k.bin -t gcn -o tests/../k.bin", "stats tests -t gcn -o tests/b.amber",
        "report k.json k.json -o k.json", "profile tests/b.amber -t gcn -o tests/b.amber",
        "reduce tests/a.amber -t gcn --time 1 -o tests/a.amber", "merge out -o out/",
        "run tests --baseline out/failures.csv -o out",
        "run tests --override code --dump ./code"}) {
    run(fmt::format("lockstep {}", command), 2);
    EXPECT_EQ(run(sums), before) << command;
  }
}

TEST_F(Inputs, TheCacheDeletesOnlyWhatItWrote) {
  write("a.amber", kPassing);
  run("mkdir mine; truncate -s 600M mine/interview.recording; " + kRunCompared +
      "a.amber --cache mine");
  EXPECT_TRUE(exists("mine/interview.recording"));
}

TEST_F(Inputs, ProfileWritesNoFileUnlessAsked) {
  write("a.amber", kPassing);
  EXPECT_EQ(run("lockstep profile a.amber -t gcn >/dev/null; ls"), "a.amber\n");
}

}  // namespace
}  // namespace lockstep::harness
