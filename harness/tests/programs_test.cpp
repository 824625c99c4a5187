// exec --stats, --capture and --reference.
#include <filesystem>
#include <nlohmann/json.hpp>

#include "harness/stats/figures.h"
#include "harness/tests/program.h"

namespace lockstep::harness {
namespace {

using testing::ElementsAre;

// A Vulkan program that runs scripts, on the one device that the loader shows it.
std::string playing(const std::string& scripts) {
  return " -- lockstep run " + scripts +
         " -t none --reference Lockstep --cache none -j 1 --no-rerun";
}

// Another: those of the driver's own tests that match.
std::string testing_driver(const std::string& filter) {
  return " -- $BUILD/harness_driver_tests --gtest_filter='" + filter + "'";
}

// Adds to its words three times, then doubles them, and then adds once more.
std::string two_pipelines(const std::string& doubling = "words[i] *= 2;") {
  const auto shader = [](const std::string& name, const std::string& body) {
    return "SHADER compute " + name +
           " GLSL\n#version 450\nlayout(local_size_x = 4) in;\n"
           "layout(binding = 0) buffer B { uint words[]; };\nlayout(constant_id = 3) const uint "
           "step = 1;\n"
           "void main() { uint i = gl_GlobalInvocationID.x;\n" +
           body + "\n}\nEND\nPIPELINE compute " + name + "\nATTACH " + name +
           " SPECIALIZE 3 AS uint32 5\nBIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0\nEND\n";
  };
  return "#!amber\nBUFFER b DATA_TYPE uint32 SIZE 64 FILL 1\n" +
         shader("add", "words[i] += step;") + shader("twice", doubling) +
         "REPEAT 3\nRUN add 16 1 1\nEND\nRUN twice 16 1 1\nRUN add 16 1 1\nEXPECT b IDX 0 EQ 37\n";
}

class Programs : public ProgramTest {
 protected:
  Programs() { write("a.amber", two_pipelines()); }

