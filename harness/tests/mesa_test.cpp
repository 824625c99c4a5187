// The commands under --mesa, with Debian's RADV.
#include "harness/tests/program.h"

namespace lockstep::harness {
namespace {

using Mesa = ProgramTest;

const std::string kRadv = " -t gcn --mesa /usr/share/vulkan/icd.d/radeon_icd*json ";

constexpr char kStore[] = R"(SHADER compute store GLSL
#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer Words { uint words[]; };
void main() { words[gl_LocalInvocationIndex] = 1; }
END
BUFFER words DATA_TYPE uint32 SIZE 8 FILL 0
PIPELINE compute main
  ATTACH store
  BIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN main 1 1 1
)";

TEST_F(Mesa, BareShadersHaveFiguresAndAreCheckedWithoutRunning) {
  write("endless.comp", R"(#version 450
layout(binding = 0) buffer Words { uint words[]; };
void main() { for (;;) words[words[0]] += 1; }
)");
  write("a.frag", "#version 450\nlayout(location = 0) out vec4 c;\nvoid main() { c = vec4(1); }\n");
  const std::string figures = run("lockstep stats endless.comp a.frag" + kRadv + "--format csv");
  EXPECT_THAT(figures, HasSubstr(",registers,scalar_registers,spills,waves,"));
  EXPECT_THAT(figures, AllOf(HasSubstr("endless.comp,gcn,compute"), HasSubstr("a.frag,gcn,frag")));
  EXPECT_THAT(run("lockstep check endless.comp a.frag" + kRadv), HasSubstr("2 clean, 0 undecided"));
}

// ANV 22.3 lacks a workaround that the end of every else needs.
TEST_F(Mesa, CheckFindsAHazardInCodeThatNeverRan) {
  write("a.comp", R"(#version 450
layout(local_size_x = 16) in;
layout(binding = 0) buffer Words { uint words[]; };
void main() {
  if (words[gl_LocalInvocationIndex] > 3) words[20] = 1; else atomicAdd(words[21], 1);
}
)");
  const std::string check =
      "lockstep check a.comp -t gen --mesa /usr/share/vulkan/icd.d/intel_icd*json";
  if (shell(check).status == 0) GTEST_SKIP() << "this ANV has the workaround";
  EXPECT_THAT(run(check, 1), AllOf(HasSubstr("hazard gen.else-join"), HasSubstr("remedy")));
  run(check + " --allow gen.else-join,gen.flag-eot");
}

TEST_F(Mesa, AWrongValueHasItsLastWriterAndIsRetried) {
  write("a.amber", std::string("#!amber\n") + kStore + "EXPECT words IDX 12 EQ 2\n");
  EXPECT_THAT(run("lockstep run a.amber --reference none" + kRadv, 1),
              AllOf(HasSubstr("`buffer_store_dword"), HasSubstr("--invocation 3,0,0"),
                    HasSubstr("none of the driver's debug switches")));
}

TEST_F(Mesa, AProgramFailsOutOfBoundsUnlessItIsRobust) {
  std::string script = std::string(kStore) + "EXPECT words IDX 0 EQ 1\n";
  script.replace(script.find("SIZE 8"), 6, "SIZE 4");
  write("plain.amber", "#!amber\n" + script);
  write("robust.amber", "#!amber\nDEVICE_FEATURE robustBufferAccess\n" + script);
  const std::string exec = "lockstep exec" + kRadv + "-- $BUILD/shim_test_client ";
  EXPECT_THAT(run(exec + "plain.amber", 1), HasSubstr("gcn: error: memory.out-of-bounds"));
  EXPECT_THAT(run(exec + "robust.amber"), Not(HasSubstr("out-of-bounds")));
}

}  // namespace
}  // namespace lockstep::harness
