// The places of inputs and outputs, and the reading of inputs: interpolation and built-in
// variables.
#include <algorithm>

#include "compiler/frontend/context.h"
#include "compiler/opt/link/links.h"
#include "support/bits.h"

namespace lockstep::compiler::frontend {
namespace {

using ir::System;
using spv::BuiltIn;
using spv::Decoration;

constexpr uint32_t kComponents = 4;

// Walks a variable's type, handing out locations and components.
class LocationWalk {
 public:
  LocationWalk(Context& context, std::vector<InterfaceScalar>& out) : c(context), out_(out) {}

  void walk(const Type& type, SpirvId decorated, uint32_t member, InterfaceScalar scalar) {
    const auto find = [&](Decoration kind) { return c.module.decoration(decorated, kind, member); };
    if (c.has_feedback) follow_feedback(decorated, member, scalar);
    if (const std::optional<uint32_t> built_in = find(Decoration::BuiltIn)) {
      scalar.built_in = static_cast<BuiltIn>(*built_in & 0x7fffffff);
      for_each_scalar(type, [&](const Type& leaf) {
        scalar.type = &leaf;
        add(scalar);
        ++scalar.index;
      });
      return;
    }
    location_ = find(Decoration::Location).value_or(location_);
    scalar.flat |= find(Decoration::Flat).has_value();
    scalar.barycentric.perspective &= !find(Decoration::NoPerspective);
    if (find(Decoration::Centroid)) scalar.barycentric.at = ir::SampleAt::kCentroid;
    if (find(Decoration::Sample)) scalar.barycentric.at = ir::SampleAt::kSample;
    second_color_ |= find(Decoration::Index) == 1U;
    walk_parts(type, find(Decoration::Component).value_or(0), scalar);
  }

 private:
  // An offset starts a capture, which takes in all that lies within what it decorates.
  void follow_feedback(SpirvId decorated, uint32_t member, InterfaceScalar& scalar) {
    const auto find = [&](Decoration kind) { return c.module.decoration(decorated, kind, member); };
    buffer_ = find(Decoration::XfbBuffer).value_or(buffer_);
    stride_ = find(Decoration::XfbStride).value_or(stride_);
    stream_ = find(Decoration::Stream).value_or(stream_);
    const std::optional<uint32_t> offset = find(Decoration::Offset);
    if (!offset || scalar.capture) return;
    scalar.capture.emplace();
    offset_ = *offset;
  }

  void add(InterfaceScalar scalar) {
    if (scalar.capture) {
      const uint32_t buffer = buffer_ + block_;
      const uint32_t bytes = scalar.type->bits / 8;
      if (bytes < 4) refuse("transform feedback of {}-bit values", scalar.type->bits);
      offset_ = align_up(offset_, bytes);
      if (buffer >= isa::kFeedbackBuffers || stream_ >= isa::kStreams || stride_ > UINT16_MAX ||
          uint64_t{offset_} + bytes > stride_) {
        invalid("an output lies outside transform feedback's buffers, streams or stride");
      }
      scalar.capture = {0, static_cast<uint8_t>(buffer), static_cast<uint16_t>(offset_)};
      offset_ += bytes;
      c.info.feedback.strides[buffer] = stride_;
      c.info.feedback.streams[buffer] = stream_;
    }
    out_.push_back(scalar);
  }

  // A structure that holds a double starts and ends at a multiple of eight.
  void align_capture(const Type& type, const InterfaceScalar& scalar) {
    if (scalar.capture && type.kind == Type::Kind::kStruct)
      for_each_scalar(
          type, [&](const Type& leaf) { offset_ = align_up(offset_, leaf.bits == 64 ? 8U : 4U); });
  }

  void walk_parts(const Type& type, uint32_t component, const InterfaceScalar& scalar) {
    if (type.scalars == 0) return;
    if (type.is_scalar() || type.kind == Type::Kind::kVector) return place(type, component, scalar);
    if (type.is_opaque()) invalid("an image or sampler as an input or output");
    align_capture(type, scalar);
    for (uint32_t i = 0; i < type.length; ++i) {
      if (type.kind == Type::Kind::kStruct) {
        walk(*type.members[i].type, type.id, i, scalar);
      } else {
        walk_parts(*type.element, component, scalar);
      }
    }
    align_capture(type, scalar);
    if (c.module.decoration(type.id, Decoration::Block)) ++block_;
  }

