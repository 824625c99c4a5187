// An expansion of constants folds to a constant, which must be what the operation itself gives.
#include "compiler/opt/lower/expander.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <random>

#include "compiler/ir/evaluate.h"
#include "support/bits.h"

namespace lockstep::compiler::opt {
namespace {

using ir::Op;

const Capabilities kSparse{
    .lacks = {Op::kIMulHigh, Op::kUMulHigh, Op::kIDiv, Op::kUDiv, Op::kURem, Op::kIAbs,
              Op::kUExtract, Op::kIExtract, Op::kInsert, Op::kBitReverse, Op::kFindLsb, Op::kFDiv,
              Op::kFSign, Op::kFCeil, Op::kFFract, Op::kLdexp, Op::kFrexpMant, Op::kFrexpExp,
              Op::kF2FTowardZero},
    .native64 = {Op::kFAdd, Op::kFMul, Op::kFFma, Op::kFEq, Op::kFNe, Op::kFLt, Op::kFGe}};

struct Argument {
  unsigned bits;
  uint64_t value;
};

// Returns what the expansion gives, and what it should.
std::pair<uint64_t, uint64_t> expand(Op op, unsigned bits, const std::vector<Argument>& arguments) {
  ir::Shader shader;
  ir::Builder builder(shader);
  std::vector<ir::Value> operands;
  std::vector<uint64_t> values;
  for (const Argument& argument : arguments) {
    operands.push_back(builder.constant(argument.bits, argument.value));
    values.push_back(argument.value & low_bits(argument.bits));
  }
  const ir::Value result = Expander(builder, kSparse).emit(op, bits, operands);
  EXPECT_TRUE(shader.is_constant(result)) << info(op).name;
  return {shader[result].immediate, ir::evaluate(op, bits, arguments[0].bits, values).value_or(0)};
}

void expect_exact(Op op, unsigned bits, const std::vector<Argument>& arguments) {
  const auto [got, wanted] = expand(op, bits, arguments);
  EXPECT_EQ(got, wanted) << info(op).name << '.' << bits << std::hex << " of "
                         << arguments.front().value << ", " << arguments.back().value;
}

// Numbers of every length, with their negations and neighbours of powers of two.
uint64_t awkward_integer(std::mt19937_64& random) {
  const unsigned shift = random() % 64;
  const uint64_t value =
      random() % 3 == 0 ? (uint64_t{1} << shift) + random() % 3 - 1 : random() >> shift;
  return random() % 2 == 0 ? value : 0 - value;
}

double awkward_real(std::mt19937_64& random, int max_exponent) {
  const double mantissa = random() % 3 == 0 ? static_cast<double>(random() % 9) / 4
                                            : std::ldexp(static_cast<double>(random()), -64);
  const int range = random() % 2 == 0 ? 4 : max_exponent;
  const double value = std::ldexp(mantissa, static_cast<int>(random() % (2 * range)) - range);
  return random() % 2 == 0 ? value : -value;
}

RC_GTEST_PROP(Expander, IntegerArithmeticIsExact, (uint64_t seed)) {
  std::mt19937_64 random(seed);
  for (const unsigned bits : {8, 16, 32, 64}) {
    const Argument a{bits, awkward_integer(random)};
    const Argument b{bits, awkward_integer(random)};
    for (const Op op : {Op::kIAdd, Op::kISub, Op::kIMul, Op::kIMulHigh, Op::kUMulHigh, Op::kIMin,
                        Op::kIMax, Op::kUMin, Op::kUMax, Op::kAnd, Op::kOr, Op::kXor}) {
      expect_exact(op, bits, {a, b});
    }
    for (const Op op : {Op::kIDiv, Op::kUDiv, Op::kIRem, Op::kIMod, Op::kURem}) {
      if ((b.value & low_bits(bits)) != 0) expect_exact(op, bits, {a, b});
    }
    for (const Op op : {Op::kIEq, Op::kINe, Op::kILt, Op::kIGe, Op::kULt, Op::kUGe}) {
      expect_exact(op, 1, {a, b});
    }
    for (const Op op : {Op::kINeg, Op::kIAbs, Op::kNot}) expect_exact(op, bits, {a});
    for (const Op op : {Op::kShl, Op::kUShr, Op::kIShr}) {
      expect_exact(op, bits, {a, {32, random() % 70}});
    }
    for (const unsigned to : {8, 16, 32, 64}) {
      if (to < bits) expect_exact(Op::kTrunc, to, {a});
      if (to > bits) expect_exact(random() % 2 == 0 ? Op::kZext : Op::kSext, to, {a});
      if (to >= 32) expect_exact(random() % 2 == 0 ? Op::kI2F : Op::kU2F, to, {a});
    }
  }
  RC_ASSERT(!testing::Test::HasFailure());
}

RC_GTEST_PROP(Expander, BitFieldsAreExact, (uint64_t seed)) {
  std::mt19937_64 random(seed);
  const Argument value{32, awkward_integer(random)};
  const Argument size{32, random() % 33};
  const Argument offset{32, random() % (33 - size.value)};
  expect_exact(Op::kUExtract, 32, {value, offset, size});
  expect_exact(Op::kIExtract, 32, {value, offset, size});
  expect_exact(Op::kInsert, 32, {value, {32, random()}, offset, size});
  expect_exact(Op::kBitReverse, 32, {value});
  expect_exact(Op::kFindLsb, 32, {value});
  RC_ASSERT(!testing::Test::HasFailure());
}

RC_GTEST_PROP(Expander, FloatFunctionsAreExact, (uint64_t seed)) {
  std::mt19937_64 random(seed);
  for (const unsigned bits : {16, 32, 64}) {
    const double real = awkward_real(random, bits == 64 ? 1000 : bits == 32 ? 120 : 14);
    const Argument a{bits, ir::from_real(real, bits)};
    const Argument b{bits, ir::from_real(awkward_real(random, 10) + 0.125, bits)};
    for (const Op op : {Op::kFFloor, Op::kFCeil, Op::kFTrunc, Op::kFRoundEven, Op::kFFract,
                        Op::kFSign, Op::kFNeg, Op::kFAbs, Op::kFrexpMant}) {
      expect_exact(op, bits, {a});
    }
    expect_exact(Op::kFMin, bits, {a, b});
    expect_exact(Op::kFMax, bits, {a, b});
    expect_exact(Op::kFrexpExp, 32, {a});
    expect_exact(Op::kLdexp, bits, {a, {32, random() % 200 - 100}});
    if (bits > 16) expect_exact(Op::kF2FTowardZero, 16, {a});
    if (std::abs(real) < 9e18) expect_exact(Op::kF2I, 64, {a});
    if (real >= 0 && real < 18e18) expect_exact(Op::kF2U, 64, {a});
  }
  RC_ASSERT(!testing::Test::HasFailure());
}

RC_GTEST_PROP(Expander, DoubleDivisionAndRootsAreWithinTwoUlps, (uint64_t seed)) {
  std::mt19937_64 random(seed);
  const Argument a{64, ir::from_real(awkward_real(random, 1000), 64)};
  const Argument b{64, ir::from_real(std::abs(awkward_real(random, 1000)), 64)};
  for (const auto& [got, wanted] : {expand(Op::kFDiv, 64, {a, b}), expand(Op::kFRcp, 64, {a}),
                                    expand(Op::kFSqrt, 64, {b}), expand(Op::kFRsq, 64, {b})}) {
    if (std::isnan(ir::to_real(wanted, 64))) {
      RC_ASSERT(std::isnan(ir::to_real(got, 64)));
    } else {
      RC_ASSERT(std::max(got, wanted) - std::min(got, wanted) <= 2U);
    }
  }
}

}  // namespace
}  // namespace lockstep::compiler::opt
