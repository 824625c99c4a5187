// The driver through the Vulkan loader, as other programs meet it.
#include "harness/tests/program.h"

namespace lockstep::harness {
namespace {

using Exec = ProgramTest;

TEST_F(Exec, ShowsAProgramOneDevice) {
  const std::string output = run("lockstep exec -t gen -- vulkaninfo");
  EXPECT_THAT(output, HasSubstr("Lockstep gen"));
  EXPECT_THAT(output, Not(HasSubstr("Lockstep gcn")));
  EXPECT_THAT(output, Not(HasSubstr("llvmpipe")));
}

TEST_F(Exec, GivesTheProgramsStatus) {
  run("lockstep exec -t gcn -- sh -c 'exit 7'", 7);
  EXPECT_THAT(run("lockstep exec -t gcn -- ./missing", 2), HasSubstr("cannot run ./missing"));
}

TEST_F(Exec, FailsOnAFaultThatTheProgramIgnores) {
  // This test of the driver makes a stray store, and passes.
  const std::string output =
      run("lockstep exec -t adreno -- $BUILD/harness_driver_tests --gtest_filter='*AFault*adreno' "
          "--gtest_repeat=2",
          1);
  EXPECT_THAT(output, Not(HasSubstr("FAILED")));
  EXPECT_THAT(output, HasSubstr("adreno: error: wild store: compute shader, line 5: "));
  EXPECT_THAT(output, HasSubstr(" (2 times)"));
}

TEST_F(Exec, DevicesListsTargetsAndTheDefaultReference) {
  const std::string output = run("lockstep devices");
  EXPECT_THAT(output, HasSubstr("Lockstep adreno"));
  EXPECT_THAT(output, HasSubstr(", the default"));
}

}  // namespace
}  // namespace lockstep::harness
