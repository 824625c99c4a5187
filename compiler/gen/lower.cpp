// Cube coordinates and gradients, positions under sample shading, and terminated lanes in loops.
#include "compiler/gen/lower.h"

#include <algorithm>

#include "compiler/gen/select.h"
#include "compiler/opt/passes.h"
#include "compiler/opt/rewriter.h"

namespace lockstep::compiler::gen {
namespace {

using ir::System;
using Vector = std::array<Value, 3>;

bool is_sampling(const ir::Instruction& instruction) {
  return instruction.op == Op::kSample || instruction.op == Op::kGather ||
         instruction.op == Op::kQueryLod;
}

bool has_operand(const ir::Instruction& instruction, ir::ImageOperand operand) {
  return (instruction.as<ir::Image>().present >> operand & 1) != 0;
}

class Lowering : public opt::Rewriter {
 public:
  Lowering(ir::Shader& shader, const PipelineState& state) : Rewriter(shader), state_(state) {}

  static bool applies(const ir::Instruction& instruction, bool per_sample) {
    if (is_sampling(instruction)) {
      const bool clamps_comparison =
          has_operand(instruction, ir::kMinLod) && has_operand(instruction, ir::kCompare);
      return instruction.as<ir::Image>().dim == ir::Dim::kCube || clamps_comparison;
    }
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
    const bool is_cube = access.image.dim == ir::Dim::kCube;
    const bool clamps_comparison = access[ir::kMinLod] && access[ir::kCompare];
    // No message has room for these.
    if (access[ir::kDdxX] && (is_cube || clamps_comparison)) use_lod(access, gradient_lod(access));
    if (is_cube) normalize_cube(access);
    if (access[ir::kBias] && clamps_comparison) use_lod(access, biased_lod(access));
    replace_results(at, b.image(instruction.op, access, instruction.results));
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

// Terminated lanes run on as helpers, and could keep a loop going for ever. These are the loops
// that they may hold up: a uniform one ends as it would without them.
std::vector<bool> find_loops_to_leave(const ir::Shader& shader) {
  std::vector<bool> leave(shader.size());
  std::vector<Value> loops;
  bool terminated = false;
  for (Value at(0); at.index < shader.size(); ++at.index) {
    const Op op = shader.op(at);
    if (op == Op::kLoop) loops.push_back(at);
    if (op == Op::kTerminate && !loops.empty()) leave[loops.back().index] = true;
    terminated |= op == Op::kTerminate;
    if (op != Op::kEndLoop) continue;
    const Value loop = loops.back();
    loops.pop_back();
    if (terminated && shader[loop].divergent()) leave[loop.index] = true;
    if (leave[loop.index] && !loops.empty()) leave[loops.back().index] = true;
  }
  return leave;
}

// Gives those loops one more break, before their back edge.
void leave_loops(ir::Shader& shader) {
  opt::analyze_divergence(shader);
  const std::vector<bool> leave = find_loops_to_leave(shader);
  if (std::ranges::count(leave, true) == 0) return;
  const std::vector<Value> partners = ir::match_markers(shader);

  ir::Shader next{shader.info};
  std::vector<Value> moved(shader.size());
  const auto append = [&](ir::Instruction instruction, ir::Values operands) {
    instruction.first_operand = next.operand_pool.size();
    instruction.operand_count = operands.size();
    next.operand_pool.insert(next.operand_pool.end(), operands.begin(), operands.end());
    next.instructions.push_back(instruction);
    return Value(next.size() - 1);
  };
  // Until the last step, operands are old values, and new values get old numbers past the end.
  const auto add = [&](const ir::Instruction& instruction, ir::Values operands) {
    moved.push_back(append(instruction, operands));
    return Value(moved.size() - 1);
  };
  std::array<Value, 65> undefined;  // By width.
  for (const uint8_t bits : {1, 8, 16, 32, 64}) undefined[bits] = add({Op::kUndef, bits, 1}, {});

  bool extends_phis = false;
  for (Value at(0); at.index < shader.size(); ++at.index) {
    const Op op = shader.op(at);
    if (op != Op::kPhi) extends_phis = op == Op::kEndLoop && leave[partners[at.index].index];
    if (extends_phis && op == Op::kEndLoop) {
      const Value terminated =
          add({.op = Op::kTargetEffect, .bits = 1, .results = 1, .immediate = kIsTerminated}, {});
      add({Op::kBreak}, {&terminated, 1});
    }
    moved[at.index] = append(shader[at], shader.operands(at));
    if (extends_phis && op == Op::kPhi) {
      next.operand_pool.push_back(undefined[shader.bits(at)]);
      ++next.instructions.back().operand_count;
    }
  }
  for (Value& operand : next.operand_pool) operand = moved[operand.index];
  shader = std::move(next);
}

}  // namespace

void lower(ir::Shader& shader, const StageContext& context) {
  const bool per_sample = runs_per_sample(shader.info, context.state);
  const auto applies = [&](const ir::Instruction& each) {
    return Lowering::applies(each, per_sample);
  };
  if (std::ranges::any_of(shader.instructions, applies)) Lowering(shader, context.state).run();
  if (std::ranges::count(shader.instructions, Op::kTerminate, &ir::Instruction::op) != 0)
    leave_loops(shader);
}

}  // namespace lockstep::compiler::gen
