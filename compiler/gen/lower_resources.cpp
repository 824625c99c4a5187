#include <algorithm>
#include <spirv/unified1/spirv.hpp11>

#include "compiler/common/queries.h"
#include "compiler/gen/lower.h"
#include "compiler/gen/program.h"
#include "compiler/ir/image.h"
#include "compiler/opt/rewriter.h"
#include "support/bits.h"

namespace lockstep::compiler::gen {
namespace {

using ir::Op;
using ir::System;
using ir::Value;
using Vector = std::array<Value, 3>;

bool is_sampling(const ir::Instruction& instruction) {
  return instruction.op == Op::kSample || instruction.op == Op::kGather ||
         instruction.op == Op::kQueryLod;
}

bool has_operand(const ir::Instruction& instruction, ir::ImageOperand operand) {
  return (instruction.as<ir::Image>().present >> operand & 1) != 0;
}

// No message has room for these. A clamp after gradients would fit, but not beside a header.
bool clamp_does_not_fit(const ir::Instruction& sample) {
  return has_operand(sample, ir::kMinLod) &&
         (has_operand(sample, ir::kCompare) || has_operand(sample, ir::kDdxX));
}

// The format of a storage image that typed reads cannot convert (Mesa: isl_format.c).
isa::Format unreadable_format(const ir::Instruction& load) {
  using enum isa::Numeric;
  using isa::array_format;
  // clang-format off
  switch (static_cast<spv::ImageFormat>(load.as<ir::Image>().format)) {
    using enum spv::ImageFormat;
    case Rgba16:       return array_format(kUnorm, 16, 4);
    case Rg16:         return array_format(kUnorm, 16, 2);
    case R16:          return array_format(kUnorm, 16, 1);
    case Rgba8:        return array_format(kUnorm, 8, 4);
    case Rg8:          return array_format(kUnorm, 8, 2);
    case R8:           return array_format(kUnorm, 8, 1);
    case Rgba16Snorm:  return array_format(kSnorm, 16, 4);
    case Rg16Snorm:    return array_format(kSnorm, 16, 2);
    case R16Snorm:     return array_format(kSnorm, 16, 1);
    case Rgba8Snorm:   return array_format(kSnorm, 8, 4);
    case Rg8Snorm:     return array_format(kSnorm, 8, 2);
    case R8Snorm:      return array_format(kSnorm, 8, 1);
    case Rgb10A2:      return isa::packed_format(kUnorm, {10, 10, 10, 2});
    case Rgb10a2ui:    return isa::packed_format(kUint, {10, 10, 10, 2});
    case R11fG11fB10f: return isa::kR11G11B10Float;
    default:           return {};
  }
  // clang-format on
}

// A typed read would give the bits of many formats, and here the shader cannot know which it has.
// The sampler converts them all, but its cache does not see stores.
bool reads_through_sampler(const ir::Instruction& load) {
  const auto image = load.as<ir::Image>();
  return static_cast<spv::ImageFormat>(image.format) == spv::ImageFormat::Unknown &&
         (image.access & ir::kReadOnly) != 0 && !image.multisampled;
}

class ResourceLowering : public opt::Rewriter {
 public:
  ResourceLowering(ir::Shader& shader, const PipelineState& state)
      : Rewriter(shader), state_(state) {}

  static bool applies(const ir::Instruction& instruction, bool per_sample) {
    if (is_sampling(instruction)) {
      return instruction.as<ir::Image>().dim == ir::Dim::kCube || clamp_does_not_fit(instruction);
    }
    if (instruction.op == Op::kImageSize) {
      const auto image = instruction.as<ir::Image>();
      return image.storage && image.arrayed && image.dim == ir::Dim::kCube;
    }
    if (instruction.op == Op::kImageLoad)
      return reads_through_sampler(instruction) || unreadable_format(instruction);
    return per_sample && (instruction.op == Op::kSystem || instruction.op == Op::kBarycentric);
  }

 private:
  void visit(Value at, ir::Values operands) override {
    const ir::Instruction& instruction = old[at];
    if (!applies(instruction, runs_per_sample(old.info, state_))) return void(copy(at, operands));
    if (instruction.op == Op::kSystem) return replace(at, per_sample(instruction.as<System>()));
    if (instruction.op == Op::kBarycentric) {
      auto kind = instruction.as<ir::Barycentric>();
      if (state_.sample_shading) kind.at = ir::SampleAt::kSample;
      return replace_results(at,
                             b.emit(Op::kBarycentric, 32, ir::Values(), ir::to_immediate(kind), 2));
    }
    ir::ImageAccess access = ir::unpack_image(instruction, operands);
    if (instruction.op == Op::kImageLoad) {
      if (!reads_through_sampler(instruction)) return load_as_integers(at, access);
      return replace_results(at, b.image(Op::kFetch, access, instruction.results));
    }
    if (instruction.op == Op::kImageSize) return count_cubes(at, access);
    const bool is_cube = access.image.dim == ir::Dim::kCube;
    const bool clamps = clamp_does_not_fit(instruction);
    if (access[ir::kDdxX] && (is_cube || clamps)) use_lod(access, gradient_lod(access));
    if (is_cube) normalize_cube(access);
    if (access[ir::kBias] && clamps) use_lod(access, biased_lod(access));
    replace_results(at, b.image(instruction.op, access, instruction.results));
  }

