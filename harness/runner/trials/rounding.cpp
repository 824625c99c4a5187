// The error is a hash of the value, so that equal operands still give equal results, as they do on
// any one device. Doubles are left alone.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <random>

#include "harness/runner/trials/editor.h"
#include "harness/runner/trials/rewrites.h"

namespace lockstep::harness::runner {
namespace {

struct Bound {
  double relative = 0;
  double absolute = 0;
  // An operation that is correctly rounded makes no error on numbers with few digits.
  bool spares_short_numbers = false;

  explicit operator bool() const { return relative != 0 || absolute != 0; }
};

constexpr Bound kRounding{0x1p-22, 0, true};
constexpr Bound kDivision{0x1p-21};
constexpr Bound kExponential{0x1p-18};
constexpr Bound kLogarithm{0x1p-21, 0x1p-21};
constexpr Bound kSine{0, 0x1p-11};
constexpr Bound kOtherTrigonometry{0x1p-11, 0x1p-16};
constexpr Bound kInterpolation{0x1p-18, 0x1p-18};
constexpr Bound kBuiltInInput{0x1p-18, 0, true};
constexpr Bound kCoordinate{0x1p-22, 0x1p-16};
constexpr Bound kFiltering{0, 0x1p-9, true};
constexpr double kHalfPrecision = 0x1p-9;

// A number is short if these bits of its 32 are zero.
constexpr uint32_t kLastDigits = 0xff;
constexpr uint32_t kLastDigitsOfHalves = 0xffff;

// An operation with a sum inside it may cancel, which only errors in its operands imitate.
struct Errors {
  Bound result;
  Bound operands;
};

Errors errors_of_function(uint32_t function) {
  if (function == GLSLstd450Sin || function == GLSLstd450Cos) return {kSine};
  // Near a pole, the error of the cosine decides the sign.
  if (function == GLSLstd450Tan) return {kOtherTrigonometry, kSine};
  if (function >= GLSLstd450Asin && function <= GLSLstd450Atan2) return {kOtherTrigonometry};
  switch (function) {
    case GLSLstd450Pow:
    case GLSLstd450Exp:
    case GLSLstd450Exp2: return {kExponential};
    case GLSLstd450Log:
    case GLSLstd450Log2: return {kLogarithm};
    case GLSLstd450Sqrt:
    case GLSLstd450InverseSqrt:
    case GLSLstd450Length:
    case GLSLstd450Normalize: return {kDivision};
    case GLSLstd450Distance:
    case GLSLstd450MatrixInverse:
    case GLSLstd450Refract: return {kDivision, kRounding};
    case GLSLstd450Radians:
    case GLSLstd450Degrees:
    case GLSLstd450Determinant:
    case GLSLstd450Cross:
    case GLSLstd450Reflect:
    case GLSLstd450SmoothStep:
    case GLSLstd450FMix:
    case GLSLstd450Fma: return {kRounding, kRounding};
    case GLSLstd450Round: return {{}, kDivision};  // Halves may go either way.
    default: return {};
  }
}

bool is_sample(spv::Op op) {
  return (op >= spv::OpImageSampleImplicitLod && op <= spv::OpImageSampleProjDrefExplicitLod) ||
         op == spv::OpImageGather || op == spv::OpImageDrefGather;
}

bool may_be_coarse(spv::Op op) {
  return (op >= spv::OpDPdx && op <= spv::OpFwidth) ||
         (op >= spv::OpDPdxCoarse && op <= spv::OpFwidthCoarse);
}

class Rounder {
 public:
  Rounder(const Words& module, uint32_t seed) : editor_(module), seed_(seed) {
    std::mt19937 random(seed);
    salt_ = random();
    multiplier_ = random() | 1;
    has_fragments_ = std::ranges::any_of(editor_.instructions(), [](SpirvInstruction in) {
      return in.op() == spv::OpEntryPoint && in[1] == spv::ExecutionModelFragment;
    });
  }

  Words run() {
    return editor_.rewrite([&](SpirvInstruction in) { visit(in); });
  }

 private:
  Bound error_of_load(SpirvInstruction load) const {
    const SpirvInstruction variable = editor_.variable_of(load[3]);
    if (!has_fragments_ || variable.empty() || variable[3] != spv::StorageClassInput ||
        editor_.decoration(variable[2], spv::DecorationFlat) ||
        editor_.numbers_of(load[1]).bits != 32) {
      return {};
    }
    return editor_.decoration(variable[2], spv::DecorationBuiltIn) ? kBuiltInInput : kInterpolation;
  }

  Errors errors_of(SpirvInstruction in) const {
    if (is_sample(in.op())) return {kFiltering, kCoordinate};
    switch (in.op()) {
      case spv::OpFAdd:
      case spv::OpFSub:
      case spv::OpFMul:
      case spv::OpVectorTimesScalar:
      case spv::OpMatrixTimesScalar:
      case spv::OpOuterProduct:
        return {editor_.decoration(in[2], spv::DecorationNoContraction) ? Bound{} : kRounding};
      case spv::OpDot:
      case spv::OpVectorTimesMatrix:
      case spv::OpMatrixTimesVector:
      case spv::OpMatrixTimesMatrix: return {kRounding, kRounding};
      case spv::OpFDiv: return {kDivision};
      case spv::OpFRem:
      case spv::OpFMod: return {{}, kDivision};
      case spv::OpLoad: return {error_of_load(in)};
      default: return errors_of_function(editor_.glsl_function(in));
    }
  }

