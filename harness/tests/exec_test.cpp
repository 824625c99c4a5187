// The driver through the Vulkan loader, as other programs meet it.
#include "harness/tests/program.h"

namespace lockstep::harness {
namespace {

using Exec = ProgramTest;

// A Vulkan program: those of the driver's own tests that match.
std::string program(const std::string& tests) {
  return "$BUILD/harness_driver_tests --gtest_filter='*" + tests + "*/adreno'";
}

TEST_F(Exec, ShowsAProgramOneDevice) {
  const std::string output = run("lockstep exec -t gen --allow-no-shaders -- vulkaninfo");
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

TEST_F(Exec, FailsIfNoShaderRan) {
  EXPECT_THAT(run("lockstep exec -t adreno -- true", 1), HasSubstr("no shader ran"));
  run("lockstep exec -t adreno -- " + program("AConstantThat"));
}

TEST_F(Exec, FailsOnInvalidUseInACallThatReturnsNothing) {
  EXPECT_THAT(run("lockstep exec -t adreno --allow-no-shaders -- sh -c \"" + program("InvalidUse") +
                      "; true\"",
                  1),
              HasSubstr("lockstep: error: vkUpdateDescriptorSets: "));
}

TEST_F(Exec, ValidatesTheProgramsModules) {
  // That test's module has no memory model.
  EXPECT_THAT(run("lockstep exec -t adreno -- " + program("RefusedByName"), 1),
              HasSubstr("shader number 1: invalid SPIR-V: "));
}

TEST_F(Exec, PrintsAFindingAtOnceAndPassesSignalsOn) {
  // The program ends only on the signal, which is sent only once the finding has been printed.
  write("program.sh", "trap 'echo terminated; exit' TERM\n" + program("AFault") +
                          "\nwhile sleep 0.05; do :; done\n");
  run("lockstep exec -t adreno -- bash program.sh >log 2>&1 & "
      "until grep -q 'lockstep: adreno: error' log; do sleep 0.05; done; kill $!; wait $!",
      1);
  EXPECT_THAT(read("log"), HasSubstr("terminated"));
}

TEST_F(Exec, HearsFromAnotherPidNamespace) {
  const std::string unshare = "unshare --map-root-user --pid --fork --mount-proc ";
  if (shell(unshare + "true").status != 0) GTEST_SKIP() << "this system forbids namespaces";
  EXPECT_THAT(run("lockstep exec -t adreno -- " + unshare + program("AFault"), 1),
              HasSubstr("lockstep: adreno: error: wild store"));
}

TEST_F(Exec, NamesAVariableThatLoosensItsChecks) {
  const std::string allowed = "LOCKSTEP_ALLOW=memory.unmapped lockstep exec -t adreno ";
  EXPECT_THAT(run(allowed + "--allow-no-shaders -- true"),
              HasSubstr("LOCKSTEP_ALLOW=memory.unmapped in the environment"));
}

// Nothing of a program's own, such as its glslang or SPIRV-Tools, may bind to ours or ours to it.
TEST_F(Exec, TheDriverAndTheShimShareOnlyTheirEntryPoints) {
  const auto exports = [&](const std::string& name) {
    return run("nm -D --defined-only $BUILD/liblockstep_" + name +
               ".so | cut -d ' ' -f 3 | LC_ALL=C sort | xargs");
  };
  EXPECT_EQ(exports("icd"), "vk_icdGetInstanceProcAddr vk_icdNegotiateLoaderICDInterfaceVersion\n");
  EXPECT_EQ(exports("shim"),
            "__open64_2 __open_2 __readlink_chk __realpath_chk access closedir fopen fopen64 fstat "
            "fstat64 ioctl lockstep_shim_set_controls lockstep_shim_set_options "
            "lockstep_shim_set_probe open open64 opendir "
            "readdir readdir64 readlink realpath stat stat64 vk_icdGetInstanceProcAddr "
            "vk_icdGetPhysicalDeviceProcAddr vk_icdNegotiateLoaderICDInterfaceVersion\n");
  EXPECT_THAT(run("nm -DC --undefined-only $BUILD/liblockstep_icd.so $BUILD/liblockstep_shim.so"),
              AllOf(HasSubstr("memcpy"), Not(testing::ContainsRegex("glslang|spv|lockstep::"))));
}

TEST_F(Exec, ADumpOfMesaHasTheCodeThatItLaunched) {
  write("a.amber", kPassing);
  run("lockstep run a.amber -t gcn --reference none --dump code "
      "--mesa /usr/share/vulkan/icd.d/radeon_icd*json");
  EXPECT_THAT(read("code/a.amber/main.comp.gcn.s"), HasSubstr("buffer_store_dword"));
  run("cd code/a.amber && lockstep asm main.comp.gcn.s -t gcn -o again.bin && "
      "cmp again.bin main.comp.gcn.bin");
}

TEST_F(Exec, DevicesListsTargetsAndTheDefaultReference) {
  const std::string output = run("lockstep devices");
  EXPECT_THAT(output, HasSubstr("Lockstep adreno"));
  EXPECT_THAT(output, HasSubstr(", the default"));
}

}  // namespace
}  // namespace lockstep::harness
