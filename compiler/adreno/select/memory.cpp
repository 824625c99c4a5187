#include "compiler/adreno/select/memory.h"

#include <algorithm>

#include "isa/adreno/descriptors.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler::adreno {
namespace {

using ir::AtomicOp;
using ir::Op;

constexpr uint32_t kMaxInlineSlot = 15;
constexpr uint32_t kMaxSlotWithA1 = 255;
constexpr int32_t kMaxElementOffset = 127;
constexpr int32_t kMaxByteOffset = 4095;
constexpr unsigned kMaxOffsetDepth = 6;
// Arrays live in registers while together they take no more than this part of the budget.
constexpr unsigned kArrayShare = 4;

Type access_type(unsigned bits) {
  return bits == 8 ? Type::kU8 : bits == 16 ? Type::kU16 : Type::kU32;
}

// The three families of atomics have their opcodes in the same order, but for two that
// `kAtomicB` lacks.
Opcode atomic_opcode(AtomicOp op, Opcode family) {
  constexpr std::array kLocal{Opcode::kAtomicAdd,    Opcode::kAtomicMin, Opcode::kAtomicMin,
                              Opcode::kAtomicMax,    Opcode::kAtomicMax, Opcode::kAtomicAnd,
                              Opcode::kAtomicOr,     Opcode::kAtomicXor, Opcode::kAtomicXchg,
                              Opcode::kAtomicCmpxchg};
  if (op >= AtomicOp::kFAdd) unsupported("float atomics");
  const uint8_t wanted = chip::info(kLocal[static_cast<unsigned>(op)]).code;
  while (chip::info(family).code != wanted) family = static_cast<Opcode>(code(family) + 1);
  return family;
}

Type atomic_type(AtomicOp op) {
  return op == AtomicOp::kIMin || op == AtomicOp::kIMax ? Type::kS32 : Type::kU32;
}

// A load stays behind the kill that guards its index. Coherent ones keep their own order too.
void order_load(mir::Instruction& load, ir::Memory memory, Ordering ordering) {
  if ((memory.access & ir::kCoherent) != 0) load.writes = ordering;
  load.reads = kCoverage | ((memory.access & ir::kReadOnly) == 0 ? ordering : 0);
}

void order_store(mir::Instruction& store, Ordering ordering) {
  store.writes = ordering;
  store.reads = kCoverage;
}

}  // namespace

// Small slots fit the instruction, larger ones need a1.x, and varying ones a pair of registers.
Operand Memory::texture(Opcode opcode, const Descriptor& image, const Descriptor& given_sampler,
                        const Operand& first, const Operand& second, Fields fields) {
  const bool has_sampler = given_sampler.slot.kind != Operand::kNone;
  const Descriptor sampler =
      has_sampler ? given_sampler : Descriptor{image.base, false, Operand::constant(0)};
  const bool is_known = image.slot.is_constant() && sampler.slot.is_constant();
  const uint32_t largest = is_known ? std::max(image.slot.bits, sampler.slot.bits) : ~0U;
  fields.bindless = true;
  fields.base = image.base;
  Operand slots;
  uint32_t a1_bits = sampler.base;
  bool needs_a1 = image.base != sampler.base;
  if (largest <= kMaxSlotWithA1) {
    needs_a1 |= largest > kMaxInlineSlot;
    const bool swaps = chip::model(e_.context.stage.target).sampler_in_a1;
    a1_bits |= (swaps ? sampler : image).slot.bits << 3;
    fields.texture = needs_a1 && !swaps ? 0 : image.slot.bits;
    fields.sampler = needs_a1 && swaps ? 0 : sampler.slot.bits;
  } else {
    slots = e_.collect(std::array{image.slot, sampler.slot});
    fields.nonuniform = image.nonuniform || sampler.nonuniform;
  }
  Operand a1;
  if (needs_a1) {
    a1 = e_.emit(Opcode::kMov, {b.temp(words(1, kA1))}, {Operand::constant(a1_bits, 2)},
                 {.type = Type::kU16, .source_type = Type::kU16})
             .def();
  }
  // Outside fragment and compute shaders, a sample with gradients is four instructions.
  const Operand result = b.temp(words(std::bit_width(fields.count)));
  mir::Instruction& access =
      e_.emit(opcode, {opcode == Opcode::kSamgq ? result.early_clobber() : result},
              {first, second, slots, a1}, fields);
  // A fetch stays behind the kill that keeps its coordinates in range.
  if (opcode >= Opcode::kIsam && opcode <= Opcode::kIsamm) access.reads = kCoverage;
  return result;
}

