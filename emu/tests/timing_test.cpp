// The timing model on a made-up chip. Each target's tests hold its own data to the same model.
#include <gtest/gtest.h>

#include <random>

#include "emu/tests/bench.h"
#include "emu/timing/chip.h"
#include "emu/timing/cycles.h"
#include "emu/timing/estimate.h"
#include "emu/timing/site.h"

namespace lockstep::emu::testing {
namespace {

using lanes::Builder;
using lanes::Input;
using lanes::Op;
using lanes::Space;
using lanes::Value;
using timing::Stall;
using timing::Unit;

constexpr timing::Chip kChip{.cores = 2,
                             .instruction_cache_bytes = 1024,
                             .near = {.memory_bytes = 4096, .memory_banks = 16},
                             .cache = {64 << 10, 64, 50},
                             .memory = {0, 16, 250},
                             .atomic_cycles = 4,
                             .raster = {.pixels_per_cycle = 8, .blend_bytes = 2}};
constexpr std::array<uint8_t, timing::kCounters> kWaits{0, timing::kNoWait, timing::kNoWait};

// A load, an addition that waits for it, and the end.
timing::Description load_and_use(Unit unit, uint32_t waves_per_core) {
  return {
      &kChip,
      {{.offset = 0, .unit = unit, .busy = 4, .latency = 100, .counters = 1, .writes = {{{0, 2}}}},
       {.offset = 8, .issue = 3, .idle = 2, .waits = kWaits, .reads = {{{0, 2}}}, .nops = 2},
       {.offset = 16, .unit = Unit::kBranch, .falls_through = false}},
      waves_per_core};
}

Counts run_on(Bench& bench, const timing::Description& description, uint32_t workgroups,
              const Translate& translate) {
  bench.options.timing = true;
  Shader::Definition definition{.interface = {.workgroup_size = {64, 1, 1}, .shared_bytes = 8192},
                                .translate = translate,
                                .describe_timing = [&] { return description; }};
  dispatch(bench.device(), {std::make_shared<const Shader>(std::move(definition))},
           {{workgroups, 1, 1}});
  EXPECT_EQ(describe_all(bench.findings), "");
  return bench.counts;
}

lanes::Access shared_word(Builder& b, Value index) {
  return {.space = Space::kShared, .offset = b.op(Op::kShl, index, b.constant(2))};
}

Counts run(Space space, uint32_t stride, uint32_t workgroups, uint32_t waves_per_core) {
  Bench bench;
  const Bench::Buffer& buffer = bench.add_buffer(Words(64 * 32));
  const Unit unit = space == Space::kShared ? Unit::kShared : Unit::kMemory;
  return run_on(bench, load_and_use(unit, waves_per_core), workgroups, [&](Builder& b) {
    const Value index = b.op(Op::kMul, b.input(Input::kLocalX), b.constant(stride));
    b.instruction(0, 0);
    const lanes::Access access = space == Space::kShared ? shared_word(b, index) : buffer.at(index);
    b.write(b.output(0), b.load(access, 1, b.active())[0], b.active());
    b.instruction(1, 8);
    b.instruction(2, 16);
    b.end();
  });
}

uint64_t busy(const Counts& counts, Unit unit) {
  return counts.timing->busy[static_cast<int>(unit)];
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
  EXPECT_NEAR(run(Space::kShared, 1, 2000, 4).timing->cycles, 250 * 104, 100);
  const timing::Timing full = *run(Space::kShared, 1, 2000, 64).timing;
  EXPECT_NEAR(full.cycles, 1000 * 4, 100);
  EXPECT_EQ(full.limit, Unit::kShared);
}

TEST(Timing, BankConflictsAndScatteredLanesHoldTheUnit) {
  EXPECT_EQ(busy(run(Space::kShared, 0, 1, 1), Unit::kShared), 4);
  EXPECT_EQ(busy(run(Space::kShared, 32, 1, 1), Unit::kShared), 4 + 2 * 31);
  EXPECT_EQ(busy(run(Space::kBuffer, 1, 1, 1), Unit::kMemory), 4);
  EXPECT_EQ(busy(run(Space::kBuffer, 3, 1, 1), Unit::kMemory), 16);
  EXPECT_EQ(busy(run(Space::kBuffer, 16, 1, 1), Unit::kMemory), 64);
}

TEST(Timing, EachLevelSuppliesALineOnce) {
  EXPECT_NEAR(run(Space::kBuffer, 0, 1, 1).timing->cycles, 104 + 50 + 250, 1);
  const Counts counts = run(Space::kBuffer, 1, 1000, 8);
  EXPECT_EQ(busy(counts, Unit::kCache), 4 * kChip.cores);
  EXPECT_EQ(busy(counts, Unit::kBus), 4 * 64 / 16);
}

// What one workgroup of the kernel below does. A larger number makes each dearer.
enum Part : unsigned { kTurns, kLoads, kLoadStride, kSharedStride, kParts };
using Parts = std::vector<std::array<uint32_t, kParts>>;

// A loop of arithmetic, a loop of loads from the workgroup's own memory, and a shared load.
timing::Timing run_parts(const Parts& parts, unsigned threads = 1) {
  constexpr uint32_t kMostLoads = 8;
  const timing::Description description{
      &kChip,
      {{.offset = 0, .issue = 4, .busy = 4},
       {.offset = 4, .unit = Unit::kBranch, .target = 0},
       {.offset = 8, .unit = Unit::kMemory, .busy = 4, .latency = 100, .counters = 1},
       {.offset = 12, .unit = Unit::kBranch, .waits = kWaits, .target = 2},
       {.offset = 16, .unit = Unit::kShared, .busy = 2, .latency = 20, .counters = 1},
       {.offset = 20, .unit = Unit::kBranch, .waits = kWaits, .falls_through = false}},
      16};
  Bench bench;
  bench.options.threads = threads;
  Words words;
  for (const auto& own : parts) words.insert(words.end(), own.begin(), own.end());
  const Bench::Buffer& table = bench.add_buffer(words);
  const Bench::Buffer& data = bench.add_buffer(Words(parts.size() * kMostLoads * 64 * 16));
  const auto translate = [&](Builder& b) {
    const Value workgroup = b.input(Input::kWorkgroupX);
    const Value lane = b.input(Input::kLocalX);
    const lanes::Registers own = b.vectors(kParts);
    const std::vector<Value> given =
        b.load(table.at(b.op(Op::kMul, workgroup, b.constant(kParts))), kParts, b.active());
    for (unsigned part = 0; part < kParts; ++part) b.write(own[part], given[part], b.active());
    b.write(b.output(0), b.constant(0), b.active());
    const auto keep = [&](const lanes::Access& access) {
      b.write(b.output(0), b.op(Op::kAdd, b.output(0), b.load(access, 1, b.active())[0]),
              b.active());
    };
    for (const Part count : {kTurns, kLoads}) {
      const lanes::Label head = b.label();
      b.bind(head);
      b.instruction(2 * count, 8 * count);
      b.write(own[count], b.op(Op::kSub, own[count], b.constant(1)), b.active());
      if (count == kLoads) {
        const Value load = b.op(Op::kMulAdd, workgroup, b.constant(kMostLoads), own[kLoads]);
        const Value first = b.op(Op::kMul, load, b.constant(64 * 16));
        keep(data.at(b.op(Op::kMulAdd, lane, own[kLoadStride], first)));
      }
      b.instruction(2 * count + 1, 8 * count + 4);
      b.branch(b.compare(lanes::Compare::kNe, own[count], b.constant(0)), head);
    }
    b.instruction(4, 16);
    keep(shared_word(b, b.op(Op::kMul, lane, own[kSharedStride])));
    b.instruction(5, 20);
    b.end();
  };
  return *run_on(bench, description, parts.size(), translate).timing;
}

TEST(Timing, MakingAnyPartDearerNeverLowersTheCount) {
  constexpr std::array<uint32_t, kParts> kMost{4096, 8, 16, 32};
  std::mt19937 random(1);
  unsigned rises = 0;
  unsigned changes = 0;
  for (unsigned trial = 0; trial < 40; ++trial) {
    Parts parts(1 + random() % 120, {1u << random() % 6, 1, 1, 1});
    uint64_t before = run_parts(parts).cycles;
    for (unsigned step = 0; step < 12; ++step) {
      const size_t first = random() % parts.size();
      const size_t count = random() % 2 == 0 ? 1 : 1 + random() % (parts.size() - first);
      const unsigned part = random() % kParts;
      const Parts old = parts;
      for (auto& own : std::span(parts).subspan(first, count))
        own[part] = std::min(own[part] << (1 + step % 3), kMost[part]);
      const uint64_t after = run_parts(parts).cycles;
      ASSERT_GE(after, before) << "trial " << trial << ", step " << step;
      changes += parts != old ? 1 : 0;
      rises += std::exchange(before, after) < after ? 1 : 0;
    }
  }
  // The rest are hidden behind another limit, and move the count by less than a cycle.
  EXPECT_GT(rises, changes / 2);
}

TEST(Timing, TheCountFollowsWhateverIsTheLimitWhereverItLies) {
  std::mt19937 random(2);
  for (unsigned trial = 0; trial < 10; ++trial) {
    const auto growth = [&](size_t count, Part part, std::array<uint32_t, kParts> dear) {
      Parts parts(200, {1, 1, 1, 1});
      const auto place = std::span(parts).subspan(random() % (parts.size() - count + 1), count);
      std::ranges::fill(place, dear);
      const auto before = static_cast<double>(run_parts(parts).cycles);
      for (auto& own : place) own[part] *= 2;
      return static_cast<double>(run_parts(parts).cycles) / before;
    };
    EXPECT_NEAR(growth(1, kTurns, {20'000, 1, 1, 1}), 2, 0.05);
    EXPECT_NEAR(growth(40, kTurns, {1000, 1, 1, 1}), 2, 0.05);
    EXPECT_NEAR(growth(100, kLoadStride, {40, 8, 8, 1}), 2, 0.05);
    EXPECT_NEAR(growth(100, kLoads, {1, 4, 16, 1}), 2, 0.05);
  }
}

TEST(Timing, DoesNotDependOnThreads) {
  std::mt19937 random(3);
  Parts parts(700);
  for (auto& own : parts) {
    for (uint32_t& part : own) part = 1 + random() % 8;
  }
  const timing::Timing alone = run_parts(parts, 1);
  const timing::Timing shared = run_parts(parts, 5);
  EXPECT_EQ(alone.cycles, shared.cycles);
  EXPECT_EQ(alone.busy, shared.busy);
  EXPECT_EQ(alone.stalls_by_instruction, shared.stalls_by_instruction);
}

TEST(Timing, AtomicsOnOneWordTakeTurns) {
  const auto with_stride = [](uint32_t stride) {
    Bench bench;
    const Bench::Buffer& buffer = bench.add_buffer(Words(64 * 100));
    return run_on(bench, load_and_use(Unit::kMemory, 64), 100,
                  [&](Builder& b) {
                    b.instruction(0, 0);
                    const Value index = b.op(Op::kMul, global_id(b, 64), b.constant(stride));
                    b.atomic(buffer.at(index), {.data = {b.constant(1)}}, b.active());
                    b.end();
                  })
        .timing.value();
  };
  EXPECT_NEAR(with_stride(0).cycles, 64 * 100 * kChip.atomic_cycles, 100);
  EXPECT_EQ(with_stride(0).limit, Unit::kAtomic);
  EXPECT_LT(with_stride(1).cycles, with_stride(0).cycles / 4);
}

timing::Work work_of(const timing::Description& code, double runs) {
  const std::vector<timing::Load> loads(timing::site_count(code), {runs});
  return {.waves = 1, .total = loads, .heaviest_workgroup = loads, .longest_wave = loads};
}

TEST(Timing, ALoopLargerThanTheInstructionCacheWaitsForItsCode) {
  const auto each = [](uint32_t instructions) {
    timing::Description code{&kChip};
    for (uint32_t index = 0; index < instructions; ++index)
      code.instructions.push_back({8 * index});
    code.instructions.back().target = 0;
    timing::Work work = work_of(code, 100);
    work.waves_per_workgroup = 1;
    return static_cast<double>(timing::time_launch(code, work).cycles) / (100 * instructions);
  };
  EXPECT_EQ(each(128), 1);
  EXPECT_NEAR(each(256), 1 + 0.5 * 50 / 8, 0.1);  // Half of the lines miss, and each holds eight.
}

TEST(Timing, FormatsBlendingAndSamplesSlowTheFill) {
  const timing::Description code{&kChip, {{}}};
  const auto fill = [&](timing::RasterWork::Attachment target, uint32_t samples = 1) {
    timing::Work work = work_of(code, 0);
    work.raster = {0, 2000, 2000, 0, samples, {target}};
    return timing::time_launch(code, work).cycles;
  };
  EXPECT_EQ(fill({.bytes = 4}), 1000);
  EXPECT_EQ(fill({.bytes = 16}), 4000);
  EXPECT_EQ(fill({.bytes = 4, .reads = true}), 2000);
  EXPECT_EQ(fill({.bytes = 4}, 8), 4000);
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
