// Loads and stores choose their path by how the lanes' addresses lie. Plain loops judge them all.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstring>
#include <random>

#include "emu/tests/bench.h"

namespace lockstep::emu::testing {
namespace {

constexpr uint32_t kInvocations = 256;
constexpr uint32_t kMemoryWords = 2048;
constexpr uint32_t kOff = ~uint32_t{0};

// Copies a record for each enabled lane, from one buffer to the same place in another.
struct Copy {
  explicit Copy(std::mt19937& random)
      : bytes(random() % 2 == 0 ? 4 : 1 << random() % 2),
        words(1 + random() % (bytes == 4 ? 7 : 2)),
        global(random() % 3 == 0) {
    const uint32_t stride = bytes * (random() % 2 == 0 ? words : random() % 3);
    const uint32_t scatter = std::array{1u, 1u, 8u, kMemoryWords}[random() % 4];
    const uint32_t sparseness = std::array{1u, 1u, 2u, 9u}[random() % 4];
    // A buffer's end cuts some records, which is a fault only at a global address.
    const uint32_t limit = 4 * kMemoryWords + (global ? bytes - bytes * words : 16);
    const uint32_t start = bytes * (random() % (4 * kMemoryWords / bytes));
    for (uint32_t lane = 0; lane < kInvocations; ++lane) {
      const uint32_t offset = (start + lane * stride + bytes * (random() % scatter)) % limit;
      offsets.push_back(random() % sparseness == 0 ? offset : kOff);
    }
  }

  void build(lanes::Builder& b, const Bench::Buffer& places, const Bench::Buffer& from,
             const Bench::Buffer& to) const {
    const lanes::Value offset =
        b.load(places.at(b.input(lanes::Input::kLocalIndex)), 1, b.active())[0];
    const lanes::Mask enabled =
        b.both(b.active(), b.compare(lanes::Compare::kNe, offset, b.constant(kOff)));
    const auto access = [&](const Bench::Buffer& buffer) {
      lanes::Access found = buffer.at({});
      if (global) {
        // The offset carries into the high word.
        const uint64_t base = raw(buffer.address) - 8;
        found = {.address = {b.constant(base), b.constant(base >> 32)}, .immediate = 8};
      }
      found.offset = offset;
      found.bytes = bytes;
      return found;
    };
    b.store(access(to), b.load(access(from), words, enabled), enabled);
    b.end();
  }

  Words expected(const Words& from) const {
    Words to(from.size());
    for (const uint32_t offset : offsets) {
      if (offset >= 4 * kMemoryWords) continue;
      std::memcpy(reinterpret_cast<uint8_t*>(to.data()) + offset,
                  reinterpret_cast<const uint8_t*>(from.data()) + offset,
                  std::min(bytes * words, 4 * kMemoryWords - offset));
    }
    return to;
  }

  uint32_t bytes;
  uint32_t words;
  bool global;
  Words offsets;
};

TEST(MemoryKernels, MoveEachLanesBytesInAnyPatternOnEveryHost) {
  const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  for (uint32_t seed = 0; seed < 1500; ++seed) {
    hwy::SetSupportedTargetsForTest(targets[seed % targets.size()]);
    std::mt19937 random(seed);
    const Copy copy(random);
    Bench bench;
    bench.options = {
        .threads = 1, .robust_buffers = true, .runs_before_compiling = seed / 12 % 2 * 100};
    const Bench::Buffer& places = bench.add_buffer(copy.offsets);
    Bench::Buffer& from = bench.add_buffer(Words(kMemoryWords));
    std::ranges::generate(from.words, std::ref(random));
    const Bench::Buffer& to = bench.add_buffer(Words(kMemoryWords));
    ASSERT_EQ(bench.run({.workgroup_size = {kInvocations, 1, 1}}, 3,
                        [&](lanes::Builder& b) { copy.build(b, places, from, to); }),
              Outcome::kDone)
        << "seed " << seed;
    ASSERT_TRUE(to.words == copy.expected(from.words)) << "seed " << seed;
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(MemoryKernels, CompiledCodeReportsTheSameLoadOutOfBounds) {
  for (const lanes::Shape shape : kShapes) {
    const auto findings = [&](uint32_t runs_before_compiling) {
      Bench bench;
      bench.options = {.threads = 1, .runs_before_compiling = runs_before_compiling};
      const Bench::Buffer& in = bench.add_buffer(Words(2500));
      const Bench::Buffer& out = bench.add_buffer(Words(4096));
      bench.run({.shape = shape, .workgroup_size = {kInvocations, 1, 1}}, 16,
                [&](lanes::Builder& b) {
                  for (unsigned plane = 0; plane < shape.planes; ++plane) {
                    const lanes::Value id = global_id(b, kInvocations, plane);
                    b.store(out.at(id), std::array{b.load(in.at(id), 3, b.active(plane))[2]},
                            b.active(plane));
                  }
                  b.end();
                });
      return describe_all(bench.findings);
    };
    EXPECT_NE(findings(0).find("reaches byte 100"), std::string::npos);
    EXPECT_EQ(findings(0), findings(1000));
  }
}

}  // namespace
}  // namespace lockstep::emu::testing
