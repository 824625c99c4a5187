// lockstep stats, report and profile.
#include "harness/stats/figures.h"
#include "harness/tests/program.h"

namespace lockstep::harness {
namespace {

class Cycles : public ProgramTest {
 protected:
  stats::Table table(const std::string& name) const { return stats::from_json(read(name), name); }
};

TEST_F(Cycles, TheFileIsTheSameForAnyWorkersThreadsHostAndFolder) {
  run("cp -r \"$SOURCE/shaders\" . && lockstep stats shaders -j1 -o a.json");
  run("LOCKSTEP_HOST_VECTORS=avx2 LOCKSTEP_THREADS=3 lockstep stats \"$SOURCE/shaders\" -j3 -o "
      "b.json");
  run("LOCKSTEP_HOST_VECTORS=portable LOCKSTEP_THREADS=1 lockstep stats \"$PWD/shaders/\" -o "
      "c.json");
  run("cmp a.json b.json && cmp a.json c.json");
}

TEST_F(Cycles, TheDebugSwitchesRegressWhereverTheyChangeTheCode) {
  run("lockstep stats \"$SOURCE/shaders\" -o plain.json");
  const stats::Table plain = table("plain.json");
  for (const std::string debug : {"full-nop", "full-sync", "spill-all"}) {
    run("lockstep stats \"$SOURCE/shaders\" -o slow.json --debug " + debug);
    EXPECT_THAT(run("lockstep report plain.json slow.json", 1),
                HasSubstr("cp -- slow.json plain.json"));
    for (const auto& [key, slow] : table("slow.json")) {
      const auto grew = [&, &key = key, &slow = slow](const char* figure) {
        return slow.figures.at(figure) > plain.at(key).figures.at(figure);
      };
      EXPECT_TRUE(slow.code == plain.at(key).code || grew("cycles") || grew("estimated_cycles") ||
                  grew("nops"))
          << debug << " on " << key.text();
    }
  }
}

TEST_F(Cycles, ShadersWithoutScriptsArePairedAndRawCodeIsEstimated) {
  write("x.vert",
        "#version 450\nlayout(location = 0) out float v;\nvoid main() { v = gl_VertexIndex; "
        "gl_Position = vec4(v); }\n");
  write("x.frag",
        "#version 450\nlayout(location = 0) in float v;\nlayout(location = 0) out vec4 c;\nvoid "
        "main() { c = vec4(v); }\n");
  run("lockstep compile x.frag --link x.vert -t gcn -o x.bin && lockstep stats . x.bin -t gcn -o "
      "out.json");
  const stats::Table all = table("out.json");
  ASSERT_EQ(all.size(), 3);
  const auto figure = [&](const char* name) {
    return all.at({name, isa::Target::kGcn}).figures.at("estimated_cycles");
  };
  EXPECT_GT(figure("x.vert"), 0);
  EXPECT_EQ(figure("x.frag"), figure("x.bin"));
}

TEST_F(Cycles, EveryShaderOfAFolderHasANameOfItsOwn) {
  write("a.amber", kPassing);
  run("lockstep run a.amber -t gcn --reference none --dump code && mkdir 'my dir' && cd 'my dir' "
      "&& "
      "for name in é 'l\\350' 'l\\351'; do cp ../code/*/*.spv \"$(printf $name).spv\"; done");
  run("lockstep stats 'my dir' -t gcn -o out.json");
  std::vector<std::string> names;
  for (const auto& [key, entry] : table("out.json")) names.push_back(key.shader);
  EXPECT_THAT(names, testing::UnorderedElementsAre("my dir/é.spv", "my dir/l\\xe8.spv",
                                                   "my dir/l\\xe9.spv"));
}

TEST_F(Cycles, AScriptThatBreaksIsLost) {
  write("a.amber", kPassing);
  write("b.amber", kPassing);
  run("lockstep stats . -t gen -o old.json");
  write("b.amber", kFailing);
  EXPECT_THAT(run("lockstep stats . -t gen -o new.json", 1), HasSubstr("failed gen/b.amber"));
  EXPECT_THAT(run("lockstep report old.json new.json", 1), HasSubstr("lost gen/b.amber"));
  run("lockstep report old.json a.amber", 2);
}

TEST_F(Cycles, AProfileChargesLinesAndWritesATimeline) {
  write("a.amber", kPassing);
  EXPECT_THAT(run("lockstep profile a.amber -t gcn -o a.gcn.trace.json"),
              testing::ContainsRegex("[0-9]+ wait +[0-9]+ +10 +results\\[i\\]"));
  EXPECT_THAT(read("a.gcn.trace.json"), AllOf(HasSubstr("traceEvents"), HasSubstr("s_waitcnt")));
}

}  // namespace
}  // namespace lockstep::harness
