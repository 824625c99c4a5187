#include "compiler/gen/select/memory.h"

#include <algorithm>

#include "support/bits.h"

namespace lockstep::compiler::gen {
namespace {

using isa::gen::DataMessage;
using isa::gen::DataOp;
using Kind = SuppliedWord::Kind;

// Stands for the first dword of private memory, until that is known.
constexpr SuppliedWord kPrivateBasePlaceholder{.descriptor = 2};

bool is_any(Op op, Op a, Op b, Op c) { return op == a || op == b || op == c; }
bool is_atomic(Op op) {
  return is_any(op, Op::kAtomicBuffer, Op::kAtomicGlobal, Op::kAtomicShared);
}
bool is_private(Op op) { return op == Op::kLoadPrivate || op == Op::kStorePrivate; }

// All but its width and its surface. `results` is how many are wanted.
DataMessage data_message(const ir::Shader& shader, Value at, unsigned results) {
  const Op op = shader.op(at);
  const ir::Values data = data_of(shader, at);
  const unsigned bits = component_bits(shader, at);
  DataMessage message{
      .write = !data.empty() && !is_atomic(op),
      .channels = static_cast<uint8_t>(low_bits(data.empty() ? results : data.size())),
      .bytes = static_cast<uint16_t>(bits / 8),
      .returns = results != 0,
      .a64 = is_any(op, Op::kLoadGlobal, Op::kStoreGlobal, Op::kAtomicGlobal)};
  if (is_atomic(op)) {
    const ir::AtomicOp atomic = shader[at].as<ir::Memory>().atomic;
    const bool counts = atomic == ir::AtomicOp::kAdd && shader.constant(data[0]) == 1;
    message.op = atomic >= ir::AtomicOp::kFAdd ? DataOp::kFloatAtomic : DataOp::kUntypedAtomic;
    message.atomic = counts ? isa::gen::AtomicOp::kIncrement : atomic_operation(atomic);
  } else if (bits < 32) {
    message.op = DataOp::kByteScattered;
  } else if (is_private(op)) {
    message.op = DataOp::kDwordScattered;
  }
  return message;
}

}  // namespace

isa::gen::AtomicOp atomic_operation(ir::AtomicOp op) {
  using enum isa::gen::AtomicOp;
  constexpr std::array kOperations{kAdd, kSignedMin, kUnsignedMin, kSignedMax, kUnsignedMax,
                                   kAnd, kOr,        kXor,         kExchange,  kCompareExchange};
  if (op == ir::AtomicOp::kFAdd) unsupported("atomic addition of floats");
  if (op > ir::AtomicOp::kFAdd) return op == ir::AtomicOp::kFMin ? kFloatMin : kFloatMax;
  return kOperations[static_cast<size_t>(op)];
}

// Words of which several in a vec4 are used keep their places in it, for select_vector.
bool Memory::push_load(Value at, uint32_t offset) {
  const ir::Instruction& load = shader[at];
  const bool is_push = load.op == Op::kLoadPush;
  const auto word_at = [&](uint32_t byte) {
    return is_push ? SuppliedWord{Kind::kContents, Table::kPushConstants, byte & ~3U}
                   : messages_.uniform_word(shader.operand(at, 0), byte & ~3U);
  };
  const auto is_used = [&](unsigned n) {
    return n < load.results && use_counts[at.index + n] != 0;
  };
  for (unsigned n = 0; n < load.results; ++n) {
    const uint32_t byte = offset + n * load.bits / 8;
    if (is_push && byte >= v_.context.layout.push_constant_bytes) return false;
    if (byte % 16 == 0 && is_used(n) && is_used(n + 1) && is_used(n + 2)) {
      const std::optional<Operand> vector = v_.payload.try_push(
          {word_at(byte), word_at(byte + 4), word_at(byte + 8), word_at(byte + 12)});
      if (!vector) return false;
      for (unsigned k = 0; k < 4 && n + k < load.results; ++k)
        bind(ir::result(at, n + k), vector->slice(4 * k, 4));
      n += 3;
    } else if (is_used(n)) {
      const std::optional<Operand> word = v_.payload.try_push({word_at(byte)});
      if (!word) return false;
      bind(ir::result(at, n), byte % 4 == 0 ? *word
                                            : v_.compute(Opcode::kShr, kOneChannel, Type::kUD,
                                                         {ud(*word), ud(byte % 4 * 8)}));
    }
  }
  return true;
}

// What lies at constant offsets is pushed, while there is room.
void Memory::load_constants(Value at) {
  const ir::Values operands = shader.operands(at);
  const std::optional<uint64_t> offset = shader.constant(operands.back());
  const bool known_buffer =
      shader.op(at) == Op::kLoadPush || shader.is_constant(shader.operand(operands[0], 0));
  if (offset && known_buffer && push_load(at, *offset)) return;
  if (shader[at].results <= Results().size()) return access_memory(at);
  load_blocks(at, surface_of_access(at), v_.lanes(operands.back(), kOneChannel));
}

// Blocks have 4, 8 or 16 dwords. The last may overlap the one before, so as not to pass the end.
void Memory::load_blocks(Value at, const SurfaceRef& surface, const Operand& offset) {
  constexpr unsigned kOffsetWord = 2;
  const unsigned results = shader[at].results;
  for (unsigned done = 0; done < results;) {
    const unsigned words = std::max(std::bit_floor(results - done), 4U);
    const unsigned first = std::min(done, results - words);
    const Operand header = messages_.header_from(Operand::constant(0));
    if (offset.is_constant() || first == 0) {
      messages_.set_header_word(header, kOffsetWord,
                                first == 0 ? offset : Operand::constant(offset.bits + 4 * first));
    } else {
      emit(b, Opcode::kAdd, kOneChannel, ud(header.slice(4 * kOffsetWord, 4).update()),
           {ud(offset), ud(4 * first)});
    }
    // The response is as long as that of a message with one dword for each of so many channels.
    const DataMessage function{.op = DataOp::kUnalignedBlock,
                               .bytes = static_cast<uint16_t>(4 * words)};
    const Operand block = messages_.send({.channels = Fields::unmasked(std::max(words, 8U)),
                                          .surface = surface,
                                          .header = header,
                                          .results = 1,
                                          .function = function})[0];
    for (; done < first + words; ++done)
      bind(ir::result(at, done), block.slice(4 * (done - first), 4));
  }
}

SurfaceRef Memory::surface_of_access(Value at) {
  const Op op = shader.op(at);
  if (ir::address_operands(op) == 2) return messages_.surface_of(shader.operand(at, 0));
  if (is_any(op, Op::kLoadShared, Op::kStoreShared, Op::kAtomicShared))
    return {isa::gen::kSharedMemorySurface};
  if (op != Op::kLoadPush) return {isa::gen::kStatelessSurface};
  const std::optional<uint8_t> index = v_.payload.surface({Surface::Kind::kPushConstants});
  if (!index) unsupported("push constants beside {} other surfaces", v_.result.surfaces.size());
  return {*index};
}

// A lane's dwords are interleaved with those of the others. An index past the end is clamped, so
// that it cannot reach a spill or another thread.
Operand Memory::private_address(Value at, const DataMessage& function) {
  const Fields channels = v_.all_channels();
  const Value offset = shader.operand(at, 0);
  const uint32_t array = shader[at].as<ir::Memory>().array;
  const uint32_t size = shader.info.arrays[array].bytes;
  const bool in_bytes = function.op == DataOp::kByteScattered;
  const unsigned shift = std::countr_zero(v_.simd) - (in_bytes ? 0 : 2);
  const Fields fields = v_.channels_of(offset);
  const auto apply = [&](Opcode opcode, const Fields& how, const Operand& x, const Operand& y) {
    return v_.compute(opcode, how, Type::kUD, {ud(x), ud(y)});
  };
  Operand base = private_lane_base_;
  if (in_bytes) base = apply(Opcode::kShl, channels, base, ud(2));

  if (const std::optional<uint64_t> known = shader.constant(offset)) {
    const uint32_t byte = array_offsets_[array] + std::min<uint64_t>(*known, size - 1);
    return apply(Opcode::kAdd, channels, base,
                 ud(((byte & ~3U) << shift) + (in_bytes ? byte % 4 : 0)));
  }
  const unsigned bytes = in_bytes ? function.bytes : 4;
  Operand byte =
      apply(Opcode::kSel, fields.testing(Condition::kLess), v_.held(offset), ud(size - bytes));
  if (array_offsets_[array] != 0)
    byte = apply(Opcode::kAdd, fields, byte, ud(array_offsets_[array]));
  if (in_bytes) {
    base = apply(Opcode::kAdd, channels, base, apply(Opcode::kAnd, fields, byte, ud(3)));
    byte = apply(Opcode::kAnd, fields, byte, ud(~3U));
  }
  return apply(Opcode::kAdd, channels, base, apply(Opcode::kShl, fields, byte, ud(shift)));
}

void Memory::begin_private_memory() {
  constexpr unsigned kSizeWord = 3;
  constexpr unsigned kBaseWord = 5;
  array_offsets_ = lay_out_arrays(shader.info, isa::gen::kMaxScratchBytes / v_.simd);
  private_header_ = messages_.header_from(Operand::constant(0));
  for (const auto& [word, mask] : {std::pair{kSizeWord, 0xfU}, {kBaseWord, ~0x3ffU}}) {
    emit(b, Opcode::kAnd, kOneChannel, ud(private_header_.slice(4 * word, 4).update()),
         {element(thread_header(), Type::kUD, 4 * word), ud(mask)});
  }
  const Operand first_dword = v_.payload.push({kPrivateBasePlaceholder});
  private_lane_base_ = v_.compute(Opcode::kAdd, v_.all_channels(), Type::kUD,
                                  {ud(v_.lane_index()), ud(first_dword)});
}

uint32_t Memory::place_private_arrays(uint32_t spill_bytes) {
  const uint32_t start = align_up(spill_bytes, kGrfBytes);
  if (array_offsets_.empty()) return start;
  std::ranges::replace(v_.result.pushed, kPrivateBasePlaceholder, SuppliedWord{.value = start / 4});
  return start + array_offsets_.back() * v_.simd;
}

void Memory::access_memory(Value at) {
  const Op op = shader.op(at);
  const ir::Values operands = shader.operands(at);
  ir::Values data = data_of(shader, at);
  const bool writes = !data.empty();
  const bool once = !is_atomic(op) && !is_private(op) && !(writes && flags_.live_pixels()) &&
                    std::ranges::all_of(operands, [&](Value each) { return v_.is_uniform(each); });
  const Fields channels = once ? kOneChannel : v_.all_channels();

  Message message{
      .channels = channels, .surface = surface_of_access(at), .results = v_.used_results(at)};
  if (!writes && message.results == 0) return;
  if (!once && !is_private(op))
    message.channels = channels.where(writes ? flags_.live_pixels() : flags_.running_pixels());
  const DataMessage function = data_message(shader, at, message.results);
  message.function = function;
  if (is_atomic(op) && function.a64) message.max_channels = 8;
  if (function.atomic == isa::gen::AtomicOp::kIncrement) data = {};

  const bool is_shared = message.surface.index == isa::gen::kSharedMemorySurface;
  const uint8_t order = is_private(op) ? kScratchOrder : is_shared ? kSharedOrder : kGlobalOrder;
  const uint8_t flags = shader[at].as<ir::Memory>().access;
  if (writes || (flags & ir::kCoherent) != 0) {
    message.writes = order;
  } else if (!ir::has(op, ir::kPure) && (flags & ir::kReadOnly) == 0) {
    message.reads = order;
  }

  const Operand address = is_private(op)
                              ? private_address(at, function)
                              : v_.lanes(operands[ir::address_operands(op) - 1], channels);
  if (is_private(op)) message.header = private_header_;
  Results values;
  for (size_t n = 0; n < data.size(); ++n) {
    // Compare-exchange wants what it compares with first.
    values[n] = messages_.message_data(data[is_atomic(op) ? data.size() - 1 - n : n], channels,
                                       {&address, 1});
  }
  message.address = {&address, 1};
  message.data = {values.data(), data.size()};
  v_.bind_results(at, messages_.send(message), channels);
}

void Memory::barrier(Value at) {
  constexpr unsigned kBarrierIdWord = 2;
  constexpr uint8_t kMemoryOrder = kGlobalOrder | kSharedOrder;
  const auto barrier = shader[at].as<ir::Barrier>();
  const auto* vertex = std::get_if<isa::gen::VertexState>(&v_.result.state);
  const unsigned hull_threads = vertex != nullptr && vertex->hull ? vertex->hull->instances : 0;
  const bool has_peers = shader.info.invocations() > v_.simd || hull_threads > 1;
  emit(b, kOrdering, kOneChannel).writes |= kMemoryOrder;
  if (barrier.memory > ir::Scope::kSubgroup && (barrier.global || (barrier.shared && has_peers))) {
    const DataMessage fence{.op = DataOp::kFence, .returns = true};
    Fields fields = kOneChannel;
    fields.sfid = fence.sfid();
    fields.descriptor = encode(fence);
    const Operand done = b.temp(message_class(kGrfBytes));
    emit_send(b, fields, done, thread_header(), {}, true).writes |= kMemoryOrder;
    // Reading the response is what waits for it.
    emit(b, Opcode::kMov, kOneChannel, null(Type::kUD), {ud(done.slice(0, 4))}).writes |=
        kMemoryOrder;
  }
  if (barrier.execution < ir::Scope::kWorkgroup || !has_peers) return;

  const Operand payload = messages_.header_from(Operand::constant(0));
  const Operand word = ud(payload.slice(4 * kBarrierIdWord, 4).update());
  const Operand given = element(thread_header(), Type::kUD, 4 * kBarrierIdWord);
  if (hull_threads == 0) {
    std::get<isa::gen::ComputeState>(v_.result.state).barrier = true;
    emit(b, Opcode::kAnd, kOneChannel, word, {given, ud(v_.model.barrier_id_mask)});
  } else {
    // HS must itself say how many threads take part.
    constexpr uint32_t kIdShift = 24, kCounts = 1 << 15;
    const unsigned shift = v_.model.hull_barrier_shift;
    Operand id = v_.compute(Opcode::kAnd, kOneChannel, Type::kUD,
                            {given, ud(v_.model.hull_barrier_mask << shift)});
    if (shift != kIdShift)
      id = v_.compute(Opcode::kShl, kOneChannel, Type::kUD, {ud(id), ud(kIdShift - shift)});
    emit(b, Opcode::kOr, kOneChannel, word,
         {ud(id), ud(hull_threads << v_.model.barrier_count_shift | kCounts)});
  }
  Fields fields = kOneChannel;
  fields.sfid = Sfid::kGateway;
  fields.descriptor = isa::gen::kBarrierDescriptor;
  emit_send(b, fields, {}, payload).writes |= kMemoryOrder;
  emit(b, Opcode::kWait, kOneChannel).writes |= kMemoryOrder;
}

}  // namespace lockstep::compiler::gen
