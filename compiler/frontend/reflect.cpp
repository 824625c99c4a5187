#include "compiler/frontend/reflect.h"

#include <algorithm>

#include "compiler/frontend/usage.h"
#include "compiler/opt/passes.h"

namespace lockstep::compiler::frontend {
namespace {

using Node = BlockLayout::Node;
using spv::Decoration;
using spv::StorageClass;

ScalarType scalar_type(const Type& type) {
  using enum ScalarType::Kind;
  const auto kind = type.kind == Type::Kind::kFloat ? kFloat : type.is_signed ? kSigned : kUnsigned;
  return {kind, std::max<uint8_t>(type.bits, 8)};
}

class LayoutBuilder {
 public:
  explicit LayoutBuilder(Context& context) : c(context) {}

  BlockLayout build(const Type& block) {
    add(block, {});
    return BlockLayout(std::move(nodes_));
  }

 private:
  uint32_t push(Node node) {
    c.charge(1 + node.members.size());
    nodes_.push_back(std::move(node));
    return nodes_.size() - 1;
  }

  uint32_t add_array(uint32_t element, uint32_t count, uint32_t stride) {
    if (stride == 0) invalid("an array or matrix in a block has no stride");
    return push({.element = element, .count = count, .stride = stride});
  }

  uint32_t add(const Type& type, const StructMember& member) {
    switch (type.kind) {
      case Type::Kind::kVector:
        return add_array(add(*type.element, member), type.length, type.element->natural_size);
      case Type::Kind::kMatrix: {
        // In memory's order, so a row-major matrix goes row by row.
        const Type& scalar = type.innermost();
        const uint32_t rows = type.element->length;
        const uint32_t line = add_array(add(scalar, member), member.row_major ? type.length : rows,
                                        scalar.natural_size);
        return add_array(line, member.row_major ? rows : type.length, member.matrix_stride);
      }
      case Type::Kind::kArray:
        return add_array(add(*type.element, member), type.length, type.array_stride);
      case Type::Kind::kStruct: return add_struct(type);
      default: return push({.scalar = scalar_type(type)});
    }
  }

  uint32_t add_struct(const Type& type) {
    Node node;
    for (uint32_t i = 0; i < type.length; ++i) {
      const std::string_view name = c.module.debug_name(type.id, i);
      node.members.push_back({type.members[i].offset, add(*type.members[i].type, type.members[i]),
                              name.empty() ? fmt::format("member{}", i) : std::string(name)});
    }
    std::ranges::sort(node.members, {}, &BlockLayout::Member::offset);
    return push(std::move(node));
  }

