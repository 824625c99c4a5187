// Gives each OpVariable its place.
#include <algorithm>

#include "compiler/frontend/context.h"
#include "support/bits.h"

namespace lockstep::compiler::frontend {
namespace {

using Space = Pointer::Space;
using spv::Decoration;
using spv::StorageClass;

constexpr uint32_t kMaxPrivateBytes = 1U << 20;
constexpr uint32_t kMaxSharedBytes = 1U << 20;
constexpr uint32_t kMaxSets = 1U << 16;

// Entries of Context::private_array_of, other than an array's index.
constexpr uint32_t kIndexedStatically = ~uint32_t{0};
constexpr uint32_t kNeedsArray = kIndexedStatically - 1;

bool is_constant(const Module& module, SpirvId id) {
  const Op op = module.definition(id).op();
  return op >= Op::OpConstantTrue && op <= Op::OpSpecConstantOp;
}

// Finds the variables that an index reaches at run time, through access chains and calls.
void find_indexed_variables(Context& c) {
  std::vector<std::vector<SpirvId>> derives_from(c.module.id_bound());
  std::vector<SpirvId> indexed;
  for (const Instruction function : c.module.functions()) {
    for (Instruction in = function; in.op() != Op::OpFunctionEnd; in = in.next()) {
      if (in.op() == Op::OpAccessChain || in.op() == Op::OpInBoundsAccessChain ||
          in.op() == Op::OpCopyObject) {
        derives_from[in[2]].push_back(in[3]);
        for (const SpirvId index : in.from(4)) {
          if (!is_constant(c.module, index)) indexed.push_back(in[3]);
        }
      } else if (in.op() == Op::OpFunctionCall) {
        Instruction parameter = c.module.definition(in[3], Op::OpFunction);
        for (const SpirvId argument : in.from(4)) {
          do parameter = parameter.next();
          while (parameter.op() == Op::OpLine || parameter.op() == Op::OpNoLine);
          if (parameter.op() != Op::OpFunctionParameter) invalid("a call has too many arguments");
          derives_from[parameter[2]].push_back(argument);
        }
      }
    }
  }
  c.private_array_of.assign(c.module.id_bound(), kIndexedStatically);
  while (!indexed.empty()) {
    const SpirvId id = indexed.back();
    indexed.pop_back();
    if (id >= derives_from.size() || c.private_array_of[id] == kNeedsArray) continue;
    c.private_array_of[id] = kNeedsArray;
    indexed.insert(indexed.end(), derives_from[id].begin(), derives_from[id].end());
  }
}

// Vectors and matrices stay in IR variables however they are indexed, and so do arrays that only
// constants index. Each inlined copy of a function uses the same private array.
void place_local(Context& c, SpirvId id, Pointer& pointer) {
  if (pointer.type->has_array && c.private_array_of.empty()) find_indexed_variables(c);
  if (!pointer.type->has_array || c.private_array_of[id] == kIndexedStatically) {
    pointer.offset = c.new_variables(*pointer.type);
    return;
  }
  if (c.private_array_of[id] == kNeedsArray) {
    if (pointer.type->natural_size > kMaxPrivateBytes) {
      refuse("a private array of over {} bytes: use a buffer", kMaxPrivateBytes);
    }
    c.private_array_of[id] = c.info.arrays.size();
    c.info.arrays.push_back({align_up(pointer.type->natural_size, 4U)});
  }
  pointer.space = Space::kPrivate;
  pointer.object = c.private_array_of[id];
}

// An upper bound on the bytes that a type with explicit layout covers.
uint64_t explicit_size(Context& c, const Type& type, uint32_t matrix_stride, bool row_major) {
  c.charge(1);
  if (type.kind == Type::Kind::kArray) return uint64_t{type.array_stride} * type.length;
  if (type.kind == Type::Kind::kMatrix) {
    return uint64_t{matrix_stride} * (row_major ? type.element->length : type.length);
  }
  if (type.kind != Type::Kind::kStruct) return type.natural_size;
  uint64_t size = 0;
  for (const StructMember& m : std::span(type.members, type.length)) {
    size = std::max(size, m.offset + explicit_size(c, *m.type, m.matrix_stride, m.row_major));
  }
  return size;
}

void place_shared(Context& c, Pointer& pointer) {
  if (c.info.stage != isa::Stage::kCompute) invalid("shared memory outside a compute shader");
  const Type& type = *pointer.type;
  pointer.space = Space::kShared;
  // Blocks all start at 0, and so alias.
  pointer.explicit_layout = c.module.decoration(type.id, Decoration::Block).has_value();
  pointer.offset =
      pointer.explicit_layout ? 0 : align_up(c.info.shared_bytes, type.natural_alignment);
  const uint64_t size =
      pointer.explicit_layout ? explicit_size(c, type, 0, false) : type.natural_size;
  if (size > kMaxSharedBytes || pointer.offset + size > kMaxSharedBytes) {
    refuse("over {} bytes of shared memory: use a buffer", kMaxSharedBytes);
  }
  c.info.shared_bytes =
      std::max<uint32_t>(c.info.shared_bytes, align_up(pointer.offset + size, 4U));
}

void place_resource(Context& c, SpirvId id, Space space, Pointer& pointer) {
  pointer.space = space;
  pointer.explicit_layout = true;
  pointer.selects_descriptor = pointer.type->kind == Type::Kind::kArray;
  pointer.in_descriptor_array = pointer.selects_descriptor;
  pointer.access = decorated_access(c.module, id);
  pointer.descriptor = {c.module.decoration(id, Decoration::DescriptorSet).value_or(0),
                        c.module.decoration(id, Decoration::Binding).value_or(0), c.b.u32(0)};
  if (pointer.descriptor.set >= kMaxSets) refuse("descriptor set {}", pointer.descriptor.set);
}

void place_interface(Context& c, Instruction in, bool is_output, Pointer& pointer) {
  std::vector<InterfaceScalar>& all = is_output ? c.outputs : c.inputs;
  const size_t first = all.size();
  append_interface_scalars(c, in, all);
  for (size_t i = first; !is_output && i < all.size(); ++i) {
    c.info.sample_shading |= all[i].barycentric.at == ir::SampleAt::kSample;
  }
  const bool is_own = is_output && c.info.stage != isa::Stage::kControl;
  pointer.space = is_own ? Space::kVariables : is_output ? Space::kPatchOutputs : Space::kInputs;
  pointer.selects_vertex = is_per_vertex(c, in);
  pointer.offset = is_own ? c.new_variables(*pointer.type) : first;
  for (size_t i = first; is_own && i < all.size(); ++i) {
    all[i].variable = ir::Variable(pointer.offset + i - first);
  }
}

}  // namespace

uint8_t decorated_access(const Module& module, SpirvId id, uint32_t member) {
  const auto has = [&](Decoration kind) { return module.decoration(id, kind, member).has_value(); };
  if (has(Decoration::Coherent) || has(Decoration::Volatile)) return ir::kCoherent;
  return has(Decoration::NonWritable) && !has(Decoration::Aliased) ? ir::kReadOnly : 0;
}

void declare_variable(Context& c, Instruction in) {
  const SpirvId id = in[2];
  const auto storage = in.as<StorageClass>(3);
  Pointer pointer{.type = &pointee(c, c.type(in[1]))};
  switch (storage) {
    case StorageClass::Function:
    case StorageClass::Private: place_local(c, id, pointer); break;
    case StorageClass::Input:
    case StorageClass::Output:
      place_interface(c, in, storage == StorageClass::Output, pointer);
      break;
    case StorageClass::Workgroup:
      place_shared(c, pointer);
      return c.define(in, pointer);  // Its initializer can only be null.
    case StorageClass::PushConstant:
      pointer.space = Space::kPush;
      pointer.explicit_layout = true;
      break;
    case StorageClass::Uniform: {
      const bool is_storage =
          c.module.decoration(pointer.type->without_arrays().id, Decoration::BufferBlock)
              .has_value();
      place_resource(c, id, is_storage ? Space::kBuffer : Space::kUniform, pointer);
      break;
    }
    case StorageClass::StorageBuffer: place_resource(c, id, Space::kBuffer, pointer); break;
    case StorageClass::UniformConstant: place_resource(c, id, Space::kOpaque, pointer); break;
    default: refuse("variables of the storage class {}", name(storage));
  }
  c.define(in, pointer);

  if (in.size() > 4) {
    store(c, pointer, c.data(in[4]));
    // Every invocation stores all of it, so none may go on to its own stores yet.
    const ir::Barrier barrier{ir::Scope::kWorkgroup, ir::Scope::kWorkgroup, true, false};
    if (pointer.space == Space::kPatchOutputs)
      c.b.emit(IrOp::kBarrier, 0, ir::Values(), ir::to_immediate(barrier), 0);
  } else if (storage == StorageClass::Function && c.loop_depth > 0 &&
             pointer.space == Space::kVariables) {
    // Or the last iteration's value would be kept alive for this one.
    store(c, pointer,
          c.generate_for(*pointer.type, [&](const Type& t) { return c.b.undef(t.bits); }));
  }
}

void zero_shared_memory(Context& c, uint32_t bytes) {
  ir::Builder& b = c.b;
  const ir::Variable offset = b.variable(32);
  b.store(offset, b.alu_imm(IrOp::kShl, b.system(ir::System::kLocalIndex), 2));
  b.begin_loop();
  const Value here = b.load(offset);
  b.break_if(b.alu_imm(IrOp::kUGe, here, bytes));
  b.emit(IrOp::kStoreShared, 0, {here, b.u32(0)}, ir::to_immediate(ir::Memory{}), 0);
  b.store(offset, b.alu_imm(IrOp::kIAdd, here, 4 * c.info.invocations()));
  b.end_loop();
  const ir::Barrier barrier{ir::Scope::kWorkgroup, ir::Scope::kWorkgroup, true, false};
  b.emit(IrOp::kBarrier, 0, ir::Values(), ir::to_immediate(barrier), 0);
}

}  // namespace lockstep::compiler::frontend
