#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/common/queries.h"
#include "compiler/gcn/lower.h"
#include "compiler/opt/rewriter.h"
#include "isa/gcn/descriptors.h"

namespace lockstep::compiler::gcn {
namespace {

using namespace ir;
namespace hw = isa::gcn;

bool is_lowered(Op op) {
  return info(op).immediate == ImmediateKind::kImage || op == Op::kBufferSize ||
         op == Op::kUExtract || op == Op::kIExtract;
}

bool is_inverse_w(const Instruction& instruction) {
  return instruction.op == Op::kSystem && instruction.as<System>() == System::kFragCoordW;
}

class ResourceLowering : public opt::Rewriter {
 public:
  ResourceLowering(Shader& shader, const StageContext& context)
      : Rewriter(shader),
        state_(context.state),
        layout_(hw::descriptor_layout(hw::model(context.target))) {}

  // The value of an attribute's component that its format lacks.
  static std::optional<uint32_t> default_component(const PipelineState& state, Slot slot) {
    const isa::Format& format = state.attributes[slot.location].format;
    if (format.channels[slot.component].bits != 0) return std::nullopt;
    return slot.component < 3 ? 0 : format.is_integer() ? 1 : std::bit_cast<uint32_t>(1.0F);
  }

 private:
  void visit(Value at, ir::Values operands) override {
    const Instruction& instruction = old[at];
    switch (instruction.op) {
      case Op::kBufferSize: return replace(at, field(operands[0], hw::kNumRecords));
      case Op::kUExtract:
      case Op::kIExtract: {
        // The chip takes the size modulo 32.
        const Value is_whole = b.alu_imm(Op::kUGe, operands[2], 32);
        return replace(at, b.select(is_whole, operands[0], copy(at, operands)));
      }
      case Op::kSystem:
        if (!is_inverse_w(instruction)) break;
        return replace(at, b.alu(Op::kFRcp, copy(at, operands)));
      case Op::kLoadInput:
        if (old.info.stage != isa::Stage::kVertex) break;
        if (const auto known = default_component(state_, instruction.as<Slot>())) {
          return replace(at, b.u32(*known));
        }
        break;
      default:
        if (is_lowered(instruction.op)) return lower_image(at, unpack_image(instruction, operands));
    }
    copy(at, operands);
  }

  Value target_op(TargetOp op, ir::Values operands) {
    return b.emit(Op::kTargetPure, 32, operands, to_immediate(op));
  }

  Value word(Value descriptor, unsigned n) {
    return target_op(TargetOp::kDescriptorWord, std::array{descriptor, b.u32(n)});
  }

  Value field(Value descriptor, isa::DescriptorField field) {
    const Value bits = word(descriptor, field.word);
    if (field.count == 32) return bits;
    return b.alu(Op::kUExtract, bits, b.u32(field.first), b.u32(field.count));
  }

  // The number of items from one field to another.
  Value span(Value image, isa::DescriptorField first, isa::DescriptorField last) {
    const Value begin = field(image, first);
    return b.alu_imm(Op::kIAdd, b.alu(Op::kISub, field(image, last), begin), 1);
  }

  // A null descriptor is all zeros, and any other has a format in its second word.
  Value zero_if_null(Value image, Value size) {
    if (!state_.null_descriptors) return size;
    return b.select(b.alu_imm(Op::kIEq, word(image, 1), 0), b.u32(0), size);
  }

  void query_size(Value at, const ImageAccess& access) {
    const Value image = access[kImage];
    if (access.image.dim == Dim::kBuffer) return replace(at, field(image, hw::kNumRecords));
    Value level = access.image.multisampled ? b.u32(0) : field(image, hw::kBaseLevel);
    if (access[kLod]) level = b.alu(Op::kIAdd, level, access[kLod]);
    const std::array fields{layout_.width, hw::kHeightMinusOne, hw::kLastSlice};
    const unsigned extents = old[at].results - access.image.arrayed;
    for (unsigned n = 0; n < extents; ++n) {
      Value last = field(image, fields.at(n));
      if (n == 0 && layout_.width_low.count != 0)
        last = b.alu(Op::kOr, b.alu_imm(Op::kShl, last, layout_.width_low.count),
                     field(image, layout_.width_low));
      const Value full = b.alu_imm(Op::kIAdd, last, 1);
      replace(result(at, n),
              zero_if_null(image, b.alu_imm(Op::kUMax, b.alu(Op::kUShr, full, level), 1)));
    }
    if (!access.image.arrayed) return;
    const Value layers = zero_if_null(image, span(image, layout_.base_array, hw::kLastSlice));
    replace(result(at, extents),
            b.alu_imm(Op::kUDiv, layers, access.image.dim == Dim::kCube ? kCubeFaces : 1));
  }

  void lower_image(Value at, ImageAccess access) {
    const Op op = old[at].op;
    const Value image = access[kImage];
    if (op == Op::kImageSize) return query_size(at, access);
    if (op == Op::kImageLevels)
      return replace(at, zero_if_null(image, span(image, hw::kBaseLevel, hw::kLastLevel)));
    if (op == Op::kImageSamples) {
      const Value log = field(image, hw::kLastLevel);
      return replace(at, zero_if_null(image, b.alu(Op::kShl, b.u32(1), log)));
    }
    if (op == Op::kSample || op == Op::kGather || op == Op::kQueryLod) {
      prepare_sampling(access);
    } else {
      prepare_texel(access);
    }
    replace_results(at, b.image(op, access, old[at].results));
  }

