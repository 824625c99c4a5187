// What keeps real GPUs safe. Mesa's RADV, with the shim preloaded by hand, stands in for one.
#include "harness/tests/program.h"

namespace lockstep::harness {
namespace {

using testing::ElementsAre;
using testing::Pair;

class Gpus : public ProgramTest {
 protected:
  std::string on_gpu(const std::string& arguments, int status,
                     const std::string& variables = "") const {
    return run(
        variables +
            " LD_PRELOAD=$BUILD/liblockstep_shim.so VK_ICD_FILENAMES=$(echo "
            "/usr/share/vulkan/icd.d/radeon_icd*json) lockstep run --reference RADV -v -o out " +
            arguments,
        status);
  }
};

TEST_F(Gpus, ASafeTestIsCompared) {
  write("a.amber", kUnchecked);
  on_gpu("a.amber -t gen", 0);
  EXPECT_THAT(statuses(), ElementsAre(Pair("gen/a.amber", "Pass")));
}

TEST_F(Gpus, ADangerousTestIsWithheldEvenWithNoTargetOrAnAllowedRule) {
  write("endless.amber", kEndless);
  write("wild.amber", kernel_script("1", "1 1 1 1", "results[inputs[0] << 20] = 1;"));
  const std::string limit = "--instruction-limit 100000 ";
  EXPECT_THAT(on_gpu(limit + "endless.amber -t gen", 1),
              testing::ContainsRegex("withheld from .*RADV.*, since gen finds shader.endless"));
  EXPECT_THAT(on_gpu("wild.amber -t gen --allow memory.out-of-bounds", 1), HasSubstr("withheld"));
  write("safe.amber", kPassing);
  on_gpu(limit + ". -t none", 0);
  EXPECT_THAT(statuses(),
              ElementsAre(Pair("RADV/endless.amber", "Skip"), Pair("RADV/safe.amber", "Pass"),
                          Pair("RADV/wild.amber", "Skip")));
}

TEST_F(Gpus, ALostReferenceFailsTheGateAndIsNotRecorded) {
  write("a.amber", kernel_script("n", "", "for (uint k = 0; k < inputs[3]; ++k) n += k;"));
  EXPECT_THAT(on_gpu("a.amber -t gen --instruction-limit 100000 --record kept", 1,
                     "LOCKSTEP_INSTRUCTION_LIMIT=1"),
              HasSubstr("the reference RADV gave no result"));
  EXPECT_THAT(statuses(), ElementsAre(Pair("gen/a.amber", "Missing")));
  EXPECT_FALSE(exists("kept/a.amber.recording"));
}

TEST_F(Gpus, TheCacheIsKeyedByWhatSteersDriversAndNothingElse) {
  write("a.amber", kUnchecked);
  const auto entries_after = [&](const std::string& variable) {
    return run(variable + " lockstep run a.amber -t gcn --cache kept >log 2>&1; ls kept | wc -l");
  };
  EXPECT_EQ(entries_after("CI_JOB_ID=1"), "1\n");
  EXPECT_EQ(entries_after("CI_JOB_ID=2"), "1\n");
  EXPECT_EQ(entries_after("GALLIVM_PERF=rho_approx"), "2\n");
  EXPECT_EQ(entries_after("radv_invariant_geom=true"), "3\n");
}

TEST_F(Gpus, TrimmingTheCacheSparesOtherFiles) {
  write("a.amber", kPassing);
  run("mkdir kept; truncate -s 600M kept/interview.recording");
  run("lockstep run a.amber -t gcn --cache kept");
  EXPECT_TRUE(exists("kept/interview.recording"));
}

TEST_F(Gpus, ATestPastALimitOfTheReferenceNeverReachesIt) {
  const auto expect_skip = [&](const std::string& script, const std::string& limit) {
    write("a.shader_test", script);
    EXPECT_THAT(shell("lockstep run a.shader_test -t none -v").output, HasSubstr(limit));
  };
  expect_skip(R"([compute shader]
#version 450
shared uint tile[15000];
layout(binding = 0) buffer B { uint v; };
void main() { tile[v] = v; v = tile[v]; }
[test]
ssbo 0 4
compute 1 1 1
)",
              "maxComputeSharedMemorySize");
  expect_skip(R"([vertex shader]
#version 450
#extension GL_KHR_shader_subgroup_basic : require
void main() { gl_Position = vec4(subgroupElect()); }
[fragment shader]
#version 450
void main() {}
[test]
draw rect -1 -1 2 2
)",
              "SubgroupSupportedStages.vertex");
}

TEST_F(Gpus, FeaturesAndDependenciesAreEnabledAsVulkanAsks) {
  write("a.shader_test", R"([require]
subgroupBroadcastDynamicId
dynamicRendering
VK_KHR_dynamic_rendering
VK_KHR_swapchain
[compute shader]
#version 450
layout(binding = 0) buffer B { uint v; };
void main() { v = 1; }
[test]
ssbo 0 4
compute 1 1 1
probe ssbo uint 0 0 == 1
)");
  EXPECT_THAT(run("VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation lockstep run a.shader_test -t "
                  "none -o out"),
              Not(HasSubstr("Validation Error")));
  EXPECT_THAT(statuses(), ElementsAre(Pair("lavapipe/a.shader_test", "Pass")));
}

}  // namespace
}  // namespace lockstep::harness