void Memory::place_arrays() {
  std::vector<uint8_t> access_bits(shader.info.arrays.size());
  for (const ir::Instruction& access : shader.instructions) {
    if (access.op != Op::kLoadPrivate && access.op != Op::kStorePrivate) continue;
    access_bits[access.as<ir::Memory>().array] |=
        access.op == Op::kLoadPrivate ? access.bits : shader.bits(shader.operands(access).back());
  }
  uint32_t room = target_.files[kVector].budget / kArrayShare;
  arrays_.resize(access_bits.size());
  for (size_t n = 0; n < arrays_.size(); ++n) {
    const uint32_t bytes = align_up(shader.info.arrays[n].bytes, 4U);
    if (access_bits[n] == 32 && bytes <= room) {
      arrays_[n].registers = b.undef(words(bytes / 4));
      room -= bytes;
    } else if (access_bits[n] != 0) {
      if (bytes > chip::kMaxPrivateBytes - target_.array_bytes) {
        unsupported("more than {} bytes of private memory", chip::kMaxPrivateBytes);
      }
      arrays_[n].offset = target_.array_bytes;
      target_.array_bytes += bytes;
    }
  }
}

Descriptor Memory::descriptor(Value value) {
  const auto binding = shader[value].as<ir::Binding>();
  const BindingLayout& layout = e_.context.stage.layout.at(binding.set, binding.binding);
  const unsigned last_base = dynamic_base(chip::model(e_.context.stage.target));
  if (binding.set >= last_base) unsupported("more than {} descriptor sets", last_base);
  const uint32_t offset =
      layout.offset + (binding.use == ir::DescriptorUse::kSampler ? layout.sampler_offset : 0);
  const bool is_dynamic = layout.is_dynamic();
  const uint32_t first = is_dynamic ? layout.dynamic_index : offset / chip::kDescriptorSlotBytes;
  const uint32_t stride = is_dynamic ? 1 : layout.stride / chip::kDescriptorSlotBytes;
  const Value index = shader.operand(value, 0);

  Descriptor result{.base = static_cast<uint8_t>(is_dynamic ? last_base : binding.set),
                    .nonuniform = shader[index].divergent(),
                    .slot = e_.plain(index)};
  if (result.slot.is_constant()) {
    result.slot.bits = first + result.slot.bits * stride;
  } else if (stride != 1) {
    result.slot =
        e_.alu3(Opcode::kMadU24, Operand::constant(stride), result.slot, Operand::constant(first));
  } else if (first != 0) {
    result.slot = e_.alu(Opcode::kAddU, kFull, result.slot, Operand::constant(first));
  }
  return result;
}

// How many low bits are zero because of how the value is made.
unsigned Memory::known_zeros(Value value, unsigned depth) const {
  if (const auto number = shader.constant(value)) return std::countr_zero(*number | 1U << 31);
  const Op op = shader.op(value);
  if (depth == kMaxOffsetDepth || !e_.is(value, op) || shader.operands(value).size() != 2) return 0;
  const Value x = shader.operand(value, 0);
  const Value y = shader.operand(value, 1);
  if (op == Op::kIAdd) return std::min(known_zeros(x, depth + 1), known_zeros(y, depth + 1));
  if (!shader.is_constant(y)) return 0;
  if (op == Op::kShl) return shader[y].immediate % 32;
  return op == Op::kIMul || op == Op::kUMul24 ? known_zeros(y) : 0;
}