  void prepare_texel(ImageAccess& access) {
    for (unsigned axis = 0; axis < 3; ++axis) {
      if (const Value offset = std::exchange(access[kOffsetX + axis], Value())) {
        access[kX + axis] = b.alu(Op::kIAdd, access[kX + axis], offset);
      }
    }
    if (access.image.dim == Dim::k1D) access[kY] = b.u32(0);
  }

  void prepare_sampling(ImageAccess& access) {
    if (access[kLayer]) access[kLayer] = b.alu(Op::kFRoundEven, access[kLayer]);
    if (access[kOffsetX]) pack_offsets(access);
    if (access.image.dim == Dim::kCube) project_cube(access);
    if (access.image.dim != Dim::k1D) return;
    access[kY] = b.real(32, 0.5);
    if (access[kDdxX]) access[kDdxY] = access[kDdyY] = b.u32(0);
  }

  // Six bits in each byte.
  void pack_offsets(ImageAccess& access) {
    Value packed = b.u32(0);
    for (unsigned axis = 0; axis < 3; ++axis) {
      if (const Value offset = std::exchange(access[kOffsetX + axis], Value())) {
        const Value bits = b.alu_imm(Op::kShl, b.alu_imm(Op::kAnd, offset, 0x3f), 8 * axis);
        packed = b.alu(Op::kOr, packed, bits);
      }
    }
    if (next.constant(packed) != 0) access[kOffsetX] = packed;
  }

  struct Projection {
    Value face;
    Value major;
    Value scale;
    std::array<Value, 2> place;  // From -0.5 to 0.5.
  };

  // The chip takes coordinates from 1 to 2 on a face, and eight slices for each layer.
  void project_cube(ImageAccess& access) {
    const std::array direction{access[kX], access[kY], access[kZ]};
    Projection projection{target_op(TargetOp::kCubeFace, direction),
                          target_op(TargetOp::kCubeMajor, direction)};
    projection.scale = b.alu(Op::kFRcp, b.alu(Op::kFAbs, projection.major));
    for (unsigned n = 0; n < 2; ++n) {
      const Value along = target_op(n == 0 ? TargetOp::kCubeS : TargetOp::kCubeT, direction);
      projection.place[n] = b.alu(Op::kFMul, along, projection.scale);
      access[kX + n] = b.alu(Op::kFFma, along, projection.scale, b.real(32, 1.5));
    }
    access[kZ] = projection.face;
    if (const Value layer = std::exchange(access[kLayer], Value())) {
      const Value clamped = b.alu(Op::kFMax, layer, b.real(32, 0));
      access[kZ] = b.alu(Op::kFFma, clamped, b.real(32, 8), projection.face);
    }
    if (!access[kDdxX]) return;
    project_gradient(projection, &access[kDdxX]);
    project_gradient(projection, &access[kDdyX]);
  }

  // The quotient rule, on the components that the face makes s, t and the major axis.
  void project_gradient(const Projection& projection, Value* gradient) {
    const Value x = gradient[0];
    const Value y = gradient[1];
    const Value z = std::exchange(gradient[2], Value());
    const Value is_x = b.alu(Op::kFLt, projection.face, b.real(32, 2));
    const Value is_z = b.alu(Op::kFGe, projection.face, b.real(32, 4));
    const Value is_y = b.alu(Op::kNot, b.alu(Op::kOr, is_x, is_z));
    const Value positive = b.alu(Op::kFGe, projection.major, b.real(32, 0));
    const auto signed_as_face = [&](Value v) { return b.select(positive, v, b.alu(Op::kFNeg, v)); };
    const Value minus_y = b.alu(Op::kFNeg, y);
    const std::array along{
        b.select(is_y, x, signed_as_face(b.select(is_x, b.alu(Op::kFNeg, z), x))),
        b.select(is_y, signed_as_face(z), minus_y)};
    const Value outward = signed_as_face(b.select(is_x, x, b.select(is_z, z, y)));
    const Value shrink = b.alu(Op::kFMul, outward, b.real(32, -2));
    for (unsigned n = 0; n < 2; ++n) {
      const Value numerator = b.alu(Op::kFFma, projection.place[n], shrink, along[n]);
      gradient[n] = b.alu(Op::kFMul, numerator, projection.scale);
    }
  }

  const PipelineState& state_;
  const hw::DescriptorLayout& layout_;
};

}  // namespace

void lower_resources(Shader& shader, const StageContext& context) {
  // The scalar unit reads either kind of buffer, so these may be merged as widely.
  for (Instruction& load : shader.instructions) {
    if (load.op == Op::kLoadBuffer && is_pure(load)) load.op = Op::kLoadUniform;
  }
  const bool is_vertex = shader.info.stage == isa::Stage::kVertex;
  const bool needed = std::ranges::any_of(shader.instructions, [&](const Instruction& each) {
    return is_lowered(each.op) || is_inverse_w(each) ||
           (is_vertex && each.op == Op::kLoadInput &&
            ResourceLowering::default_component(context.state, each.as<Slot>()));
  });
  if (needed) ResourceLowering(shader, context).run();
}

}  // namespace lockstep::compiler::gcn