  void count_cubes(Value at, const ir::ImageAccess& access) {
    const Value size = b.image(Op::kImageSize, access, 3);
    const Value scaled = b.alu_imm(Op::kIMul, ir::result(size, 2), kSixth);
    replace(at, size);
    replace(ir::result(at, 1), ir::result(size, 1));
    replace(ir::result(at, 2), b.alu_imm(Op::kUShr, scaled, kSixthShift));
  }

  Value decode_channel(isa::Numeric numeric, unsigned bits, Value field) {
    if (numeric == isa::Numeric::kUint) return field;
    if (numeric == isa::Numeric::kFloat) {
      // A half float without its sign and its last bits.
      const Value half = b.convert(Op::kTrunc, 16, b.alu_imm(Op::kShl, field, 15 - bits));
      return b.convert(Op::kF2F, 32, half);
    }
    const bool is_signed = numeric == isa::Numeric::kSnorm;
    const Value number = b.convert(Op::kI2F, 32, field);
    const Value scaled = b.alu(Op::kFMul, number, b.real(32, 1.0 / low_bits(bits - is_signed)));
    return is_signed ? b.alu(Op::kFMax, scaled, b.real(32, -1)) : scaled;
  }

  void load_as_integers(Value at, ir::ImageAccess access) {
    const isa::Format format = unreadable_format(old[at]);
    const ir::Instruction descriptor = next[access[ir::kImage]];
    auto binding = descriptor.as<ir::Binding>();
    binding.use = kIntegerView;
    access[ir::kImage] = b.descriptor(binding, next.operands(descriptor)[0]);
    const Value texel = b.image(Op::kImageLoad, access, 4);
    const Value one = format.is_integer() ? b.u32(1) : b.real(32, 1);
    for (unsigned n = 0; n < old[at].results; ++n) {
      const auto [shift, bits] = format.channels[n];
      Value channel = n == 3 ? one : b.u32(0);
      if (bits != 0) {
        const Value field =
            is_packed(format)
                ? b.alu_imm(Op::kAnd, b.alu_imm(Op::kUShr, texel, shift), low_bits(bits))
                : ir::result(texel, n);
        channel = decode_channel(format.numeric, bits, field);
      }
      replace(ir::result(at, n), channel);
    }
  }

  Value per_sample(System value) {
    const Value plain = b.system(value);
    if (value == System::kSampleMaskIn) {
      const Value sample = b.system(System::kSampleId);
      return b.alu(Op::kAnd, plain, b.alu(Op::kShl, b.u32(1), sample));
    }
    if (value != System::kFragCoordX && value != System::kFragCoordY) return plain;
    const Value corner = b.alu(Op::kFAdd, plain, b.real(32, -0.5));
    const bool is_x = value == System::kFragCoordX;
    return b.alu(Op::kFAdd, corner,
                 b.system(is_x ? System::kSamplePositionX : System::kSamplePositionY));
  }

  static Vector vector_at(const ir::ImageAccess& access, unsigned first) {
    return {access[first], access[first + 1], access[first + 2]};
  }

  Vector magnitudes(const Vector& v) {
    return {b.alu(Op::kFAbs, v[0]), b.alu(Op::kFAbs, v[1]), b.alu(Op::kFAbs, v[2])};
  }

  // The sampler expects the major axis to be 1 or -1.
  void normalize_cube(ir::ImageAccess& access) {
    const Vector size = magnitudes(vector_at(access, ir::kX));
    const Value scale =
        b.alu(Op::kFRcp, b.alu(Op::kFMax, b.alu(Op::kFMax, size[0], size[1]), size[2]));
    for (const unsigned axis : {ir::kX, ir::kY, ir::kZ})
      access[axis] = b.alu(Op::kFMul, access[axis], scale);
  }

  // The gradient of the position on the face, which spans 2: (dp - p * dmajor / major) / major.
  // Along the major axis itself that is 0.
  Vector project_to_face(const Vector& position, const Vector& gradient) {
    const Vector size = magnitudes(position);
    const Value y_wins = b.alu(Op::kFGe, size[1], size[0]);
    const Value z_wins = b.alu(Op::kFGe, size[2], b.alu(Op::kFMax, size[0], size[1]));
    const auto major = [&](const Vector& v) {
      return b.select(z_wins, v[2], b.select(y_wins, v[1], v[0]));
    };
    const Value inverse = b.alu(Op::kFRcp, major(position));
    const Value slope = b.alu(Op::kFNeg, b.alu(Op::kFMul, major(gradient), inverse));
    const Value scale = b.alu(Op::kFMul, inverse, b.real(32, 0.5));
    Vector result;
    for (unsigned axis = 0; axis < 3; ++axis) {
      result[axis] =
          b.alu(Op::kFMul, b.alu(Op::kFFma, position[axis], slope, gradient[axis]), scale);
    }
    return result;
  }