// An offset in bytes as one in elements. Scaling an index less is cheaper than scaling it back.
Operand Memory::shifted_down(Value value, unsigned shift) {
  if (shift == 0) return e_.plain(value);
  if (const auto number = shader.constant(value)) {
    return Operand::constant(static_cast<int32_t>(*number) >> shift);
  }
  const uint64_t key = uint64_t{shift} << 48 | value.index;
  if (const Operand* known = e_.recall(key)) return *known;
  if (known_zeros(value) < shift) {
    // Part of an offset may be negative.
    return e_.remember(key,
                       e_.alu(Opcode::kAshrB, kFull, e_.plain(value), Operand::constant(shift)));
  }
  const Value x = shader.operand(value, 0);
  const Value y = shader.operand(value, 1);
  if (shader.op(value) == Op::kShl) {
    const unsigned left = known_zeros(value) - shift;
    if (left == 0) return e_.plain(x);
    return e_.remember(key, e_.alu(Opcode::kShlB, kFull, e_.plain(x), Operand::constant(left)));
  }
  const Operand second = shifted_down(y, shift);
  switch (shader.op(value)) {
    case Op::kIAdd:
      return e_.remember(key, e_.alu(Opcode::kAddU, kFull, shifted_down(x, shift), second));
    case Op::kUMul24: return e_.remember(key, e_.alu(Opcode::kMulU24, kFull, e_.plain(x), second));
    default: return e_.remember(key, e_.multiply(e_.plain(x), UINT32_MAX, second, second.bits));
  }
}

// In units of 1 << shift bytes, with `more` of them added.
Address Memory::address(Value offset, unsigned shift, int32_t max_offset, int32_t more) {
  ir::SplitOffset split = ir::split_offset(shader, offset);
  if (!e_.is(offset, shader.op(offset)) || split.constant % (1 << shift) != 0) split = {offset, 0};
  const int64_t constant = split.constant / (1 << shift) + more;
  const bool fits = constant >= 0 && constant <= max_offset;
  const Operand rest = Operand::constant(fits ? 0 : constant);
  const auto added = static_cast<int32_t>(fits ? constant : 0);
  if (!split.base) return {rest, added};
  const Operand base = shifted_down(split.base, shift);
  return {fits ? base : e_.alu(Opcode::kAddU, kFull, base, rest), added};
}

Operand Memory::address_register(const Operand& index) {
  const Fields fields{.type = Type::kS16, .source_type = Type::kS16};
  const Operand half = index.bytes == 2 ? index : e_.convert(Type::kS16, Type::kU32, index);
  return e_.emit(Opcode::kMov, {b.temp(words(1, kA0))}, {half}, fields).def();
}

Operand Memory::stored_data(Value at) {
  const ir::Values data = data_of(shader, at);
  std::array<Operand, 4> parts;
  for (size_t n = 0; n < data.size(); ++n) parts[n] = e_.plain(data[n]);
  return e_.collect({parts.data(), data.size()});
}

void Memory::access_buffer(Value at) {
  const bool loads = shader.op(at) == Op::kLoadBuffer;
  const auto memory = shader[at].as<ir::Memory>();
  const unsigned bits = component_bits(shader, at);
  if (bits == 8) unsupported("8-bit members of storage buffers");
  const Descriptor buffer = descriptor(shader.operand(at, 0));
  const Address where = address(shader.operand(at, 1), bits == 32 ? 2 : 1, kMaxElementOffset);
  const Operand index = e_.in_register(where.base);
  Fields fields{.offset = static_cast<int16_t>(where.offset), .type = access_type(bits)};

  // What never changes can come through the texture cache.
  if (loads && memory.access == ir::kReadOnly && bits == 32) {
    fields.vector = true;
    fields.count = low_bits(std::bit_width(e_.used_results(at) | 1));
    const Operand result = texture(Opcode::kIsam, buffer, {}, index, {}, fields);
    order_load(b.out->back(), memory, kGlobalMemory);
    return e_.bind_results(at, result);
  }
  fields.base = buffer.base;
  fields.bindless = true;
  fields.nonuniform = buffer.nonuniform;
  const Operand slot = e_.small_or_register(buffer.slot);
  if (loads) {
    fields.count = std::bit_width(e_.used_results(at) | 1);
    const Operand result = b.temp(bits == 32 ? words(fields.count) : kHalf);
    order_load(e_.emit(Opcode::kLdibB, {result}, {index, Operand(), slot}, fields), memory,
               kGlobalMemory);
    return e_.bind_results(at, result);
  }
  const Operand data = stored_data(at);
  fields.count = divide_up(data.bytes, 4);
  order_store(e_.emit(Opcode::kStibB, {}, {index, data, slot}, fields), kGlobalMemory);
}

