// The queue, as other threads and the clock see it.
#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "harness/driver/api/device.h"
#include "harness/driver/commands/commands.h"
#include "harness/driver/tests/fixture.h"

namespace lockstep::harness::driver {
namespace {

TEST_P(DriverTest, WaitsDoNotQueueBehindAnotherThreadsWork) {
  VkFence unrelated = MAKE(Fence);
  VkEvent event = MAKE(Event);
  const auto words = buffer(Words(1));
  // This command lasts until another thread has polled, and has set the event that comes next.
  record(commands, [&](Execution&) {
    std::thread([&] {
      EXPECT_EQ(VK(WaitForFences)(device, 1, &unrelated, VK_TRUE, 0), VK_TIMEOUT);
      EXPECT_EQ(VK(SetEvent)(device, event), VK_SUCCESS);
    }).join();
  });
  const VkDependencyInfo nothing{};
  VK(CmdWaitEvents2)(commands, 1, &event, &nothing);
  VK(CmdFillBuffer)(commands, words.handle, 0, 4, 1);
  ASSERT_EQ(submit(), VK_SUCCESS);
  EXPECT_EQ(words.items[0], 1U);
}

TEST_P(DriverTest, AFillTakesTimeByItsSize) {
  VkQueryPool pool = MAKE(QueryPool, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 3);
  for (uint32_t index = 0; index < 3; ++index) {
    VK(CmdFillBuffer)(commands, buffer(Words(1 << 16 << index)).handle, 0, VK_WHOLE_SIZE, 7);
    VK(CmdWriteTimestamp2)(commands, 0, pool, index);
  }
  const auto times = buffer(Words(3));
  VK(CmdCopyQueryPoolResults)(commands, pool, 0, 3, times.handle, 0, 4, 0);
  ASSERT_EQ(submit(), VK_SUCCESS);
  const uint32_t first = times.items[1] - times.items[0];
  EXPECT_GT(first, 1000);
  EXPECT_NEAR(times.items[2] - times.items[1], 2 * first, 4);
}

TEST_P(DriverTest, TimestampsAdvanceWithoutShaders) {
  VkQueryPool pool = MAKE(QueryPool, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2);
  for (uint32_t index = 0; index < 2; ++index) VK(CmdWriteTimestamp2)(commands, 0, pool, index);
  ASSERT_EQ(submit(), VK_SUCCESS);
  std::array<uint32_t, 2> times{};
  VK(GetQueryPoolResults)(device, pool, 0, 2, sizeof times, times.data(), 4, 0);
  EXPECT_LT(times[0], times[1]);
}

TEST_P(DriverTest, ASetOfTheMostDescriptorsCanBeAllocated) {
  describe({{VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, kMaxSetDescriptors - 1},
            {VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, kMaxInlineBytes}});
  EXPECT_NE(set, VK_NULL_HANDLE);
}

}  // namespace
}  // namespace lockstep::harness::driver
