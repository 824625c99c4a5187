// Microbenchmarks: each figure of the timing data, measured back through a dispatch.
#include <gtest/gtest.h>

#include "emu/adreno/tests/rig.h"
#include "support/error.h"

namespace lockstep::emu::adreno {
namespace {

struct Machine {
  uint32_t lanes = 64;
  bool wave128 = false;
  uint8_t registers = 8;
  uint32_t workgroups = 1;
  std::string prologue = "mov.u32u32 r1.x, 0";
};

// Lanes start with their index in r0.x. Slot 0 is a storage buffer, and slot 1 a uniform one.
double cycles(const std::string& body, unsigned times, const Machine& machine) {
  std::string text = machine.prologue + "\n(rpt5)nop\n";
  for (unsigned n = 0; n < times; ++n) text += body + "\n";
  // The engine would drop loads that nothing depends on.
  text += "(sy)(ss)(rpt5)nop\nstl.u32 l[r0.y], r1.x, 1\nend";
  Rig rig;
  rig.options.timing = true;
  const isa::BufferView buffer = rig.add_buffer(Words(4096)).whole();
  rig.bind(0, encode_storage_buffer(buffer));
  rig.bind(1, encode_uniform_buffer(buffer));
  const ComputeState state{
      {machine.registers, 1, machine.wave128, 4}, {machine.lanes, 1, 1}, 7, kNoRegister, 0};
  dispatch(rig.device(), rig.launch(load_compute(assemble(text, body), state), {}),
           {{machine.workgroups, 1, 1}});
  return rig.counts.timing ? static_cast<double>(rig.counts.timing->cycles) : 0;
}

// What one more of `body` costs, once the cache is warm.
double each(const std::string& body, const Machine& machine = {}) {
  return (cycles(body, 40, machine) - cycles(body, 20, machine)) / 20;
}

struct Figure {
  const char* body;
  double wave64;
  double wave128;
};

void expect_figures(std::span<const Figure> figures, const std::string& suffix, double overhead) {
  for (const auto& [body, wave64, wave128] : figures) {
    EXPECT_NEAR(each(body + suffix) - overhead, wave64, 0.05 * wave64) << body;
    EXPECT_NEAR(each(body + suffix, {128, true}) - overhead, wave128, 0.05 * wave128) << body;
  }
}

TEST(AdrenoTiming, Latencies) {
  const Figure figures[] = {
      {"rcp r2.x, r1.x", 10, 14},  // A wave of 128 holds the unit for longer than that.
      {"add.u r49.x, c0.x, 1", 6, 6},
      {"ldl.u32 r2.x, l[r1.x], 1", 14, 14},
      {"ldc.offset0.1.imm.base0 r2.x, r1.x, 1", 22, 29},
      {"ldc.offset0.4.imm.base0 r2.x, r1.x, 1", 34, 53},
      {"isam.v.base0 (u32)(x)r2.x, r1.x, s#0, t#0", 75, 82},
      {"isam.v.base0 (u32)(xy)r2.x, r1.x, s#0, t#0", 77, 84},
      {"isam.v.base0 (u32)(xyz)r2.x, r1.x, s#0, t#0", 86, 101},
      {"isam.v.base0 (u32)(xyzw)r2.x, r1.x, s#0, t#0", 88, 103},
      {"ldib.b.untyped.1d.u32.1.imm.base0 r2.x, r1.x, 0", 65, 128},
      {"ldib.b.untyped.1d.u32.4.imm.base0 r2.x, r1.x, 0", 68, 131},
  };
  // The instruction and the nop each take a slot besides.
  expect_figures(figures, "\n(sy)(ss)nop", 2);
}

TEST(AdrenoTiming, IssueRates) {
  const Figure figures[] = {
      {"add.f r2.x, r1.x, r1.x", 1, 2},
      {"add.f hr4.x, hr2.x, hr2.x", 1, 1},
      {"(rpt3)add.f r2.x, r1.x, r1.x", 4, 8},
      {"(nop3) add.f r2.x, r1.x, r1.x", 4, 5},
      {"(rpt5)nop", 6, 6},
      {"add.u r49.x, c0.x, 1", 1, 1},
      {"rcp r2.x, r1.x", 8, 16},
      {"stl.u32 l[r1.x], r1.x, 1", 4, 8},
      {"ldc.offset0.1.imm.base0 r2.x, r1.x, 1", 2, 4},
      {"dsx (f32)(x)r2.x, r1.x", 8, 16},
      {"stib.b.untyped.1d.u32.1.imm.base0 r1.x, r1.x, 0", 4, 8},
  };
  expect_figures(figures, "", 0);
}

TEST(AdrenoTiming, ABarrierAndAMissCostWhatTheDataSays) {
  EXPECT_EQ(each("bar.g"), 1 + 10);
  const std::string load =
      "ldib.b.untyped.1d.u32.1.imm.base0 r2.x, r1.x, 0\n(sy)(nop3) add.u r1.x, r1.x, r2.x\nadd.u "
      "r1.x, r1.x, ";
  EXPECT_NEAR(each(load + "16\n(rpt5)nop") - each(load + "0\n(rpt5)nop"), 110 + 60, 1);
}

TEST(AdrenoTiming, ResidentWavesHideLatency) {
  const std::string load = "ldib.b.untyped.1d.u32.1.imm.base0 r2.x, r1.x, 0\n(sy)nop";
  EXPECT_NEAR(each(load, {.registers = 32, .workgroups = 24}) * 2,
              each(load, {.registers = 48, .workgroups = 24}), 10);
}

TEST(AdrenoTiming, BankConflictsAndScatteredAccessesCost) {
  const auto strided = [](const char* body, unsigned shift) {
    return each(body, {.prologue = fmt::format("shl.b r1.x, r0.x, {}", shift)});
  };
  EXPECT_EQ(strided("stl.u32 l[r1.x], r0.x, 1", 2), 4);
  EXPECT_EQ(strided("stl.u32 l[r1.x], r0.x, 1", 7), 64);
  // The shared cache takes 164 bytes in a cycle.
  EXPECT_NEAR(strided("stib.b.untyped.1d.u32.1.imm.base0 r0.x, r1.x, 0", 0), 4, 0.2);
  EXPECT_NEAR(strided("stib.b.untyped.1d.u32.1.imm.base0 r0.x, r1.x, 0", 4), 64 * 64 / 164., 2);
}

TEST(AdrenoTiming, ADivergentBranchPaysForBothSides) {
  const std::string body = "br p0.x, #3\n(rpt7)nop\njump #2\n(jp)(rpt7)nop\n(jp)nop";
  const auto with_lanes_taken = [&](unsigned lanes) {
    return each(body, {.prologue = fmt::format("cmps.u.lt p0.x, r0.x, {}", lanes)});
  };
  EXPECT_EQ(with_lanes_taken(0), 11);
  EXPECT_EQ(with_lanes_taken(5), 19);
}

}  // namespace
}  // namespace lockstep::emu::adreno
