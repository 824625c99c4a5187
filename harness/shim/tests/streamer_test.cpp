// The parts of the Gen9 command streamer that ordinary scripts do not reach.
#include "harness/shim/gen/streamer.h"

#include <gmock/gmock.h>

#include "isa/gen/text.h"

namespace lockstep::harness::shim::gen {
namespace {

using testing::HasSubstr;
using Words = std::vector<uint32_t>;

constexpr uint32_t kBatch = 0x1000, kSecondBatch = 0x1400, kCode = 0x1800, kDescriptor = 0x1C00;
constexpr uint32_t kData = 0x1E00;
constexpr uint32_t kEnd = 0x05000000;

Words load_register(uint32_t offset, uint32_t value) { return {0x11000001, offset, value}; }

class GenStreamer : public testing::Test {
 protected:
  GenStreamer() { gpu.map(gpu.buffers.create(4096), isa::GpuAddress{kBatch}); }

  void put(uint32_t address, const std::vector<Words>& packets) {
    for (const Words& words : packets) {
      std::ranges::copy(words, gpu.words(isa::GpuAddress{address}, words.size()).begin());
      address += 4 * words.size();
    }
  }

  // Returns the error, if there is one.
  std::string run(std::vector<Words> packets) {
    packets.push_back({kEnd});
    put(kBatch, packets);
    const auto result = attempt([&] { return streamer.run(isa::GpuAddress{kBatch}), true; });
    return result ? "" : result.error().what();
  }

  uint32_t data() { return gpu.words(isa::GpuAddress{kData}, 1)[0]; }

  Reporter reporter;
  Gpu gpu{isa::Target::kGen, reporter};
  Streamer streamer{gpu};
};

TEST_F(GenStreamer, ASecondLevelBatchCalculatesAndReturns) {
  const Words r0_less_r1{0x0D000003, 0x08008000, 0x08008401, 0x10100000, 0x18000031};
  put(kSecondBatch, {load_register(0x2600, 50), load_register(0x2608, 8), r0_less_r1, {kEnd}});
  EXPECT_EQ(run({{0x18C00101, kSecondBatch, 0}, {0x12000002, 0x2600, kData, 0}}), "");
  EXPECT_EQ(data(), 42);
}

TEST_F(GenStreamer, AWalkerFollowsItsPredicateAndIndirectSize) {
  // Each thread's one channel increments the data.
  const isa::Code code = isa::gen::assemble(R"(
    mov (8) r2<1>:uq 0x1E00:uq
    send (8) null:uw r2 0xC 0x040485FD
    (W) send (8) null:uw r127 0x27 0x02000010 {EOT})",
                                            "count.s");
  std::ranges::copy(code, gpu.memory().find(isa::GpuAddress{kCode}).begin());
  put(kDescriptor, {{kCode, 0, 0, 0, 0, 0, 1, 0}});
  const Words walker{0x7105050D, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, ~0u};
  const Words if_sources_differ{0x060000C2};
  EXPECT_EQ(run({{0x69040302},
                 {0x70020002, 0, 32, kDescriptor},
                 load_register(0x2500, 2),
                 load_register(0x2504, 3),
                 load_register(0x2508, 1),
                 if_sources_differ,
                 walker,
                 load_register(0x2400, 1),
                 if_sources_differ,
                 walker}),
            "");
  EXPECT_EQ(data(), 6);
}

TEST_F(GenStreamer, WhatIsUnknownIsNamed) {
  EXPECT_THAT(run({load_register(0x1234, 0)}), HasSubstr("register 0x1234"));
  EXPECT_THAT(run({{0x7FFF0000, 0}}), HasSubstr("command 0x7fff0000"));
  EXPECT_THAT(run({{0x7B000005, 0, 3, 0, 1, 0, 0}}), HasSubstr("topology 0"));
  EXPECT_THAT(run({{0x70020000, 0}}), HasSubstr("too short"));
}

}  // namespace
}  // namespace lockstep::harness::shim::gen