void Memory::access_array(Value at, const Operand& array) {
  const bool loads = shader.op(at) == Op::kLoadPrivate;
  const int32_t size = array.bytes / 4;
  const unsigned count = loads ? shader[at].results : shader.operands(at).size() - 1;
  const Operand index = address(shader.operand(at, 0), 2, 0).base;
  const bool is_direct = index.is_constant();
  // An index past the end must not reach the registers of other values.
  const uint32_t last = std::max<int32_t>(size - count, 0);
  const Operand a0 =
      is_direct ? Operand()
                : address_register(e_.alu(Opcode::kMinU, kHalf, index, Operand::constant(last)));
  for (unsigned n = 0; n < count; ++n) {
    const int32_t word =
        std::min<int32_t>((is_direct ? std::min(index.bits, last) : 0) + n, size - 1);
    const Operand element = is_direct ? array.slice(4 * word, 4) : array.modified(kRelative);
    const Fields fields{.offset = static_cast<int16_t>(word)};
    if (loads) {
      bind(ir::result(at, n), e_.emit(Opcode::kMov, {b.temp(kFull)}, {element, a0}, fields).def());
    } else {
      const Value data = shader.operand(at, 1 + n);
      e_.emit(Opcode::kMov, {element.update()}, {is_direct ? e_.plain(data) : e_.reg(data), a0},
              fields);
    }
  }
}

void Memory::access_by_address(Value at) {
  const Op op = shader.op(at);
  const auto memory = shader[at].as<ir::Memory>();
  const bool loads = op <= Op::kLoadPrivate;
  const bool is_global = op == Op::kLoadGlobal || op == Op::kStoreGlobal;
  const bool is_private = op == Op::kLoadPrivate || op == Op::kStorePrivate;
  if (is_private && arrays_[memory.array].registers.is_value()) {
    return access_array(at, arrays_[memory.array].registers);
  }
  const Ordering ordering = is_global ? kGlobalMemory : is_private ? kPrivateMemory : kLocalMemory;
  const Value offset = shader.operand(at, 0);
  const Address where =
      is_global ? Address{e_.plain(offset)}
                : address(offset, 0, kMaxByteOffset, is_private ? arrays_[memory.array].offset : 0);
  const Operand base = e_.in_register(where.base);
  const unsigned bits = component_bits(shader, at);
  Fields fields{.offset = static_cast<int16_t>(where.offset), .type = access_type(bits)};
  // GS has its inputs in a part of local memory with instructions of its own.
  const auto* vertex = std::get_if<chip::VertexState>(&e_.context.program.state);
  const bool is_of_gs =
      vertex != nullptr && vertex->chains_to.value_or(vertex->stage) == isa::Stage::kGeometry;
  if (loads) {
    const Opcode opcode = is_global    ? Opcode::kLdg
                          : is_private ? Opcode::kLdp
                          : is_of_gs   ? Opcode::kLdlw
                                       : Opcode::kLdl;
    fields.count = std::bit_width(e_.used_results(at) | 1);
    const Operand result = b.temp(bits == 32 ? words(fields.count) : kHalf);
    order_load(e_.emit(opcode, {result}, {base}, fields), memory, ordering);
    return e_.bind_results(at, result);
  }
  const Opcode opcode = is_global    ? Opcode::kStg
                        : is_private ? Opcode::kStp
                        : is_of_gs   ? Opcode::kStlw
                                     : Opcode::kStl;
  const Operand data = stored_data(at);
  fields.count = divide_up(data.bytes, 4);
  order_store(e_.emit(opcode, {}, {base, data}, fields), ordering);
}