  Value gradient_lod(const ir::ImageAccess& access) {
    const bool is_cube = access.image.dim == ir::Dim::kCube;
    const unsigned dimensions = ir::coordinate_count(access.image.dim);
    ir::ImageAccess query{.image = access.image};
    query[ir::kImage] = access[ir::kImage];
    const Value size = b.image(Op::kImageSize, query, is_cube ? 1 : dimensions);
    Value longest = b.real(32, 0);
    for (const unsigned first : {ir::kDdxX, ir::kDdyX}) {
      Vector gradient = vector_at(access, first);
      if (is_cube) gradient = project_to_face(vector_at(access, ir::kX), gradient);
      Value squared = b.real(32, 0);
      for (unsigned axis = 0; axis < dimensions; ++axis) {
        const Value extent = b.convert(Op::kU2F, 32, ir::result(size, is_cube ? 0 : axis));
        const Value texels = b.alu(Op::kFMul, gradient[axis], extent);
        squared = b.alu(Op::kFFma, texels, texels, squared);
      }
      longest = b.alu(Op::kFMax, longest, squared);
    }
    const Value logarithm = b.alu(Op::kFLog2, longest);
    return b.alu(Op::kFMul, logarithm, b.real(32, 0.5));
  }

  Value biased_lod(const ir::ImageAccess& access) {
    ir::ImageAccess query{.image = access.image};
    for (const unsigned operand : {ir::kImage, ir::kSampler, ir::kX, ir::kY, ir::kZ})
      query[operand] = access[operand];
    return b.alu(Op::kFAdd, ir::result(b.image(Op::kQueryLod, query, 2), 1), access[ir::kBias]);
  }

  void use_lod(ir::ImageAccess& access, Value lod) {
    access[ir::kLod] = access[ir::kMinLod] ? b.alu(Op::kFMax, lod, access[ir::kMinLod]) : lod;
    access[ir::kMinLod] = access[ir::kBias] = Value();
    for (unsigned operand = ir::kDdxX; operand <= ir::kDdyZ; ++operand) access[operand] = Value();
  }

  const PipelineState& state_;
};

// Writing the sample mask turns the chip's alpha to coverage off, so the shader folds it in.
class AlphaToCoverage : public opt::Rewriter {
 public:
  AlphaToCoverage(ir::Shader& shader, unsigned samples, Value alpha_store, Value mask_store)
      : Rewriter(shader), samples_(samples), alpha_store_(alpha_store), mask_store_(mask_store) {}

 private:
  // The mask is stored once both are known.
  void visit(Value at, ir::Values operands) override {
    if (at != mask_store_) copy(at, operands);
    if (at.index != std::max(alpha_store_.index, mask_store_.index)) return;
    const Value alpha = b.alu(Op::kFSat, mapped(old.operand(alpha_store_, 0)));
    const Value share = b.alu(Op::kFRoundEven, b.alu(Op::kFMul, alpha, b.real(32, samples_)));
    const Value dropped = b.alu(Op::kShl, b.u32(~0U), b.convert(Op::kF2U, 32, share));
    const Value mask =
        b.alu(Op::kAnd, mapped(old.operand(mask_store_, 0)), b.alu(Op::kNot, dropped));
    copy(mask_store_, {&mask, 1});
  }

  const unsigned samples_;
  const Value alpha_store_;
  const Value mask_store_;
};

Value find_store(const ir::Shader& shader, ir::Slot slot) {
  for (Value at(0); at.index < shader.size(); ++at.index) {
    if (shader.op(at) == Op::kStoreOutput && shader[at].as<ir::Slot>().index() == slot.index())
      return at;
  }
  return {};
}

}  // namespace

void lower_alpha_to_coverage(ir::Shader& shader, const PipelineState& state) {
  if (!state.alpha_to_coverage) return;
  const Value alpha = find_store(shader, {0, 3});
  const Value mask = find_store(shader, {ir::kSampleMask, 0});
  if (alpha && mask) AlphaToCoverage(shader, state.samples, alpha, mask).run();
}

void lower_resources(ir::Shader& shader, const StageContext& context) {
  const bool per_sample = runs_per_sample(shader.info, context.state);
  const auto applies = [&](const ir::Instruction& each) {
    return ResourceLowering::applies(each, per_sample);
  };
  if (std::ranges::any_of(shader.instructions, applies))
    ResourceLowering(shader, context.state).run();
}

}  // namespace lockstep::compiler::gen
