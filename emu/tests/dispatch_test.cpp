#include "emu/launch/dispatch.h"

#include <gtest/gtest.h>

#include "emu/tests/bench.h"

namespace lockstep::emu::testing {
namespace {

using lanes::Builder;
using lanes::Compare;
using lanes::Input;
using lanes::Label;
using lanes::Mask;
using lanes::Op;
using lanes::Space;
using lanes::Value;

TEST(Dispatch, LanesLeaveALoopAtTheirOwnTimesAndMeetAgain) {
  for (const lanes::Shape shape : kShapes) {
    Bench bench;
    Bench::Buffer& out = bench.add_buffer(Words(7 * 50));
    bench.run({.shape = shape, .workgroup_size = {10, 5, 1}}, 7, [&](Builder& b) {
      const lanes::Registers left = b.vectors(shape.planes);
      const lanes::Registers sum = b.vectors(shape.planes);
      const Label head = b.label();
      for (unsigned p = 0; p < shape.planes; ++p) {
        b.write(left[p], global_id(b, 50, p), b.active(p));
        b.write(sum[p], b.constant(0), b.active(p));
      }
      b.bind(head);
      std::vector<Mask> again;
      for (unsigned p = 0; p < shape.planes; ++p) {
        b.write(sum[p], b.op(Op::kAdd, sum[p], left[p]), b.active(p));
        b.write(left[p], b.op(Op::kSub, left[p], b.constant(1)), b.active(p));
        again.push_back(b.compare(Compare::kLtS, b.constant(0), left[p]));
      }
      b.branch(again, head);
      b.instruction(0, 0);
      for (unsigned p = 0; p < shape.planes; ++p) {
        b.store(out.at(global_id(b, 50, p)), std::array{sum[p]}, b.active(p));
      }
      b.end();
    });
    for (uint32_t i = 0; i < out.words.size(); ++i) ASSERT_EQ(out.words[i], i * (i + 1) / 2);
    EXPECT_EQ(bench.counts.waves, 7 * divide_up(50u, shape.wave_size()));
    EXPECT_EQ(bench.counts.instructions, bench.counts.waves);
  }
}

TEST(Dispatch, ABarrierOrdersSharedMemory) {
  for (const lanes::Shape shape : kShapes) {
    for (const uint32_t size : {24u, 128u, 1000u}) {
      Bench bench;
      Bench::Buffer& out = bench.add_buffer(Words(5 * size));
      const Interface interface{
          .shape = shape, .workgroup_size = {size, 1, 1}, .shared_bytes = 4 * size};
      bench.run(interface, 5, [&](Builder& b) {
        const auto place = [&](unsigned p) {
          return b.op(Op::kShl, b.input(Input::kLocalX, p), b.constant(2));
        };
        for (unsigned p = 0; p < shape.planes; ++p) {
          b.store({.space = Space::kShared, .offset = place(p)}, std::array{global_id(b, size, p)},
                  b.active(p));
        }
        b.barrier();
        for (unsigned p = 0; p < shape.planes; ++p) {
          const Value mirrored = b.op(Op::kSub, b.constant(4 * (size - 1)), place(p));
          b.store(out.at(global_id(b, size, p)),
                  b.load({.space = Space::kShared, .offset = mirrored}, 1, b.active(p)),
                  b.active(p));
        }
        b.end();
      });
      for (uint32_t i = 0; i < 5 * size; ++i)
        ASSERT_EQ(out.words[i], i / size * size + size - 1 - i % size);
      EXPECT_TRUE(bench.findings.empty());
    }
  }
}

TEST(Dispatch, EachWaveHasItsOwnScalars) {
  for (const lanes::Shape shape : kShapes) {
    if (shape.planes != 1) continue;
    Bench bench;
    Bench::Buffer& out = bench.add_buffer(Words(512));
    bench.run({.shape = shape, .workgroup_size = {256, 1, 1}}, 2, [&](Builder& b) {
      const Value scalar = b.scalars(1)[0];
      const Label next = b.label();
      // Only lanes from the fourth on write it, and all of the wave sees the first of those.
      b.write(scalar, global_id(b, 256), b.compare(Compare::kLtU, b.constant(2), b.lane_index()));
      b.bind(next);
      b.write(scalar, b.op(Op::kAdd, scalar, b.constant(1000)), b.first_lane(b.active()));
      b.store(out.at(global_id(b, 256)), std::array{scalar}, b.active());
      b.end();
    });
    for (uint32_t i = 0; i < 512; ++i) ASSERT_EQ(out.words[i], i - i % shape.row_lanes + 1003);
  }
}

TEST(Dispatch, AnAccessOutOfBoundsIsDroppedAndReportedOnce) {
  Bench bench;
  Bench::Buffer& out = bench.add_buffer(Words(100));
  bench.options.watch = out.address + 4 * 70;
  const Outcome outcome = bench.run({.workgroup_size = {64, 1, 1}}, 40, [&](Builder& b) {
    b.instruction(0, 24);
    b.store(out.at(global_id(b, 64)), std::array{b.constant(7)}, b.active());
    b.end();
  });
  EXPECT_EQ(outcome, Outcome::kDone);
  EXPECT_EQ(out.words, Words(100, 7));
  ASSERT_EQ(bench.findings.size(), 1);
  EXPECT_EQ(describe(bench.findings[0]),
            "memory.out-of-bounds at 0x18: reaches byte 400 of memory that has 400 "
            "(invocation 100,0,0, wave 1, lane 36)\n"
            "  remedy: keep the index in range, or require robustBufferAccess");
  EXPECT_EQ(bench.last_writer.value().id[0], 70);
}

TEST(Dispatch, ALoadOutOfBoundsForAWholeWaveNamesALaneThatRunsIt) {
  for (const lanes::Shape shape : {kShapes[0], kShapes[1]}) {
    Bench bench;
    Bench::Buffer& out = bench.add_buffer(Words(4));
    bench.run({.shape = shape, .workgroup_size = {128, 1, 1}}, 1, [&](Builder& b) {
      const Label skip = b.label();
      b.branch(b.compare(Compare::kLtU, b.input(Input::kLocalX), b.constant(70)), skip);
      b.store(out.at({}), b.load(out.at(b.constant(4)), 1, b.active()), b.active());
      b.bind(skip);
      b.end();
    });
    EXPECT_EQ(bench.findings.at(0).invocation.value().id[0], 70);
  }
}

TEST(Dispatch, AStoreFromARegisterNeverWrittenIsAWarning) {
  for (const bool written_later_in_loop : {false, true}) {
    Bench bench;
    Bench::Buffer& out = bench.add_buffer(Words(64));
    const Outcome outcome = bench.run({.workgroup_size = {64, 1, 1}}, 1, [&](Builder& b) {
      const lanes::Registers v = b.vectors(2, [](unsigned i) { return "v" + std::to_string(i); });
      const Label head = b.label();
      b.write(v[0], b.constant(0), b.active());
      b.bind(head);
      b.instruction(0, 8);
      b.store(out.at(global_id(b, 64)), std::array{b.op(Op::kAdd, v[1], b.constant(1))},
              b.active());
      if (written_later_in_loop) b.write(v[1], v[0], b.active());
      b.write(v[0], b.op(Op::kAdd, v[0], b.constant(1)), b.active());
      b.branch(b.compare(Compare::kLtU, v[0], b.constant(2)), head);
      b.end();
    });
    EXPECT_EQ(outcome, Outcome::kDone);
    ASSERT_EQ(bench.findings.size(), written_later_in_loop ? 0 : 1);
    if (written_later_in_loop) continue;
    EXPECT_EQ(describe(bench.findings[0]),
              "register.unwritten at 0x8: stores a value from v1, which is never written "
              "(invocation 0,0,0, wave 0, lane 0)");
  }
}

TEST(Dispatch, FaultsAndHangsLoseTheDevice) {
  const auto rule_of = [](const Interface& interface, const Translate& translate) {
    Bench bench;
    bench.options.max_wave_instructions = 1000;
    EXPECT_EQ(bench.run(interface, 3, translate), Outcome::kLost);
    return bench.findings.at(0).rule;
  };
  EXPECT_EQ(rule_of({},
                    [](Builder& b) {
                      b.store({.address = {b.constant(16), b.constant(0)}},
                              std::array{b.constant(1)}, b.active());
                    }),
            "memory.unmapped");
  EXPECT_EQ(rule_of({}, [](Builder&) {}), "code.no-end");
  EXPECT_EQ(rule_of({},
                    [](Builder& b) {
                      const Label head = b.label();
                      b.bind(head);
                      b.jump(head);
                    }),
            "shader.endless");
  EXPECT_EQ(rule_of({.workgroup_size = {128, 1, 1}, .barrier_counts_ended_waves = true},
                    [](Builder& b) {
                      const Label skip = b.label();
                      b.branch(
                          b.compare(Compare::kEq, b.input(Input::kWaveInWorkgroup), b.constant(1)),
                          skip);
                      b.barrier();
                      b.bind(skip);
                      b.end();
                    }),
            "barrier.incomplete");
}

TEST(Dispatch, AWaveThatSpinsLetsTheOneItWaitsForRun) {
  Bench bench;
  const Outcome outcome =
      bench.run({.workgroup_size = {128, 1, 1}, .shared_bytes = 4}, 1, [](Builder& b) {
        const lanes::Access flag{.space = Space::kShared};
        const Label spin = b.label();
        const Label signal = b.label();
        b.branch(b.compare(Compare::kEq, b.input(Input::kWaveInWorkgroup), b.constant(1)), signal);
        b.bind(spin);
        b.branch(b.compare(Compare::kNe, b.load(flag, 1, b.active())[0], b.constant(1)), spin);
        b.bind(signal);
        b.store(flag, std::array{b.constant(1)}, b.active());
        b.end();
      });
  EXPECT_EQ(outcome, Outcome::kDone);
}

TEST(Dispatch, AtomicsThatReturnRunInOrder) {
  Bench bench;
  Bench::Buffer& counter = bench.add_buffer({0});
  Bench::Buffer& out = bench.add_buffer(Words(64 * 300));
  bench.run({.workgroup_size = {64, 1, 1}}, 300, [&](Builder& b) {
    const lanes::Pair old = b.atomic(counter.at({}), {.data = {b.constant(1)}}, b.active());
    b.store(out.at(global_id(b, 64)), std::array{old.low}, b.active());
    b.end();
  });
  for (uint32_t i = 0; i < out.words.size(); ++i) ASSERT_EQ(out.words[i], i);
}

TEST(Dispatch, ATraceShowsWhatOneInvocationReadAndWrote) {
  Bench bench;
  bench.options.trace = {isa::Stage::kCompute, {70, 0, 0}};
  bench.run({.workgroup_size = {64, 1, 1}}, 2, [](Builder& b) {
    const lanes::Registers r = b.vectors(2, [](unsigned n) { return "r" + std::to_string(n); });
    b.write(r[0], global_id(b, 64), b.all());
    b.instruction(0, 0);
    b.write(r[1], b.op(Op::kAdd, r[0], r[0]), b.active());
    b.end();
  });
  ASSERT_EQ(bench.trace.size(), 1);
  EXPECT_EQ(bench.trace[0].read.at(0).name, "r0");
  EXPECT_EQ(bench.trace[0].read.at(0).words, Words{70});
  EXPECT_EQ(bench.trace[0].written.at(0).words, Words{140});
}

TEST(Memory, ANewRangeReplacesWhatItOverlaps) {
  std::array<uint8_t, 64> old{};
  std::array<uint8_t, 16> fresh{};
  Memory memory;
  memory.map(isa::GpuAddress{0x1000}, old);
  memory.map(isa::GpuAddress{0xffff'0000'0000'1010}, fresh);
  EXPECT_EQ(memory.find(isa::GpuAddress{0x1008}).size(), 8);
  EXPECT_EQ(memory.find(isa::GpuAddress{0x1010}).data(), fresh.data());
  EXPECT_EQ(memory.find(isa::GpuAddress{0x1020}).data(), &old[32]);
  EXPECT_TRUE(memory.find(isa::GpuAddress{0x1040}).empty());
}

}  // namespace
}  // namespace lockstep::emu::testing