// The result comes back in the first register of the data.
Operand Memory::descriptor_atomic(AtomicOp op, const Descriptor& resource, const Operand& where,
                                  Value data, Value compared, Fields fields) {
  fields.type = atomic_type(op);
  fields.base = resource.base;
  fields.bindless = true;
  fields.nonuniform = resource.nonuniform;
  const std::array parts{Operand::undefined(4), e_.plain(data),
                         compared ? e_.plain(compared) : Operand()};
  const Operand vector = e_.collect({parts.data(), compared ? 3U : 2U});
  const Operand result = b.temp(words(vector.bytes / 4));
  const Operand slot = e_.small_or_register(resource.slot);
  order_store(e_.emit(atomic_opcode(op, Opcode::kAtomicBAdd), {result.tied(1)},
                      {where, vector, slot}, fields),
              kGlobalMemory);
  return result;
}

void Memory::select_atomic(Value at) {
  const Op op = shader.op(at);
  const AtomicOp atomic = shader[at].as<ir::Memory>().atomic;
  const ir::Values operands = shader.operands(at).subspan(ir::address_operands(op) - 1);
  const Value compared = operands.size() > 2 ? operands[2] : Value();
  if (shader.bits(operands[1]) != 32) unsupported("atomics that are not 32 bits wide");
  if (op == Op::kAtomicBuffer) {
    const Descriptor buffer = descriptor(shader.operand(at, 0));
    const Operand index = e_.in_register(shifted_down(operands[0], 2));
    return e_.bind_results(at, descriptor_atomic(atomic, buffer, index, operands[1], compared, {}));
  }
  const Operand where = e_.reg(operands[0]);
  const Operand data = compared ? e_.collect(std::array{e_.plain(operands[1]), e_.plain(compared)})
                                : e_.reg(operands[1]);
  const bool is_global = op == Op::kAtomicGlobal;
  const Opcode opcode = atomic_opcode(atomic, is_global ? Opcode::kAtomicGAdd : Opcode::kAtomicAdd);
  bind(at, b.temp(kFull));
  order_store(e_.emit(opcode, {bound(at)}, {where, data}, {.type = atomic_type(atomic)}),
              is_global ? kGlobalMemory : kLocalMemory);
}

// It writes three registers, whatever is asked.
Operand Memory::resource_size(const Descriptor& resource, unsigned dimensions) {
  const Fields fields{.dimensions = static_cast<uint8_t>(dimensions),
                      .base = resource.base,
                      .bindless = true,
                      .nonuniform = resource.nonuniform};
  const Operand slot = e_.small_or_register(resource.slot);
  return e_.emit(Opcode::kResinfoB, {b.temp(words(3))}, {Operand(), Operand(), slot}, fields).def();
}

void Memory::select_barrier(Value at) {
  constexpr uint8_t kAllMemory = kGlobalMemory | kLocalMemory;
  const auto barrier = shader[at].as<ir::Barrier>();
  if (barrier.shared || barrier.global) {
    e_.emit(Opcode::kFence, {}, {}, {.global = barrier.global, .local = barrier.global}).writes =
        kAllMemory;
  }
  // Where a chip has this cache, a fence alone does not show what other workgroups wrote.
  if (barrier.global && barrier.memory > ir::Scope::kWorkgroup &&
      chip::model(e_.context.stage.target).has(Opcode::kCcinv))
    e_.emit(Opcode::kCcinv, {}, {}, {}).writes = kAllMemory;
  if (barrier.execution >= ir::Scope::kWorkgroup && shader.info.stage == isa::Stage::kCompute) {
    e_.emit(Opcode::kBar, {}, {}, {.global = true}).writes = kAllMemory;
  }
}

}  // namespace lockstep::compiler::adreno
