// Random programs on a few registers, so that every clean-up of the builder, and the compiled code,
// meet every hazard. The plain path, with a trace to turn the clean-ups off, is the judge.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <numeric>
#include <random>

#include "emu/tests/bench.h"

namespace lockstep::emu::testing {
namespace {

using lanes::Builder;
using lanes::Compare;
using lanes::Label;
using lanes::Mask;
using lanes::Op;
using lanes::Value;

constexpr uint32_t kWorkgroupSize = 128;
constexpr uint32_t kResultWords = 3;

class RandomProgram {
 public:
  RandomProgram(Builder& builder, uint32_t seed, const Bench::Buffer& in)
      : b_(builder), random_(seed), in_(in) {}

  void build(const Bench::Buffer& out) {
    if (whole_waves_) b_.keep_waves_whole();
    for (unsigned i = 0; i < file_.count; ++i) registers_.push_back(file_[i]);
    registers_.push_back(b_.scalars(1)[0]);
    for (const Value reg : registers_) {
      if (below(8) != 0)
        b_.write(reg, b_.op(Op::kMul, global_id(b_, kWorkgroupSize), b_.constant(random_())),
                 b_.all());
    }
    for (int i = 0; i < 2; ++i) region(2);
    for (unsigned plane = 0; plane < b_.shape().planes; ++plane) {
      const Value place =
          b_.op(Op::kMul, global_id(b_, kWorkgroupSize, plane), b_.constant(kResultWords));
      b_.store(out.at(place), std::array{pick(registers_), pick(registers_), pick(registers_)},
               b_.active(plane));
    }
    b_.end();
  }

 private:
  uint32_t below(size_t limit) { return random_() % limit; }
  template <class List>
  typename List::value_type pick(const List& list) {
    return list[below(list.size())];
  }
  Mask usual_mask() { return below(4) != 0 ? b_.active(below(b_.shape().planes)) : pick(masks_); }

  void block() {
    values_ = registers_;
    values_.push_back(b_.constant(below(3)));
    masks_ = {flags_[0], flags_[1], b_.all(), b_.active()};
    for (uint32_t i = below(arithmetic_only_ ? 150 : 25); i != 0; --i)
      arithmetic_only_ || below(2) != 0 ? arithmetic() : other();
  }

  void region(int depth) {
    block();
    if (depth == 0) return;
    const Label head = b_.label();
    const Label after = b_.label();
    const bool loops = below(3) == 0;
    const Value rounds = b_.vectors(1)[0];
    if (loops) {
      b_.write(rounds, b_.constant(0), b_.all());
      b_.bind(head);
      block();
    }
    std::vector<Mask> taken;
    while (taken.size() < b_.shape().planes) {
      const Mask lanes =
          b_.compare(Compare::kEq, b_.op(Op::kAnd, pick(values_), b_.constant(4)), b_.constant(0));
      taken.push_back(whole_waves_    ? b_.any(b_.both(lanes, b_.first_lane(b_.all())))
                      : below(2) != 0 ? lanes
                                      : pick(masks_));
    }
    b_.branch(taken, after);
    region(depth - 1);
    if (loops) {
      b_.write(rounds, b_.op(Op::kAdd, rounds, b_.constant(1)), b_.all());
      b_.branch(std::vector(b_.shape().planes, b_.compare(Compare::kLtU, rounds, b_.constant(3))),
                head);
    }
    b_.bind(after);
  }

  void arithmetic() {
    constexpr std::array kOps{Op::kAdd,    Op::kAdd,       Op::kXor,    Op::kXor,      Op::kOr,
                              Op::kAndNot, Op::kBitSelect, Op::kMulAdd, Op::kMulHighS, Op::kShlOr,
                              Op::kFFma,   Op::kFAdd,      Op::kUToF};
    const auto [x, y, z, reg] =
        std::array{pick(values_), pick(values_), pick(values_), pick(registers_)};
    const auto [m, n] = std::array{pick(masks_), usual_mask()};
    switch (below(14)) {
      case 12: return values_.push_back(rotation(x, reg, n));
      case 13: return b_.write(reg, product(x, y, below(2) != 0 ? y : z), n);
      case 0: return values_.push_back(b_.select(m, x, y));
      case 1: return masks_.push_back(b_.compare(Compare::kLtU, x, y));
      case 2: return masks_.push_back(b_.mask_op(static_cast<lanes::MaskOp>(below(4)), n, m));
      case 3: return b_.write(pick(flags_), masks_.back(), n);
      case 4: return b_.write(reg, x, n);
      case 5: return values_.push_back(b_.snapshot(x));
      case 6:
      case 7:
      case 8: return b_.write(reg, b_.op(pick(kOps), x, y, z), n);
      default: return values_.push_back(b_.op(pick(kOps), x, y, z));
    }
  }

