// Inputs and outputs: locations, interpolation and built-in variables.
#include <algorithm>

#include "compiler/frontend/context.h"

namespace lockstep::compiler::frontend {
namespace {

using ir::System;
using spv::BuiltIn;
using spv::Decoration;

constexpr uint32_t kComponents = 4;
constexpr uint32_t kMaxDistances = 8;

// Walks a variable's type, handing out locations and components.
class LocationWalk {
 public:
  LocationWalk(Context& context, std::vector<InterfaceScalar>& out) : c(context), out_(out) {}

  void walk(const Type& type, SpirvId decorated, uint32_t member, InterfaceScalar scalar) {
    const auto find = [&](Decoration kind) { return c.module.decoration(decorated, kind, member); };
    if (const std::optional<uint32_t> built_in = find(Decoration::BuiltIn)) {
      scalar.built_in = static_cast<BuiltIn>(*built_in & 0x7fffffff);
      for_each_scalar(type, [&](const Type& leaf) {
        scalar.type = &leaf;
        out_.push_back(scalar);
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
  void walk_parts(const Type& type, uint32_t component, const InterfaceScalar& scalar) {
    if (type.scalars == 0) return;
    if (type.is_scalar() || type.kind == Type::Kind::kVector) return place(type, component, scalar);
    if (type.is_opaque()) invalid("an image or sampler as an input or output");
    for (uint32_t i = 0; i < type.length; ++i) {
      if (type.kind == Type::Kind::kStruct) {
        walk(*type.members[i].type, type.id, i, scalar);
      } else {
        walk_parts(*type.element, component, scalar);
      }
    }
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
      out_.push_back(scalar);
    }
    ++location_;
  }

  Context& c;
  std::vector<InterfaceScalar>& out_;
  uint32_t location_ = 0;
  bool second_color_ = false;
};

ir::Slot distance_slot(uint32_t index) {
  if (index >= kMaxDistances) refuse("over {} clip and cull distances", kMaxDistances);
  return {static_cast<uint8_t>(ir::kClipDistance0 + index / kComponents),
          static_cast<uint8_t>(index % kComponents)};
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
    case BuiltIn::HelperInvocation: return b.emit(IrOp::kIsHelper, 1, ir::Values());
    case BuiltIn::ClipDistance:
      return interpolate(b, distance_slot(index), plain_barycentric(c, {}));
    case BuiltIn::CullDistance:
      return interpolate(b, distance_slot(declared_clip_distances(c) + index),
                         plain_barycentric(c, {}));
    default: refuse("the built-in input {}", name(built_in));
  }
}

std::optional<ir::Slot> output_slot(const Context& c, const InterfaceScalar& output) {
  if (!output.built_in) return output.slot;
  switch (*output.built_in) {
    case BuiltIn::Position:
      return ir::Slot{ir::kPosition, static_cast<uint8_t>(output.index % kComponents)};
    case BuiltIn::PointSize: return ir::Slot{ir::kPointSize};
    case BuiltIn::ClipDistance: return distance_slot(output.index);
    case BuiltIn::CullDistance: return distance_slot(c.info.clip_distances + output.index);
    case BuiltIn::Layer: return ir::Slot{ir::kLayerOutput};
    case BuiltIn::ViewportIndex: return ir::Slot{ir::kViewportIndex};
    case BuiltIn::FragDepth: return ir::Slot{ir::kFragDepth};
    case BuiltIn::FragStencilRefEXT: return ir::Slot{ir::kFragDepth, 1};
    case BuiltIn::SampleMask:
      return output.index == 0 ? std::optional(ir::Slot{ir::kSampleMask}) : std::nullopt;
    default: refuse("the built-in output {}", name(*output.built_in));
  }
}

IrOp width_conversion(const Type& type) {
  if (type.kind == Type::Kind::kFloat) return IrOp::kF2F;
  return type.is_signed ? IrOp::kSext : IrOp::kZext;
}

bool is_written(const Context& c, const InterfaceScalar& output) {
  return output.variable.index < c.written.size() && c.written[output.variable.index];
}

// glslang declares both arrays in every vertex shader, so only one that is written counts.
uint8_t distance_count(const Context& c, BuiltIn built_in) {
  uint32_t count = 0;
  bool written = false;
  for (const InterfaceScalar& output : c.outputs) {
    if (output.built_in != built_in) continue;
    ++count;
    written |= is_written(c, output);
  }
  return written ? std::min(count, kMaxDistances) : 0;
}

}  // namespace

void append_interface_scalars(Context& c, Instruction variable, std::vector<InterfaceScalar>& out) {
  const Type& type = pointee(c, c.type(variable[1]));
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
  const auto component = [&](uint8_t n) {
    const ir::Slot slot{input.slot.location, static_cast<uint8_t>(input.slot.component + n)};
    return b.emit(IrOp::kLoadInput, 32, ir::Values(), ir::to_immediate(slot));
  };
  const Value low = component(0);
  if (input.type->bits == 64) return b.emit(IrOp::kPack, 64, {low, component(1)});
  return b.convert(width_conversion(*input.type), input.type->bits, low);
}

void store_outputs(Context& c) {
  ir::Builder& b = c.b;
  c.info.clip_distances = distance_count(c, BuiltIn::ClipDistance);
  c.info.cull_distances = distance_count(c, BuiltIn::CullDistance);
  std::array<bool, ir::kLocationCount * kComponents> stored{};
  const auto store_slot = [&](ir::Slot slot, Value value) {
    if (std::exchange(stored[slot.index()], true)) {
      invalid("two outputs share location {}, component {}", slot.location, slot.component);
    }
    b.emit(IrOp::kStoreOutput, 0, {value}, ir::to_immediate(slot), 0);
  };
  for (const InterfaceScalar& output : c.outputs) {
    const std::optional<ir::Slot> slot =
        is_written(c, output) ? output_slot(c, output) : std::nullopt;
    if (!slot) continue;
    const Value value = b.load(output.variable);
    if (output.type->bits == 64 && !output.built_in) {
      store_slot(*slot, b.convert(IrOp::kTrunc, 32, value));
      store_slot({slot->location, static_cast<uint8_t>(slot->component + 1)},
                 b.convert(IrOp::kHigh, 32, value));
    } else {
      store_slot(*slot, b.convert(width_conversion(*output.type), 32, value));
    }
  }
}

}  // namespace lockstep::compiler::frontend
