#include "compiler/gcn/select/memory.h"

#include <algorithm>
#include <utility>

#include "compiler/ir/range.h"
#include "isa/gcn/descriptors.h"
#include "support/bits.h"

namespace lockstep::compiler::gcn {
namespace {

using enum Opcode;
using ir::Op;
using Kind = SuppliedWord::Kind;

constexpr int64_t kMaxVectorOffset = 4095;
constexpr int64_t kMaxSharedOffset = 65535;
constexpr int64_t kMaxScalarOffset = (1 << 20) - 1;

// Each family's loads and stores: a byte, a half, and then from one to four words.
struct Family {
  std::array<Opcode, 3> loads;
  std::array<Opcode, 3> stores;
};
constexpr Family kBuffer{{buffer_load_ubyte_d16, buffer_load_short_d16, buffer_load_dword},
                         {buffer_store_byte, buffer_store_short, buffer_store_dword}};
constexpr Family kGlobal{{global_load_ubyte_d16, global_load_short_d16, global_load_dword},
                         {global_store_byte, global_store_short, global_store_dword}};
constexpr Family kScratch{{scratch_load_ubyte_d16, scratch_load_short_d16, scratch_load_dword},
                          {scratch_store_byte, scratch_store_short, scratch_store_dword}};
constexpr Family kShared{{ds_read_u8_d16, ds_read_u16_d16, ds_read_b32},
                         {ds_write_b8, ds_write_b16, ds_write_b32}};

// By ir::AtomicOp.
constexpr Opcode kSharedAtomics[][4] = {
    {ds_add_u32, ds_add_rtn_u32, ds_add_u64, ds_add_rtn_u64},
    {ds_min_i32, ds_min_rtn_i32, ds_min_i64, ds_min_rtn_i64},
    {ds_min_u32, ds_min_rtn_u32, ds_min_u64, ds_min_rtn_u64},
    {ds_max_i32, ds_max_rtn_i32, ds_max_i64, ds_max_rtn_i64},
    {ds_max_u32, ds_max_rtn_u32, ds_max_u64, ds_max_rtn_u64},
    {ds_and_b32, ds_and_rtn_b32, ds_and_b64, ds_and_rtn_b64},
    {ds_or_b32, ds_or_rtn_b32, ds_or_b64, ds_or_rtn_b64},
    {ds_xor_b32, ds_xor_rtn_b32, ds_xor_b64, ds_xor_rtn_b64},
    {ds_wrxchg_rtn_b32, ds_wrxchg_rtn_b32, ds_wrxchg_rtn_b64, ds_wrxchg_rtn_b64},
    {ds_cmpst_b32, ds_cmpst_rtn_b32, ds_cmpst_b64, ds_cmpst_rtn_b64},
    {ds_add_f32, ds_add_rtn_f32},
    {ds_min_f32, ds_min_rtn_f32},
    {ds_max_f32, ds_max_rtn_f32},
};

unsigned component_count(const ir::Shader& shader, ir::Value at) {
  return shader.bits(at) != 0 ? shader[at].results : data_of(shader, at).size();
}

Opcode access_opcode(const Family& family, const ir::Shader& shader, ir::Value at) {
  const auto& opcodes = shader.bits(at) != 0 ? family.loads : family.stores;
  return opcodes[component_bits(shader, at) / 16] +
         static_cast<int>(component_count(shader, at) - 1);
}

// The part of an offset that an instruction can hold. Where the chip's sum does not wrap, the base
// must be known not to be negative.
ir::SplitOffset split_within(const ir::Shader& shader, ir::Value offset, int64_t limit,
                             bool wraps) {
  const ir::SplitOffset split = ir::split_offset(shader, offset);
  const bool fits = split.constant >= 0 && split.constant <= limit &&
                    (wraps || !split.base || ir::upper_bound(shader, split.base) <= INT32_MAX);
  return fits ? split : ir::SplitOffset{offset, 0};
}

}  // namespace

Operand Memory::user_item(Kind kind, Table table, uint32_t offset) const {
  for (size_t n = 0; n < user_items.size(); ++n) {
    const SuppliedWord& first = user_items[n].first;
    if (first.kind == kind && first.table == table && first.value == offset)
      return user_operands[n];
  }
  return {};
}

Operand Memory::table_address(Table table) {
  const Operand address = user_item(Kind::kAddressLow, table, 0);
  return address.bytes == 8 ? address : v_.join(address, Operand::constant(kTableAddressHigh));
}

Operand Memory::load_descriptor(Table table, uint32_t offset, uint32_t bytes,
                                const Operand& index) {
  const Operand passed = user_item(Kind::kContents, table, offset);
  if (is_present(passed) && !is_present(index)) return passed;
  Operand extra = index;
  if (offset > kMaxScalarOffset) {
    const Operand far = Operand::constant(std::exchange(offset, 0));
    extra = is_present(index) ? e_.scalar(s_add_u32, index, far) : e_.to_sgpr(far);
  }
  const Operand base = table_address(table);
  const Operand descriptor = b.temp(sgprs(bytes));
  emit(b, bytes == 16 ? s_load_dwordx4 : s_load_dwordx8, {descriptor}, {{}, {}, base, extra})
      .set_fields(Fields{.imm = static_cast<int32_t>(offset)});
  return descriptor;
}

void Memory::select_descriptor(Value at) {
  const DescriptorPlace place = locate_descriptor(v_.context.layout, shader[at].as<ir::Binding>());
  if (place.inline_block_bytes != 0) {
    const hw::BufferDescriptor words = hw::encode_buffer(
        {isa::GpuAddress{uint64_t{kTableAddressHigh} << 32}, place.inline_block_bytes}, e_.model);
    const Operand set = user_item(Kind::kAddressLow, place.table, 0).slice(0, 4);
    const std::array parts{e_.scalar(s_add_u32, set, Operand::constant(place.offset)),
                           Operand::constant(words[1]), Operand::constant(words[2]),
                           Operand::constant(words[3])};
    return bind(at, b.collect(sgprs(kBufferDescriptorBytes), parts));
  }
  if (const auto index = shader.constant(shader.operand(at, 0))) {
    const uint32_t element = std::min<uint64_t>(*index, place.last_element);
    return bind(at,
                load_descriptor(place.table, place.offset + element * place.stride, place.bytes));
  }
  const Operand offset =
      e_.scalar(s_mul_i32, e_.to_scalar(v_.get(at, 0)), Operand::constant(place.stride));
  bind(at, load_descriptor(place.table, place.offset, place.bytes, offset));
}

bool Memory::select_user_push_constants(Value at) {
  const auto offset = shader.constant(shader.operand(at, 0));
  if (!offset || shader.bits(at) != 32) return false;
  for (unsigned n = 0; n < shader[at].results; ++n) {
    const Operand word = user_item(Kind::kContents, Table::kPushConstants, *offset + 4 * n);
    if (!is_present(word)) return false;
    bind(ir::result(at, n), word);
  }
  return true;
}

// Sizes are powers of two. A buffer may be read past what is wanted, since its range is checked.
void Memory::select_scalar_load(Value at, Operand base) {
  const bool is_buffer = base.bytes == kBufferDescriptorBytes;
  const bool is_global = !is_present(base);
  const ir::SplitOffset offset =
      split_within(shader, shader.operands(at).back(), kMaxScalarOffset - 64, is_global);
  Operand extra = offset.base ? e_.to_sgpr(v_.get(offset.base)) : Operand();
  if (is_global)
    base = offset.base ? std::exchange(extra, {}) : e_.to_sgpr(Operand::constant(0, 8));
  for (unsigned first = 0; first < shader[at].results;) {
    const unsigned left = shader[at].results - first;
    const unsigned words = is_buffer ? std::bit_ceil(left) : std::bit_floor(left);
    const Operand loaded = b.temp(sgprs(words * 4));
    emit(b, (is_buffer ? s_buffer_load_dword : s_load_dword) + std::countr_zero(words), {loaded},
         {{}, {}, base, extra})
        .set_fields(Fields{.imm = static_cast<int32_t>(offset.constant + 4 * first)});
    std::array<Operand, 16> parts{loaded};
    if (words > 1) b.split(loaded, sgprs(4), {parts.data(), std::min(words, left)});
    for (unsigned n = 0; n < std::min(words, left); ++n) bind(ir::result(at, first++), parts[n]);
  }
}

void Memory::select_memory(Value at) {
  const ir::Instruction& access = shader[at];
  const bool is_scalar_load = ir::is_pure(access) && !access.divergent() && access.bits == 32;
  const ir::AtomicOp atomic = access.as<ir::Memory>().atomic;
  const bool is_wide = access.bits == 64;
  switch (access.op) {
    case Op::kLoadPush:
      if (select_user_push_constants(at)) return;
      if (is_scalar_load) return select_scalar_load(at, table_address(Table::kPushConstants));
      return emit_access(at, access_opcode(kGlobal, shader, at), flat_address(at), 0);
    case Op::kLoadUniform:
    case Op::kLoadBuffer:
    case Op::kStoreBuffer:
      if (is_scalar_load) return select_scalar_load(at, v_.get(at, 0));
      return emit_access(at, access_opcode(kBuffer, shader, at), buffer_address(at), kDeviceMemory);
    case Op::kLoadGlobal:
    case Op::kStoreGlobal:
      if (is_scalar_load) return select_scalar_load(at, {});
      return emit_access(at, access_opcode(kGlobal, shader, at), flat_address(at), kDeviceMemory);
    case Op::kLoadPrivate:
    case Op::kStorePrivate:
      return emit_access(at, access_opcode(kScratch, shader, at), flat_address(at), kPrivateMemory);
    case Op::kLoadShared:
    case Op::kStoreShared:
      if (component_count(shader, at) > 1) return select_shared_words(at);
      return emit_access(at, access_opcode(kShared, shader, at),
                         shared_address(at, kMaxSharedOffset), kSharedMemory);
    case Op::kAtomicBuffer:
      return emit_atomic(
          at, atomic_opcode(is_wide ? buffer_atomic_swap_x2 : buffer_atomic_swap, atomic),
          buffer_address(at), data_of(shader, at));
    case Op::kAtomicGlobal:
      return emit_atomic(
          at, atomic_opcode(is_wide ? global_atomic_swap_x2 : global_atomic_swap, atomic),
          flat_address(at), data_of(shader, at));
    default: return select_shared_atomic(at);
  }
}

Address Memory::buffer_address(Value at) {
  const Value whole = shader.operand(at, 1);
  const Value base = ir::split_offset(shader, whole).base;
  const bool per_lane = base && !v_.is_scalar(base);
  const ir::SplitOffset offset = split_within(shader, whole, kMaxVectorOffset, per_lane);
  Address address{{Operand(), Operand(), v_.get(at, 0), Operand::constant(0)},
                  {.imm = static_cast<int32_t>(offset.constant)}};
  if (per_lane) {
    address.slots[hw::kAddress] = v_.in_vgpr(offset.base);
    address.fields.flags = hw::kOffen;
  } else if (offset.base) {
    address.slots[hw::kExtra] = e_.to_sgpr(v_.get(offset.base));
  }
  return address;
}

Address Memory::flat_address(Value at) {
  const Op op = shader.op(at);
  const Value whole = shader.operand(at, 0);
  const ir::SplitOffset offset =
      split_within(shader, whole, kMaxVectorOffset, shader.bits(whole) == 64);
  Address address{.fields = {.imm = static_cast<int32_t>(offset.constant)}};
  Operand base = offset.base ? v_.get(offset.base) : Operand::constant(0, shader.bits(whole) / 8);
  if (op == Op::kLoadPush) {
    address.slots[hw::kBase] = table_address(Table::kPushConstants);
  } else if (op == Op::kLoadPrivate || op == Op::kStorePrivate) {
    const uint32_t start = array_offsets_[shader[at].as<ir::Memory>().array];
    if (start + offset.constant <= kMaxVectorOffset) {
      address.fields.imm += static_cast<int32_t>(start);
    } else if (is_vector(base)) {
      base = e_.vector(v_add_u32, 4, {Operand::constant(start), base});
    } else {
      base = e_.scalar(s_add_u32, Operand::constant(start), base);
    }
    if (!is_vector(base)) {
      address.slots[hw::kBase] = e_.to_sgpr(base);
      return address;
    }
  } else if (base.is_value() && !is_vector(base)) {
    address.slots[hw::kBase] = std::exchange(base, Operand::constant(0));
  }
  address.slots[hw::kAddress] = e_.to_vgpr(base);
  return address;
}

Address Memory::shared_address(Value at, uint32_t reach) {
  const ir::SplitOffset offset = split_within(shader, shader.operand(at, 0), reach, true);
  return {{e_.to_vgpr(offset.base ? v_.get(offset.base) : Operand::constant(0))},
          {.imm = static_cast<int32_t>(offset.constant)}};
}

// Wide accesses need their own alignment. Failing that, two words go as a pair with an offset each.
void Memory::select_shared_words(Value at) {
  constexpr Opcode kLoads[] = {ds_read_b32, ds_read_b64, ds_read_b96, ds_read_b128};
  constexpr Opcode kStores[] = {ds_write_b32, ds_write_b64, ds_write_b96, ds_write_b128};
  constexpr uint32_t kMaxPairOffset = 255 * 4;
  const bool loads = shader.bits(at) != 0;
  const unsigned count = component_count(shader, at);
  const unsigned alignment = shader[at].as<ir::Memory>().alignment;
  if (alignment >= std::bit_ceil(count * 4)) {
    return emit_access(at, (loads ? kLoads : kStores)[count - 1],
                       shared_address(at, kMaxSharedOffset), kSharedMemory);
  }
  const Address address = shared_address(at, kMaxPairOffset - 4 * count);
  for (unsigned first = 0; first < count; first += 2) {
    const bool is_pair = first + 1 < count;
    const int32_t word = address.fields.imm / 4 + static_cast<int32_t>(first);
    const Fields fields{.imm = is_pair ? word | (word + 1) << 8 : word * 4};
    const Operand base = address.slots[hw::kAddress];
    if (!loads) {
      const ir::Values data = data_of(shader, at).subspan(first);
      emit(b, is_pair ? ds_write2_b32 : ds_write_b32, {},
           {base, v_.in_vgpr(data[0]), is_pair ? v_.in_vgpr(data[1]) : Operand()})
          .set_fields(fields)
          .writes = kSharedMemory;
      continue;
    }
    const Operand loaded = b.temp(vgprs(is_pair ? 8 : 4));
    emit(b, is_pair ? ds_read2_b32 : ds_read_b32, {loaded}, {base}).set_fields(fields).reads =
        kSharedMemory;
    std::array parts{loaded, loaded};
    if (is_pair) b.split(loaded, vgprs(4), parts);
    for (unsigned n = 0; n < (is_pair ? 2 : 1); ++n) bind(ir::result(at, first + n), parts[n]);
  }
}

void Memory::emit_access(Value at, Opcode opcode, Address address, uint8_t memory) {
  const ir::Instruction& access = shader[at];
  const bool coherent = (access.as<ir::Memory>().access & ir::kCoherent) != 0;
  if (coherent && memory == kDeviceMemory) address.fields.flags |= hw::kGlc;
  if (access.bits == 0) {
    address.slots[hw::kData] = v_.collect_vgprs(data_of(shader, at));
    b.emit(static_cast<uint16_t>(opcode), {}, address.slots).set_fields(address.fields).writes =
        memory;
    return;
  }
  const Operand loaded = b.temp(vgprs(access.results * access.bits / 8));
  mir::Instruction& load = b.emit(static_cast<uint16_t>(opcode), {&loaded, 1}, address.slots);
  load.set_fields(address.fields);
  if (!ir::is_pure(access)) (coherent ? load.writes : load.reads) = memory;
  v_.bind_results(at, loaded);
}

// The families number their atomics alike.
Opcode Memory::atomic_opcode(Opcode swap, ir::AtomicOp op) {
  constexpr Opcode kByOp[] = {buffer_atomic_add,    buffer_atomic_smin, buffer_atomic_umin,
                              buffer_atomic_smax,   buffer_atomic_umax, buffer_atomic_and,
                              buffer_atomic_or,     buffer_atomic_xor,  buffer_atomic_swap,
                              buffer_atomic_cmpswap};
  if (op >= ir::AtomicOp::kFAdd) unsupported("float arithmetic in atomics outside shared memory");
  return swap +
         (static_cast<int>(kByOp[static_cast<int>(op)]) - static_cast<int>(buffer_atomic_swap));
}

void Memory::emit_atomic(Value at, Opcode opcode, Address address, ir::Values data) {
  const Operand operands = address.slots[hw::kData] = v_.collect_vgprs(data);
  const bool returns = use_counts[at.index] != 0;
  const bool replaces_data = !hw::is_flat_family(hw::info(opcode).encoding);
  const Operand before = b.temp(vgprs(replaces_data ? operands.bytes : shader.bits(at) / 8));
  const Operand def = replaces_data ? before.tied(hw::kData) : before;
  if (returns) address.fields.flags |= hw::kGlc;
  b.emit(static_cast<uint16_t>(opcode), {&def, returns ? 1U : 0U}, address.slots)
      .set_fields(address.fields)
      .writes = kDeviceMemory;
  if (returns) v_.bind_results(at, before);
}

void Memory::select_shared_atomic(Value at) {
  const ir::AtomicOp op = shader[at].as<ir::Memory>().atomic;
  const bool returns = use_counts[at.index] != 0 || op == ir::AtomicOp::kExchange;
  const Opcode opcode = kSharedAtomics[static_cast<int>(op)][(shader.bits(at) == 64) * 2 + returns];
  Address address = shared_address(at, kMaxSharedOffset);
  const ir::Values data = data_of(shader, at);
  const bool compares_first = e_.model.lds_compares_first;
  address.slots[1] = v_.in_vgpr(compares_first ? data.back() : data[0]);
  if (data.size() == 2) address.slots[2] = v_.in_vgpr(compares_first ? data[0] : data[1]);
  bind(at, b.temp(vgprs(shader.bits(at) / 8)));
  b.emit(static_cast<uint16_t>(opcode), {&bound(at), returns ? 1U : 0U}, address.slots)
      .set_fields(address.fields)
      .writes = kSharedMemory;
}

void emit_fence(mir::Builder& b, hw::Wait wait, const hw::Model& model, uint8_t ordered) {
  emit(b, s_waitcnt, {}, {}).set_fields(Fields{.imm = wait.pack(model)}).writes = ordered;
  if (wait.vs == 0 && model.has_store_counter)
    emit(b, s_waitcnt_vscnt, {}, {Operand::special(code(hw::Operand::kNull))}).writes = ordered;
}

// Where a workgroup shares one vector cache, that keeps its accesses in order, and only device
// scope waits for them. Otherwise a wave must also forget what its own cache holds.
void Memory::select_barrier(Value at) {
  const auto barrier = shader[at].as<ir::Barrier>();
  const bool has_other_waves = shader.info.invocations() > hw::kWaveSize;
  const bool meets = barrier.execution >= ir::Scope::kWorkgroup && has_other_waves;
  hw::Wait wait;
  const bool crosses_caches = barrier.global && barrier.memory >= ir::Scope::kWorkgroup &&
                              has_other_waves && e_.model.workgroups_span_caches;
  if (crosses_caches || (barrier.global && barrier.memory == ir::Scope::kDevice))
    wait.vm = wait.vs = 0;
  if (meets || (barrier.shared && barrier.memory >= ir::Scope::kWorkgroup && has_other_waves)) {
    wait.lgkm = 0;
  }
  constexpr uint8_t kOrdered = kDeviceMemory | kSharedMemory;
  emit_fence(b, wait, e_.model, kOrdered);
  if (meets) emit(b, s_barrier, {}, {}).writes = kOrdered;
  if (crosses_caches) emit(b, buffer_gl0_inv, {}, {}).writes = kOrdered;
}

}  // namespace lockstep::compiler::gcn