  // The write between the shifts may spoil it.
  Value rotation(Value x, Value reg, Mask under) {
    const Value count = b_.constant(below(32));
    const Value right = b_.op(Op::kShrU, x, b_.op(Op::kSub, b_.constant(32), count));
    b_.write(reg, right, under);
    return below(2) != 0 ? b_.op(Op::kShlOr, x, count, right)
                         : b_.op(Op::kOr, right, b_.op(Op::kShl, x, count));
  }

  Value product(Value x, Value low, Value high) {
    const Value first = b_.op(Op::kMul16U, x, low);
    return below(2) != 0 ? b_.op(Op::kMadHigh16, low, x, b_.op(Op::kMadHigh16, x, high, first))
                         : b_.op(Op::kMadHigh16, x, high, b_.op(Op::kMadHigh16, low, x, first));
  }

  void other() {
    const auto [x, y, reg] = std::array{pick(values_), pick(values_), pick(registers_)};
    const Mask m = usual_mask();
    const Value small = b_.op(Op::kAnd, x, b_.constant(3));
    switch (below(indexes_ ? 8 : 6)) {
      case 0: return values_.push_back(b_.shuffle(x, y));
      case 1: return values_.push_back(b_.read_first(x, m));
      case 2: return values_.push_back(b_.ballot(pick(masks_)));
      case 3: return masks_.push_back(below(2) != 0 ? b_.any(pick(masks_)) : b_.first_lane(m));
      case 4:
        return b_.write(reg,
                        b_.load(in_.at(b_.op(Op::kAnd, x, b_.constant(below(2) != 0 ? 7 : 127))),
                                1 + below(4), m)
                            .back(),
                        m);
      case 5: return b_.write(reg, b_.op(Op::kPopCount, x), m);
      case 6: return values_.push_back(b_.read_indexed(file_, small));
      default: return b_.write_indexed(file_, small, y, m);
    }
  }

  Builder& b_;
  std::mt19937 random_;
  const Bench::Buffer& in_;
  const bool whole_waves_ = below(3) == 0 && b_.shape().planes == 1;
  const bool indexes_ = below(4) == 0;
  const bool arithmetic_only_ = below(3) == 0;
  const lanes::Registers file_ = b_.vectors(below(2) != 0 ? 4 : 40);
  const std::array<Mask, 2> flags_{b_.mask_register(), b_.mask_register()};
  std::vector<Value> registers_;
  std::vector<Value> values_;
  std::vector<Mask> masks_;
};

Words run(uint32_t seed, const Options& options) {
  Bench bench;
  bench.options = options;
  bench.options.robust_buffers = true;
  Bench::Buffer& in = bench.add_buffer(Words(65));
  std::iota(in.words.begin(), in.words.end(), 1000);
  Bench::Buffer& out = bench.add_buffer(Words(5 * kWorkgroupSize * kResultWords));
  EXPECT_EQ(bench.run({.shape = kShapes[seed % 5], .workgroup_size = {kWorkgroupSize, 1, 1}}, 5,
                      [&](Builder& b) { RandomProgram(b, seed, in).build(out); }),
            Outcome::kDone);
  return out.words;
}

TEST(FastPaths, AgreeWithThePlainOneOnEveryHost) {
  const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  for (uint32_t seed = 0; seed < 400; ++seed) {
    hwy::SetSupportedTargetsForTest(targets[seed / 5 % targets.size()]);
    const Words plain = run(seed, {.threads = 1, .plain = true});
    ASSERT_TRUE(run(seed, {.threads = 1}) == plain) << "seed " << seed;
    ASSERT_TRUE(run(seed, {.threads = 2, .runs_before_compiling = 0}) == plain)
        << "compiled, seed " << seed;
  }
  hwy::SetSupportedTargetsForTest(0);
}

// The long chain makes the host work on two vectors at once, of which only one stores the scalar.
TEST(FastPaths, AScalarMayDependOnAMaskWhileVectorsArePaired) {
  const auto result = [](const Options& options) {
    Bench bench;
    bench.options = options;
    Bench::Buffer& out = bench.add_buffer(Words(kWorkgroupSize));
    const auto build = [&](Builder& b) {
      const Value id = global_id(b, kWorkgroupSize);
      const Value scalar = b.scalars(1)[0];
      const Mask has_low_ids = b.any(b.compare(Compare::kLtU, id, b.constant(3)));
      b.write(scalar, b.select(has_low_ids, b.constant(5), b.constant(7)), b.all());
      Value chain = id;
      for (int i = 0; i < 40; ++i) chain = b.op(Op::kMulAdd, chain, chain, id);
      b.store(out.at(id), std::array{b.op(Op::kXor, chain, id)}, b.active());
      b.store(out.at(b.constant(0)), std::array{scalar}, b.both(has_low_ids, b.active()));
      b.end();
    };
    EXPECT_EQ(bench.run({.shape = {64, 1}, .workgroup_size = {kWorkgroupSize, 1, 1}}, 1, build),
              Outcome::kDone);
    return out.words;
  };
  EXPECT_EQ(result({.threads = 1, .runs_before_compiling = 0}),
            result({.threads = 1, .plain = true}));
}

}  // namespace
}  // namespace lockstep::emu::testing
