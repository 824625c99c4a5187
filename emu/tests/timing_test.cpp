// The replay on a made-up chip. Each target's tests hold its own data to the same model.
#include <gtest/gtest.h>

#include "emu/tests/bench.h"
#include "emu/timing/estimate.h"

namespace lockstep::emu::testing {
namespace {

using lanes::Builder;
using lanes::Input;
using lanes::Op;
using lanes::Space;
using timing::Stall;
using timing::Unit;

// A load, an addition that waits for it, and the end.
timing::Description load_and_use(Unit unit, uint32_t waves_per_core) {
  return {
      {.cores = 2, .cycles_per_line = 2, .miss_latency = 300},
      {{.offset = 0, .unit = unit, .busy = 4, .latency = 100, .counters = 1, .writes = {{{0, 2}}}},
       {.offset = 8,
        .issue = 3,
        .idle = 2,
        .waits = {0, timing::kNoWait, timing::kNoWait},
        .reads = {{{0, 2}}},
        .nops = 2},
       {.offset = 16, .unit = Unit::kBranch, .falls_through = false}},
      waves_per_core};
}

Counts run(Space space, uint32_t stride, uint32_t workgroups, uint32_t waves_per_core,
           unsigned threads = 1) {
  Bench bench;
  bench.options = {.threads = threads, .timing = true};
  Bench::Buffer& buffer = bench.add_buffer(std::vector<uint32_t>(64 * 32));
  const auto translate = [&](Builder& b) {
    const lanes::Value index = b.op(Op::kMul, b.input(Input::kLocalX), b.constant(stride));
    const lanes::Access shared{.space = Space::kShared,
                               .offset = b.op(Op::kShl, index, b.constant(2))};
    b.instruction(0, 0);
    b.write(b.output(0),
            b.load(space == Space::kShared ? shared : buffer.at(index), 1, b.active())[0],
            b.active());
    b.instruction(1, 8);
    b.instruction(2, 16);
    b.end();
  };
  const Unit unit = space == Space::kShared ? Unit::kShared : Unit::kMemory;
  Shader::Definition definition{
      .interface = {.workgroup_size = {64, 1, 1}, .shared_bytes = 8192},
      .translate = translate,
      .describe_timing = [=] { return load_and_use(unit, waves_per_core); }};
  dispatch(bench.device(), {std::make_shared<const Shader>(std::move(definition))},
           {{workgroups, 1, 1}});
  return bench.counts;
}

TEST(Timing, AWaveAloneWaitsOutItsLatency) {
  const Counts counts = run(Space::kShared, 1, 1, 1);
  EXPECT_EQ(counts.nops, 2);
  EXPECT_EQ(counts.timing->cycles, 104);
  EXPECT_EQ(counts.timing->stalls_by_instruction[1][static_cast<int>(Stall::kWait)], 99);
  EXPECT_FALSE(counts.timing->limit);
}

TEST(Timing, MoreResidentWavesHideLatencyUntilAUnitIsTheLimit) {
  EXPECT_EQ(run(Space::kShared, 1, 2000, 1).timing->cycles, 1000 * 104);
  EXPECT_NEAR(run(Space::kShared, 1, 2000, 4).timing->cycles, 250 * 104, 1000);
  const timing::Timing full = *run(Space::kShared, 1, 2000, 64).timing;
  EXPECT_NEAR(full.cycles, 1000 * 4, 500);
  EXPECT_EQ(full.limit, Unit::kShared);
}

TEST(Timing, BankConflictsAndScatteredLinesHoldTheUnit) {
  const auto busy = [](Space space, uint32_t stride) {
    return run(space, stride, 1, 1)
        .timing->busy[static_cast<int>(space == Space::kShared ? Unit::kShared : Unit::kMemory)];
  };
  EXPECT_EQ(busy(Space::kShared, 0), 4);
  EXPECT_EQ(busy(Space::kShared, 32), 4 + 2 * 31);
  EXPECT_EQ(busy(Space::kBuffer, 1), 4 * 2);
  EXPECT_EQ(busy(Space::kBuffer, 16), 64 * 2);
}

TEST(Timing, OnlyTheFirstReaderOfALineMisses) {
  EXPECT_EQ(run(Space::kBuffer, 0, 1, 1).timing->cycles, 404);
  EXPECT_EQ(run(Space::kBuffer, 0, 4, 1).timing->cycles, 404 + 104);
}

TEST(Timing, DoesNotDependOnThreads) {
  EXPECT_EQ(run(Space::kBuffer, 3, 5000, 8, 1).timing->stalls,
            run(Space::kBuffer, 3, 5000, 8, 3).timing->stalls);
}

TEST(Timing, TheEstimateWeighsLoops) {
  timing::Description description = load_and_use(Unit::kMemory, 1);
  EXPECT_EQ(timing::estimate(description).cycles, 104);
  EXPECT_EQ(timing::live_registers(description), (std::vector<uint16_t>{0, 2, 0}));
  description.instructions[1].target = 0;
  EXPECT_EQ(timing::estimate(description).cycles, 1031);
  EXPECT_EQ(timing::estimate(description).loops, 1);
}

}  // namespace
}  // namespace lockstep::emu::testing