  void visit(SpirvInstruction in) {
    if (may_be_coarse(in.op())) return coarsen(in);
    const Errors errors = errors_of(in);
    if (!errors.result && !errors.operands) return editor_.keep(in);
    is_relaxed_ = editor_.decoration(in[2], spv::DecorationRelaxedPrecision).has_value();

    // Samples and loads end with literals.
    const size_t first = in.op() == spv::OpExtInst ? 5 : is_sample(in.op()) ? 4 : 3;
    const size_t end = is_sample(in.op()) || in.op() == spv::OpLoad ? first + 1 : in.size();
    Words changed(in.begin(), in.end());
    Words like_result;
    for (size_t i = first; i < end; ++i) {
      const uint32_t type = editor_.type_of(in[i]);
      changed[i] = disturb(in[i], type, errors.operands);
      if (type == in[1] && !is_sample(in.op())) like_result.push_back(in[i]);
    }
    editor_.redefine(in, disturb(editor_.keep_renamed(changed), in[1], errors.result, like_result));
  }

  // A coarse derivative may be that of another pixel in the quad. Nine seeds in a row try them all.
  void coarsen(SpirvInstruction in) {
    const uint32_t own = editor_.keep_renamed({in.begin(), in.end()});
    uint32_t value = own;
    for (const auto& [across, choice] :
         {std::pair(spv::OpDPdx, seed_ % 3), std::pair(spv::OpDPdy, seed_ / 3 % 3)}) {
      if (choice == 0) continue;
      value = editor_.compute(choice == 1 ? spv::OpFAdd : spv::OpFSub, in[1],
                              {value, editor_.compute(across, in[1], {own})});
    }
    editor_.redefine(in, value);
  }

  // `operands` are of the value's type, and must be short too if it is to be spared.
  uint32_t disturb(uint32_t value, uint32_t type, Bound bound, const Words& operands = {}) {
    if (!bound) return value;
    if (const SpirvInstruction matrix = editor_.definition(type); matrix.op() == spv::OpTypeMatrix)
      return disturb_columns(value, matrix, bound);
    const Numbers numbers = editor_.numbers_of(type);
    if (!numbers.is_float() || numbers.bits == 64) return value;
    const bool is_half = numbers.bits == 16;
    if (is_half || is_relaxed_) bound.relative = std::max(bound.relative, kHalfPrecision);

    const uint32_t floats = editor_.type({spv::OpTypeFloat, 32, numbers.count});
    const uint32_t words = editor_.type({spv::OpTypeInt, 32, numbers.count});
    const auto widened = [&](uint32_t id) {
      return is_half ? editor_.compute(spv::OpFConvert, floats, {id}) : id;
    };
    uint32_t bits = editor_.compute(spv::OpBitcast, words, {widened(value)});
    uint32_t result = add_error(widened(value), bits, floats, words, bound);
    if (is_half) result = editor_.compute(spv::OpFConvert, type, {result});
    if (!bound.spares_short_numbers) return result;

    for (const uint32_t operand : operands) {
      bits = editor_.compute(spv::OpBitwiseOr, words,
                             {bits, editor_.compute(spv::OpBitcast, words, {widened(operand)})});
    }
    const uint32_t last_digits = apply(spv::OpBitwiseAnd, words, bits,
                                       is_half || is_relaxed_ ? kLastDigitsOfHalves : kLastDigits);
    const uint32_t is_short =
        editor_.compute(spv::OpIEqual, editor_.type({spv::OpTypeBool, 1, numbers.count}),
                        {last_digits, editor_.constant(words, 0)});
    return editor_.compute(spv::OpSelect, type, {is_short, value, result});
  }

  uint32_t disturb_columns(uint32_t value, SpirvInstruction matrix, Bound bound) {
    Words columns;
    for (uint32_t i = 0; i < matrix[3]; ++i) {
      const uint32_t column = editor_.compute(spv::OpCompositeExtract, matrix[2], {value, i});
      columns.push_back(disturb(column, matrix[2], bound));
    }
    return editor_.compute(spv::OpCompositeConstruct, matrix[1], columns);
  }

  // The relative error is a factor, which leaves zeros and infinities as they are.
  uint32_t add_error(uint32_t value, uint32_t bits, uint32_t floats, uint32_t words, Bound bound) {
    uint32_t hash = apply(spv::OpIAdd, words, bits, salt_);
    const auto noise_within = [&](double most) {
      hash = apply(spv::OpIMul, words, hash, multiplier_);
      return apply(spv::OpFMul, floats, editor_.compute(spv::OpConvertSToF, floats, {hash}),
                   most * 0x1p-31);
    };
    const uint32_t factor = apply(spv::OpFAdd, floats, noise_within(bound.relative), 1);
    value = editor_.compute(spv::OpFMul, floats, {value, factor});
    if (bound.absolute == 0) return value;
    return editor_.compute(spv::OpFAdd, floats, {value, noise_within(bound.absolute)});
  }

  uint32_t apply(spv::Op op, uint32_t type, uint32_t value, double constant) {
    return editor_.compute(op, type, {value, editor_.constant(type, constant)});
  }

  Editor editor_;
  uint32_t seed_;
  uint32_t salt_ = 0;
  uint32_t multiplier_ = 1;
  bool has_fragments_ = false;
  bool is_relaxed_ = false;  // Of the instruction that is being copied.
};

}  // namespace

Words with_rounding_errors(const Words& module, uint32_t seed) {
  return Rounder(module, seed).run();
}

}  // namespace lockstep::harness::runner
