// Microbenchmarks: each figure of the timing model comes back out of a dispatch.
#include <gtest/gtest.h>

#include <cmath>

#include "emu/gen/tests/rig.h"
#include "support/error.h"

namespace lockstep::emu::gen {
namespace {

constexpr unsigned kRepeats = 40;

// r2 has the channel numbers, and r4 and r5 zeros.
double cycles(const std::string& body, const ComputeState& state = {}, uint32_t workgroups = 1) {
  Rig rig;
  rig.options.timing = true;
  rig.bind_buffer(0, std::vector<uint32_t>(1024));
  Rig::Buffer* texels = nullptr;
  rig.bind(1, encode_image(rig.add_image({.format = isa::kDepth32}, texels)));
  rig.set_sampler({});
  const std::string start = R"(
    (W) mov (8) r4<1>:uw 0x76543210:uv
    (W) mov (8) r2<1>:d r4<8;8,1>:uw
    (W) mov (16) r4<1>:d 0:d
  )";
  EXPECT_EQ(rig.compute(start + body + "(W) mov (1) null<1>:ud f0.0<0;1,0>:ud\n" +
                            std::string(kEndOfThread),
                        state, workgroups),
            "");
  return rig.counts.timing.value_or(timing::Timing{}).cycles;
}

// In `line`, {0} is a register that differs from its neighbours'.
std::string repeat(const std::string& line, unsigned count) {
  std::string text;
  for (unsigned i = 0; i < count; ++i)
    text += fmt::format(fmt::runtime(line), 20 + i % 16 * 2) + "\n";
  return text;
}

double cycles_each(const std::string& line, const ComputeState& state = {}) {
  return (cycles(repeat(line, 2 * kRepeats), state) - cycles(repeat(line, kRepeats), state)) /
         kRepeats;
}

void expect_cycles(const std::vector<std::pair<std::string, double>>& cases,
                   const ComputeState& state = {}) {
  for (const auto& [line, expected] : cases) {
    EXPECT_NEAR(cycles_each(line, state), expected, 0.05 * expected) << line;
  }
}

TEST(GenTiming, OneThreadIssuesAtEachRate) {
  expect_cycles({{"add (8) r{0}<1>:f r2<8;8,1>:f 1:f", 2},
                 {"(W) add (16) r{0}<1>:f r4<8;8,1>:f 1:f", 4},
                 {"mul (8) r{0}<1>:d r2<8;8,1>:d r2<8;8,1>:d", 4},
                 {"add (8) r{0}<1>:df r4<4;4,1>:df r4<4;4,1>:df", 8},
                 {"math.sin (8) r{0}<1>:f r2<8;8,1>:f", 4},
                 {"math.pow (8) r{0}<1>:f r2<8;8,1>:f 2:f", 8},
                 {"math.iqot (8) r{0}<1>:d r2<8;8,1>:d r2<8;8,1>:d", 26},
                 {"mov (8) r{0}<1>:d r[a0.0]<0;1,0>:d", 16},
                 {"endif (8) 16", 8},
                 {"mad (8) r{0}<1>:f r2<2;1>:f r4<2;1>:f r5<1>:f", 2},
                 {"mad (8) r{0}<1>:f r5<2;1>:f r4<2;1>:f r2<1>:f", 3}});
}

// An instruction's latency follows its issue.
TEST(GenTiming, AChainShowsEachLatency) {
  expect_cycles({{"add (8) r4<1>:f r4<8;8,1>:f 1:f", 2 + 8},
                 {"mul (8) r4<1>:d r4<8;8,1>:d r4<8;8,1>:d", 4 + 12},
                 {"add (8) acc0<1>:f acc0<8;8,1>:f 1:f", 2 + 4},
                 {"(f0.0) cmp (8) (eq)f0.0 null<1>:d r2<8;8,1>:d 0:d", 2 + 12},
                 {"math.sin (8) r4<1>:f r4<8;8,1>:f", 2 + 16},
                 {"math.pow (8) r4<1>:f r4<8;8,1>:f 2:f", 2 + 24},
                 {"math.iqot (8) r4<1>:d r4<8;8,1>:d r2<8;8,1>:d", 2 + 28},
                 {"send (8) r4:uw r4 0xC 0x02106E00", 100},
                 {"send (8) r4:uw r4 0xC 0x02106EFE", 100},
                 {"(W) send (8) r4:uw r4 0x9 0x02180200", 100},
                 {"send (8) r6:uw r4 0xC 0x0210B500", 100 + 400},
                 {"send (8) r4:uw r4 0x2 0x02138001", 100},
                 {"(W) send (8) null:uw r4 0x3 0x02000004\n(W) wait n0.0<0;1,0>:ud", 2 + 8 + 90}},
                {.shared_bytes = 1024, .barrier = true});
}

TEST(GenTiming, AFullSubsliceRunsAtEachUnitsRate) {
  constexpr double kThreads = kSkylake.max_workgroup_threads;
  expect_cycles({{"add (8) r{0}<1>:f r2<8;8,1>:f 1:f", kThreadsPerEu},
                 {"mul (8) r{0}<1>:d r2<8;8,1>:d r2<8;8,1>:d", 2 * kThreadsPerEu},
                 {"send (8) r{0}:uw r4 0xC 0x02106E00", 0.5 * kThreads},
                 {"send (8) r{0}:uw r4 0x2 0x02138001", 2 * kThreads},
                 {"send (8) null:uw r4 0xC 0x02009500",
                  // Its own 30 cycles, beside 4 for each of its eight updates of one word.
                  std::pow(std::pow(30, 4) + std::pow(32, 4), 0.25) * kThreads}},
                {.threads = kSkylake.max_workgroup_threads});
}

TEST(GenTiming, SharedMemoryLimitsOccupancy) {
  const std::string loads = repeat("send (8) r4:uw r4 0xC 0x02106E00", kRepeats);
  EXPECT_GT(cycles(loads, {.shared_bytes = 64 << 10}, 24), 7 * cycles(loads, {}, 24));
}

TEST(GenTiming, ScatteredAddressesAndSharedBanksCost) {
  const ComputeState full{.threads = kSkylake.max_workgroup_threads, .shared_bytes = 1024};
  for (const std::string surface : {"00", "FE"}) {
    const auto with_stride = [&](unsigned shift) {
      return cycles(fmt::format("shl (8) r4<1>:d r2<8;8,1>:d {}:d\n", shift) +
                        repeat("sends (8) null:ud r4 r2 0x4C 0x02026E" + surface, kRepeats),
                    full);
    };
    EXPECT_GT(with_stride(6), 2 * with_stride(2)) << surface;
  }
}

TEST(GenTiming, DivergentChannelsPayForBothSides) {
  const std::string work = repeat("add (8) r4<1>:f r4<8;8,1>:f 1:f", kRepeats);
  const auto with_limit = [&](unsigned limit) {
    return cycles(fmt::format("cmp (8) (lt)f0.0 null<1>:d r2<8;8,1>:d {}:d\n", limit) +
                  "(f0.0) if (8) other end\n" + work + "else.b (8) join end\nother:\n" + work +
                  "join: nop\nend: endif (8) 16\n");
  };
  EXPECT_GT(with_limit(4), 1.7 * with_limit(8));
}

}  // namespace
}  // namespace lockstep::emu::gen