  Context& c;
  std::vector<Node> nodes_;
};

DescriptorKind describe_opaque(const Module& module, const Type& type, Binding& binding) {
  if (type.kind == Type::Kind::kSampler) return DescriptorKind::kSampler;
  const bool combined = type.kind == Type::Kind::kSampledImage;
  const Instruction image =
      module.definition(combined ? type.element->id : type.id, Op::OpTypeImage);
  binding.dim = image[3];
  binding.compares = image[4] == 1;
  binding.arrayed = image[5] != 0;
  binding.multisampled = image[6] != 0;
  binding.format = image[8];
  const bool storage = image[7] == 2;
  if (image.as<spv::Dim>(3) == spv::Dim::SubpassData) return DescriptorKind::kInputAttachment;
  if (image.as<spv::Dim>(3) == spv::Dim::Buffer) {
    return storage ? DescriptorKind::kStorageTexelBuffer : DescriptorKind::kUniformTexelBuffer;
  }
  if (combined) return DescriptorKind::kCombinedImageSampler;
  return storage ? DescriptorKind::kStorageImage : DescriptorKind::kSampledImage;
}

Binding describe_binding(Context& c, Instruction variable) {
  const Pointer pointer = c.pointer(variable[2]);
  const Type* type = pointer.type;
  Binding binding{.name = std::string(c.module.debug_name(variable[2])),
                  .set = pointer.descriptor.set,
                  .binding = pointer.descriptor.binding};
  for (; type->kind == Type::Kind::kArray; type = type->element) {
    binding.count = std::min<uint64_t>(uint64_t{binding.count} * type->length, Type::kHuge);
  }
  if (binding.name.empty()) binding.name = c.module.debug_name(type->id);
  if (pointer.space == Pointer::Space::kOpaque) {
    binding.kind = describe_opaque(c.module, *type, binding);
    while (type->element != nullptr) type = type->element;
    if (type->is_scalar()) binding.texel = scalar_type(*type);
  } else {
    const bool uniform = pointer.space == Pointer::Space::kUniform;
    binding.kind = uniform ? DescriptorKind::kUniformBuffer : DescriptorKind::kStorageBuffer;
    binding.layout = LayoutBuilder(c).build(*type);
  }
  return binding;
}

void describe_varyings(Context& c, Instruction variable, std::vector<Varying>& out) {
  std::vector<InterfaceScalar> scalars;
  append_interface_scalars(c, variable, scalars);
  const size_t first = out.size();
  for (const InterfaceScalar& scalar : scalars) {
    if (scalar.built_in || scalar.slot.location >= ir::kUserLocations) continue;
    if (out.size() == first || out.back().location != scalar.slot.location) {
      out.push_back({std::string(c.module.debug_name(variable[2])), scalar.slot.location,
                     scalar.slot.component, 0, scalar_type(*scalar.type)});
    }
    ++out.back().component_count;
  }
}

void describe_variables(Context& c, Reflection& reflection) {
  for (const Instruction in : c.module.globals()) {
    if (in.op() != Op::OpVariable) continue;
    const auto storage = in.as<StorageClass>(3);
    if (storage == StorageClass::Uniform || storage == StorageClass::UniformConstant ||
        storage == StorageClass::StorageBuffer) {
      reflection.bindings.push_back(describe_binding(c, in));
    } else if (storage == StorageClass::PushConstant && c.is_defined(in[2])) {
      // One that is not defined by now is unused, or another entry point's.
      reflection.push_constants = LayoutBuilder(c).build(*c.pointer(in[2]).type);
    }
  }
  for (const SpirvId id : c.entry.interface) {
    const Instruction in = c.module.definition(id, Op::OpVariable);
    const auto storage = in.as<StorageClass>(3);
    if (storage == StorageClass::Input) describe_varyings(c, in, reflection.inputs);
    if (storage == StorageClass::Output) describe_varyings(c, in, reflection.outputs);
  }
}

std::vector<ConstantInfo> describe_constants(const Module& module) {
  using enum ScalarType::Kind;
  std::vector<ConstantInfo> constants;
  for (const Instruction in : module.globals()) {
    if (in.op() < Op::OpSpecConstantTrue || in.op() > Op::OpSpecConstant) continue;
    const std::optional<uint32_t> id = module.decoration(in[2], Decoration::SpecId);
    if (!id) continue;
    const Instruction type = module.definition(in[1]);
    ScalarType scalar;
    if (type.op() != Op::OpTypeBool) {
      scalar = {type.op() == Op::OpTypeFloat ? kFloat
                : type[3] != 0               ? kSigned
                                             : kUnsigned,
                static_cast<uint8_t>(type[2])};
    }
    constants.push_back({*id, scalar});
  }
  return constants;
}

// Each part is cut off where the next begins, so offsets rise even if a module overlaps them.
void visit_scalars(std::span<const Node> nodes, uint32_t index, uint64_t offset, uint64_t size,
                   const std::function<void(uint64_t, ScalarType)>& visit) {
  const Node& node = nodes[index];
  if (node.scalar && offset + node.scalar->bits / 8 <= size) visit(offset, *node.scalar);
  for (size_t i = 0; i < node.members.size(); ++i) {
    const uint64_t end = i + 1 < node.members.size() ? offset + node.members[i + 1].offset : size;
    visit_scalars(nodes, node.members[i].node, offset + node.members[i].offset, std::min(end, size),
                  visit);
  }
  for (uint64_t i = 0; node.stride != 0 && offset < size && (node.count == 0 || i < node.count);
       ++i) {
    visit_scalars(nodes, node.element, offset, std::min(offset + node.stride, size), visit);
    offset += node.stride;
  }
}

}  // namespace

void BlockLayout::for_each_scalar(uint64_t size,
                                  const std::function<void(uint64_t, ScalarType)>& visit) const {
  if (!nodes_.empty()) visit_scalars(nodes_, nodes_.size() - 1, 0, size, visit);
}

Result<ModuleInfo> describe_module(std::span<const uint32_t> words) {
  return attempt([&] {
    const Module module(words);
    ModuleInfo info{.spirv_minor = module.minor_version()};
    for (const EntryPoint& entry : module.entry_points()) {
      info.entry_points.push_back(
          {std::string(entry.name), stage_of(entry.model), name(entry.model)});
    }
    for (const spv::Capability capability : module.capabilities()) {
      info.capabilities.push_back(name(capability));
    }
    info.extensions.assign(module.extensions().begin(), module.extensions().end());
    info.constants = describe_constants(module);
    return info;
  });
}

Result<Reflection> reflect(std::span<const uint32_t> words, isa::Stage stage,
                           std::string_view entry_point,
                           std::span<const Specialization> specialization) {
  return attempt([&] {
    const Module module(words);
    ir::Shader shader;
    Context context(module, module.entry_point(stage, entry_point), shader, specialization);
    translate_entry_point(context);

    Reflection reflection{.stage = stage,
                          .workgroup_size = shader.info.workgroup_size,
                          .shared_bytes = shader.info.shared_bytes};
    describe_variables(context, reflection);
    opt::build_ssa(shader);
    const bool has_addresses =
        std::ranges::count(module.capabilities(),
                           spv::Capability::PhysicalStorageBufferAddresses) != 0;
    trace_usage(shader, has_addresses, reflection);
    return reflection;
  });
}

}  // namespace lockstep::compiler::frontend
