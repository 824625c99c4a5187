// What the driver reports depends on what the program has enabled. `exec`'s tests run these too.
#include <gmock/gmock.h>

#include "harness/driver/tests/fixture.h"
#include "harness/protocol/extension.h"

namespace lockstep::harness::driver {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

// Appends "error: message" or "warning: message" for each of the device's reports.
void collect_reports(VkDevice device, std::string& reports) {
  const protocol::DeviceOptions options{
      .callback =
          [](const protocol::Event* event, void* out) {
            if (*event->message == '\0') return;
            static_cast<std::string*>(out)
                ->append(event->is_error ? "error: " : "warning: ")
                .append(event->message);
          },
      .user_data = &reports};
  reinterpret_cast<protocol::SetOptions>(find_entry_point(protocol::kSetOptionsName))(device,
                                                                                      &options);
}

TEST_P(DriverTest, RobustAccessCoversBuffersAndNotSharedMemory) {
  const auto reports_of = [&](bool robust, const char* read) {
    TearDown();
    features.robustBufferAccess = robust;
    SetUp();
    std::string reports;
    collect_reports(device, reports);
    describe({{kStorage, 1}});
    write(0, kStorage, {buffer(Words(64, 100)).handle, 0, VK_WHOLE_SIZE});
    compute(kOutput + std::string(R"(layout(local_size_x = 64) in;
      shared uint tile[64];
      void main() {
        uint i = gl_LocalInvocationIndex;
        tile[i] = words[i];
        barrier();
        words[i] = )") +
            read + "; }");
    VK(CmdDispatch)(commands, 1, 1, 1);
    submit();
    return reports;
  };
  EXPECT_THAT(reports_of(false, "words[tile[63 - i]]"), HasSubstr("error: memory.out-of-bounds"));
  EXPECT_THAT(reports_of(true, "words[tile[63 - i]]"), IsEmpty());
  EXPECT_THAT(reports_of(true, "tile[tile[63 - i] * 100]"),
              HasSubstr("error: memory.out-of-bounds"));
}

TEST_P(DriverTest, AFeatureThatIsNotEnabledGetsAWarning) {
  for (const bool enabled : {false, true}) {
    TearDown();
    features.shaderInt64 = enabled;
    SetUp();
    std::string reports;
    collect_reports(device, reports);
    describe({{kStorage, 1}});
    write(0, kStorage, {buffer(Words(2)).handle, 0, VK_WHOLE_SIZE});
    compute(R"(#extension GL_ARB_gpu_shader_int64 : require
      layout(binding = 0) buffer Out { uint64_t word; };
      void main() { word += 1; })");
    EXPECT_EQ(reports, enabled ? ""
                               : "warning: feature.not-enabled: it needs shaderInt64, which the "
                                 "program did not enable in vkCreateDevice");
  }
}

TEST_P(DriverTest, AFeatureThatTheDeviceLacksIsRefusedByName) {
  // OpCapability Shader, and OpCapability SparseResidency.
  const uint32_t words[] = {0x07230203, 0x10000, 0, 1, 0, 0x20011, 1, 0x20011, 41};
  const VkComputePipelineCreateInfo info{
      .stage = {.stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = MAKE(ShaderModule, .codeSize = sizeof words, .pCode = words),
                .pName = "main"},
      .layout = layout};
  std::string reports;
  collect_reports(device, reports);
  VkPipeline pipeline{};
  EXPECT_EQ(VK(CreateComputePipelines)(device, {}, 1, &info, nullptr, &pipeline),
            VK_ERROR_FEATURE_NOT_PRESENT);
  EXPECT_THAT(reports, HasSubstr("error: the compute shader needs shaderResourceResidency"));
}

TEST_P(DriverTest, InvalidUseInACallThatReturnsNothingIsReported) {
  describe({{kStorage, 1}});
  testing::internal::CaptureStderr();
  write(0, kStorage, {buffer(Words(1)).handle, 0, VK_WHOLE_SIZE}, 5);
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              HasSubstr("error: vkUpdateDescriptorSets: a descriptor update runs past the end"));
}

}  // namespace
}  // namespace lockstep::harness::driver
