// Pointers: access chains, loads, stores and atomics in every storage class.
#include <algorithm>
#include <numeric>

#include "compiler/frontend/context.h"
#include "support/bits.h"

namespace lockstep::compiler::frontend {
namespace {

using Kind = Type::Kind;
using Space = Pointer::Space;

constexpr uint64_t kMaxAlignment = 16;

bool in_scalars(const Pointer& p) { return p.space <= Space::kInputs; }

void advance(Context& c, Pointer& p, Value index, uint32_t stride, uint32_t length) {
  if (const std::optional<uint64_t> known = c.b.shader().constant(index)) {
    const auto signed_index = static_cast<uint64_t>(sign_extend(*known, c.b.bits(index)));
    // An index out of bounds may give any element, but must not reach another variable.
    p.offset += stride * (in_scalars(p) ? std::min<uint64_t>(*known, length - 1) : signed_index);
    return;
  }
  const Value wide = c.b.convert(IrOp::kSext, p.space == Space::kGlobal ? 64 : 32, index);
  const Value scaled = c.b.alu_imm(IrOp::kIMul, wide, stride);
  p.dynamic = p.dynamic ? c.b.alu(IrOp::kIAdd, p.dynamic, scaled) : scaled;
  p.step = std::gcd(p.step, stride);
  p.reach += uint64_t{stride} * (length - 1);
}

void enter_member(Pointer& p, uint64_t index) {
  const StructMember& member = p.type->member(index);
  p.offset += in_scalars(p)       ? member.first_scalar
              : p.explicit_layout ? member.offset
                                  : member.natural_offset;
  p.matrix_stride = member.matrix_stride;
  p.row_major = member.row_major;
  p.access |= member.access;
  p.type = member.type;
}

// Moves to the first element of a vector, matrix or array. Returns the distance to the next.
uint32_t enter_element(Pointer& p) {
  const Type& outer = *p.type;
  if (!outer.is_sequence()) invalid("an index into type %{}, which has no parts", outer.id);
  p.type = outer.element;
  if (in_scalars(p)) return p.type->scalars;
  if (!p.explicit_layout) return p.type->natural_size;
  if (outer.kind == Kind::kArray) return outer.array_stride;
  if (outer.kind == Kind::kVector) {
    return p.component_stride != 0 ? std::exchange(p.component_stride, 0) : p.type->natural_size;
  }
  if (!p.row_major) return p.matrix_stride;
  p.component_stride = p.matrix_stride;
  return outer.bits / 8;
}

void enter_descriptor(Context& c, Pointer& p, Value index) {
  const Value row = c.b.alu_imm(IrOp::kIMul, p.descriptor.index, p.type->length);
  p.descriptor.index = c.b.alu(IrOp::kIAdd, row, c.b.convert(IrOp::kZext, 32, index));
  p.type = p.type->element;
  p.selects_descriptor = p.type->kind == Kind::kArray;
}

void enter_vertex(Context& c, Pointer& p, Value index) {
  p.vertex = c.b.convert(IrOp::kZext, 32, index);
  p.type = p.type->element;
  p.selects_vertex = false;
}

Pointer vertex_of(Context& c, Pointer p, uint32_t vertex) {
  enter_vertex(c, p, c.b.u32(vertex));
  return p;
}

Value index_value(Context& c, SpirvId id) {
  if (c.type_of(id).kind != Kind::kInt) invalid("index %{} is not an integer", id);
  return c.scalar(id);
}

void step_to_sibling(Context& c, Pointer& p, const Type& pointer_type, Value index) {
  if (c.b.shader().constant(index) == 0) return;
  if (p.space == Space::kBuffer && is_block(c, *p.type)) {
    // It points to one block of an array of descriptors.
    p.descriptor.index =
        c.b.alu(IrOp::kIAdd, p.descriptor.index, c.b.convert(IrOp::kSext, 32, index));
    return;
  }
  if (in_scalars(p)) invalid("OpPtrAccessChain on a logical pointer");
  advance(c, p, index, p.explicit_layout ? pointer_type.array_stride : p.type->natural_size, 0);
}

Pointer access_chain(Context& c, Instruction in, bool has_element) {
  Pointer p = c.pointer(in[3]);
  if (has_element) step_to_sibling(c, p, c.type_of(in[3]), index_value(c, in[4]));
  for (const SpirvId index : in.from(has_element ? 5 : 4)) {
    if (p.selects_descriptor) {
      enter_descriptor(c, p, index_value(c, index));
    } else if (p.selects_vertex) {
      enter_vertex(c, p, index_value(c, index));
    } else if (p.type->kind == Kind::kStruct) {
      enter_member(p, c.constant(index));
    } else {
      const uint32_t length = p.type->length;
      p.element_stride = enter_element(p);
      advance(c, p, index_value(c, index), p.element_stride, length);
    }
  }
  return p;
}

// Emits a load, store or atomic on the scalar or contiguous vector at `p`.
Data access(Context& c, IrOp op, const Pointer& p, ir::Values data, unsigned results,
            ir::AtomicOp atomic = ir::AtomicOp::kAdd) {
  const uint32_t bytes = p.type->innermost().natural_size;
  const uint64_t alignment = uint64_t{1} << std::countr_zero(p.offset | p.step | kMaxAlignment);
  const ir::Memory memory{
      .array = p.object,
      .alignment = static_cast<uint16_t>(std::max<uint64_t>(alignment, bytes)),
      .access = (p.access & ir::kCoherent) != 0 ? uint8_t{ir::kCoherent} : p.access,
      .atomic = atomic,
  };
  std::array<Value, 6> operands{Value(), offset_of(c, p)};
  Value* end = operands.data() + 2;
  for (const Value value : data) {
    if (c.b.bits(value) != 8 * bytes) invalid("a stored value has the wrong type");
    *end++ = value;
  }
  const unsigned bits = results == 0 ? 0 : 8 * bytes;
  const auto emit = [&](Value descriptor) {
    operands[0] = descriptor;
    const ir::Values used(operands.data() + (descriptor ? 0 : 1), end);
    return c.b.emit(op, bits, used, ir::to_immediate(memory), results);
  };
  if (ir::address_operands(op) == 2) return with_buffer(c, p, bits, results, emit);
  const Value first = emit({});
  return c.generate(results, [&](uint32_t i) { return ir::result(first, i); });
}

struct SpaceOps {
  std::optional<IrOp> load;
  std::optional<IrOp> store;
  std::optional<IrOp> atomic;
};

SpaceOps operations(Space space) {
  switch (space) {
    case Space::kPrivate: return {IrOp::kLoadPrivate, IrOp::kStorePrivate};
    case Space::kShared: return {IrOp::kLoadShared, IrOp::kStoreShared, IrOp::kAtomicShared};
    case Space::kPush: return {IrOp::kLoadPush};
    case Space::kUniform: return {IrOp::kLoadUniform};
    case Space::kBuffer: return {IrOp::kLoadBuffer, IrOp::kStoreBuffer, IrOp::kAtomicBuffer};
    case Space::kGlobal: return {IrOp::kLoadGlobal, IrOp::kStoreGlobal, IrOp::kAtomicGlobal};
    default: return {};
  }
}

IrOp allowed(std::optional<IrOp> op, const char* what) {
  if (!op) invalid("{} through a pointer whose storage class forbids it", what);
  return *op;
}

// Calls `visit` for each scalar or contiguous vector under `p`, in the order of a value's scalars.
void for_each_run(Context& c, const Pointer& p, const std::function<void(const Pointer&)>& visit) {
  const Type& type = *p.type;
  if (type.scalars == 0) return;
  if (type.is_scalar() || (type.kind == Kind::kVector && p.component_stride == 0)) return visit(p);
  if (type.is_opaque()) refuse("an image or sampler inside a block");
  for (uint32_t i = 0; i < type.length; ++i) {
    Pointer part = p;
    if (p.selects_descriptor) {
      enter_descriptor(c, part, c.b.u32(i));
    } else if (type.kind == Kind::kStruct) {
      enter_member(part, i);
    } else {
      part.offset += uint64_t{i} * enter_element(part);
    }
    for_each_run(c, part, visit);
  }
}

// Calls `visit` with each amount that a pointer's dynamic part may add.
template <class Visit>
void for_each_candidate(Context& c, const Pointer& p, Visit visit) {
  for (uint64_t extra = 0; extra <= p.reach; extra += std::max(p.step, 1U)) {
    c.charge(p.type->scalars + 1);
    visit(static_cast<uint32_t>(p.offset + extra), c.b.alu_imm(IrOp::kIEq, p.dynamic, extra));
  }
}

void store_selected(Context& c, const Pointer& p, Data data) {
  for_each_candidate(c, p, [&](uint32_t first, Value chosen) {
    for (uint32_t i = 0; i < p.type->scalars; ++i) {
      const Value old = c.b.load(ir::Variable(first + i));
      if (c.b.bits(old) != c.b.bits(data[i])) continue;
      c.store_variable(first + i, c.b.select(chosen, data[i], old));
    }
  });
}

// Other invocations may be writing the elements that are not chosen.
void store_patch_outputs(Context& c, const Pointer& p, Data data) {
  const uint32_t count = p.selects_vertex ? p.type->element->scalars : p.type->scalars;
  if (p.selects_vertex) {
    for (uint32_t n = 0; n < p.type->length; ++n)
      store_patch_outputs(c, vertex_of(c, p, n), data.slice(uint64_t{n} * count, count));
    return;
  }
  const auto store_from = [&](uint32_t first) {
    for (uint32_t i = 0; i < count; ++i) {
      if (!p.dynamic || c.outputs[first + i].type->bits == c.b.bits(data[i]))
        write_patch_output(c, p, first + i, data[i]);
    }
  };
  c.charge(count);
  if (!p.dynamic) return store_from(p.offset);
  for_each_candidate(c, p, [&](uint32_t first, Value chosen) {
    c.b.begin_if(chosen);
    store_from(first);
    c.b.end_if();
  });
}

// Applies the memory operands that start at `word`. Returns the word after them.
uint32_t apply_memory_operands(Instruction in, uint32_t word, Pointer& p) {
  using enum spv::MemoryAccessMask;
  if (word >= in.size()) return word;
  const uint32_t mask = in[word];
  if ((mask & uint32_t(Volatile | MakePointerAvailable | MakePointerVisible)) != 0) {
    p.access |= ir::kCoherent;
  }
  return word + 1 +
         std::popcount(mask & uint32_t(Aligned | MakePointerAvailable | MakePointerVisible));
}

Pointer accessed_pointer(Context& c, Instruction in, uint32_t pointer_word, uint32_t mask_word) {
  Pointer p = c.pointer(in[pointer_word]);
  apply_memory_operands(in, mask_word, p);
  return p;
}

void copy_memory(Context& c, Instruction in) {
  Pointer target = c.pointer(in[1]);
  const uint32_t second_mask = apply_memory_operands(in, 3, target);
  store(c, target, load(c, accessed_pointer(c, in, 2, second_mask < in.size() ? second_mask : 3)));
}

Value array_length(Context& c, Instruction in) {
  Pointer p = c.pointer(in[3]);
  if (p.space != Space::kBuffer) invalid("OpArrayLength outside a storage buffer");
  enter_member(p, in[4]);
  ir::Builder& b = c.b;
  const Value size = with_buffer(c, p, 32, 1, [&](Value descriptor) {
    return b.emit(IrOp::kBufferSize, 32, {descriptor});
  })[0];
  const Value start = offset_of(c, p);
  const Value bytes = b.alu(IrOp::kISub, b.alu(IrOp::kUMax, size, start), start);
  return b.alu_imm(IrOp::kUDiv, bytes, p.type->array_stride);
}

Value pointer_difference(Context& c, Instruction in) {
  const Type& type = c.type_of(in[3]);
  const Pointer p = c.pointer(in[3]);
  const Value end = offset_of(c, p);
  const Value bytes = c.b.alu(IrOp::kISub, end, offset_of(c, c.pointer(in[4])));
  // Where the pointer's type has no stride, the array that it points into has.
  uint32_t stride = type.array_stride != 0 ? type.array_stride : p.element_stride;
  if (!p.explicit_layout || stride == 0) stride = p.type->natural_size;
  // Both lie in one buffer or in shared memory, so 32 bits hold the distance.
  const Value count = c.b.alu_imm(IrOp::kIDiv, c.b.convert(IrOp::kSext, 32, bytes), stride);
  return c.b.convert(IrOp::kSext, c.number_bits(in), count);
}

}  // namespace

const Type& pointee(Context& c, const Type& pointer_type) {
  return c.type(c.module.definition(pointer_type.id, Op::OpTypePointer)[3]);
}

Value offset_of(Context& c, const Pointer& p) {
  const unsigned bits = p.space == Space::kGlobal ? 64 : 32;
  const Value constant = c.b.constant(bits, p.offset & low_bits(bits));
  return p.dynamic ? c.b.alu(IrOp::kIAdd, p.dynamic, constant) : constant;
}

Data select_scalars(Context& c, const Pointer& p, const std::function<Value(uint32_t)>& read) {
  const NewData result = c.new_data(p.type->scalars);
  for (uint32_t i = 0; i < result.size(); ++i) result[i] = read(p.offset + i);
  if (!p.dynamic) return result;
  for_each_candidate(c, p, [&](uint32_t first, Value chosen) {
    for (uint32_t i = 0; first != p.offset && i < result.size(); ++i) {
      // Steps of the common divisor also land on members that no index selects.
      const Value value = read(first + i);
      if (c.b.bits(value) == c.b.bits(result[i])) result[i] = c.b.select(chosen, value, result[i]);
    }
  });
  return result;
}

Data load(Context& c, const Pointer& p) {
  if (p.space == Space::kVariables) {
    return select_scalars(c, p, [&](uint32_t i) { return c.b.load(ir::Variable(i)); });
  }
  if (p.selects_vertex) {
    const uint32_t count = p.type->element->scalars;
    Data vertex;
    return c.generate(p.type->scalars, [&](uint32_t i) {
      if (i % count == 0) vertex = load(c, vertex_of(c, p, i / count));
      return vertex[i % count];
    });
  }
  if (in_scalars(p)) return select_scalars(c, p, [&](uint32_t i) { return read_scalar(c, p, i); });
  const IrOp op = allowed(operations(p.space).load, "a load");
  const NewData result = c.new_data(p.type->scalars);
  uint32_t next = 0;
  for_each_run(c, p, [&](const Pointer& run) {
    for (const Value value : access(c, op, run, {}, run.type->scalars)) {
      result[next++] = run.type->bits == 1 ? c.b.alu_imm(IrOp::kINe, value, 0) : value;
    }
  });
  return result;
}

void store(Context& c, const Pointer& p, Data data) {
  if (p.space == Space::kVariables) {
    return p.dynamic ? store_selected(c, p, data) : c.store_variables(p.offset, *p.type, data);
  }
  if (p.space == Space::kPatchOutputs) return store_patch_outputs(c, p, data);
  const IrOp op = allowed(operations(p.space).store, "a store");
  c.charge(p.type->scalars);
  uint32_t next = 0;
  for_each_run(c, p, [&](const Pointer& run) {
    std::array<Value, 4> values;
    for (uint32_t i = 0; i < run.type->scalars; ++i) {
      const Value value = data[next++];
      values[i] = c.b.bits(value) == 1 ? c.b.select(value, c.b.u32(1), c.b.u32(0)) : value;
    }
    access(c, op, run, ir::Values(values.data(), run.type->scalars), 0);
  });
}

Value atomic(Context& c, const Pointer& p, ir::AtomicOp op, ir::Values data) {
  const bool may_be_wide = op < ir::AtomicOp::kFAdd;
  if (!p.type->is_scalar() || (p.type->bits != 32 && (p.type->bits != 64 || !may_be_wide))) {
    refuse("{}-bit atomics here", p.type->bits);
  }
  if (p.space == Space::kTexel && op >= ir::AtomicOp::kFAdd)
    refuse("float arithmetic in image atomics");
  if (p.space == Space::kTexel) return image_atomic(c, p, op, data);
  return access(c, allowed(operations(p.space).atomic, "an atomic"), p, data, 1, op)[0];
}

bool translate_memory(Context& c, Instruction in) {
  switch (in.op()) {
    case Op::OpVariable: declare_variable(c, in); return true;
    case Op::OpLoad:
      if (const Pointer p = accessed_pointer(c, in, 3, 4); p.space == Space::kOpaque) {
        c.define(in, Handle{p.descriptor, p.descriptor, p.access});
      } else {
        c.define(in, load(c, p));
      }
      return true;
    case Op::OpStore: store(c, accessed_pointer(c, in, 1, 3), c.data(in[2])); return true;
    case Op::OpCopyMemory: copy_memory(c, in); return true;
    case Op::OpAccessChain:
    case Op::OpInBoundsAccessChain: c.define(in, access_chain(c, in, false)); return true;
    case Op::OpPtrAccessChain:
    case Op::OpInBoundsPtrAccessChain: c.define(in, access_chain(c, in, true)); return true;
    case Op::OpImageTexelPointer:
      c.define(
          in, Pointer{.type = &pointee(c, c.type(in[1])), .space = Space::kTexel, .object = in[2]});
      return true;
    case Op::OpArrayLength: c.define(in, array_length(c, in)); return true;
    case Op::OpPtrDiff: c.define(in, pointer_difference(c, in)); return true;
    default: return false;
  }
}

}  // namespace lockstep::compiler::frontend