  std::string captures(const std::string& options) const {
    run("rm -rf c && lockstep exec -t gcn --capture c " + options + playing("a.amber"));
    return run("cd c && echo *.capture");
  }
};

TEST_F(Programs, FiguresAreThoseOfTheSameLaunchesAsAScript) {
  run("lockstep exec -t gcn --stats p.json" + playing("a.amber"));
  run("lockstep stats a.amber -t gcn -o s.json");
  stats::Entry program = stats::from_json(read("p.json"), "").at({"a.comp", isa::Target::kGcn});
  EXPECT_EQ(program.figures.extract("launches").mapped(), 4);
  EXPECT_EQ(program,
            stats::from_json(read("s.json"), "").at({"a.amber:add.comp", isa::Target::kGcn}));
  EXPECT_THAT(read("p.profile.txt"), HasSubstr("specialization: 3=5"));
  EXPECT_THAT(read("p.profile.txt"), HasSubstr(" line  assembly"));
  const nlohmann::json trace = nlohmann::json::parse(read("p.trace.json"))["traceEvents"];
  EXPECT_EQ(
      std::ranges::count_if(trace, [](const auto& event) { return event["name"] == "a.comp"; }), 4);
}

TEST_F(Programs, FiguresRepeatAndASlowerShaderFailsByName) {
  const std::string measure = "lockstep exec -t adreno --stats ";
  run(measure + "old.json" + playing("a.amber"));
  run("LOCKSTEP_THREADS=3 " + measure + "same.json --no-sanitize" + playing("a.amber"));
  run("cmp old.json same.json && cmp old.trace.json same.trace.json");
  write("a.amber", two_pipelines("for (uint n = words[i]; n != 0; --n) atomicAdd(words[i], 1);"));
  run(measure + "new.json" + playing("a.amber"));
  const std::string report = run("lockstep report old.json new.json", 1);
  EXPECT_THAT(report, HasSubstr("adreno/a+1.comp"));
  EXPECT_THAT(report, Not(HasSubstr("adreno/a.comp")));
}

TEST_F(Programs, AFailedRunLeavesNoFiguresAndLosesNone) {
  run("lockstep exec -t gcn --stats s.json" + playing("a.amber"));
  const std::string before = read("s.json");
  write("b.amber", kFailing);
  EXPECT_THAT(run("lockstep exec -t gcn --stats s.json" + playing("b.amber"), 1),
              HasSubstr("no figures were written"));
  run("lockstep exec -t gcn --stats s.json -- true", 1);
  EXPECT_FALSE(exists("s.json"));
  EXPECT_EQ(read("s.json.previous"), before);
}

TEST_F(Programs, NoFileOfTheProgramsIsReplaced) {
  EXPECT_THAT(run("lockstep exec -t gcn --stats ./a.amber" + playing("a.amber"), 2),
              HasSubstr("is an input"));
  EXPECT_THAT(run("lockstep exec -t gcn --stats a.amber -- true", 2),
              HasSubstr("something other than figures"));
  EXPECT_EQ(read("a.amber"), two_pipelines());
}

TEST_F(Programs, LaunchesCanBeChosen) {
  EXPECT_EQ(captures(""), "a+1.1.capture a.1.capture\n");
  EXPECT_EQ(captures("--pipeline '^a$' --count 2"), "a.1.capture a.2.capture\n");
  EXPECT_EQ(captures("--launch 3-5"), "a+1.1.capture a.3.capture a.4.capture\n");
  EXPECT_THAT(run("lockstep exec -t gcn --capture c --frame 2" + playing("a.amber"), 1),
              HasSubstr("none of the program's 5 launches was captured"));
  EXPECT_THAT(run("lockstep exec -t gcn --frame 2 -- true", 2), HasSubstr("choose for --capture"));
}

// A warning would say that a capture does not leave the bytes that its launch did.
TEST_F(Programs, CapturesRepeatTheirLaunchesAndRunOnEveryTarget) {
  run("lockstep exec -t gen --capture c --fail-on warn" +
      playing(
          "$SOURCE/shaders/{compute/{descriptors,device_addresses},graphics/{instancing,stencil},"
          "images/"
          "{nonuniform_descriptors,shadow_compare,texel_buffers,volumes_and_arrays}}.amber"));
  EXPECT_THAT(run("lockstep run c --reference none"), Not(HasSubstr("Passed over")));
}

TEST_F(Programs, ACaptureHoldsOnlyWhatWasTouched) {
  edit("a.amber", "SIZE 64 FILL 1", "SIZE 8000000 FILL 1");
  captures("");
  uint64_t bytes = 0;
  for (const auto& file : std::filesystem::directory_iterator(path_of("c/capture-data")))
    bytes += file.file_size();
  EXPECT_LT(bytes, 16 << 10);
}

TEST_F(Programs, ABindlessCaptureHoldsOnlyTheDescriptorThatWasUsed) {
  run("lockstep exec -t adreno --capture c" + testing_driver("*ABindlessLaunch*/adreno"));
  EXPECT_EQ(nlohmann::json::parse(read("c/look_up.1.capture"))["resources"].size(), 2);
  run("lockstep run c --reference none -t gcn,gen");
}

TEST_F(Programs, AReferenceIsAskedOfEveryLaunch) {
  EXPECT_THAT(run("lockstep exec -t gen --reference lavapipe" + playing("a.amber")),
              HasSubstr("5 of 5 launches compared, with no difference"));
  EXPECT_THAT(run("lockstep exec -t gen --reference nonesuch -- touch ran", 2),
              HasSubstr("no Vulkan device matches"));
  EXPECT_FALSE(exists("ran"));
}

TEST_F(Programs, AWrongInstructionIsTracedToItsLaunch) {
  const std::string output = run(
      "lockstep exec -t adreno --reference lavapipe" + testing_driver("*WrongInstruction*/adreno"),
      1);
  EXPECT_THAT(output, HasSubstr("launch 3, number 2 of shift, in frame 1"));
  EXPECT_TRUE(exists("lockstep-captures/shift.2.capture"));
}

TEST_F(Programs, ACaptureThatFailsIsReduced) {
  write("a.amber",
        two_pipelines("words[i] *= 2;\nif (i == 45) words[44] = uint(sqrt(float(words[i]) + 3));"));
  shell("lockstep exec -t gcn --capture c --no-sanitize" + playing("a.amber"));
  EXPECT_THAT(run("lockstep reduce c/a+1.1.capture -t gcn --reference none -o small/a.capture"),
              HasSubstr("memory.race"));
  const nlohmann::json reduced = nlohmann::json::parse(read("small/a.capture"));
  EXPECT_THAT(reduced["dispatch"]["groups"], ElementsAre(1, 1, 1));
  EXPECT_THAT(reduced["dispatch"]["first_group"], ElementsAre(11, 0, 0));
  EXPECT_THAT(run("lockstep run small -t gcn --reference none", 1), HasSubstr("memory.race"));
}

TEST_F(Programs, MesasCodeIsMeasuredAndCompared) {
  EXPECT_THAT(run("lockstep exec -t gcn --mesa /usr/share/vulkan/icd.d/radeon_icd*json --stats "
                  "m.json --reference lavapipe" +
                  playing("a.amber")),
              HasSubstr("5 of 5 launches compared"));
  run("lockstep stats a.amber -t gcn --mesa /usr/share/vulkan/icd.d/radeon_icd*json -o s.json");
  EXPECT_EQ(stats::from_json(read("m.json"), "").at({"a.comp", isa::Target::kGcn}).code,
            stats::from_json(read("s.json"), "").at({"a.amber:add.comp", isa::Target::kGcn}).code);
}

TEST_F(Programs, AnArchiveIsMeasuredAndChecked) {
  run("cp $SOURCE/examples/pipelines.foz a.foz && head -c -9 a.foz >cut.foz");
  run("lockstep stats a.foz -t gen -o a.json");
  EXPECT_EQ(stats::from_json(read("a.json"), "").size(), 4);
  EXPECT_THAT(run("lockstep check a.foz -t adreno"), HasSubstr("4 clean"));
  EXPECT_THAT(run("lockstep stats cut.foz -o cut.json", 1), HasSubstr("it ends early"));
  EXPECT_THAT(run("lockstep check cut.foz -t gcn", 2), HasSubstr("it ends early"));
}

}  // namespace
}  // namespace lockstep::harness
