// Small programs, which the tests of `lockstep exec` also watch.
#include <numeric>

#include "harness/driver/pipelines/pipeline.h"
#include "harness/driver/tests/fixture.h"

namespace lockstep::harness::driver {
namespace {

TEST_P(DriverTest, AWrongInstructionShowsOnlyInALaterLaunch) {
  const auto data = buffer(Words{8});
  describe({{kStorage, 1}});
  write(0, kStorage, {data.handle, 0, VK_WHOLE_SIZE});
  const auto kernel = [&](const std::string& value) {
    return compute(std::string(kOutput) + "void main() { words[0] = " + value + "; }");
  };
  VkPipeline arithmetic = kernel("int(words[0]) >> 1");
  VkPipeline negate = kernel("-words[0]");
  VkPipeline shift = kernel("words[0] >> 1");
  from(shift)->stages[0].override = from(arithmetic)->stages[0].compiled.code;
  const VkDebugUtilsObjectNameInfoEXT name{.objectType = VK_OBJECT_TYPE_PIPELINE,
                                           .objectHandle = reinterpret_cast<uint64_t>(shift),
                                           .pObjectName = "shift"};
  VK(SetDebugUtilsObjectNameEXT)(device, &name);
  for (VkPipeline pipeline : {shift, negate, shift}) {
    const VkMemoryBarrier barrier{
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    VK(CmdPipelineBarrier)(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                           VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, &barrier, 0, nullptr, 0,
                           nullptr);
    VK(CmdBindPipeline)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    VK(CmdDispatch)(commands, 1, 1, 1);
  }
  ASSERT_EQ(submit(), VK_SUCCESS);
  EXPECT_EQ(data.read(), Words{~1U});
}

TEST_P(DriverTest, ABindlessLaunchReachesOneOfManyBuffers) {
  constexpr uint32_t kBuffers = 200;
  const auto data = buffer(Words{77});
  describe({{kStorage, 1}, {kStorage, 1000}});
  write(0, kStorage, {data.handle, 0, VK_WHOLE_SIZE});
  for (uint32_t i = 0; i < kBuffers; ++i)
    write(1, kStorage, {buffer(Words(4096, 1000 + i)).handle, 0, VK_WHOLE_SIZE}, i);
  compute(std::string("#extension GL_EXT_nonuniform_qualifier : require\n") + kOutput +
          "layout(binding = 1) readonly buffer In { uint value; } many[];"
          "void main() { words[0] = many[words[0]].value; }");
  const VkDebugUtilsLabelEXT label{.pLabelName = "look up"};
  VK(CmdBeginDebugUtilsLabelEXT)(commands, &label);
  VK(CmdDispatch)(commands, 1, 1, 1);
  VK(CmdEndDebugUtilsLabelEXT)(commands);
  ASSERT_EQ(submit(), VK_SUCCESS);
  EXPECT_EQ(data.read(), Words{1077});
}

// For the size of a capture, in docs/figures.md.
TEST_P(DriverTest, DISABLED_ALaunchTouchesLittleOfAGibibyte) {
  constexpr uint32_t kBuffers = 8;
  std::vector<HostBuffer<uint32_t>> all;
  describe({{kStorage, kBuffers}});
  for (uint32_t i = 0; i < kBuffers; ++i) {
    Words words(32 << 20);
    std::iota(words.begin(), words.end(), i << 25);
    all.push_back(buffer(words));
    write(0, kStorage, {all.back().handle, 0, VK_WHOLE_SIZE}, i);
  }
  compute(
      "layout(binding = 0) buffer B { uint words[]; } all[8];"
      "void main() { for (int i = 0; i < 8; ++i) ++all[i].words[gl_WorkGroupID.x << 22]; }");
  VK(CmdDispatch)(commands, 8, 1, 1);
  ASSERT_EQ(submit(), VK_SUCCESS);
  EXPECT_EQ(all[1].items[3 << 22], (11 << 22) + 1);
}

}  // namespace
}  // namespace lockstep::harness::driver