  void place(const Type& type, uint32_t component, InterfaceScalar scalar) {
    const uint32_t width = type.bits == 64 ? 2 : 1;
    if (type.bits == 1) invalid("a boolean input or output");
    if (component >= kComponents || component % width != 0)
      invalid("an input or output cannot start at component {}", component);
    scalar.type = &type.innermost();
    for (uint32_t i = 0; i < type.scalars; ++i, component += width) {
      if (component == kComponents) {
        ++location_;
        component = 0;
      }
      if (location_ >= ir::kUserLocations) {
        refuse("location {}: the last is {}", location_, ir::kUserLocations - 1);
      }
      scalar.slot = {static_cast<uint8_t>(second_color_ ? uint32_t{ir::kSecondColor} : location_),
                     static_cast<uint8_t>(component)};
      add(scalar);
    }
    ++location_;
  }

  Context& c;
  std::vector<InterfaceScalar>& out_;
  uint32_t location_ = 0;
  bool second_color_ = false;
  // For transform feedback. Each block of an array goes to the next buffer.
  uint32_t buffer_ = 0;
  uint32_t block_ = 0;
  uint32_t stride_ = 0;
  uint32_t stream_ = 0;
  uint32_t offset_ = 0;
};

ir::Slot distance_slot(uint32_t index, ir::Location first = ir::kClipDistance0) {
  if (index >= ir::kMaxDistances) refuse("over {} clip and cull distances", ir::kMaxDistances);
  return ir::Slot::at(first * kComponents + index);
}

Value interpolate(ir::Builder& b, ir::Slot slot, Value barycentric) {
  return b.emit(IrOp::kInterpolate, 32, {barycentric, ir::result(barycentric, 1)},
                ir::to_immediate(slot));
}

Value plain_barycentric(Context& c, ir::Barycentric kind) {
  return c.b.emit(IrOp::kBarycentric, 32, ir::Values(), ir::to_immediate(kind), 2);
}

// Cull distances follow the clip distances, whether or not this shader reads those.
uint32_t declared_clip_distances(Context& c) {
  std::vector<InterfaceScalar> scalars;
  for (const SpirvId id : c.entry.interface) {
    const Instruction variable = c.module.definition(id, Op::OpVariable);
    if (variable.as<spv::StorageClass>(3) != spv::StorageClass::Input) continue;
    append_interface_scalars(c, variable, scalars);
  }
  return std::ranges::count(scalars, BuiltIn::ClipDistance, &InterfaceScalar::built_in);
}

Value system_component(ir::Builder& b, System first, uint32_t count, uint32_t index) {
  if (index >= count) invalid("a built-in variable has the wrong type");
  return b.system(static_cast<System>(static_cast<uint32_t>(first) + index));
}

Value local_id(Context& c, uint32_t axis) {
  const Value id = system_component(c.b, System::kLocalIdX, 3, axis);
  return c.info.workgroup_size[axis] == 1 ? c.b.u32(0) : id;
}

Value read_built_in(Context& c, BuiltIn built_in, uint32_t index) {
  ir::Builder& b = c.b;
  switch (built_in) {
    case BuiltIn::LocalInvocationId: return local_id(c, index);
    case BuiltIn::GlobalInvocationId: {
      const Value group = system_component(b, System::kWorkgroupIdX, 3, index);
      const Value first = b.alu_imm(IrOp::kIMul, group, c.info.workgroup_size[index]);
      return b.alu(IrOp::kIAdd, first, local_id(c, index));
    }
    case BuiltIn::LocalInvocationIndex: return b.system(System::kLocalIndex);
    case BuiltIn::WorkgroupId: return system_component(b, System::kWorkgroupIdX, 3, index);
    case BuiltIn::NumWorkgroups: return system_component(b, System::kWorkgroupCountX, 3, index);
    case BuiltIn::WorkgroupSize: return b.u32(c.info.workgroup_size[index % 3]);
    case BuiltIn::SubgroupId: return b.system(System::kSubgroupId);
    case BuiltIn::NumSubgroups: return b.system(System::kSubgroupCount);
    case BuiltIn::SubgroupSize: return b.system(System::kSubgroupSize);
    case BuiltIn::SubgroupLocalInvocationId: return b.system(System::kLane);
    case BuiltIn::SubgroupEqMask:
    case BuiltIn::SubgroupGeMask:
    case BuiltIn::SubgroupGtMask:
    case BuiltIn::SubgroupLeMask:
    case BuiltIn::SubgroupLtMask: return subgroup_mask(b, built_in, index);
    case BuiltIn::VertexIndex: return b.system(System::kVertexIndex);
    case BuiltIn::InstanceIndex: return b.system(System::kInstanceIndex);
    case BuiltIn::BaseVertex: return b.system(System::kBaseVertex);
    case BuiltIn::BaseInstance: return b.system(System::kBaseInstance);
    case BuiltIn::DrawIndex: return b.system(System::kDrawIndex);
    case BuiltIn::ViewIndex: return b.system(System::kViewIndex);
    case BuiltIn::DeviceIndex: return b.u32(0);
    case BuiltIn::FragCoord: return system_component(b, System::kFragCoordX, 4, index);
    case BuiltIn::FrontFacing: return b.system(System::kFrontFacing);
    case BuiltIn::SampleId: return b.system(System::kSampleId);
    case BuiltIn::SamplePosition: return system_component(b, System::kSamplePositionX, 2, index);
    case BuiltIn::SampleMask: return index == 0 ? b.system(System::kSampleMaskIn) : b.u32(0);
    case BuiltIn::PointCoord: return system_component(b, System::kPointCoordX, 2, index);
    case BuiltIn::PrimitiveId: return b.system(System::kPrimitiveId);
    case BuiltIn::Layer: return b.system(System::kLayer);
    case BuiltIn::ViewportIndex: return b.system(System::kViewport);
    case BuiltIn::InvocationId: return b.system(System::kInvocationId);
    case BuiltIn::PatchVertices: return b.system(System::kPatchVertices);
    case BuiltIn::TessCoord:
      return index < 2 ? system_component(b, System::kTessCoordX, 2, index)
                       : b.emit(IrOp::kLoadVertex, 32, {b.u32(0)},
                                ir::to_immediate(opt::kThirdCoordinate));
    case BuiltIn::HelperInvocation: return b.emit(IrOp::kIsHelper, 1, ir::Values());
    case BuiltIn::ClipDistance:
      return interpolate(b, distance_slot(index), plain_barycentric(c, {}));
    case BuiltIn::CullDistance:
      return interpolate(b, distance_slot(declared_clip_distances(c) + index),
                         plain_barycentric(c, {}));
    default: refuse("the built-in input {}", name(built_in));
  }
}

bool belongs_to_vertex(BuiltIn built_in) {
  return built_in == BuiltIn::Position || built_in == BuiltIn::PointSize ||
         built_in == BuiltIn::ClipDistance || built_in == BuiltIn::CullDistance;
}

bool is_level(std::optional<BuiltIn> built_in) {
  return built_in == BuiltIn::TessLevelOuter || built_in == BuiltIn::TessLevelInner;
}

Value read_words(Context& c, const Type& type, ir::Slot slot, IrOp op, ir::Values operands) {
  const Value low = c.b.emit(op, 32, operands, ir::to_immediate(slot));
  if (type.bits != 64) return c.b.convert(width_conversion(type), type.bits, low);
  ++slot.component;
  return c.b.emit(IrOp::kPack, 64, {low, c.b.emit(op, 32, operands, ir::to_immediate(slot))});
}

}  // namespace

ir::Slot slot_of(const InterfaceScalar& scalar) {
  if (!scalar.built_in) return scalar.slot;
  const auto component = static_cast<uint8_t>(scalar.index % kComponents);
  switch (*scalar.built_in) {
    case BuiltIn::Position: return {ir::kPosition, component};
    case BuiltIn::PointSize: return {ir::kPointSize};
    case BuiltIn::ClipDistance: return distance_slot(scalar.index);
    case BuiltIn::CullDistance: return distance_slot(scalar.index, ir::kCullDistance0);
    case BuiltIn::TessLevelOuter: return {ir::kOuterLevels, component, true};
    case BuiltIn::TessLevelInner: return {ir::kInnerLevels, component, true};
    case BuiltIn::Layer: return {ir::kLayerOutput};
    case BuiltIn::ViewportIndex: return {ir::kViewportIndex};
    case BuiltIn::PrimitiveId: return ir::kForwardedPrimitiveId;
    case BuiltIn::FragDepth: return {ir::kFragDepth};
    case BuiltIn::FragStencilRefEXT: return {ir::kFragDepth, 1};
    case BuiltIn::SampleMask: return {ir::kSampleMask};
    default: refuse("the built-in output {}", name(*scalar.built_in));
  }
}

IrOp width_conversion(const Type& type) {
  if (type.kind == Type::Kind::kFloat) return IrOp::kF2F;
  return type.is_signed ? IrOp::kSext : IrOp::kZext;
}

bool is_per_vertex(Context& c, Instruction variable) {
  const isa::Stage stage = c.info.stage;
  const bool is_input = variable.as<spv::StorageClass>(3) == spv::StorageClass::Input;
  const Type& type = pointee(c, c.type(variable[1]));
  const bool has_vertices =
      stage == isa::Stage::kControl ||
      (is_input && (stage == isa::Stage::kEvaluation || stage == isa::Stage::kGeometry));
  if (!has_vertices || type.kind != Type::Kind::kArray) return false;
  if (const auto built_in = c.module.decoration(variable[2], Decoration::BuiltIn))
    return belongs_to_vertex(static_cast<BuiltIn>(*built_in & 0x7fffffff));
  return !c.module.decoration(variable[2], Decoration::Patch) &&
         !c.module.decoration(type.without_arrays().id, Decoration::Patch, 0);
}

void append_interface_scalars(Context& c, Instruction variable, std::vector<InterfaceScalar>& out) {
  const Type& whole = pointee(c, c.type(variable[1]));
  const Type& type = is_per_vertex(c, variable) ? *whole.element : whole;
  c.charge(type.scalars);
  LocationWalk(c, out).walk(type, variable[2], Module::kNoMember, {});
}

bool is_interpolated(const Context& c, const InterfaceScalar& input) {
  return c.info.stage == isa::Stage::kFragment && !input.built_in && !input.flat &&
         input.type->kind == Type::Kind::kFloat && input.type->bits != 64;
}

Value read_input(Context& c, const InterfaceScalar& input, Value barycentric) {
  ir::Builder& b = c.b;
  if (input.built_in) return read_built_in(c, *input.built_in, input.index);
  if (is_interpolated(c, input)) {
    if (!barycentric) barycentric = plain_barycentric(c, input.barycentric);
    return b.convert(IrOp::kF2F, input.type->bits, interpolate(b, input.slot, barycentric));
  }
  return read_words(c, *input.type, input.slot, IrOp::kLoadInput, {});
}

Value read_scalar(Context& c, const Pointer& pointer, uint32_t index) {
  const bool is_input = pointer.space == Pointer::Space::kInputs;
  const InterfaceScalar& scalar = (is_input ? c.inputs : c.outputs)[index];
  const bool is_of_patch =
      c.info.stage == isa::Stage::kEvaluation && (!scalar.built_in || is_level(scalar.built_in));
  if (is_input && !pointer.vertex && !is_of_patch) return read_input(c, scalar);
  ir::Slot slot = slot_of(scalar);
  slot.per_patch = !pointer.vertex;
  return read_words(c, *scalar.type, slot, is_input ? IrOp::kLoadVertex : IrOp::kLoadOutput,
                    std::array{pointer.vertex ? pointer.vertex : c.b.u32(0)});
}

}  // namespace lockstep::compiler::frontend
